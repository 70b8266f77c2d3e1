"""Recognises when code picks something by its score."""

from __future__ import annotations

import ast
from collections.abc import Hashable, Mapping, Sequence
from itertools import combinations

from leaklint.interpreter.core import Call, Context, Scalar, Value, is_table
from leaklint.interpreter.lookahead import statements_in
from leaklint.interpreter.values import FromSettings
from leaklint.trace.description import Description
from leaklint.trace.facts import Choose, Loss, Ranking, Score
from leaklint.trace.kinds import ChoiceKind, Curve, Extreme
from leaklint.trace.marks import (
    NO_MARKS,
    Marks,
    has_mark,
    list_marks,
    remove_marks,
    select_marks,
    source_columns,
)
from leaklint.trace.node import EMPTY
from leaklint.trace.rows import shares, union

CONTEST = "contest"
"""On the result of comparing a score with another."""

_EXTREMES = {"min": Extreme.LOWEST, "max": Extreme.HIGHEST}


def pick(call: Call, marks: Marks) -> Marks:
    """The mark of a maximum or a minimum over values with these marks."""
    given = call.node.args if call.node and len(call.args) == 2 and not call.in_stub else []
    if any(map(_is_literal, given)):
        # `min(1, score)` caps a number.
        return NO_MARKS
    scores = list_marks(Score, marks)
    alone = len(scores) == 1 and not scores[0].curve and len(call.args) < 2
    if alone and all(loop.running for loop in scores[0].varies):
        # Inside the sweep's own loop, this looks at the folds of one candidate.
        return NO_MARKS
    return among(call.run, marks, f"`{call.name}`", _EXTREMES.get(call.name))


def rank(call: Call, marks: Marks) -> Marks:
    """The mark of a sort of values with these marks."""
    if not has_mark(Score, marks):
        return NO_MARKS
    return frozenset(
        [call.run.trace.add(Ranking(call.run.site, f"`{call.name}`", select_marks(Score, marks)))]
    )


def winner(run: Context, marks: Marks) -> Marks:
    """The mark of taking one end of something, which is a choice if it was ranked by score."""
    rankings = list_marks(Ranking, marks)
    return among(run, rankings[-1].scores, rankings[-1].name) if rankings else NO_MARKS


def among(run: Context, marks: Marks, name: str, extreme: Extreme | None = None) -> Marks:
    """Record a choice if `marks` holds the scores of several candidates.

    The best of one model's folds is not a choice: nothing but the rows differs between them.
    """
    scores = [score for score in list_marks(Score, marks) if score.held_out]
    if not scores or len({_task(score) for score in scores}) > 1:
        return NO_MARKS
    by_round = all(score.curve == Curve.ROUNDS or score.train.stepwise for score in scores)
    swept = {loop for score in scores for loop in score.varies}
    if by_round and not any(not loop.running or loop in run.loops[-1:] for loop in swept):
        # Reading the best round off a finished model's curve leaves that model as it is.
        if all(score.train.stepwise for score in scores):
            return stop(run, scores, name, extreme)
        return record(run, scores, name, stops=True, extreme=extreme)
    if swept or any(score.curve in (Curve.THRESHOLDS, Curve.SETTINGS) for score in scores):
        return record(run, scores, name, extreme=extreme)
    if len({score.train.model.key for score in scores}) > 1 and not _are_folds(scores):
        return record(run, scores, name, extreme=extreme)
    return NO_MARKS


def _are_folds(scores: Sequence[Score]) -> bool:
    """Whether one line builds all the models, and each is scored on rows of its own."""
    sites = (score.train.model.site for score in scores)
    if len({site and site.node for site in sites}) > 1:
        return False
    scored = {score.train.model.key: score.rows for score in scores}
    return not any(shares(a, b) for a, b in combinations(scored.values(), 2))


def _task(score: Score) -> Hashable:
    """Scores of different targets or data sets are no candidates for one choice."""
    target = score.train.target
    return frozenset(score.rows.sources), source_columns(target.marks) if target else None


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


def compared(run: Context, left: Value, right: Value) -> Value | None:
    """`a < b`, if it sets a score against another rather than against a fixed bar."""
    _, node, statement, _ = run.site
    is_mask = (is_table(left) or is_table(right)) and not isinstance(statement, ast.If)
    if is_mask or not run.trace.count(Score) or not isinstance(node, ast.Compare):
        return None
    if not has_mark(Score, marks := left.marks | right.marks):
        return None
    typed = any(_is_literal(operand) for operand in (node.left, *node.comparators))
    bar = typed or any(isinstance(side, FromSettings) for side in (left, right))
    return None if bar else Scalar(marks | {CONTEST})


def under_condition(run: Context, marks: Marks, test: ast.expr, body: list[ast.stmt]) -> Marks:
    """What the code under a test with these marks depends on."""
    keeps = (ast.Assign, ast.AugAssign, ast.Return, ast.Break)
    if CONTEST in marks and (not body or any(isinstance(n, keeps) for n in statements_in(body))):
        marks |= among(run, marks, "the comparison")
    # `if guess == label: hits += 1` counts a score up.
    counts = isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.Eq | ast.NotEq | ast.In)
    return (marks if counts else remove_marks((Score, Loss), marks)) - {CONTEST}


def _is_literal(node: ast.expr) -> bool:
    return isinstance(node.operand if isinstance(node, ast.UnaryOp) else node, ast.Constant)
