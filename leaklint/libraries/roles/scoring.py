"""Turns predictions that meet their labels into scores."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import replace

from leaklint.interpreter.core import Context, Scalar, Table, Value, is_table
from leaklint.interpreter.dicts import Dict
from leaklint.interpreter.lists import Seq
from leaklint.trace.data import Data, Varies
from leaklint.trace.facts import Choose, Learn, Loss, Prediction, Score, Split, Train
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
from leaklint.trace.node import EMPTY
from leaklint.trace.rows import Side, Source, shares
from leaklint.trace.table_facts import ModelOutput

# An ensemble can hold many predictions; a score of it is recorded for the latest few.
MAX_PREDICTIONS = 24

UNSEEN_MODEL = "unseen model"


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
    fact.step = train.steps
    return run.trace.add(fact)


def in_one_evaluation(train: Train | None, loops: Sequence[Varies]) -> bool:
    """Whether one of the loops is going through rows or batches, between two rounds of training."""
    rounds = train.rounds if train else frozenset()
    inner = itertools.takewhile(lambda loop: loop not in rounds, reversed(loops))
    return any(loop.running and (loop.over or loop.counts) for loop in inner)


def left_in_summary(marks: Marks, summed: Data) -> Marks:
    """What a mean or a sum of predictions depends on. That of a network may be a loss."""
    outputs = (p for p in list_marks(Prediction, marks) if not (p.train and p.train.composable))
    return select_marks((Choose, Varies), marks).union(_narrowed(p, summed) for p in outputs)


def _narrowed(prediction: Prediction, outputs: Data) -> Prediction:
    features = _picked(prediction.features, outputs)
    return prediction if features is prediction.features else replace(prediction, features=features)


def as_one_figure(scores: Sequence[Score]) -> Marks:
    for other in scores[1:]:
        other.beside = scores[0]
    return frozenset(scores)


def grade(run: Context, values: Sequence[Value], curve: Curve | None = None) -> Marks:
    """The marks of a metric or a loss with these arguments."""
    scores, pending = [], []
    # Some metrics take the labels and the predictions in one dict.
    values = values[0].contents if len(values) == 1 and type(values[0]) is Dict else values
    marks = [value.marks for value in values]
    everything = NO_MARKS.union(*marks)
    # A loop that changes the labels, or the class that is asked about, tries no candidates.
    given = (own for own in marks if not has_mark((Prediction, Score), own))
    shaped_by = everything - select_marks(Varies, NO_MARKS.union(*given))
    for value, own in zip(values, marks, strict=True):
        for found in list_marks(Prediction, own)[-MAX_PREDICTIONS:]:
            features = _picked(found.features, value.data if is_table(value) else None)
            features = _forecast_for(found, values) if found.forecast else features
            if found.train:
                along = curve or (Curve.ROUNDS if found.staged else None)
                graded = found.train, features, found.subject
                scores.append(score(run, *graded, ScoreKind.PLAIN, shaped_by, along))
            if found.train is None or found.train.stepwise or found.train.stored:
                same = features is found.features
                pending.append(found if same else replace(found, features=features))
    # The result may still be sent backward, which needs to know what it was computed from.
    plain = (v.data for v in values[::-1] if is_table(v) and not has_mark(Prediction, v.marks))
    loss = [Loss(run.site, next(plain, None), tuple(pending))] if pending else []
    return as_one_figure(scores).union(loss, select_marks((Score, Loss), everything))


def measure(run: Context, values: Sequence[Value], curve: Curve | None = None) -> Marks:
    """The marks of a library's metric, which takes the labels first.

    Where the predictions come from is often out of sight. A threshold can be tuned all the same.
    """
    marks = NO_MARKS.union(*(value.marks for value in values))
    if len(values) > 1 and (detected := _of_errors(run, values[0].marks, values[1].marks, curve)):
        return detected
    predictions = list_marks(Prediction, marks)
    # A network's first outputs come before its first update.
    followed = any(
        p.train or getattr(run.described_by(p.model), "keeps_weights", False) for p in predictions
    )
    if len(values) < 2 or followed or has_mark(Score, marks):
        return grade(run, values, curve)
    # After a choice it may be the test. In a training loop it is part of a network's score.
    chosen_in = (loop for choose in run.trace.all(Choose) for loop in choose.scores[0].rounds)
    may_test = run.trace.count(Choose) and not any(loop.running for loop in chosen_in)
    given = values[0].as_data()
    may_test = may_test and not (given and given.rows.source.assumed)
    # With the same test labels in each pass, it is the predictions that change.
    splits = list_marks(Split, given.history) if given else []
    held = [s for s in splits if given and s.splitter and Side(s.cut, 1) in given.rows.sides]
    again = {loop for loop in run.loops if held and loop.counts and loop.id > splits[-1].id}
    if not (curve or has_mark((Varies, Choose), marks) or may_test or again):
        return NO_MARKS
    if UNSEEN_MODEL not in run.files:
        run.files[UNSEEN_MODEL] = Scalar(frozenset([stored_fit(run, Value(), "the model")]))
    (train,) = list_marks(Train, run.files[UNSEEN_MODEL].marks)
    labels = run.rows_in(values[0]).vector(NO_MARKS)._replace(certain=False)
    shaped_by = values[1].marks.union(again) - select_marks(Varies, values[0].marks)
    return frozenset([score(run, train, labels, "", ScoreKind.PLAIN, shaped_by, curve)])


def _of_errors(run: Context, labels: Marks, predicted: Marks, curve: Curve | None) -> Marks:
    """The score of an anomaly detector, which predicts by the size of each row's error."""
    if has_mark(Prediction, predicted) or has_mark(Score, labels):
        return NO_MARKS
    shaped_by = predicted - select_marks(Varies, labels)
    errors = {(error.train, error.rows): error for error in list_marks(Score, predicted)}.values()
    return as_one_figure(
        [score(run, e.train, e.features, e.subject, e.kind, shaped_by, curve) for e in errors]
    )


def stored_fit(run: Context, model: Value, name: str, kind: str = "") -> Train:
    """The fit of a model that was trained out of sight, on rows of its own."""
    rows = Data.of(Source(run.site, "what the stored model was trained on"))
    train = Train(run.site, run.describe(model), kind, name, rows, None, EMPTY, model.own)
    train.composable, train.stored = False, True
    return train


def _picked(features: Data, outputs: Data | None) -> Data:
    """The rows that are left of a prediction for all rows, as in `logits[test_mask]`."""
    narrower = outputs and outputs.rows.sources == features.rows.sources
    if outputs and narrower and outputs.rows.sides > features.rows.sides:
        return features.on(outputs.rows, outputs.history)
    return features


def _forecast_for(found: Prediction, values: Sequence[Value]) -> Data:
    """The rows that a forecast is judged on: those of the labels, within its horizon."""
    listed = (v for v in values if is_table(v) or (isinstance(v, Seq) and v.holds_rows))
    labels = next((v.as_data() for v in listed if not has_mark(ModelOutput, v.marks)), None)
    horizon = found.features
    if labels is None or found.train is None:
        return horizon
    trained = found.train.rows
    if shares(labels.rows, trained) and labels.rows != trained:
        aligned = shares(labels.rows, horizon.rows) and not shares(horizon.rows, trained)
        if aligned or found.rolling:
            return horizon
    return horizon.on(labels.rows, labels.history).plus(select_marks(Learn, labels.marks))


def meets_labels(values: Sequence[Value]) -> bool:
    """Whether one of the values holds predictions and another the labels to judge them by."""
    marks = [value.marks for value in values]
    predictions = [p for found in marks for p in list_marks(Prediction, found)]
    if not predictions:
        return False
    for value, found in zip(values, marks, strict=True):
        holds_rows = isinstance(value, Table) or (isinstance(value, Seq) and value.more)
        data = value.as_data() if holds_rows and not has_mark((Prediction, Score), found) else None
        if data and any(_could_be_labels(data, prediction) for prediction in predictions):
            return True
    return False


def _could_be_labels(data: Data, prediction: Prediction) -> bool:
    target = prediction.train.target if prediction.train else None
    of_network = prediction.train is None or prediction.train.stepwise
    told_apart = not (of_network and data.rows.source.assumed)
    if data.positions or (told_apart and data.marks and data.marks == prediction.features.marks):
        return False
    if of_network:
        # A batch's fields are seldom told apart, so any other one of the same rows will do.
        sources = prediction.features.rows.sources | (target.rows.sources if target else set())
        return bool(data.rows.sources & sources) or not target
    wanted, found = (
        source_columns(target.marks) if target else frozenset(),
        source_columns(data.marks),
    )
    if wanted and found and not any(isinstance(name, ColumnPosition) for name in wanted | found):
        return bool(wanted & found) and (data.series or len(found) <= len(wanted))
    return not wanted or data.rows.sources == prediction.features.rows.sources
