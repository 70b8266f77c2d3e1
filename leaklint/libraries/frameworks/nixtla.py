"""MLForecast, StatsForecast, NeuralForecast and utilsforecast, which take one long table."""

from __future__ import annotations

from leaklint.interpreter.core import Call, Const, Handler, Table, Value
from leaklint.interpreter.library import takes
from leaklint.interpreter.lists import Seq
from leaklint.libraries.common import each, first_argument, metric
from leaklint.libraries.keras import Layer
from leaklint.libraries.learning import forecasters
from leaklint.libraries.learning.estimator import Fit
from leaklint.libraries.learning.forecasters import ForecasterKind, receiver


def _rows(call: Call) -> Fit:
    model = receiver(call)
    if call.get("y") is None and (early := model.made.get("df")):
        # StatsForecast used to be given the table when it was made.
        call = call.with_args(**call.kwargs, y=early)
    regressors = None
    if model.kind == "NeuralForecast":
        listed = model.made.get(0, "models") or Seq()
        names = (each.ahead for each in listed.children() if isinstance(each, Candidate))
        regressors = Seq(name for known in names for name in known.children())
    return forecasters.fit_of_frame(call, call.get("target_col") or Const("y"), regressors)


class Candidate(Layer):
    """One of the `models`. A network uses only the outside variables that it is told of."""

    def __init__(self, call: Call) -> None:
        super().__init__(call)
        self.ahead = call.get("futr_exog_list") or Seq()


def _fit(call: Call) -> Value:
    receiver(call).fit(_rows(call))
    return receiver(call)


def _predict(call: Call) -> Value:
    known = forecasters.marks_given(call, "X")
    return forecasters.as_frame(receiver(call).forecast(call.run, None, known))


def _fit_and_predict(call: Call) -> Value:
    return _predict(call.to(_fit(call)))


def _cross_validation(call: Call) -> Value:
    return forecasters.backtest_frame(receiver(call), _rows(call))


def _preprocess(call: Call) -> Value:
    """The table with its lags, for a model of the user's own."""
    fit = _rows(call)
    target = fit.target or fit.features
    if call.const("return_X_y") is True:
        return Seq([Table(fit.features), Table(target)], is_tuple=True)
    return Table(fit.features.assign(target.name or "y", target.marks))


def _forecaster(horizon_first: str) -> ForecasterKind:
    return ForecasterKind(
        {
            "fit": takes("df|data as y", _fit),
            "predict": takes("*, X_df|futr_df as X", _predict),
            **each("forecast fit_predict", takes("h, df as y, X_df as X", _fit_and_predict)),
            "cross_validation": takes(f"{horizon_first}df|data as y", _cross_validation),
            "preprocess": takes("df|data as y", _preprocess),
            "update": forecasters.unchanged,
        }
    )


CALLS: dict[str, Handler] = {
    **each("MLForecast AutoMLForecast NeuralForecast", _forecaster("")),
    "StatsForecast": _forecaster("h, "),
    "evaluate": lambda call: metric(call.with_args(call.get(0, "df") or first_argument(call))),
    "fill_gaps": first_argument,
}


def fallback(dotted: str) -> Handler | None:
    if dotted.rpartition(".")[2][0].isupper():
        return Candidate
    return metric if ".losses." in dotted else None
