"""Models: estimators that predict."""

from __future__ import annotations

import re
from collections.abc import Sequence

from leaklint.interpreter.core import Call, Context, Scalar, Table, Value
from leaklint.interpreter.lists import Seq
from leaklint.libraries.learning.estimator import Estimator, Fit
from leaklint.libraries.tables.types import ARRAY
from leaklint.trace.data import UNKNOWN_TYPE, Data, Varies
from leaklint.trace.facts import Choose, Learn, Prediction, Train
from leaklint.trace.kinds import LearnKind, ValueKind
from leaklint.trace.marks import NO_MARKS, Marks, select_marks
from leaklint.trace.node import FrozenDict

_CLASSIFIER = re.compile(
    r"Classif|Logistic|Logit|logit|Discriminant|Perceptron|SVC|NB$|^Label|Centroid"
)

DETERMINISTIC = frozenset(
    [
        "LinearRegression",
        "LogisticRegression",
        "Ridge",
        "RidgeClassifier",
        "Lasso",
        "ElasticNet",
        "SVC",
        "SVR",
        "GaussianNB",
        "MultinomialNB",
        "BernoulliNB",
        "KNeighborsClassifier",
        "KNeighborsRegressor",
        "LinearDiscriminantAnalysis",
        "QuadraticDiscriminantAnalysis",
    ]
)


class Model(Estimator):
    category = ValueKind.MODEL
    composable = True

    def __init__(self, call: Call) -> None:
        super().__init__(call)
        self.classifier = _CLASSIFIER.search(self.kind) is not None

    @property
    def train(self) -> Train | None:
        return next(reversed(self.possible_fits(Train)), None)

    def fit(self, fit: Fit) -> None:
        run, features, model = fit.run, fit.features, fit.run.describe(self)
        as_step = Learn(
            *(run.site, LearnKind.MODEL, features, fit.name, fit.subject, "the model", model),
            target=fit.target,
        )
        train = Train(
            *(run.site, model, self.kind, fit.name, features, fit.target),
            params=FrozenDict({name: run.describe(value) for name, value in self.params.items()}),
            settings=self.own | select_marks((Choose, Varies), _settings_in(fit.call)),
            composable=self.composable,
            classifier=self.classifier,
            deterministic=self.kind in DETERMINISTIC or self.param("random_state") is not None,
            stepwise=fit.call.name in ("partial_fit", "backward"),
            as_step=as_step,
        )
        self.record_fit(train)
        if features.rows.source.site is None or not features.certain:
            run.lose(f"the rows of `{fit.subject}` were not followed all the way", fit=True)

    def choices(self) -> Marks:
        trains = self.possible_fits(Train)
        return NO_MARKS.union(*(train.settings for train in trains)) if trains else self.own

    def fitted(self) -> Marks:
        return frozenset(train.as_step for train in self.possible_fits(Train))

    def transform(self, run: Context, data: Data) -> Data:
        return data.mixed().plus(self.fitted())._replace(type=UNKNOWN_TYPE)

    def predict(self, run: Context, data: Data, subject: str) -> Data:
        trains: Sequence[Train | None] = self.possible_fits(Train) or [None]
        model = run.describe(self)
        made = (run.trace.add(Prediction(run.site, model, t, data, subject)) for t in trains)
        predicted = data.vector(select_marks(Choose, self.own).union(made))
        return predicted._replace(frame=False, type=ARRAY if self.composable else UNKNOWN_TYPE)

    def attribute(self, run: Context, name: str) -> Value:
        if name in ("classes_", "n_features_in_", "feature_names_in_"):
            return Scalar()
        return super().attribute(run, name)


def _settings_in(call: Call) -> Marks:
    plain = (value for value in call.kwargs.values() if not isinstance(value, Table | Seq))
    return NO_MARKS.union(*(value.marks for value in plain))
