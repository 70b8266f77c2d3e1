"""`pyspark.ml`: Spark's steps, models and searches."""

from __future__ import annotations

from leaklint.interpreter.core import NONE, Call, Context, Handler, Value
from leaklint.interpreter.library import Library, takes
from leaklint.libraries import sklearn
from leaklint.libraries.common import each, metric
from leaklint.libraries.learning import composite, validation
from leaklint.libraries.learning.estimator import Fit
from leaklint.libraries.learning.models import Model
from leaklint.libraries.learning.steps import StepKind
from leaklint.trace.data import Data


class SparkModel(Model):
    """Reads its features and label from columns, and adds its predictions as one."""

    composable = False

    def _features(self, data: Data) -> Data:
        return data.column(str(self.param("featuresCol") or "features"))

    def fit(self, fit: Fit) -> None:
        label = fit.features.column(str(self.param("labelCol") or "label"))
        super().fit(fit.on(self._features(fit.features), label))

    def predict(self, run: Context, data: Data, subject: str) -> Data:
        return super().predict(run, self._features(data), subject)

    def transform(self, run: Context, data: Data) -> Data:
        return data.assign("prediction", self.predict(run, data, "").marks)


class Evaluator(Value):
    def method(self, call: Call) -> Value:
        return metric(call) if call.name == "evaluate" else self


def _spark_search(call: Call) -> Value:
    return validation.Search(call.with_args(call.get("estimator") or NONE, cv=Value()))


def _spark_fallback(dotted: str) -> Handler | None:
    if ".evaluation." in dotted:
        return lambda call: Evaluator()
    if ".classification." in dotted or ".regression." in dotted:
        return SparkModel
    return sklearn.STATELESS if ".feature." in dotted else None


LIBRARY = Library(
    packages=("pyspark",),
    fallback=_spark_fallback,
    learns=True,
    calls={
        **each("StandardScaler MinMaxScaler MaxAbsScaler RobustScaler", sklearn.SCALER),
        "Imputer": sklearn.IMPUTER,
        **each("PCA Word2Vec", sklearn.PROJECTION),
        **each("CountVectorizer IDF", sklearn.VOCABULARY),
        "QuantileDiscretizer": StepKind("the edges of the bins"),
        **each("ChiSqSelector UnivariateFeatureSelector", sklearn.SELECTOR),
        **each(
            "StringIndexer OneHotEncoder OneHotEncoderEstimator VectorIndexer", sklearn.CATEGORIES
        ),
        "Pipeline": takes("stages as steps", composite.Pipeline),
        **each("CrossValidator TrainValidationSplit", takes("estimator", _spark_search)),
    },
)
