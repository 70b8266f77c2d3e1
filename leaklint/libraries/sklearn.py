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
from leaklint.libraries import stubs
from leaklint.libraries.common import each, metric, nothing
from leaklint.libraries.learning import composite, splitting, validation
from leaklint.libraries.learning.boosted import Booster
from leaklint.libraries.learning.models import Model
from leaklint.libraries.learning.splitting import SplitterKind
from leaklint.libraries.learning.steps import StepKind
from leaklint.libraries.roles import scoring
from leaklint.libraries.tables import cells, shapes, statistics
from leaklint.libraries.tables.types import ARRAY, ARRAY_OR_SPARSE, SPARSE, giving
from leaklint.trace.data import UNKNOWN_TYPE
from leaklint.trace.facts import Score
from leaklint.trace.kinds import Curve, LearnKind
from leaklint.trace.marks import list_marks

STATELESS = StepKind(draws=False)
SCALER = StepKind("the centre and scale of each column", invertible=True, draws=False)
IMPUTER = StepKind("the values to fill in", stateless_if=(("strategy", "constant"),), draws=False)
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
    **each("StandardScaler MinMaxScaler MaxAbsScaler RobustScaler", SCALER),
    **each("PowerTransformer QuantileTransformer", StepKind("the distribution of each column")),
    **each("KBinsDiscretizer SplineTransformer", StepKind("the edges of the bins")),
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
        "BayesianGaussianMixture NearestNeighbors",
        CLUSTERS,
    ),
    "CountVectorizer": replace(VOCABULARY, given_by=("vocabulary",)),
    "TfidfVectorizer": VOCABULARY,
    "TfidfTransformer": StepKind("the weight of each term", stateless_if=(("use_idf", False),)),
    **each(
        "SelectKBest SelectPercentile SelectFpr SelectFdr SelectFwe GenericUnivariateSelect RFE "
        "SelectFromModel SequentialFeatureSelector",
        SELECTOR,
    ),
    "VarianceThreshold": replace(SELECTOR, supervised=False),
    **each(
        "OneHotEncoder OrdinalEncoder LabelEncoder LabelBinarizer MultiLabelBinarizer "
        "DictVectorizer MissingIndicator",
        CATEGORIES,
    ),
    "TargetEncoder": replace(TARGET_ENCODER, cross_fitted=True),
    **each("Normalizer Binarizer", STATELESS),
    **each(
        "PolynomialFeatures HashingVectorizer FeatureHasher AdditiveChi2Sampler SkewedChi2Sampler "
        "RBFSampler PolynomialCountSketch GaussianRandomProjection SparseRandomProjection "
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
    "LinearRegression LogisticRegression LogisticRegressionCV Ridge RidgeCV RidgeClassifier Lasso "
    "LassoCV ElasticNet ElasticNetCV BayesianRidge SGDClassifier SGDRegressor Perceptron SVC SVR "
    "LinearSVC LinearSVR NuSVC KNeighborsClassifier KNeighborsRegressor GaussianNB MultinomialNB "
    "BernoulliNB DecisionTreeClassifier DecisionTreeRegressor RandomForestClassifier "
    "RandomForestRegressor ExtraTreesClassifier ExtraTreesRegressor AdaBoostClassifier "
    "AdaBoostRegressor GradientBoostingClassifier GradientBoostingRegressor BaggingClassifier "
    "VotingClassifier VotingRegressor StackingClassifier StackingRegressor MLPClassifier "
    "MLPRegressor LinearDiscriminantAnalysis"
)
_METRICS = (
    "accuracy_score balanced_accuracy_score f1_score fbeta_score precision_score recall_score "
    "roc_auc_score average_precision_score log_loss mean_squared_error root_mean_squared_error "
    "mean_absolute_error mean_squared_log_error r2_score confusion_matrix classification_report "
    "cohen_kappa_score matthews_corrcoef from_predictions"
)


def _curve(call: Call) -> Value:
    scores = scoring.grade(call.run, call.values, Curve.THRESHOLDS)
    return pair(Scalar(scores), Scalar(scores), Scalar())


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


def _shuffle(call: Call) -> Value:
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


def relevance(call: Call) -> Value:
    """How much each column says about the target."""
    data = call.data("table")
    if data is None:
        return Scalar()
    what = "the link between each column and the target"
    return Scalar(frozenset([statistics.learn(call, data, what, target=call.data("target"))]))


def _set_config(call: Call) -> Value:
    call.run.settings.update(call.kwargs)
    return NONE


def _whole_column(parameters: str, what: str) -> Handler:
    return takes(f"X as table, {parameters}", giving(ARRAY, statistics.whole_column(what)))


PIPELINES: dict[str, Handler] = {
    "Pipeline": takes("steps", composite.Pipeline),
    "make_pipeline": composite.Pipeline,
}
_ON_ROWS = validation.SCORE_ESTIMATOR


def _fallback(dotted: str) -> Handler | None:
    name = dotted.rpartition(".")[2]
    if ".datasets." in dotted and re.match("load_|fetch_|make_", name):
        return _dataset
    if ".metrics." in dotted and "pairwise" not in dotted:
        return metric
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
        **each("HistGradientBoostingClassifier HistGradientBoostingRegressor", Booster),
        **each(_METRICS, metric),
        **each("roc_curve precision_recall_curve det_curve", _curve),
        "auc": _area,
        **each(
            "from_estimator plot_confusion_matrix plot_roc_curve",
            takes(_ON_ROWS, validation.score_estimator),
        ),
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
            "cross_val_score cross_validate learning_curve permutation_test_score",
            takes(f"{_ON_ROWS}, *, groups, cv", validation.cross_val_score),
        ),
        "validation_curve": takes(
            f"{_ON_ROWS}, *, groups, cv", partial(validation.cross_val_score, curve=Curve.SETTINGS)
        ),
        "cross_val_predict": takes(f"{_ON_ROWS}, *, groups, cv", validation.cross_val_predict),
        **each(
            "GridSearchCV RandomizedSearchCV HalvingGridSearchCV HalvingRandomSearchCV",
            takes(validation.SEARCH, validation.Search),
        ),
        "RFECV": takes("estimator", validation.SelectionSearch),
        **each("ParameterGrid ParameterSampler", lambda call: Seq((), Scalar())),
        **each(
            "scale minmax_scale maxabs_scale robust_scale", _whole_column("*, axis=0", SCALER.what)
        ),
        "power_transform": _whole_column("method", "the distribution of each column"),
        "quantile_transform": _whole_column("*, axis=0", "the distribution of each column"),
        "normalize": _whole_column("norm, axis=1", "the norm of each column"),
        **each("binarize label_binarize check_array", giving(ARRAY_OR_SPARSE, cells.function)),
        **each(
            "chi2 f_classif f_regression r_regression mutual_info_classif mutual_info_regression",
            takes("X as table, y as target", relevance),
        ),
        "permutation_importance": takes("estimator, X as table, y as target", relevance),
        "shuffle": _shuffle,
        "resample": takes("*, replace=True, random_state as seed", _resample),
    },
)
