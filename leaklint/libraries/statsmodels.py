"""statsmodels, and the libraries that read its formulas."""

from __future__ import annotations

from dataclasses import dataclass

from leaklint.interpreter.core import NONE, Call, Const, Context, Handler, Scalar, Table, Value
from leaklint.interpreter.library import Library, takes
from leaklint.interpreter.lists import pair
from leaklint.interpreter.signature import Signature
from leaklint.interpreter.values import text_of
from leaklint.libraries import sklearn_functions
from leaklint.libraries.common import each, metric
from leaklint.libraries.learning.estimator import Fit
from leaklint.libraries.learning.models import Model
from leaklint.libraries.tables import cells, filters, methods, statistics, strings_as_code, time
from leaklint.libraries.tables.filters import Decomposition, two_sided
from leaklint.trace.data import Data
from leaklint.trace.kinds import TimeKind
from leaklint.trace.marks import outside_row


class Regression(Model):
    """A statsmodels model, which is given its rows when it is made."""

    composable = False

    def __init__(self, call: Call) -> None:
        super().__init__(call)
        self.terms = call.get("formula")
        first = call.get("endog") or self.terms or Scalar()
        value = call.get("X") or first
        features = call.run.rows_in(value)
        target = None if value is first else first.as_data()
        if self.terms:
            features, target = strings_as_code.formula_sides(features, self.terms)
        self.given = Fit(call, features, target, call.name, call.words("X"))

    def predict(self, run: Context, data: Data, subject: str) -> Data:
        features = strings_as_code.formula_sides(data, self.terms)[0] if self.terms else data
        return super().predict(run, features, subject)

    def method(self, call: Call) -> Value:
        if call.name.startswith("fit"):
            self.fit(self.given)
            return self
        if call.name not in ("predict", "get_prediction"):
            return super().method(call)
        call = call.using(_PREDICT)
        if not isinstance(rows := call.get("exog"), Table):
            return Scalar()
        predicted = Table(self.predict(call.run, rows.data, call.words("exog")))
        return predicted if call.name == "predict" else Predictions(predicted)


@dataclass(eq=False)
class Predictions(Value):
    """What `get_prediction` gives, whose mean and bounds are all outputs of the model."""

    output: Table

    def attribute(self, run: Context, name: str) -> Value:
        return self.output

    def method(self, call: Call) -> Value:
        return self.output


def _from_formula(kind: str) -> Handler:
    return takes("formula, data as X", lambda call: Regression(call.to(None, kind)))


def _seasonal_decompose(call: Call) -> Value:
    """With a trailing trend, the seasonal part is still a mean over all the periods."""
    if call.const("two_sided") is not False:
        return two_sided(Decomposition)(call)
    trend = filters.one_sided(call).as_data()
    seasons = statistics.whole_column("the seasonal pattern")(call).as_data()
    return Decomposition(seasons, trend) if seasons else Scalar(call.marks)


def _convolution_filter(call: Call) -> Value:
    return (filters.one_sided if call.const("nsides") == 1 else filters.smoothed)(call)


def _lags(call: Call) -> Value:
    """`lagmat` gives the lags alone, unless it is asked for the series too."""
    data = call.table.data
    lags = Table(time.moved(call.run, data, -2, -1, TimeKind.LAG, known=False).mixed())
    return pair(lags, Table(data)) if call.const("original") == "sep" else lags


def _lowess(call: Call) -> Value:
    sorts = call.const("return_sorted") is not False and call.get("xvals") is None
    return two_sided(filters.side_by_side if sorts else Table)(call)


class PrincipalComponents(Value):
    """`PCA(data)`, which learns from the table that it is made with."""

    def __init__(self, call: Call) -> None:
        self.scores = statistics.whole_column("the projection")(call)

    def attribute(self, run: Context, name: str) -> Value:
        data = self.scores.as_data()
        if data and name in ("factors", "scores", "projection", "transformed_data"):
            return Table(data.mixed())
        return Scalar(outside_row(self.scores.marks))


def _matrices(call: Call) -> Value:
    data, formula = call.data("data"), call.get("formula") or NONE
    if data is None:
        return Scalar(call.marks)
    if call.name == "dmatrix" and "~" not in text_of(formula):
        formula = Const("~" + text_of(formula))
    features, target = strings_as_code.formula_sides(data, formula)
    if target is None and call.name != "dmatrices":
        return Table(features)
    return pair(Table(target or data.some_column()), Table(features))


_PREDICT = Signature("exog")
_MODELS = (
    "OLS WLS GLS GLSAR GLM GEE RLM QIF RecursiveLS QuantReg MixedLM Logit Probit MNLogit Poisson "
    "NegativeBinomial NegativeBinomialP GeneralizedPoisson ZeroInflatedPoisson HurdleCountModel "
    "ZeroInflatedGeneralizedPoisson ZeroInflatedNegativeBinomialP TruncatedLFPoisson "
    "TruncatedLFNegativeBinomialP ConditionalLogit ConditionalMNLogit ConditionalPoisson "
    "NominalGEE OrdinalGEE OrderedModel BetaModel GLMGam PHReg"
)
_FORMULAS = (
    "ols wls gls glsar glm glmgam rlm quantreg mixedlm logit probit mnlogit poisson "
    "negativebinomial phreg conditional_logit conditional_mnlogit conditional_poisson"
)
_CYCLE_AND_TREND = takes("x as table", two_sided(filters.several(2)))

LIBRARY = Library(
    packages=("statsmodels",),
    learns=True,
    calls={
        **each(_MODELS, takes("endog, exog as X", Regression)),
        **{f"{kind}.from_formula": _from_formula(kind) for kind in _MODELS.split()},
        **each(_FORMULAS, takes("formula, data as X", Regression)),
        **each(
            "gee nominal_gee ordinal_gee GEE.from_formula NominalGEE.from_formula "
            "OrdinalGEE.from_formula QIF.from_formula",
            takes("formula, groups, data as X", Regression),
        ),
        **each("add_constant add_trend", cells.function),
        "variance_inflation_factor": takes("exog as table", sklearn_functions.relevance),
        "PCA": takes("data as table", PrincipalComponents),
        **each("rmse mse meanabs medianabs maxabs rmspe bias", metric),
        # Time series
        "seasonal_decompose": takes(
            "x as table, model, filt, period, two_sided", _seasonal_decompose
        ),
        **each("STL MSTL x13_arima_analysis", takes("endog as table", two_sided(Decomposition))),
        **each("hpfilter cffilter", _CYCLE_AND_TREND),
        "bkfilter": takes("x as table", filters.smoothed),
        "detrend": takes("x as table, order, axis", filters.smoothed),
        "convolution_filter": takes("x as table, filt, nsides", _convolution_filter),
        "recursive_filter": takes("x as table", filters.one_sided),
        "hamilton_filter": takes(
            "x as table",
            lambda call: pair(
                *[statistics.whole_column("the regression on earlier rows")(call)] * 2
            ),
        ),
        "lowess": takes("endog as table, *, xvals, return_sorted", _lowess),
        "seasonal_mean": takes("x as table", statistics.of_argument),
        "lagmat": takes("x, maxlag, trim, original", methods.on_first_argument(_lags)),
    },
)

PATSY = Library(
    packages=("patsy", "formulaic"),
    calls=each(
        "dmatrices dmatrix model_matrix", takes("formula_like|spec as formula, data", _matrices)
    ),
)
