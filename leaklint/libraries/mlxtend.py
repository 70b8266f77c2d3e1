"""mlxtend: steps, stacked models, and tests that compare models on draws of their own."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from leaklint.interpreter.core import NONE, Call, Handler, Scalar, Table, Value
from leaklint.interpreter.library import Library, takes
from leaklint.interpreter.lists import pair
from leaklint.libraries import sklearn, sklearn_functions
from leaklint.libraries.common import each, metric
from leaklint.libraries.learning import validation, wrappers
from leaklint.libraries.learning.composite import as_estimator
from leaklint.libraries.learning.estimator import fit_of
from leaklint.libraries.learning.splitting import SplitterKind
from leaklint.libraries.learning.steps import ColumnPicker
from leaklint.libraries.sklearn import CATEGORIES, STATELESS
from leaklint.libraries.tables import cells, statistics
from leaklint.trace.facts import Learn
from leaklint.trace.kinds import ScoreKind
from leaklint.trace.marks import NO_MARKS, select_marks


def _standardize(call: Call) -> Value:
    if given := call.get("params"):
        data = call.data("table")
        return Table(data.plus(call.run.applied(given.marks))) if data else Scalar(call.marks)
    result = _scaled(call)
    asked = call.const("return_params") is True
    return pair(result, Scalar(select_marks(Learn, result.marks))) if asked else result


def _resampled_scores(call: Call) -> Value:
    """A test or an estimate that fits its models on draws of its own."""
    marks = NO_MARKS
    for role in ("estimator", "other"):
        if (given := call.get(role)) and (fit := fit_of(call, call.words(role))):
            model = as_estimator(call.run, given)
            marks |= validation.fold_scores(model, fit, Value(), ScoreKind.FOLDS)
    return Scalar(marks)


def _fit_and_test(call: Call) -> Value:
    model = as_estimator(call.run, call.get("estimator")).clone()
    fit, test = fit_of(call, call.words("estimator")), call.data("X_test")
    if fit is None or test is None:
        return Scalar()
    model.fit(fit)
    return Scalar(model.score(call.run, test, call.words("X_test")))


def _fallback(dotted: str) -> Handler | None:
    is_model = ".classifier." in dotted or ".regressor." in dotted
    return wrappers.MetaModel if is_model else None


_scaled = statistics.whole_column(sklearn.SCALER.what)

LIBRARY = Library(
    packages=("mlxtend",),
    fallback=_fallback,
    calls={
        **each(
            "SequentialFeatureSelector ExhaustiveFeatureSelector",
            takes("estimator", validation.SelectionSearch),
        ),
        "ColumnSelector": takes("cols as columns", partial(ColumnPicker, drops=False)),
        **each("CopyTransformer DenseTransformer", STATELESS),
        "MeanCenterer": sklearn.SCALER,
        "TransactionEncoder": CATEGORIES,
        **each("PrincipalComponentAnalysis RBFKernelPCA", sklearn.PROJECTION),
        "LinearDiscriminantAnalysis": replace(sklearn.PROJECTION, supervised=True),
        "Kmeans": sklearn.CLUSTERS,
        "minmax_scaling": takes("array as table", _scaled),
        "standardize": takes("array as table, columns, ddof, return_params, params", _standardize),
        "one_hot": cells.function,
        "shuffle_arrays_unison": lambda call: sklearn.shuffle(
            call.with_args(*(call.get(0, "arrays") or NONE).children())
        ),
        "feature_importance_permutation": takes(
            "X as table, y as target", sklearn_functions.relevance
        ),
        **each("scoring confusion_matrix accuracy_score lift_score", metric),
        **each(
            "paired_ttest_resampled paired_ttest_kfold_cv paired_ttest_5x2cv combined_ftest_5x2cv",
            takes("estimator1 as estimator, estimator2 as other, X, y", _resampled_scores),
        ),
        "bootstrap_point632_score": takes("estimator, X, y", _resampled_scores),
        "bias_variance_decomp": takes(
            "estimator, X_train as X, y_train as y, X_test", _fit_and_test
        ),
        "plot_learning_curves": takes(
            "X_train as X, y_train as y, X_test, y_test, clf as estimator", _fit_and_test
        ),
        **each(
            "RandomHoldoutSplit PredefinedHoldoutSplit BootstrapOutOfBag", SplitterKind(opaque=True)
        ),
        "GroupTimeSeriesSplit": SplitterKind(temporal=True, groups=True, opaque=True),
    },
)
