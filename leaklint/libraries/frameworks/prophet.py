"""Prophet and NeuralProphet. A column is a feature only once it is added as a regressor."""

from __future__ import annotations

from dataclasses import replace

from leaklint.interpreter.core import NONE, Call, Const, Handler, Scalar, Table, Value
from leaklint.interpreter.library import takes
from leaklint.interpreter.lists import Seq, pair, strings
from leaklint.libraries.common import each, metric, nothing
from leaklint.libraries.learning import forecasters
from leaklint.libraries.learning.estimator import Fit
from leaklint.libraries.learning.forecasters import Forecaster, ForecasterKind, receiver
from leaklint.trace.marks import NO_MARKS


def _add_regressor(call: Call) -> Value:
    model, name = receiver(call), call.get("name") or NONE
    model.regressors = (*model.regressors, *(name.children() or [name]))
    return model


def _fit(call: Call) -> Value:
    model = receiver(call)
    model.fit(forecasters.fit_of_frame(call, Const("y"), Seq(model.regressors)))
    return model


def _future(call: Call) -> Value:
    train = receiver(call).train
    if train is None:
        return Scalar()
    dates = forecasters.following(call.run, train.features).select(())
    return Table(dates._replace(columns={"ds": NO_MARKS}, frame=True))


def _predict(call: Call) -> Value:
    model, rows = receiver(call), forecasters.given(call, "df")
    if rows is None:
        return model.in_sample(call.run)
    names = strings(Seq(model.regressors))[0]
    known = NO_MARKS.union(*(rows.columns.get(name, NO_MARKS) for name in names))
    return forecasters.as_frame(model.forecast(call.run, rows, known))


def _split(call: Call) -> Value:
    rows = call.run.rows_in(call.get("df") or NONE)
    return pair(*map(Table, forecasters.cut_in_time(call.run, rows, call.name, call.key)))


def _cross_validation(call: Call) -> Value:
    model = call.get("model")
    if not (isinstance(model, Forecaster) and (train := model.train)):
        return Scalar()
    fit = Fit(call, train.features, train.target, "", "")
    return forecasters.backtest_frame(model, replace(fit, subject=call.words("model")))


CALLS: dict[str, Handler] = {
    **each(
        "Prophet NeuralProphet",
        ForecasterKind(
            {
                **each("add_regressor add_future_regressor", takes("name", _add_regressor)),
                **each(
                    "add_seasonality add_country_holidays add_lagged_regressor add_events",
                    forecasters.unchanged,
                ),
                "fit": takes("df as y", _fit),
                "make_future_dataframe": _future,
                "predict": takes("df", _predict),
                "test": takes("df", lambda call: metric(call.with_args(_predict(call)))),
                "split_df": takes("df", _split),
            }
        ),
    ),
    "cross_validation": takes("model", _cross_validation),
    **each("performance_metrics plot_cross_validation_metric", metric),
    **each("plot_plotly plot_components_plotly add_changepoints_to_plot", nothing),
}
