"""sktime, and aeon, which was forked from it."""

from __future__ import annotations

from leaklint.interpreter.core import Call, Context, Handler, Scalar, Table, Value
from leaklint.interpreter.library import takes
from leaklint.libraries import sklearn
from leaklint.libraries.common import each, metric, summary
from leaklint.libraries.learning import forecasters
from leaklint.libraries.learning.estimator import Estimator
from leaklint.libraries.learning.forecasters import Forecaster, ForecasterKind, receiver
from leaklint.libraries.learning.models import Model
from leaklint.libraries.learning.splitting import SplitterKind
from leaklint.libraries.learning.steps import StepKind
from leaklint.libraries.tables import filters
from leaklint.libraries.torch import Criterion
from leaklint.trace.data import Data
from leaklint.trace.kinds import ScoreKind


class Smoother(Estimator):
    """A filter that learns nothing, but reads on both sides of each row."""

    def transform(self, run: Context, data: Data) -> Data:
        return run.rows_in(filters.smoothed(Call(run, self.kind, (), {"table": Table(data)})))


def _fit_and_predict(call: Call) -> Value:
    model = receiver(call)
    model.method(call.to(model, "fit"))
    return Table(model.forecast(call.run))


def _search(call: Call) -> Value:
    model, fit = receiver(call), forecasters.fit_of_series(call)
    model.search(fit)
    model.fit(fit)
    return model


def _score(call: Call) -> Value:
    return metric(call.with_args(call.get("y") or Scalar(), forecasters.forecast(call)))


def _evaluate(call: Call) -> Value:
    model, fit = call.get("forecaster"), forecasters.fit_of_series(call)
    # A search is run anew in each window, so nothing that it chose before counts.
    if not isinstance(model, Forecaster) or model.methods is _SEARCH.methods:
        model = _FORECASTER(call.with_args())
    twin, later = model.backtest(fit)
    return Scalar(twin.score(call.run, later, "", ScoreKind.FOLDS))


_FORECASTER = ForecasterKind(
    {
        "fit": takes("y, X", forecasters.fit),
        "fit_predict": takes("y, X", _fit_and_predict),
        **each("predict predict_interval predict_quantiles", takes("fh, X", forecasters.forecast)),
        "update_predict": takes("y, cv, X", forecasters.forecast),
        "update": forecasters.unchanged,
        "score": takes("y, X", _score),
    }
)
_SEARCH = ForecasterKind({**_FORECASTER.methods, "fit": takes("y, X", _search)})

CALLS: dict[str, Handler] = {
    **each("Detrender", StepKind("the trend", invertible=True, draws=False)),
    **each(
        "Deseasonalizer ConditionalDeseasonalizer STLTransformer MSTL ClearSky",
        StepKind("the seasonal pattern", invertible=True, draws=False),
    ),
    "BoxCoxTransformer": StepKind(
        "the power", stateless_if=(("method", "fixed"),), invertible=True, draws=False
    ),
    "TabularToSeriesAdaptor": lambda call: call.get(0, "transformer") or Scalar(),
    "Imputer": StepKind(
        sklearn.IMPUTER.what,
        stateless_if=tuple(("method", how) for how in ("constant", "ffill", "pad")),
    ),
    **each("HPFilter BKFilter CFFilter SavitzkyGolayTransformer", Smoother),
    "PCATransformer": sklearn.PROJECTION,
    **each(
        "FeatureSelection TSFreshRelevantFeatureExtractor ShapeletTransform SupervisedIntervals "
        "RandomShapeletTransform ElbowClassSum ElbowClassPairwise",
        sklearn.SELECTOR,
    ),
    **each(
        "ForecastingGridSearchCV ForecastingRandomizedSearchCV ForecastingSkoptSearchCV "
        "ForecastingOptunaSearchCV",
        _SEARCH,
    ),
    "make_reduction": _FORECASTER,
    "ForecastingHorizon": summary,
    "forecasting.model_evaluation.evaluate": takes("forecaster, cv, y, X", _evaluate),
    "temporal_train_test_split": takes("y, X, test_size, train_size", forecasters.temporal_split),
}


def fallback(dotted: str) -> Handler | None:
    name = dotted.rpartition(".")[2]
    if ".performance_metrics." in dotted:
        return metric if name.islower() else lambda call: Criterion()
    if not name[0].isupper():
        return None
    if name.endswith("Splitter"):
        return SplitterKind(temporal=True)
    if ".transformations." in dotted:
        return StepKind(mixes=True)
    if ".classification." in dotted or ".regression." in dotted:
        return Model
    return _FORECASTER if ".forecasting." in dotted else None
