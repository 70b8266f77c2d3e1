"""`pyspark.ml`: Spark's steps, models and searches."""

from __future__ import annotations

import re
from dataclasses import replace

from leaklint.interpreter.core import NONE, Call, Const, Context, Handler, Scalar, Value
from leaklint.interpreter.dicts import Dict
from leaklint.interpreter.library import Library, takes
from leaklint.libraries import sklearn
from leaklint.libraries.common import each, metric
from leaklint.libraries.learning import composite, validation
from leaklint.libraries.learning.estimator import Fit
from leaklint.libraries.learning.models import Model
from leaklint.libraries.learning.steps import Step, StepKind
from leaklint.trace.data import Data
from leaklint.trace.kinds import Curve, ScoreKind
from leaklint.trace.marks import Marks


class SparkModel(Model):
    """Reads its features and label from columns, and adds its predictions as one."""

    composable = False
    picks_inputs = True

    def _features(self, data: Data) -> Data:
        return data.column(str(self.param("featuresCol") or "features"))

    def fit(self, fit: Fit) -> None:
        label = fit.features.column(str(self.param("labelCol") or "label"))
        super().fit(fit.on(self._features(fit.features), label))

    def predict(self, run: Context, data: Data, subject: str) -> Data:
        return super().predict(run, self._features(data), subject)

    def transform(self, run: Context, data: Data) -> Data:
        return data.assign("prediction", self.predict(run, data, "").marks)


class LabelledStep(Step):
    """A step that reads the target from a column."""

    def fit(self, fit: Fit) -> None:
        label = fit.features.column(str(self.param("labelCol") or "label"))
        super().fit(fit.on(fit.features, label))


def _with_label(kind: StepKind) -> Handler:
    return lambda call: LabelledStep(call, kind)


class Clustering(Step):
    def __init__(self, call: Call) -> None:
        super().__init__(call, sklearn.CLUSTERS)

    def transform(self, run: Context, data: Data) -> Data:
        marks = data.marks_of(str(self.param("featuresCol") or "features")) | self.fitted()
        return data.assign(str(self.param("predictionCol") or "prediction"), marks | self.own)


class FormulaStep(Step):
    """`RFormula` makes the label and the features from a text such as `"y ~ a + b"`."""

    def transform(self, run: Context, data: Data) -> Data:
        label, _, terms = str(self.param("formula") or "").partition("~")
        kept, *gone = (re.findall(r"[\w.]+", part) for part in terms.split("-"))
        names = [label.strip(), *(name for part in gone for name in part)]
        read = data.drop(names) if "." in kept or not kept else data.select(kept)
        data = data.assign(str(self.param("labelCol") or "label"), data.marks_of(names[0]))
        return data.assign(str(self.param("featuresCol") or "features"), read.marks | self.fitted())


class Evaluator(Value):
    def method(self, call: Call) -> Value:
        return metric(call) if call.name == "evaluate" else self


class SparkSearch(validation.Search):
    """`CrossValidator` and `TrainValidationSplit`, and the models that they fit."""

    def __init__(self, call: Call) -> None:
        grid = call.get("estimatorParamMaps") or NONE
        super().__init__(call.with_args(call.get("estimator") or NONE, grid, cv=Value()))

    def configure(self, params: dict[str, Value], marks: Marks) -> None:
        super().configure(params, marks)
        if "estimator" in params:
            self.inner = self.best = composite.as_estimator(self.run, params["estimator"])
        self.grid = params.get("estimatorParamMaps") or self.grid

    def attribute(self, run: Context, name: str) -> Value:
        if name in ("avgMetrics", "validationMetrics"):
            return Scalar(self.scores)
        return self.best if name == "bestModel" else super().attribute(run, name)

    def trial_scores(self, fit: Fit) -> Marks:
        return validation.fold_scores(self.inner, fit, self.cv, ScoreKind.SEARCH, self._curve)

    @property
    def _curve(self) -> Curve | None:
        return None if validation.one_candidate(self.grid) else Curve.SETTINGS


class GridBuilder(Value):
    def __init__(self, entries: tuple[Value, ...] = ()) -> None:
        self.entries = entries

    def method(self, call: Call) -> Value:
        if call.name == "build":
            return Dict((Const(f"setting {n}"), listed) for n, listed in enumerate(self.entries))
        if call.name == "addGrid":
            self.entries += (call.get(1, "values") or Scalar(),)
        return self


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
        **each("MinMaxScaler MaxAbsScaler", sklearn.SCALER),
        "StandardScaler": replace(
            sklearn.SCALER, idle_if=(("withMean", False), ("withStd", False))
        ),
        "RobustScaler": replace(
            sklearn.SCALER, idle_if=(("withCentering", False), ("withScaling", False))
        ),
        "TargetEncoder": _with_label(sklearn.TARGET_ENCODER),
        "VarianceThresholdSelector": replace(sklearn.SELECTOR, supervised=False),
        **each("KMeans BisectingKMeans GaussianMixture LDA", Clustering),
        "VectorAssembler": sklearn.STATELESS,
        "RFormula": lambda call: FormulaStep(call, sklearn.CATEGORIES),
        "Imputer": sklearn.IMPUTER,
        **each("PCA Word2Vec", sklearn.PROJECTION),
        **each("CountVectorizer IDF", sklearn.VOCABULARY),
        "QuantileDiscretizer": sklearn.BINS,
        **each("ChiSqSelector UnivariateFeatureSelector", _with_label(sklearn.SELECTOR)),
        **each(
            "StringIndexer OneHotEncoder OneHotEncoderEstimator VectorIndexer", sklearn.CATEGORIES
        ),
        "Pipeline": takes("stages as steps", composite.Pipeline),
        **each("CrossValidator TrainValidationSplit", takes("estimator", SparkSearch)),
        "ParamGridBuilder": lambda call: GridBuilder(),
    },
)
