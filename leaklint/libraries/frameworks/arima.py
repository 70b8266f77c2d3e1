"""The forecasters of statsmodels and pmdarima."""

from __future__ import annotations

from dataclasses import replace

from leaklint.interpreter.core import Call, Const, Handler, Value
from leaklint.interpreter.library import takes
from leaklint.libraries.common import each, metric
from leaklint.libraries.learning import forecasters
from leaklint.libraries.learning.forecasters import ForecasterKind, receiver
from leaklint.libraries.learning.splitting import SplitterKind


def _fit(call: Call) -> Value:
    """statsmodels is given the rows when the model is made, and returns the results apart."""
    results = receiver(call).clone()
    results.label = ""
    results.fit(replace(forecasters.fit_of_series(results.made), call=call, name=""))
    return results


def _predict(call: Call) -> Value:
    start = call.get("start")
    from_the_first = start is None or (isinstance(start, Const) and start.value in (0, 1))
    in_sample = from_the_first and call.get("end") is None
    return receiver(call).in_sample(call.run) if in_sample else forecasters.forecast(call)


_STATSMODELS = ForecasterKind(
    {
        "fit": _fit,
        **each("forecast get_forecast", takes("steps, *, exog as X", forecasters.forecast)),
        **each("predict get_prediction", takes("start, end, *, exog as X", _predict)),
        **each("append extend apply", forecasters.unchanged),
    }
)

_SERIES = "y, X|exogenous"
_PMDARIMA = ForecasterKind(
    {
        "fit": takes(_SERIES, forecasters.fit),
        "predict": takes("n_periods, X|exogenous", forecasters.forecast),
        "predict_in_sample": lambda call: receiver(call).in_sample(call.run),
        "update": forecasters.unchanged,
    }
)


def _auto_arima(call: Call) -> Value:
    """It picks the orders by an information criterion, on the rows that it is fitted on."""
    model = _PMDARIMA(call.with_args(**call.kwargs))
    model.fit(forecasters.fit_of_series(call))
    return model


_OF_STATSMODELS = {
    **each(
        "ARIMA ARMA SARIMAX VARMAX VAR VECM",
        takes("endog as y, exog as X", _STATSMODELS),
    ),
    **each(
        "AR AutoReg ARDL UnobservedComponents ExponentialSmoothing SimpleExpSmoothing Holt "
        "ETSModel ThetaModel STLForecast UECM SVAR DynamicFactor DynamicFactorMQ MarkovRegression "
        "MarkovAutoregression",
        takes("endog as y, *, exog as X", _STATSMODELS),
    ),
}
_OF_PMDARIMA: dict[str, Handler] = {
    **each("ARIMA AutoARIMA Pipeline", _PMDARIMA),
    "auto_arima": takes(_SERIES, _auto_arima),
    "train_test_split": takes("y, X, *, test_size, train_size", forecasters.temporal_split),
    **each("RollingForecastCV SlidingWindowForecastCV", SplitterKind(temporal=True)),
    "smape": metric,
}


def fallback(dotted: str) -> Handler | None:
    """Both libraries have an `ARIMA`."""
    table = _OF_STATSMODELS if dotted.startswith("statsmodels.") else _OF_PMDARIMA
    return table.get(dotted.rpartition(".")[2])
