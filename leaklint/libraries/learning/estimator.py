"""Steps, models and samplers: objects that are fitted and then applied."""

from __future__ import annotations

import copy
from dataclasses import dataclass, replace
from typing import Self

from leaklint.interpreter import scoring
from leaklint.interpreter.call import Call
from leaklint.interpreter.callables import Native
from leaklint.interpreter.containers import Mapping, Seq, pair, strings
from leaklint.interpreter.library import Handler
from leaklint.interpreter.run import Run
from leaklint.interpreter.values import Const, Scalar, Table, Value, key_of
from leaklint.libraries.learning.samples import features_and_target
from leaklint.trace.data import Data
from leaklint.trace.facts import Choose, Learn, Prediction, Resample, Train
from leaklint.trace.kinds import LearnKind, ScoreKind
from leaklint.trace.marks import NO_MARKS, Marks, Varies, list_marks, pooled_by, select_marks
from leaklint.trace.rows import same_rows

FITS = ("fit", "partial_fit", "fit_generator", "fit_on_texts", "adapt", "train", "search")
TRANSFORMS = ("transform", "texts_to_sequences", "texts_to_matrix", "kneighbors", "apply")
PREDICTS = (
    *("predict", "predict_proba", "predict_log_proba", "decision_function", "predict_classes"),
    *(
        "predict_generator",
        "predict_on_batch",
        "score_samples",
        "staged_predict",
        "staged_predict_proba",
        "inplace_predict",
    ),
)
RESAMPLES = ("fit_resample", "fit_sample")
FEATURES = ("X", "x", "data", "raw_documents", "X_train", "train_data", "dataset", "texts")
TARGETS = ("y", "Y", "label", "y_train")


@dataclass(frozen=True)
class Fit:
    """One fit, with the user's words for the estimator (`name`) and for the rows (`subject`)."""

    call: Call
    features: Data
    target: Data | None
    name: str
    subject: str

    @property
    def run(self) -> Run:
        return self.call.run

    def on(self, features: Data, target: Data | None = None) -> Fit:
        return replace(self, features=features, target=target or self.target)


def fit_of(call: Call, position: int = 0, name: str | None = None) -> Fit | None:
    """The rows that a call gives from `position` on, as scikit-learn orders them."""
    value = call.get(position, *FEATURES)
    if value is None:
        return None
    features, target = features_and_target(call.run, value, call.get(position + 1, *TARGETS))
    if target:
        same_rows(features.rows, target.rows)
    return Fit(call, features, target, name or call.receiver_words, call.words(position, *FEATURES))


class Estimator(Value):
    """`kind` is the class's name; `params` holds its arguments, positional ones by number."""

    classifier = False

    def __init__(self, call: Call) -> None:
        self.kind, self.site = call.name, call.run.site
        self.params = {**{str(n): value for n, value in enumerate(call.args)}, **call.kwargs}
        self.own = select_marks((Choose, Varies), call.marks)
        # Clones keep the key, which tells that they are one and the same candidate.
        key_of(self)

    def param(self, *names: str) -> object:
        """A constant argument, or `None`."""
        found = (self.params.get(name) for name in names)
        return next((value.value for value in found if isinstance(value, Const)), None)

    def truth(self) -> bool:
        return True

    def marked(self, marks: Marks) -> Value:
        """`best = model` in a sweep: the same fit, now known to be the chosen one."""
        self.own |= select_marks(Choose, marks)
        return self

    def clone(self) -> Self:
        """An unfitted copy."""
        return copy.copy(self)

    def fit(self, fit: Fit) -> None:
        """Learns nothing by default."""

    def transform(self, run: Run, data: Data) -> Data:
        return data.plus(self.own)

    def predict(self, run: Run, data: Data, subject: str) -> Data:
        return data.vector(self.transform(run, data).marks)

    def resample(self, fit: Fit) -> Fit:
        """What the next step is fitted on."""
        self.fit(fit)
        return fit.on(self.transform(fit.run, fit.features))

    def score(self, run: Run, data: Data, subject: str, kind: ScoreKind = ScoreKind.PLAIN) -> Marks:
        marks = self.predict(run, data, subject).marks
        fitted = [p for p in marks if isinstance(p, Prediction)]
        return frozenset(
            scoring.score(run, p.train, p.features, subject, kind, marks) for p in fitted if p.train
        )

    def undone(self, value: Value) -> Value:
        """What `inverse_transform` gives back."""
        return value

    def fitted(self) -> Marks:
        """The marks of what a fit leaves in the attributes."""
        return NO_MARKS

    def attribute(self, run: Run, name: str) -> Value:
        if name in (*FITS, *TRANSFORMS, *PREDICTS, *RESAMPLES, "fit_transform", "score"):
            return Native(lambda call: self.method(call.to(self, name)))
        return self.params.get(name) or Scalar(self.fitted() | self.own)

    def set_attribute(self, run: Run, name: str, value: Value) -> None:
        self.configure({name: value}, value.marks)

    def configure(self, params: dict[str, Value], marks: Marks) -> None:
        self.params = {**self.params, **params}
        self.own |= select_marks((Choose, Varies), marks)

    def method(self, call: Call) -> Value:
        name = call.name
        if name in (*FITS, *RESAMPLES, "fit_transform", "fit_predict"):
            return self._fit_method(call)
        if name in (*TRANSFORMS, *PREDICTS, "score", "evaluate", "evaluate_generator"):
            return self._apply_method(call)
        if name == "inverse_transform":
            return self.undone(call.get(0, *FEATURES, "y") or Scalar())
        if name == "set_params":
            self.configure(call.kwargs, call.marks)
        if name in ("set_params", "set_output", "to", "cuda", "cpu", "eval") or name[:3] == "set":
            return self
        if name == "get_params":
            return Mapping((Const(k), v) for k, v in self.params.items()).marked(self.own)
        return Scalar(self.fitted() | self.own)

    def _fit_method(self, call: Call) -> Value:
        fit = fit_of(call)
        if fit is None:
            if call.name != "train":
                call.run.lose(
                    f"`{call.receiver_words}` is fitted on rows that are not known", fit=True
                )
            return self
        if call.name in FITS:
            self.fit(fit)
            return self
        if call.name == "fit_predict":
            self.fit(fit)
            return Table(self.predict(call.run, fit.features, fit.subject))
        after = self.resample(fit)
        if call.name in RESAMPLES:
            return pair(Table(after.features), Table(after.target or after.features))
        return Table(after.features)

    def _apply_method(self, call: Call) -> Value:
        run, fit = call.run, fit_of(call)
        if fit is None:
            return Scalar()
        if call.name in TRANSFORMS:
            return Table(self.transform(run, fit.features))
        if call.name in PREDICTS:
            shaped_by = select_marks(
                (Choose, Varies), NO_MARKS.union(*(v.marks for v in call.kwargs.values()))
            )
            predicted = self.predict(run, fit.features, fit.subject).plus(shaped_by)
            if not call.name.startswith("staged_"):
                return Table(predicted)
            for prediction in list_marks(Prediction, predicted.marks):
                prediction.staged = True
            return Seq((), Table(predicted))
        return Scalar(self.score(run, fit.features, fit.subject))


@dataclass(frozen=True)
class StepKind:
    """One line of a library's table of transformers.

    `what` is what the step learns, and is empty if it learns nothing. A step that `mixes` makes
    each output from several columns. `stateless_if` names an argument that turns learning off,
    and `given_by` those that hand the step what it would otherwise learn.
    """

    what: str = ""
    kind: LearnKind = LearnKind.STEP
    mixes: bool = False
    supervised: bool = False
    cross_fitted: bool = False
    stateless_if: tuple[tuple[str, object], ...] = ()
    given_by: tuple[str, ...] = ()
    certain: bool = True

    def __call__(self, call: Call) -> Value:
        return Step(call, self)


class Step(Estimator):
    def __init__(self, call: Call, spec: StepKind) -> None:
        super().__init__(call)
        self.spec = spec
        self.learned: Learn | None = None

    def clone(self) -> Self:
        twin = super().clone()
        twin.learned = None
        return twin

    def _columns(self) -> list[str]:
        """The columns that the step was told to work on, if it was."""
        listed = (self.params.get(name) for name in ("cols", "variables", "inputCol", "inputCols"))
        names, closed = strings(next(filter(None, listed), None))
        return list(names) if closed else []

    def fit(self, fit: Fit) -> None:
        spec = self.spec
        if not spec.what or any(self.param(name) == value for name, value in spec.stateless_if):
            return
        given = (self.params.get(name) for name in spec.given_by)
        if any(value and not isinstance(value, Const) for value in given):
            return
        features = fit.features
        if features.single and fit.call.name != "partial_fit":
            return
        learn = Learn(fit.run.site, spec.kind, features, fit.name, fit.subject, spec.what, self)
        learn.target = fit.target if spec.supervised else None
        learn.cross_fitted = spec.cross_fitted and fit.call.name != "fit"
        learn.certain = spec.certain and features.certain
        self.learned = fit.run.trace.add(learn)

    def fitted(self) -> Marks:
        learn, inner = self.learned, self.params.get("0") or self.params.get("estimator")
        if self.param("prefit") and isinstance(inner, Estimator):
            return inner.fitted()
        if learn and learn.kind == LearnKind.TARGET_ENCODER and learn.target:
            return pooled_by(learn.target.marks, learn)
        return frozenset([learn] if learn else ())

    def transform(self, run: Run, data: Data) -> Data:
        marks = self.fitted() | self.own
        columns = self._columns() if not data.series else []
        outputs = strings(self.params.get("outputCol") or self.params.get("outputCols"))[0]
        if outputs:
            read = data.select(columns).marks if columns else data.blurred().marks
            for name in outputs:
                data = data.assign(name, read | marks)
            return data
        for name in columns:
            data = data.assign(name, data.marks_of(name) | marks)
        if columns:
            return data
        keeps_frame = self.spec.kind == LearnKind.TARGET_ENCODER or "variables" in self.params
        result = (data.mixed() if self.spec.mixes else data).plus(marks)
        return result._replace(frame=data.frame if keeps_frame else None, test=None)

    def undone(self, value: Value) -> Value:
        """Scaling is taken out again. A projection is not: what it dropped stays dropped."""
        exact = self.kind.endswith("Scaler") and self.learned
        if exact and isinstance(value, Table) and value.known:
            return Table(value.data.each(lambda marks: marks - {self.learned}))
        return value

    def attribute(self, run: Run, name: str) -> Value:
        if self.learned and name in ("labels_", "embedding_"):
            return Table(self.predict(run, self.learned.data, ""))
        return super().attribute(run, name)

    def call(self, call: Call) -> Value:
        data = call.data(0)
        return Table(self.transform(call.run, data)) if data else Scalar()


class Model(Estimator):
    composable = True

    def __init__(self, call: Call) -> None:
        super().__init__(call)
        self.train: Train | None = None
        kind = self.kind.lower()
        self.classifier = any(word in kind for word in _CLASSIFIER_WORDS)

    def clone(self) -> Self:
        twin = super().clone()
        twin.train = None
        return twin

    def fit(self, fit: Fit) -> None:
        run, features = fit.run, fit.features
        settings = self.own | select_marks((Choose, Varies), _settings_in(fit.call))
        train = Train(
            run.site, self, self.kind, fit.name, features, fit.target, self.params, settings
        )
        train.classifier, train.composable = self.classifier, self.composable
        train.deterministic = self.kind in DETERMINISTIC or self.param("random_state") is not None
        train.stepwise = fit.call.name == "partial_fit"
        train.as_step = Learn(
            run.site, LearnKind.MODEL, features, fit.name, fit.subject, "the model", self
        )
        train.as_step.target = fit.target
        self.train = run.trace.add(train)
        if features.rows.source.site is None or not features.certain:
            run.lose(f"the rows of `{fit.subject}` were not followed all the way", fit=True)

    def choices(self) -> Marks:
        return self.train.settings if self.train else self.own

    def fitted(self) -> Marks:
        return frozenset([self.train.as_step] if self.train else ())

    def transform(self, run: Run, data: Data) -> Data:
        return data.mixed().plus(self.fitted())

    def predict(self, run: Run, data: Data, subject: str) -> Data:
        prediction = run.trace.add(Prediction(run.site, self, self.train, data, subject))
        return data.vector(frozenset([prediction]) | select_marks(Choose, self.own))._replace(
            frame=False
        )

    def attribute(self, run: Run, name: str) -> Value:
        if name in ("classes_", "n_features_in_", "feature_names_in_"):
            return Scalar()
        return super().attribute(run, name)


def _settings_in(call: Call) -> Marks:
    plain = (value for value in call.kwargs.values() if not isinstance(value, Table | Seq))
    return NO_MARKS.union(*(value.marks for value in plain))


_CLASSIFIER_WORDS = ("classif", "logistic", "svc", "nb", "discriminant", "perceptron", "logit")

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


class Sampler(Estimator):
    def __init__(self, call: Call, *, grows: bool) -> None:
        super().__init__(call)
        self.grows = grows

    def resample(self, fit: Fit) -> Fit:
        run = fit.run
        fact = run.trace.add(
            Resample(run.site, fit.features, fit.name, fit.subject, self.grows, self)
        )
        rows = fit.features.rows
        return fit.on(fit.features.on(rows, [fact]), fit.target and fit.target.on(rows, [fact]))


def sampler(*, grows: bool) -> Handler:
    return lambda call: Sampler(call, grows=grows)
