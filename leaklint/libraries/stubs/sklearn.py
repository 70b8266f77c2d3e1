"""The base classes that a user's own estimator inherits from scikit-learn."""

from typing import Any

from leaklint.libraries.stubs.primitives import metric


class BaseEstimator:
    def set_params(self, **params: Any) -> Any:
        return self


class TransformerMixin:
    def fit_transform(self: Any, X: Any, y: Any = None, **fit_params: Any) -> Any:
        if y is None:
            self.fit(X, **fit_params)
        else:
            self.fit(X, y, **fit_params)
        return self.transform(X)

    def set_output(self, *, transform: Any = None) -> Any:
        return self


class ClassifierMixin:
    def score(self: Any, X: Any, y: Any, sample_weight: Any = None) -> Any:
        return metric(y, self.predict(X))


class RegressorMixin(ClassifierMixin):
    pass
