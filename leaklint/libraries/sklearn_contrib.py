"""Packages that add steps to scikit-learn: samplers, encoders and selectors."""

from __future__ import annotations

from dataclasses import replace

from leaklint.interpreter.library import Library, takes
from leaklint.libraries import sklearn
from leaklint.libraries.common import each, metric
from leaklint.libraries.learning import validation
from leaklint.libraries.learning.estimator import Estimator
from leaklint.libraries.learning.models import Model
from leaklint.libraries.learning.splitting import SplitterKind
from leaklint.libraries.learning.steps import StepKind, sampler
from leaklint.libraries.sklearn import CATEGORIES, IMPUTER, SELECTOR, STATELESS, TARGET_ENCODER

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
            CATEGORIES,
        ),
        "HashingEncoder": STATELESS,
    },
)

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
        **each("OneHotEncoder StringSimilarityEncoder", CATEGORIES),
        **each(
            "EqualFrequencyDiscretiser EqualWidthDiscretiser GeometricWidthDiscretiser",
            StepKind("the edges of the bins"),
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
            "ArbitraryOutlierCapper LogTransformer LogCpTransformer ReciprocalTransformer "
            "PowerTransformer ArcsinTransformer MathFeatures RelativeFeatures CyclicalFeatures "
            "DatetimeFeatures DatetimeSubtraction LagFeatures WindowFeatures MatchVariables "
            "ExpandingWindowFeatures",
            STATELESS,
        ),
        "DropFeatures": StepKind(mixes=True),
        **sklearn.PIPELINES,
    },
)

OTHERS = Library(
    packages=("mlxtend", "umap", "boruta", "iterstrat", "skopt", "tune_sklearn", "sklearn_genetic"),
    calls={
        "UMAP": sklearn.PROJECTION,
        "BorutaPy": SELECTOR,
        **each(
            "SequentialFeatureSelector ExhaustiveFeatureSelector",
            takes("estimator", validation.SelectionSearch),
        ),
        "MultilabelStratifiedKFold": SplitterKind(stratified=True),
        "GroupTimeSeriesSplit": SplitterKind(temporal=True, groups=True, opaque=True),
        **each("BayesSearchCV TuneSearchCV TuneGridSearchCV GASearchCV", validation.Search),
    },
)
