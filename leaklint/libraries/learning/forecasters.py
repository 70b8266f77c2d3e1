"""Forecasters. Their features are a series' own past, and they predict rows that are not given."""

from __future__ import annotations

import ast
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace

from leaklint.interpreter.core import Call, Const, Context, Handler, Scalar, Table, Value, is_table
from leaklint.interpreter.journal import State, any_marks, first_set
from leaklint.interpreter.lists import Seq
from leaklint.libraries.learning import splitting
from leaklint.libraries.learning.estimator import LOADS, SAVES, Fit
from leaklint.libraries.learning.models import Model
from leaklint.libraries.roles import choices, scoring
from leaklint.libraries.tables import selecting
from leaklint.trace.data import UNKNOWN_TYPE, Data
from leaklint.trace.facts import Prediction, Score, Split
from leaklint.trace.kinds import CutKind, ScoreKind, TimeKind
from leaklint.trace.marks import NO_MARKS, Marks, list_marks, shift_origins
from leaklint.trace.rows import Side, shares
from leaklint.trace.table_facts import Timing

_IN_TIME = (CutKind.POSITION, CutKind.THRESHOLD, CutKind.FOLDS)


@dataclass(frozen=True)
class ForecasterKind:
    """One line of a library's table: its forecasters' `methods`, which get one as the receiver."""

    methods: Mapping[str, Handler]

    def __call__(self, call: Call) -> Forecaster:
        return Forecaster(call, self.methods)


class Forecaster(Model):
    composable = False
    picks_inputs = True
    rolling: State[bool] = State(first_set, False)
    """Whether it was fitted in a loop, as in a walk forward, where each pass adds rows."""
    best_score: State[Marks] = State(any_marks, NO_MARKS)
    """For one that searches, the winner's score and the choice."""
    regressors: tuple[Value, ...] = ()

    def __init__(self, call: Call, methods: Mapping[str, Handler]) -> None:
        super().__init__(call)
        self.made, self.methods = call, methods

    def fit(self, fit: Fit) -> None:
        super().fit(fit)
        self.rolling = bool(fit.run.loops)

    def forecast(self, run: Context, rows: Data | None = None, known: Marks = NO_MARKS) -> Data:
        """For `rows`, or those after the training rows. `known` are their outside variables."""
        if (train := self.train) is None:
            return run.source("a forecast").vector(NO_MARKS)
        if rows is None or (self.rolling and shares(rows.rows, train.rows)):
            rows = following(run, train.features)
        features = train.features.on(rows.rows, rows.history)
        features = features.assign("known ahead", known) if known else features
        predicted = self.predict(run, features, "")
        for prediction in list_marks(Prediction, predicted.marks):
            prediction.forecast, prediction.rolling = True, self.rolling
        return predicted

    def in_sample(self, run: Context) -> Value:
        return Table(self.predict(run, self.train.features, "")) if self.train else Scalar()

    def backtest(self, fit: Fit) -> tuple[Forecaster, Data]:
        """A copy that is fitted on the earlier rows, and the later ones that it forecasts."""
        earlier, later = cut_in_time(fit.run, fit.features, fit.call.name, "backtest")
        twin = self.clone()
        twin.fit(fit.on(earlier, fit.target and fit.target.on(earlier.rows, earlier.history)))
        twin.rolling = True
        return twin, later

    def search(self, fit: Fit, validation: Data | None = None) -> None:
        """Pick settings by a backtest, or on given rows, and be the winner from now on."""
        run = fit.run
        if validation is None:
            candidate, rows = self.backtest(fit)
        else:
            candidate, rows = self.clone(), fit.features.on(validation.rows, validation.history)
            candidate.fit(fit)
        scores = candidate.score(run, rows, "", ScoreKind.SEARCH)
        held_out = [score for score in list_marks(Score, scores) if score.held_out]
        choice = choices.record(run, held_out, f"`{fit.name}`") if held_out else NO_MARKS
        self.best_score, self.own = scores | choice, self.own | choice

    def stop_on(self, call: Call, validation: Data) -> None:
        if self.train and not shares(validation.rows, self.train.rows):
            rows = self.train.features.on(validation.rows, validation.history)
            watched = scoring.score(call.run, self.train, rows, "", ScoreKind.MONITORED)
            choices.stop(call.run, [watched], f"`{call.receiver_words}`")

    def operate(self, run: Context, apply: Callable[[Value], Value]) -> Value | None:
        """sktime writes a pipeline as `step * forecaster`, and fits it all together."""
        return self.clone() if isinstance(run.site.node, ast.BinOp) else None

    def attribute(self, run: Context, name: str) -> Value:
        if name == "fittedvalues":
            return self.in_sample(run)
        if name in ("best_score_", "cv_results_"):
            return Scalar(self.best_score)
        return self if name == "best_forecaster_" else Scalar(self.own)

    def method(self, call: Call) -> Value:
        if handler := self.methods.get(call.name):
            return handler(call.to(self))
        if call.name in (*SAVES, *LOADS, "set_params"):
            return super().method(call)
        return self.clone() if call.name == "clone" else Scalar(self.own)


def receiver(call: Call) -> Forecaster:
    assert isinstance(call.receiver, Forecaster)
    return call.receiver


def following(run: Context, training: Data) -> Data:
    """The other side of the latest cut in time that the rows lie before, or else the future."""
    for split in list_marks(Split, training.history)[::-1]:
        if split.cut.kind in _IN_TIME and Side(split.cut, 0) in training.rows.sides:
            return training.on(training.rows.across(split.cut).on(Side(split.cut, 1)))
    key = ("future", training.rows)
    if key not in run.files:
        run.files[key] = Table(run.source("the future"))
    return training.on(run.rows_in(run.files[key]).rows)


def cut_in_time(run: Context, data: Data, name: str, point: Hashable) -> tuple[Data, Data]:
    """A library's split into earlier and later rows. The same `point` gives the same cut."""
    sides = data.rows.sides
    cut = run.cut(CutKind.POSITION, (data.rows, point), ("position", sides))
    split = run.trace.add(Split(run.site, cut, data, name, shuffled=data.shuffled, temporal=True))
    return splitting.side_of(split, data, 0), splitting.side_of(split, data, 1)


def _past(marks: Marks) -> Marks:
    return shift_origins(marks, -2, -1)


def series_fit(call: Call, target: Data, known: Data | None, past: Marks = NO_MARKS) -> Fit:
    """`known` holds the outside variables at the time of the forecast, and `past` earlier ones."""
    target = target._replace(single=False)
    features = (known or target.as_table().select(())).as_table()._replace(single=False)
    in_time = {Timing(call.run.site, TimeKind.INDEX)}
    features = features.on(target.rows)._replace(history=target.history, type=UNKNOWN_TYPE)
    features = features.assign("earlier values", _past(target.marks | past) | in_time)
    name = "" if call.receiver is None else call.receiver_words
    return Fit(call, features, target, name, call.words("y"))


def given(call: Call, role: str) -> Data | None:
    """An argument that is a series, or a list of them."""
    value = call.get(role)
    if isinstance(value, Seq) and not value.holds_rows:
        value = next((item for item in value.children() if is_table(item)), None)
    return value.as_data() if is_table(value) or isinstance(value, Seq) else None


def marks_given(call: Call, role: str) -> Marks:
    data = given(call, role)
    return data.marks if data else NO_MARKS


def fit_of_series(call: Call) -> Fit:
    """For a call with the roles `y`, `X` and `past`."""
    target = given(call, "y") or call.run.rows_in(call.get("y") or Scalar())
    return series_fit(call, target, given(call, "X"), marks_given(call, "past"))


def fit_of_frame(call: Call, target: Value, regressors: Value | None) -> Fit:
    """For one table that holds the series and the rest. Without `regressors`, all columns count."""
    run = call.run
    table = run.rows_in(call.get("y") or Scalar())
    series = selecting.pick_columns(run, table, target)
    if regressors is None:
        known = table.drop([series.name or ""])
    elif isinstance(regressors, Seq) and regressors.closed and not regressors.items:
        known = None
    else:
        known = selecting.pick_columns(run, table, regressors)
    return series_fit(call, series, known)


def as_frame(predicted: Data, actual: Data | None = None) -> Table:
    """A table of forecasts with their dates and, after a backtest, the values that came true."""
    keys = dict.fromkeys(("unique_id", "ds", "cutoff"), NO_MARKS)
    columns = {**keys, actual.name or "y": actual.marks} if actual else keys
    return Table(predicted._replace(columns=columns, series=False, frame=True))


def fit(call: Call) -> Value:
    receiver(call).fit(fit_of_series(call))
    return receiver(call)


def forecast(call: Call) -> Value:
    return Table(receiver(call).forecast(call.run, None, marks_given(call, "X")))


def unchanged(call: Call) -> Value:
    """New observations move the origin of the next forecast on, and are then in its past."""
    return receiver(call)


def backtest_frame(model: Forecaster, fit: Fit) -> Value:
    twin, later = model.backtest(replace(fit, name=model.label))
    return as_frame(twin.forecast(fit.run, later), fit.target)


def temporal_split(call: Call) -> Value:
    """Like `train_test_split`, but without shuffling."""
    arrays = [value for role in ("y", "X") if (value := call.get(role))]
    sizes = {name: size for name in ("test_size", "train_size") if (size := call.get(name))}
    return splitting.train_test_split(call.with_args(*arrays, **sizes, shuffle=Const(False)))
