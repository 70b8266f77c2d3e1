"""Darts."""

from __future__ import annotations

from dataclasses import replace

from leaklint.interpreter.classes import Instance
from leaklint.interpreter.core import NONE, Call, Handler, Scalar, Table, Value
from leaklint.interpreter.dicts import Dict
from leaklint.interpreter.library import takes
from leaklint.interpreter.lists import Seq, pair
from leaklint.interpreter.values import Slice, text_of
from leaklint.libraries import sklearn
from leaklint.libraries.common import each, first_argument, metric
from leaklint.libraries.learning import forecasters
from leaklint.libraries.learning.forecasters import Forecaster, ForecasterKind, receiver
from leaklint.libraries.learning.steps import Step, StepKind
from leaklint.libraries.tables import files, filters, joining, selecting, time
from leaklint.trace.data import UNKNOWN_TYPE, Data
from leaklint.trace.kinds import TimeKind
from leaklint.trace.table_facts import Timing

_SMOOTHED = takes("series as table", filters.smoothed)


def _series(call: Call, data: Data) -> Table:
    if columns := call.get("value_cols"):
        data = selecting.pick_columns(call.run, data, columns)
    dated = time.indexed_by_date(data, Timing(call.run.site, TimeKind.INDEX))
    return Table(dated._replace(frame=False, type=UNKNOWN_TYPE))


def _from_table(call: Call) -> Table:
    return _series(call, call.run.rows_in(call.get("data") or NONE))


def _from_file(call: Call) -> Value:
    return _series(call, call.run.rows_in(files.recall(call, call.get("path"), frame=True)))


def slice_series(call: Call) -> Value:
    """`split_before`, `split_after`, `drop_before` and `drop_after`."""
    run, data, point = call.run, call.table.data, first_argument(call)
    if call.name == "drop_after":
        return Table(selecting.pick_rows(run, data, Slice(None, point, None)))
    later = Table(selecting.pick_rows(run, data, Slice(point, None, None)))
    if call.name == "drop_before":
        return later
    return pair(Table(selecting.pick_rows(run, data, Slice(None, point, None))), later)


class SeriesStep(Step):
    """Given a list of series, it transforms each by itself."""

    def method(self, call: Call) -> Value:
        given = call.get(0, "series", "data")
        if isinstance(given, Seq) and call.name.endswith("transform"):
            done = [self.method(call.with_args(item)) for item in given.items]
            return Seq(done, given.more and self.method(call.with_args(given.more)))
        return super().method(call if call.args or not given else call.with_args(given))


def _step(kind: StepKind) -> Handler:
    return lambda call: SeriesStep(call, kind)


def _pipeline(call: Call) -> Value:
    parts = first_argument(call).children()
    learning = (part.spec for part in parts if isinstance(part, Step) and part.spec.what)
    return SeriesStep(call, next(learning, sklearn.STATELESS))


class MovingAverage(Value):
    """Its window is centred unless it is told otherwise."""

    def __init__(self, call: Call) -> None:
        self.centred = call.const("centered") is True

    def method(self, call: Call) -> Value:
        return _SMOOTHED(call) if self.centred else first_argument(call)


def _stops_early(model: Forecaster) -> bool:
    options = model.made.get("pl_trainer_kwargs")
    callbacks = options.named.get("callbacks", NONE) if isinstance(options, Dict) else NONE
    return any(
        isinstance(callback, Instance)
        and callback.cls.name == "EarlyStopping"
        and text_of(callback.fields.get("monitor", NONE)).startswith("val")
        for callback in callbacks.children()
    )


def _fit(call: Call) -> Value:
    model, validation = receiver(call), forecasters.given(call, "val_series")
    forecasters.fit(call)
    if validation and (_stops_early(model) or call.const("load_best") is True):
        model.stop_on(call, validation)
    elif validation and (name := model.made.get("model_name")):
        call.run.files["checkpoint", name.key] = pair(model, Table(validation))
    return model


def _load_from_checkpoint(call: Call) -> Value:
    saved = call.run.files.get(("checkpoint", (call.get("model_name") or NONE).key))
    if saved is None:
        return call.run.unknown("a stored model")
    model, validation = saved.children()
    if call.const("best") is True and isinstance(model, Forecaster):
        model.stop_on(call, call.run.rows_in(validation))
    return model


def _predict(call: Call) -> Value:
    before = forecasters.given(call, "y")
    rows = before and forecasters.following(call.run, before)
    return Table(receiver(call).forecast(call.run, rows, forecasters.marks_given(call, "X")))


def _historical_forecasts(call: Call) -> Value:
    run, model, fit = call.run, receiver(call), forecasters.fit_of_series(call)
    if call.const("retrain") is True or model.train is None:
        model, later = model.backtest(fit)
    elif fit.features.rows.sides and fit.features.rows == model.train.rows:
        return model.in_sample(run)
    else:
        later = forecasters.cut_in_time(run, fit.features, call.name, call.key)[1]
    return Table(model.forecast(run, later, forecasters.marks_given(call, "X")))


def _backtest(call: Call) -> Value:
    return metric(call.with_args(call.get("historical_forecasts") or _historical_forecasts(call)))


def _grid_search(call: Call) -> Value:
    model = _FORECASTER(call.with_args())
    if call.const("use_fitted_values") is not True:
        fit = replace(forecasters.fit_of_series(call), name=call.receiver_words)
        model.search(fit, forecasters.given(call, "val_series"))
    return pair(model, Scalar(model.own), Scalar(model.best_score))


def _concatenate(call: Call) -> Value:
    beside = call.const("axis") in (1, "component")
    return joining.joined(call.run, list(first_argument(call).children()), beside=beside)


_COVARIATES = "series as y, past_covariates as past, future_covariates as X"
_FORECASTER = ForecasterKind(
    {
        "fit": takes(f"{_COVARIATES}, val_series", _fit),
        "predict": takes(f"n, {_COVARIATES}", _predict),
        "historical_forecasts": takes(f"{_COVARIATES}, *, retrain=True", _historical_forecasts),
        "backtest": takes(f"{_COVARIATES}, historical_forecasts, *, retrain=True", _backtest),
        "gridsearch": takes(f"parameters, {_COVARIATES}", _grid_search),
    }
)

CALLS: dict[str, Handler] = {
    "from_dataframe": takes("df as data, time_col, value_cols", _from_table),
    "from_group_dataframe": takes(
        "df as data, group_cols, time_col, value_cols", lambda call: Seq((), _from_table(call))
    ),
    **each("from_series from_values", takes("pd_series|values as data", _from_table)),
    "from_times_and_values": takes("times, values as data", _from_table),
    "from_csv": takes("filepath_or_buffer as path, time_col, value_cols", _from_file),
    "concatenate": takes("series, axis", _concatenate),
    "train_test_split": takes("data as y, test_size", forecasters.temporal_split),
    "Scaler": _step(sklearn.SCALER),
    "BoxCox": _step(StepKind("the power", invertible=True, draws=False)),
    "MovingAverageFilter": takes("window, centered=True", MovingAverage),
    "Pipeline": _pipeline,
    "fill_missing_values": first_argument,
    "gridsearch": _FORECASTER.methods["gridsearch"],
    "load_from_checkpoint": takes(
        "model_name, work_dir, file_name, best=True", _load_from_checkpoint
    ),
}


def fallback(dotted: str) -> Handler | None:
    name = dotted.rpartition(".")[2]
    if ".timeseries_generation." in dotted:
        # A calendar is known in advance, whatever series it is made for.
        return lambda call: Table(call.run.source("a generated series", False))
    if ".metrics." in dotted:
        return metric
    if not name[0].isupper() or name.endswith("Filter"):
        return None
    if ".transformers." in dotted:
        return _step(sklearn.STATELESS)
    return _FORECASTER if ".models." in dotted else None
