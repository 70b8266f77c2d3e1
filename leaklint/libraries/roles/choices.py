"""Recognises when code picks something by its score."""

from __future__ import annotations

import ast
from collections.abc import Mapping, Sequence
from itertools import combinations

from leaklint.interpreter.core import Call, Context, Handler, Scalar, Value
from leaklint.libraries.roles import figures, scoring
from leaklint.trace.data import Varies
from leaklint.trace.description import Description
from leaklint.trace.facts import Choose, Ranking, Score
from leaklint.trace.kinds import ChoiceKind, Curve, Extreme, ScoreKind
from leaklint.trace.marks import (
    NO_MARKS,
    Marks,
    has_mark,
    list_marks,
    select_marks,
    source_columns,
)
from leaklint.trace.node import EMPTY
from leaklint.trace.rows import shares, union

_EXTREMES = {"min": Extreme.LOWEST, "max": Extreme.HIGHEST}


def pick(call: Call, marks: Marks) -> Marks:
    """The mark of a maximum or a minimum over values with these marks."""
    given = call.node.args if call.node and len(call.args) == 2 and not call.in_stub else []
    if any(map(is_literal, given)):
        # `min(1, score)` caps a number.
        return NO_MARKS
    if searched := _made_by_search(call.run, marks):
        return searched
    scores = list_marks(Score, marks)
    if _mix_the_same_scores(call):
        return NO_MARKS
    if call.name.startswith(("arg", "idx")) and _of_several_parts(scores):
        # In `log[:, 0].argmax()`, which part's column it is has been lost.
        return NO_MARKS
    extreme = _EXTREMES.get(call.name.removeprefix("arg").removesuffix("imum"))
    if extreme and scores and all(score.best not in (None, extreme) for score in scores):
        return NO_MARKS
    alone = len(scores) == 1 and not scores[0].curve and len(call.args) < 2
    if alone and all(loop.running for loop in (*_tried_in(scores[0]), *scores[0].rounds)):
        # Inside the sweep's own loop, this looks at the folds of one candidate.
        return NO_MARKS
    in_training = scores and all(score.rounds and score.rounds[0].running for score in scores)
    one_round = len({(score.train, score.step) for score in scores if score.beside is None}) < 2
    if in_training and one_round and not (keeps_best(call) or any(map(_tries_settings, scores))):
        # Only what has been collected over the rounds has a best round.
        return NO_MARKS
    return among(call.run, marks, f"`{call.name}`", _EXTREMES.get(call.name))


def _of_several_parts(scores: Sequence[Score]) -> bool:
    """Whether one model's scores in each round are on more than one held-out part."""
    parts = {(s.train, s.rows) for s in scores if s.rounds and s.held_out}
    return len(parts) > len({train for train, _ in parts})


def _mix_the_same_scores(call: Call) -> bool:
    """Two numbers that each mix both models' scores, as in a paired test, are no rivals."""
    if len(call.args) != 2 or call.run.loops:
        return False
    first, second = (select_marks(Score, value.marks) for value in call.args)
    return first == second and len(first) > 1


def of_two(handler: Handler) -> Handler:
    """`np.maximum`, which picks between two scores as `max` does."""

    def handle(call: Call) -> Value:
        marks = call.marks
        return Scalar(marks | pick(call, marks)) if has_mark(Score, marks) else handler(call)

    return handle


def keeps_best(call: Call) -> bool:
    """Whether this is `best = max(best, now)`."""
    statement = call.run.site.statement
    if not (call.node and len(call.args) == 2 and isinstance(statement, ast.Assign)):
        return False
    return ast.unparse(statement.targets[0]) in map(ast.unparse, call.node.args)


def _tries_settings(score: Score) -> bool:
    return bool(score.curve) or any(not loop.running for loop in score.varies - score.train.rounds)


def rank(call: Call, marks: Marks) -> Marks:
    """The mark of a sort of values with these marks."""
    if not has_mark(Score, marks):
        return NO_MARKS
    ranking = Ranking(call.run.site, f"`{call.name}`", select_marks(Score, marks))
    return _made_by_search(call.run, marks) | {call.run.trace.add(ranking)}


def _made_by_search(run: Context, marks: Marks) -> Marks:
    """The best of a search's listed scores is the one that the search has already chosen."""
    scores = select_marks(Score, marks)
    if has_mark(Choose, marks) or any(s.kind != ScoreKind.SEARCH for s in list_marks(Score, marks)):
        return NO_MARKS
    searches = (choose for choose in run.trace.all(Choose) if choose.search)
    return frozenset(choose for choose in searches if not scores.isdisjoint(choose.scores))


def winner(run: Context, marks: Marks) -> Marks:
    """The mark of taking one end of something, which is a choice if it was ranked by score."""
    rankings = list_marks(Ranking, marks)
    return among(run, rankings[-1].scores, rankings[-1].name) if rankings else NO_MARKS


def among(
    run: Context, marks: Marks, name: str, extreme: Extreme | None = None, *, keeps: bool = False
) -> Marks:
    """Record a choice if `marks` holds the scores of several candidates.

    The best of one model's folds is not a choice: nothing but the rows differs between them. Nor is
    the best of its batches, unless the code `keeps` the weights for it.
    """
    if searched := _made_by_search(run, marks):
        return searched
    scores = [score for score in list_marks(Score, marks) if _is_unseen(score)]
    scores = [score for score in scores if score.rounds] or scores
    if figures.SIMULATED in run.files:
        scores = [score for score in scores if not score.train.stepwise]
    if not scores or not _of_one_task(scores):
        return NO_MARKS
    settled = {score for choose in list_marks(Choose, marks) for score in choose.scores}
    swept = {loop for score in scores for loop in _tried_in(score)}
    curves = any(score.curve in (Curve.THRESHOLDS, Curve.SETTINGS) for score in scores)
    if all(score.curve == Curve.ROUNDS or score.rounds for score in scores):
        rounds = scores[-1].rounds
        if rounds and rounds[0].running:
            inner_sweep = curves or any(loop.id > rounds[0].id for loop in swept)
            if inner_sweep and not settled.issuperset(scores):
                return record(run, scores, name, extreme=extreme)
            if not keeps and scoring.in_one_evaluation(scores[-1].train, scores[-1].loops):
                return NO_MARKS
            return record(run, scores, name, stops=True, extreme=extreme)
        if not any(not loop.running or loop in run.loops[-1:] for loop in swept):
            return record(run, scores, name, stops=True, extreme=extreme)
    rivals = len({score.train.model.key for score in _last_stages(scores)}) > 1
    if swept or curves or (rivals and not _are_folds(scores)):
        return record(run, scores, name, extreme=extreme)
    return NO_MARKS


def _tried_in(score: Score) -> frozenset[Varies]:
    """The loops that try candidates. One that fits anew for the same task and rows does."""
    train, rows = score.train, score.graded_rows
    target = train.target.marks if train.target else NO_MARKS
    made = max(node.id for node in (*rows.sources, *(side.cut for side in rows.sides)))
    again = (
        loop
        for loop in score.loops
        if made < loop.id < train.id and loop.options is None and loop not in target
        # A loop over the files of stored weights tries one checkpoint after another.
        if not loop.over or (train.stored and loop.opens_files)
        if not (loop.folds or train.deterministic or score.kind != ScoreKind.PLAIN)
    )
    return score.varies.union(again if rows == score.rows else ()) - train.rounds


def _are_folds(scores: Sequence[Score]) -> bool:
    """Whether one line builds all the models, and each is scored on rows of its own."""
    sites = (score.train.model.site for score in scores)
    if len({site and site.node for site in sites}) > 1:
        return False
    scored = {score.train.model.key: score.rows for score in scores}
    return not any(shares(a, b) for a, b in combinations(scored.values(), 2))


def _is_unseen(score: Score) -> bool:
    """A loop may train on several sets of rows in turn, and only the last is the latest fit."""
    in_turn = (t for t in score.train.earlier if not t.rounds.isdisjoint(score.loops))
    return score.held_out and all(train.rows != score.rows for train in in_turn)


def _last_stages(scores: Sequence[Score]) -> list[Score]:
    """One score for each figure: the networks that make up one model are no rivals."""
    return [score for score in scores if score.train.composable or score.beside is None]


def _of_one_task(scores: Sequence[Score]) -> bool:
    """Scores of different targets or data sets are no candidates for one choice."""
    targets = (None if score.train.stepwise else score.train.target for score in scores)
    if len({target and source_columns(target.marks) for target in targets}) > 1:
        return False
    return bool(set.intersection(*(score.rows.sources for score in scores)))


def record(
    run: Context,
    scores: Sequence[Score],
    name: str,
    *,
    stops: bool = False,
    search: Description | None = None,
    grid: Mapping[str, tuple[object, ...] | None] = EMPTY,
    extreme: Extreme | None = None,
) -> Marks:
    # A stopping round is chosen anew in each fold; a setting is chosen over all of them.
    rows = union(score.rows if stops else score.graded_rows for score in scores)
    kind: ChoiceKind = ChoiceKind.ROUND if stops else ChoiceKind.SETTING
    choose = run.trace.add(
        Choose(run.site, kind, rows, tuple(scores), name, search, grid, extreme=extreme)
    )
    return frozenset([choose])


def stop(run: Context, scores: Sequence[Score], name: str, extreme: Extreme | None = None) -> Marks:
    """Record that training ends at the best round, so that the model depends on the choice."""
    choice = record(run, scores, name, stops=True, extreme=extreme)
    for score in scores:
        score.train.settings |= choice
    return choice


def is_literal(node: ast.expr) -> bool:
    return isinstance(node.operand if isinstance(node, ast.UnaryOp) else node, ast.Constant)
