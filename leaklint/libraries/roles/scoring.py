"""Turns predictions that meet their labels into scores."""

from __future__ import annotations

from collections.abc import Sequence

from leaklint.interpreter.core import Context, Table, Value
from leaklint.trace.data import Data, Varies
from leaklint.trace.facts import Choose, Prediction, Score, Split, Train
from leaklint.trace.kinds import Curve, ScoreKind
from leaklint.trace.marks import (
    NO_MARKS,
    ColumnPosition,
    Marks,
    has_mark,
    list_marks,
    select_marks,
    source_columns,
)

# An ensemble can hold many predictions; a score of it is recorded for the latest few.
MAX_PREDICTIONS = 24


def score(
    run: Context,
    train: Train,
    features: Data,
    subject: str,
    kind: ScoreKind = ScoreKind.PLAIN,
    shaped_by: Marks = NO_MARKS,
    curve: Curve | None = None,
) -> Score:
    seeds = (split.settings for split in list_marks(Split, features.history) if split.splitter)
    settings = select_marks((Choose, Varies), shaped_by.union(features.marks, *seeds))
    varies = frozenset(v for v in list_marks(Varies, settings | train.settings) if v.running)
    certain = features.certain and train.features.certain
    loops = tuple(run.loops)
    fact = Score(run.site, train, features, subject, kind, settings, varies, loops, curve, certain)
    return run.trace.add(fact)


def as_one_figure(scores: Sequence[Score]) -> Marks:
    for other in scores[1:]:
        other.beside = scores[0]
    return frozenset(scores)


def grade(run: Context, marks: Marks, curve: Curve | None = None) -> Marks:
    """The marks of a metric whose arguments have `marks`."""
    scores = []
    for found in list_marks(Prediction, marks)[-MAX_PREDICTIONS:]:
        if found.train:
            along = curve or (Curve.ROUNDS if found.staged else None)
            given = found.train, found.features, found.subject
            scores.append(score(run, *given, ScoreKind.PLAIN, marks, along))
    return as_one_figure(scores) | select_marks(Score, marks)


def meets_labels(values: Sequence[Value]) -> bool:
    """Whether one of the values holds predictions and another the labels to judge them by."""
    marks = [value.marks for value in values]
    predictions = [p for found in marks for p in list_marks(Prediction, found)]
    if not predictions:
        return False
    for value, found in zip(values, marks, strict=True):
        if (
            isinstance(value, Table)
            and not has_mark((Prediction, Score), found)
            and any(_could_be_labels(value.data, prediction) for prediction in predictions)
        ):
            return True
    return False


def _could_be_labels(data: Data, prediction: Prediction) -> bool:
    target = prediction.train.target if prediction.train else None
    if data.positions or data.marks == prediction.features.marks:
        return False
    wanted, found = (
        source_columns(target.marks) if target else frozenset(),
        source_columns(data.marks),
    )
    if wanted and found and not any(isinstance(name, ColumnPosition) for name in wanted | found):
        return bool(wanted & found) and (data.series or len(found) <= len(wanted))
    return not wanted or data.rows.sources == prediction.features.rows.sources
