"""Packages that add steps to scikit-learn: samplers, encoders and selectors."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from leaklint.interpreter.core import NONE, Call, Context, Value
from leaklint.interpreter.library import Library, takes
from leaklint.libraries import sklearn
from leaklint.libraries.common import each, metric
from leaklint.libraries.learning import validation
from leaklint.libraries.learning.composite import as_estimator
from leaklint.libraries.learning.estimator import FIT, Estimator
from leaklint.libraries.learning.models import Model
from leaklint.libraries.learning.samples import samples
from leaklint.libraries.learning.splitting import SplitterKind
from leaklint.libraries.learning.steps import ColumnPicker, Step, StepKind, sampler
from leaklint.libraries.sklearn import CATEGORIES, IMPUTER, SELECTOR, STATELESS, TARGET_ENCODER
from leaklint.trace.data import UNKNOWN_TYPE, Data
from leaklint.trace.kinds import TimeKind
from leaklint.trace.table_facts import Timing

IMBALANCED_LEARN = Library(
    packages=("imblearn",),
    calls={
        **each(
            "RandomOverSampler SMOTE SMOTEN SMOTENC ADASYN BorderlineSMOTE KMeansSMOTE SVMSMOTE "
            "SMOTEENN SMOTETomek",
            sampler(grows=True),
        ),
        **each(
            "RandomUnderSampler NearMiss TomekLinks ClusterCentroids CondensedNearestNeighbour "
            "EditedNearestNeighbours RepeatedEditedNearestNeighbours AllKNN OneSidedSelection "
            "InstanceHardnessThreshold NeighbourhoodCleaningRule",
            sampler(grows=False),
        ),
        "FunctionSampler": Estimator,
        **sklearn.PIPELINES,
        **each(
            "BalancedRandomForestClassifier BalancedBaggingClassifier EasyEnsembleClassifier "
            "RUSBoostClassifier",
            Model,
        ),
        "BalancedBatchGenerator": lambda call: samples(call.using(FIT)),
        "InstanceHardnessCV": SplitterKind(opaque=True),
    },
    fallback=lambda dotted: metric if ".metrics." in dotted else None,
)

COUNTS = StepKind("how often each category occurs")

CATEGORY_ENCODERS = Library(
    packages=("category_encoders",),
    aliases={"ce": "category_encoders"},
    calls={
        **each(
            "TargetEncoder WOEEncoder CatBoostEncoder LeaveOneOutEncoder JamesSteinEncoder "
            "MEstimateEncoder GLMMEncoder QuantileEncoder SummaryEncoder PolynomialWrapper "
            "CountTargetEncoder",
            TARGET_ENCODER,
        ),
        "NestedCVWrapper": replace(TARGET_ENCODER, cross_fitted=True),
        "CountEncoder": COUNTS,
        **each(
            "OneHotEncoder OrdinalEncoder BinaryEncoder BaseNEncoder GrayEncoder RankHotEncoder "
            "HelmertEncoder SumEncoder BackwardDifferenceEncoder PolynomialEncoder MultiHotEncoder",
            replace(CATEGORIES, given_by=("mapping",)),
        ),
        "HashingEncoder": STATELESS,
    },
)


class OverTime(Step):
    """Adds lags or trailing windows. They learn nothing, but are a sign of time order."""

    def __init__(self, call: Call) -> None:
        super().__init__(call, STATELESS)

    def transform(self, run: Context, data: Data) -> Data:
        return super().transform(run, data).on(data.rows, [Timing(self.site, TimeKind.WINDOW)])


def _on_some_columns(call: Call) -> Value:
    """A wrapper that hands some columns to a scikit-learn step, and learns what that learns."""
    inner = as_estimator(call.run, call.get("transformer"), step=True)
    if not isinstance(inner, Step):
        return inner
    step = Step(call, replace(inner.spec, output=UNKNOWN_TYPE))
    step.params = {**inner.params, "variables": call.get("variables") or NONE}
    return step


def _log_with_offset(call: Call) -> Value:
    learns = call.const(1, "C", default="auto") == "auto"
    return Step(call, StepKind("the minimum of each column") if learns else STATELESS)


FEATURE_ENGINE = Library(
    packages=("feature_engine",),
    calls={
        **each("MeanMedianImputer EndTailImputer RandomSampleImputer", IMPUTER),
        "CategoricalImputer": replace(
            IMPUTER, stateless_if=(("imputation_method", None), ("imputation_method", "missing"))
        ),
        **each("MeanEncoder WoEEncoder PRatioEncoder DecisionTreeEncoder", TARGET_ENCODER),
        "OrdinalEncoder": replace(TARGET_ENCODER, stateless_if=(("encoding_method", "arbitrary"),)),
        **each("CountFrequencyEncoder RareLabelEncoder", COUNTS),
        **each("OneHotEncoder StringSimilarityEncoder MatchCategories", CATEGORIES),
        **each(
            "EqualFrequencyDiscretiser EqualWidthDiscretiser GeometricWidthDiscretiser",
            sklearn.BINS,
        ),
        **each(
            "DecisionTreeDiscretiser DecisionTreeFeatures", StepKind("the trees", supervised=True)
        ),
        **each("Winsorizer OutlierTrimmer", StepKind("the limits of each column")),
        **each("BoxCoxTransformer YeoJohnsonTransformer MeanNormalizationScaler", sklearn.SCALER),
        **each(
            "DropConstantFeatures DropCorrelatedFeatures DropDuplicateFeatures DropHighPSIFeatures "
            "SmartCorrelatedSelection SelectBySingleFeaturePerformance SelectByShuffling MRMR "
            "SelectByTargetMeanPerformance SelectByInformationValue RecursiveFeatureElimination "
            "RecursiveFeatureAddition ProbeFeatureSelection",
            SELECTOR,
        ),
        **each(
            "ArbitraryNumberImputer AddMissingIndicator DropMissingData ArbitraryDiscretiser "
            "ArbitraryOutlierCapper LogTransformer ReciprocalTransformer "
            "PowerTransformer ArcsinTransformer MathFeatures RelativeFeatures ArcSinhTransformer "
            "DatetimeFeatures DatetimeSubtraction DatetimeOrdinal MatchVariables TextFeatures "
            "GeoDistanceFeatures",
            STATELESS,
        ),
        **each("LagFeatures WindowFeatures ExpandingWindowFeatures", OverTime),
        "CyclicalFeatures": StepKind("the maximum of each column", given_by=("max_values",)),
        "LogCpTransformer": _log_with_offset,
        "DropFeatures": takes("features_to_drop as columns", partial(ColumnPicker, drops=True)),
        "SklearnTransformerWrapper": takes("transformer, variables", _on_some_columns),
        **sklearn.PIPELINES,
    },
)


OTHERS = Library(
    packages=("umap", "boruta", "iterstrat", "skopt", "tune_sklearn", "sklearn_genetic"),
    calls={
        "UMAP": sklearn.PROJECTION,
        "BorutaPy": SELECTOR,
        "MultilabelStratifiedKFold": SplitterKind(stratified=True),
        **each("BayesSearchCV TuneSearchCV TuneGridSearchCV GASearchCV", validation.Search),
    },
)
