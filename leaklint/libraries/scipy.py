"""SciPy's statistics and sparse matrices, and statsmodels."""

from __future__ import annotations

from leaklint.interpreter.call import Call
from leaklint.interpreter.library import Library
from leaklint.interpreter.values import Scalar, Table, Value
from leaklint.libraries import numpy, sklearn, tuners
from leaklint.libraries.common import each, metric, nothing
from leaklint.libraries.learning.estimator import Fit, Model
from leaklint.libraries.tables import cells, combining, files, statistics
from leaklint.trace.facts import Inference, Prediction, Score
from leaklint.trace.marks import has_mark, list_marks


def _association(call: Call) -> Value:
    if scores := list_marks(Score, call.marks):
        if call.name.startswith("ttest"):
            call.run.trace.add(Inference(call.run.site, tuple(scores), "put to a plain t-test"))
        return Scalar(frozenset(scores))
    return metric(call) if has_mark(Prediction, call.marks) else sklearn.relevance(call)


def _interval(call: Call) -> Value:
    return Scalar(call.marks)


def _power_transform(call: Call) -> Value:
    if call.get(1, "lmbda"):
        return cells.function(call)
    return statistics.with_fitted_value(statistics.whole_column("the power to raise to"))(call)


_STATISTIC = statistics.as_function(statistics.statistic)

SCIPY = Library(
    packages=("scipy",),
    calls={
        "zscore": statistics.whole_column(sklearn.SCALER.what),
        "winsorize": statistics.whole_column("the limits of each column"),
        "rankdata": statistics.whole_column("the ranking"),
        **each("stats.boxcox yeojohnson", _power_transform),
        **each("skew kurtosis stats.mode iqr sem boxcox_normmax trim_mean", _STATISTIC),
        **each(
            "pearsonr spearmanr kendalltau pointbiserialr ttest_ind ttest_rel ttest_1samp f_oneway "
            "mannwhitneyu ks_2samp",
            _association,
        ),
        **each("minimize minimize_scalar differential_evolution", tuners.minimize),
        **each("interval ppf", _interval),
        **each("hstack vstack", combining.concatenate),
        **each("csr_matrix csc_matrix coo_matrix csr_array", numpy.array),
        **each("loadmat load_npz", files.reader(frame=None)),
        **each("norm.fit probplot stats.uniform stats.randint loguniform", nothing),
    },
    fallback=lambda dotted: cells.function if ".special." in dotted else None,
)


class Regression(Model):
    """A statsmodels model, which is given its rows when it is made."""

    composable = False

    def __init__(self, call: Call) -> None:
        super().__init__(call)
        run, first = call.run, call.get(0, "endog", "formula") or Scalar()
        by_formula = call.name.islower()
        value = call.get(1, "exog", "data") or first
        features = run.rows_in(value)
        target = None if by_formula or value is first else first.as_data()
        features = features.blurred() if by_formula else features
        self.given = Fit(call, features, target, call.name, call.words(1, "exog", "data"))

    def method(self, call: Call) -> Value:
        if call.name.startswith("fit"):
            self.fit(self.given)
            return self
        if call.name == "predict" and not isinstance(call.get(0, "exog"), Table):
            return Scalar()
        return super().method(call)


STATSMODELS = Library(
    packages=("statsmodels",),
    calls={
        **each(
            "OLS WLS GLS GLM RLM Logit Probit MNLogit Poisson QuantReg ols glm logit", Regression
        ),
        "add_constant": cells.function,
        "variance_inflation_factor": sklearn.relevance,
        **each("rmse mse meanabs", metric),
    },
)
