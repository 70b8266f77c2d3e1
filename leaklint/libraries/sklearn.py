"""scikit-learn. Old module paths need no entries of their own: names are matched by their end."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import partial

from leaklint.interpreter.core import NONE, Call, Const, Handler, Scalar, Table, Value
from leaklint.interpreter.dicts import Dict
from leaklint.interpreter.functions import Native
from leaklint.interpreter.library import Library, takes
from leaklint.interpreter.lists import Seq, pair
from leaklint.libraries import sklearn_functions, stubs
from leaklint.libraries.common import each, metric, nothing
from leaklint.libraries.learning import composite, splitting, validation, wrappers
from leaklint.libraries.learning.boosted import Booster
from leaklint.libraries.learning.models import Model
from leaklint.libraries.learning.splitting import SplitterKind
from leaklint.libraries.learning.steps import GIVEN, StepKind
from leaklint.libraries.roles import directions, neighbours, scoring
from leaklint.libraries.tables import shapes
from leaklint.libraries.tables.types import ARRAY, ARRAY_OR_SPARSE, SPARSE
from leaklint.trace.data import UNKNOWN_TYPE
from leaklint.trace.facts import Choose, Score
from leaklint.trace.kinds import Curve, LearnKind
from leaklint.trace.marks import list_marks, select_marks

STATELESS = StepKind(draws=False)
SCALER = StepKind(sklearn_functions.CENTRE_AND_SCALE, invertible=True, draws=False)
IMPUTER = StepKind("the values to fill in", stateless_if=(("strategy", "constant"),), draws=False)
BINS = StepKind("the edges of the bins")
PROJECTION = StepKind("the projection", mixes=True)
CLUSTERS = StepKind("the clustering", mixes=True)
VOCABULARY = StepKind("the vocabulary", mixes=True, draws=False)
SELECTOR = StepKind("the choice of columns", mixes=True, supervised=True)
CATEGORIES = StepKind(
    "the list of categories",
    kind=LearnKind.CATEGORIES,
    given_by=("categories", "classes"),
    draws=False,
)
TARGET_ENCODER = StepKind(
    "the target's mean per category", kind=LearnKind.TARGET_ENCODER, supervised=True
)

_STEPS: dict[str, StepKind] = {
    **each("MinMaxScaler MaxAbsScaler", SCALER),
    "StandardScaler": replace(SCALER, idle_if=(("with_mean", False), ("with_std", False))),
    "RobustScaler": replace(SCALER, idle_if=(("with_centering", False), ("with_scaling", False))),
    **each("PowerTransformer QuantileTransformer", StepKind("the distribution of each column")),
    "KBinsDiscretizer": BINS,
    "SplineTransformer": replace(BINS, given_by=("knots",)),
    **each("SimpleImputer Imputer KNNImputer IterativeImputer", IMPUTER),
    **each(
        "PCA IncrementalPCA KernelPCA SparsePCA MiniBatchSparsePCA RandomizedPCA TruncatedSVD NMF "
        "MiniBatchNMF FastICA FactorAnalysis LatentDirichletAllocation DictionaryLearning "
        "MiniBatchDictionaryLearning TSNE Isomap LocallyLinearEmbedding MDS ClassicalMDS "
        "SpectralEmbedding Nystroem KernelCenterer BernoulliRBM RandomTreesEmbedding "
        "KNeighborsTransformer RadiusNeighborsTransformer FeatureAgglomeration",
        PROJECTION,
    ),
    **each("NeighborhoodComponentsAnalysis PLSSVD", replace(PROJECTION, supervised=True)),
    **each(
        "KMeans MiniBatchKMeans BisectingKMeans Birch DBSCAN HDBSCAN OPTICS MeanShift "
        "AgglomerativeClustering SpectralClustering AffinityPropagation GaussianMixture "
        "BayesianGaussianMixture NearestNeighbors SpectralBiclustering SpectralCoclustering",
        CLUSTERS,
    ),
    "CountVectorizer": replace(VOCABULARY, given_by=("vocabulary",)),
    "TfidfVectorizer": replace(VOCABULARY, idle_if=(("vocabulary", GIVEN), ("use_idf", False))),
    "TfidfTransformer": StepKind("the weight of each term", stateless_if=(("use_idf", False),)),
    **each("SelectFpr SelectFdr SelectFwe RFE SelectFromModel SequentialFeatureSelector", SELECTOR),
    "SelectKBest": replace(SELECTOR, idle_if=(("k", "all"),)),
    "SelectPercentile": replace(SELECTOR, idle_if=(("percentile", 100),)),
    "GenericUnivariateSelect": replace(SELECTOR, idle_if=(("param", "all"),)),
    "VarianceThreshold": replace(SELECTOR, supervised=False),
    **each(
        "OneHotEncoder OrdinalEncoder LabelEncoder LabelBinarizer MultiLabelBinarizer "
        "DictVectorizer",
        CATEGORIES,
    ),
    "MissingIndicator": replace(CATEGORIES, stateless_if=(("features", "all"),)),
    "RBFSampler": StepKind("the variance of the table", mixes=True, only_if=(("gamma", "scale"),)),
    "TargetEncoder": replace(TARGET_ENCODER, cross_fitted=True),
    **each("Normalizer Binarizer", STATELESS),
    **each(
        "PolynomialFeatures HashingVectorizer FeatureHasher AdditiveChi2Sampler SkewedChi2Sampler "
        "PolynomialCountSketch GaussianRandomProjection SparseRandomProjection "
        "SparseCoder PatchExtractor",
        StepKind(mixes=True),
    ),
}

_SPARSE = "CountVectorizer TfidfVectorizer TfidfTransformer HashingVectorizer FeatureHasher"
_MAY_BE_SPARSE = (
    "OneHotEncoder KBinsDiscretizer DictVectorizer RandomTreesEmbedding KNeighborsTransformer "
    "RadiusNeighborsTransformer SplineTransformer LabelBinarizer MultiLabelBinarizer"
)
_OUTPUTS = {**each(_SPARSE, SPARSE), **each(_MAY_BE_SPARSE, ARRAY_OR_SPARSE)}
STEPS = {name: replace(kind, output=_OUTPUTS.get(name, ARRAY)) for name, kind in _STEPS.items()}

SPLITTERS: dict[str, SplitterKind] = {
    **each("KFold LeaveOneOut LeavePOut", SplitterKind()),
    "StratifiedKFold": SplitterKind(stratified=True),
    **each("ShuffleSplit RepeatedKFold", SplitterKind(shuffles=True)),
    **each(
        "StratifiedShuffleSplit RepeatedStratifiedKFold",
        SplitterKind(shuffles=True, stratified=True),
    ),
    **each("GroupKFold LeaveOneGroupOut LeavePGroupsOut LabelKFold", SplitterKind(groups=True)),
    "StratifiedGroupKFold": SplitterKind(stratified=True, groups=True),
    "GroupShuffleSplit": SplitterKind(shuffles=True, groups=True),
    "TimeSeriesSplit": SplitterKind(temporal=True),
    "PredefinedSplit": SplitterKind(opaque=True),
}

_MODELS = (
    "LinearRegression LogisticRegression Ridge RidgeClassifier Lasso "
    "ElasticNet BayesianRidge SGDClassifier SGDRegressor Perceptron SVC SVR "
    "LinearSVC LinearSVR NuSVC KNeighborsClassifier KNeighborsRegressor GaussianNB MultinomialNB "
    "BernoulliNB DecisionTreeClassifier DecisionTreeRegressor RandomForestClassifier "
    "RandomForestRegressor ExtraTreesClassifier ExtraTreesRegressor AdaBoostClassifier "
    "AdaBoostRegressor GradientBoostingClassifier GradientBoostingRegressor MLPClassifier "
    "MLPRegressor LinearDiscriminantAnalysis CCA PLSCanonical PLSRegression IsotonicRegression"
)
_TUNED_MODELS = (
    "LogisticRegressionCV RidgeCV RidgeClassifierCV LassoCV ElasticNetCV LarsCV LassoLarsCV "
    "MultiTaskLassoCV MultiTaskElasticNetCV OrthogonalMatchingPursuitCV"
)
_META_MODELS = (
    "CalibratedClassifierCV TransformedTargetRegressor OneVsRestClassifier OneVsOneClassifier "
    "OutputCodeClassifier MultiOutputClassifier MultiOutputRegressor ClassifierChain "
    "RegressorChain SelfTrainingClassifier BaggingClassifier BaggingRegressor VotingClassifier "
    "VotingRegressor StackingClassifier StackingRegressor"
)
_METRICS = (
    "accuracy_score balanced_accuracy_score f1_score fbeta_score precision_score recall_score "
    "roc_auc_score average_precision_score log_loss mean_squared_error root_mean_squared_error "
    "mean_absolute_error mean_squared_log_error r2_score confusion_matrix classification_report "
    "cohen_kappa_score matthews_corrcoef"
)


def _metric(call: Call) -> Value:
    marks = scoring.measure(call.run, call.values)
    directions.of_metric(call.name, marks - call.marks)
    return Scalar(marks | select_marks(Choose, call.marks))


def _curve(call: Call) -> Value:
    scores = scoring.measure(call.run, call.values, Curve.THRESHOLDS)
    return pair(Scalar(scores), Scalar(scores), Scalar())


def _at_thresholds(call: Call) -> Value:
    return Scalar(scoring.grade(call.run, call.values, Curve.THRESHOLDS))


def _drawn(handler: Handler) -> Handler:
    """A display shows its scores as soon as it is made."""

    def handle(call: Call) -> Value:
        result = handler(call)
        call.run.show(result.marks)
        return result

    return handle


class HistBooster(Booster):
    def stops(self, options: dict[str, Value]) -> bool:
        """Validation rows turn early stopping on, unless it is switched off."""
        return self.param("early_stopping") is not False


def _area(call: Call) -> Value:
    """The area under a curve no longer tells one threshold from another."""
    scores = list_marks(Score, call.marks)
    return Scalar(
        frozenset(scoring.score(call.run, s.train, s.features, s.subject) for s in scores)
    )


def _dataset(call: Call) -> Value:
    run = call.run
    key = (call.name, call.key)
    if call.name.startswith("make_") or key not in run.files:
        run.files[key] = Table(run.source(f"`{call.name}`"))
    data = run.rows_in(run.files[key])
    # `fetch_openml` decides by the data set, and `load_files` gives lists.
    plain = not call.get("as_frame") and not call.name.startswith(("fetch_", "load_files"))
    data = data._replace(type=ARRAY if plain else UNKNOWN_TYPE)
    features = data.drop(["target"])._replace(complete=False)
    parts = [Table(features), Table(data.column("target"))]
    if call.name.startswith("make_") or call.const("return_X_y"):
        return Seq(parts, Scalar(), is_tuple=True)
    bunch = {"data": parts[0], "images": parts[0], "target": parts[1], "frame": Table(data)}
    return Dict((Const(name), value) for name, value in bunch.items())


def shuffle(call: Call) -> Value:
    tables = [Table(shapes.shuffled(call.run, call.run.rows_in(value))) for value in call.args]
    return tables[0] if len(tables) == 1 else Seq(tables)


def _resample(call: Call) -> Value:
    if not call.args:
        return Scalar()
    copies = call.const("replace") is not False
    run = call.run
    first = shapes.draw(call, run.rows_in(call.args[0]), replace=copies, subject=call.words(0))
    others = (
        run.rows_in(value).on(first.rows, first.history)._replace(row_order=first.row_order)
        for value in call.args[1:]
    )
    return Seq(map(Table, [first, *others])) if len(call.args) > 1 else Table(first)


def _set_config(call: Call) -> Value:
    call.run.settings.update(call.kwargs)
    return NONE


PIPELINES: dict[str, Handler] = {
    "Pipeline": takes("steps", composite.Pipeline),
    "make_pipeline": composite.Pipeline,
}
_ON_ROWS = validation.SCORE_ESTIMATOR
_ON_FOLDS = f"{_ON_ROWS}, *, groups, cv"
_validation_curve = partial(validation.cross_val_score, curve=Curve.SETTINGS)


def _fallback(dotted: str) -> Handler | None:
    name = dotted.rpartition(".")[2]
    if ".datasets." in dotted and re.match("load_|fetch_|make_", name):
        return _dataset
    if ".metrics." in dotted and not re.search("pairwise|distances", dotted):
        return _metric
    if name in ("cosine_similarity", "linear_kernel") or name.endswith("_distances"):
        return neighbours.pairwise
    return Model if name[0].isupper() else None


LIBRARY = Library(
    packages=("sklearn", "sklearnex", "cuml", "dask_ml"),
    fallback=_fallback,
    learns=True,
    protocols=composite.PROTOCOLS,
    roles={**composite.ROLES, "split": splitting.unknown_splitter},
    calls={
        **STEPS,
        **SPLITTERS,
        **{
            name: takes("n_splits, shuffle, random_state", SPLITTERS[name])
            for name in ("KFold", "StratifiedKFold")
        },
        **each(_MODELS, Model),
        **each(_TUNED_MODELS, wrappers.TunedModel),
        **each(_META_MODELS, wrappers.MetaModel),
        "FrozenEstimator": wrappers.Frozen,
        "FixedThresholdClassifier": wrappers.fixed_threshold,
        "TunedThresholdClassifierCV": takes("estimator", wrappers.ThresholdSearch),
        **each("HistGradientBoostingClassifier HistGradientBoostingRegressor", HistBooster),
        **each(_METRICS, _metric),
        **each("roc_curve precision_recall_curve det_curve", _curve),
        **each("confusion_matrix_at_thresholds metric_at_thresholds", _at_thresholds),
        "auc": _area,
        # These judge a clustering by its shape, with no labels to hold out.
        **each(
            "silhouette_score silhouette_samples calinski_harabasz_score davies_bouldin_score",
            nothing,
        ),
        **each(
            "from_estimator plot_confusion_matrix plot_roc_curve plot_precision_recall_curve",
            takes(_ON_ROWS, _drawn(validation.score_estimator)),
        ),
        **each("from_predictions from_cv_results", _drawn(metric)),
        **each(
            "DecisionBoundaryDisplay.from_estimator PartialDependenceDisplay.from_estimator "
            "partial_dependence plot_partial_dependence",
            nothing,
        ),
        "LearningCurveDisplay.from_estimator": takes(_ON_FOLDS, _drawn(validation.cross_val_score)),
        "ValidationCurveDisplay.from_estimator": takes(_ON_FOLDS, _drawn(_validation_curve)),
        **each(
            "make_scorer get_scorer check_scoring",
            lambda call: Native(takes(_ON_ROWS, validation.score_estimator)),
        ),
        "make_column_selector": nothing,
        **each("set_config config_context", _set_config),
        **PIPELINES,
        "ColumnTransformer": takes("transformers as steps", composite.ColumnSteps),
        "FeatureUnion": takes("transformer_list as steps", composite.ColumnSteps),
        **each("make_column_transformer make_union", composite.ColumnSteps),
        "FunctionTransformer": composite.FunctionStep,
        "clone": takes("estimator", composite.clone),
        **stubs.classes("sklearn", "BaseEstimator TransformerMixin ClassifierMixin RegressorMixin"),
        "train_test_split": splitting.train_test_split,
        **each(
            "cross_val_score permutation_test_score",
            takes(_ON_FOLDS, validation.cross_val_score),
        ),
        "cross_validate": takes(_ON_FOLDS, validation.cross_validate),
        "validation_curve": takes(_ON_FOLDS, _validation_curve),
        "learning_curve": takes(_ON_FOLDS, partial(validation.cross_val_score, curve=Curve.SIZES)),
        "check_cv": takes("cv=5", lambda call: call.get("cv") or NONE),
        "cross_val_predict": takes(_ON_FOLDS, validation.cross_val_predict),
        **each(
            "GridSearchCV RandomizedSearchCV HalvingGridSearchCV HalvingRandomSearchCV",
            takes(validation.SEARCH, validation.Search),
        ),
        "RFECV": takes("estimator", validation.SelectionSearch),
        "ParameterGrid": takes("param_grid as grid", validation.combinations),
        "ParameterSampler": takes("param_distributions as grid", validation.combinations),
        **sklearn_functions.CALLS,
        "shuffle": shuffle,
        "resample": takes("*, replace=True, random_state as seed", _resample),
    },
)
