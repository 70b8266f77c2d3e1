"""Recognises when code picks something by its score."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Literal

from leaklint.trace.facts import Choose, Ranking, Score
from leaklint.trace.marks import NO_MARKS, Marks, has, keep, names, only
from leaklint.trace.rows import union

if TYPE_CHECKING:
    from leaklint.interpreter.call import Call
    from leaklint.interpreter.run import Run
    from leaklint.interpreter.values import Value


def pick(call: Call, marks: Marks) -> Marks:
    """The mark of a maximum or a minimum over values with these marks."""
    scores = only(Score, marks)
    alone = len(scores) == 1 and not scores[0].curve and len(call.args) < 2
    if alone and all(loop.running for loop in scores[0].varies):
        # Inside the sweep's own loop, this looks at the folds of one candidate.
        return NO_MARKS
    return among(call.run, marks, f"`{call.name}`")


def rank(call: Call, marks: Marks) -> Marks:
    """The mark of a sort of values with these marks."""
    if not has(Score, marks):
        return NO_MARKS
    return frozenset(
        [call.run.trace.add(Ranking(call.run.site, f"`{call.name}`", keep(Score, marks)))]
    )


def winner(run: Run, marks: Marks) -> Marks:
    """The mark of taking one end of something, which is a choice if it was ranked by score."""
    rankings = only(Ranking, marks)
    return among(run, rankings[-1].scores, rankings[-1].name) if rankings else NO_MARKS


def among(run: Run, marks: Marks, name: str) -> Marks:
    """Record a choice if `marks` holds the scores of several candidates.

    The best of one model's folds is not a choice: nothing but the rows differs between them.
    """
    scores = [score for score in only(Score, marks) if score.held_out]
    if not scores or len({_task(score) for score in scores}) > 1:
        return NO_MARKS
    by_round = all(score.curve == "rounds" or score.train.stepwise for score in scores)
    swept = {loop for score in scores for loop in score.varies}
    if by_round and not any(not loop.running or loop in run.loops[-1:] for loop in swept):
        # Reading the best round off a finished model's curve leaves that model as it is.
        if all(score.train.stepwise for score in scores):
            return stop(run, scores, name)
        return record(run, scores, name, stops=True)
    if swept or any(score.curve in ("thresholds", "settings") for score in scores):
        return record(run, scores, name)
    if len({score.train.model.key for score in scores}) > 1:
        return record(run, scores, name)
    return NO_MARKS


def _task(score: Score) -> Hashable:
    """Scores of different targets or data sets are no candidates for one choice."""
    target = score.train.target
    return frozenset(score.rows.sources), names(target.marks) if target else None


def record(
    run: Run,
    scores: Sequence[Score],
    name: str,
    *,
    stops: bool = False,
    search: Value | None = None,
) -> Marks:
    # A stopping round is chosen anew in each fold; a setting is chosen over all of them.
    rows = union(score.rows if stops else score.graded_rows for score in scores)
    kind: Literal["round", "setting"] = "round" if stops else "setting"
    choose = run.trace.add(Choose(run.site, kind, rows, tuple(scores), name, search))
    return frozenset([choose])


def stop(run: Run, scores: Sequence[Score], name: str) -> Marks:
    """Record that training ends at the best round, so that the model depends on the choice."""
    choice = record(run, scores, name, stops=True)
    for score in scores:
        score.train.settings |= choice
    return choice
