"""statsmodels."""

from __future__ import annotations

from leaklint.interpreter.core import Call, Scalar, Table, Value
from leaklint.interpreter.library import Library, takes
from leaklint.interpreter.signature import Signature
from leaklint.libraries import sklearn
from leaklint.libraries.common import each, metric
from leaklint.libraries.learning.estimator import Fit
from leaklint.libraries.learning.models import Model
from leaklint.libraries.tables import cells


class Regression(Model):
    """A statsmodels model, which is given its rows when it is made."""

    composable = False

    def __init__(self, call: Call) -> None:
        super().__init__(call)
        run, first = call.run, call.get("endog") or call.get("formula") or Scalar()
        by_formula = call.get("formula") is not None
        value = call.get("X") or first
        features = run.rows_in(value)
        target = None if by_formula or value is first else first.as_data()
        features = features.blurred() if by_formula else features
        self.given = Fit(call, features, target, call.name, call.words("X"))

    def method(self, call: Call) -> Value:
        if call.name.startswith("fit"):
            self.fit(self.given)
            return self
        if call.name == "predict" and not isinstance(
            call.using(Signature("exog")).get("exog"), Table
        ):
            return Scalar()
        return super().method(call)


LIBRARY = Library(
    packages=("statsmodels",),
    learns=True,
    calls={
        **each(
            "OLS WLS GLS GLM RLM Logit Probit MNLogit Poisson QuantReg",
            takes("endog, exog as X", Regression),
        ),
        **each("ols glm logit", takes("formula, data as X", Regression)),
        "add_constant": cells.function,
        "variance_inflation_factor": takes("exog as table", sklearn.relevance),
        **each("rmse mse meanabs", metric),
    },
)
