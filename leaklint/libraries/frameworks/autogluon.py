"""AutoGluon. Its forecaster validates, and is tested, on the last window of what it is given."""

from __future__ import annotations

from leaklint.interpreter.core import NONE, Call, Const, Handler, Scalar, Table, Value
from leaklint.interpreter.library import takes
from leaklint.interpreter.lists import Seq, pair
from leaklint.interpreter.values import Slice
from leaklint.libraries import stubs
from leaklint.libraries.common import each
from leaklint.libraries.learning import forecasters
from leaklint.libraries.learning.forecasters import ForecasterKind, receiver
from leaklint.libraries.tables import files, selecting
from leaklint.trace.data import Data, TableType
from leaklint.trace.kinds import Container


def _frame(call: Call) -> Value:
    given = call.get("data") or NONE
    if isinstance(given, Scalar):
        given = files.recall(call, given, frame=True)
    return Table(call.run.rows_in(given)._replace(type=TableType("autogluon", Container.FRAME)))


def _last_window(call: Call, rows: Data) -> tuple[Data, Data]:
    return forecasters.cut_in_time(call.run, rows, call.name, "last window")


def split_frame(call: Call) -> Value:
    """The test part is the whole table, of which only the last window is ever scored."""
    return pair(Table(_last_window(call, call.table.data)[0]), Table(call.table.data))


def slice_frame(call: Call) -> Value:
    bounds = call.get(0, "start_index"), call.get(1, "end_index")
    return Table(selecting.pick_rows(call.run, call.table.data, Slice(*bounds, None)))


def _fit(call: Call) -> Value:
    model, tuning = receiver(call), forecasters.given(call, "tuning_data")
    target = model.made.get(None, "target", "label") or Const("target")
    fit = forecasters.fit_of_frame(call, target, model.made.get("known_covariates_names") or Seq())
    if tuning is None:
        earlier, validation = _last_window(call, fit.features)
        fit = fit.on(earlier)
    else:
        validation = _last_window(call, tuning)[1]
    model.search(fit, validation)
    model.fit(fit)
    return model


def _predict(call: Call) -> Value:
    before = forecasters.given(call, "data")
    rows = before and forecasters.following(call.run, before)
    return forecasters.as_frame(receiver(call).forecast(call.run, rows))


def _evaluate(call: Call) -> Value:
    model, rows = receiver(call), forecasters.given(call, "data")
    if rows is None or model.train is None:
        return Scalar() if call.get("data") else Scalar(model.best_score)
    last = _last_window(call, rows)[1]
    features = model.train.features.on(last.rows, last.history)
    return Scalar(model.score(call.run, features, call.words("data")))


CALLS: dict[str, Handler] = {
    **stubs.classes("autogluon", "TabularPredictor MultiModalPredictor TabularDataset"),
    **each(
        "TabularPredictor.load MultiModalPredictor.load", stubs.classes("autogluon", "load")["load"]
    ),
    "load_pd.load": takes("path", files.read_table),
    **each("TimeSeriesDataFrame from_data_frame from_path", takes("data|df|path", _frame)),
    "TimeSeriesPredictor": ForecasterKind(
        {
            "fit": takes("train_data as y, tuning_data", _fit),
            "predict": takes("data", _predict),
            **each("evaluate leaderboard", takes("data", _evaluate)),
        }
    ),
}
