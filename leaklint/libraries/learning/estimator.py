"""What steps, models and samplers share: they are fitted, and then applied."""

from __future__ import annotations

import copy
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self, TypeVar

from leaklint.interpreter.core import Call, Const, Context, Describe, Scalar, Table, Tracked, Value
from leaklint.interpreter.dicts import Dict
from leaklint.interpreter.functions import Native
from leaklint.interpreter.journal import State, any_items, any_marks, first_set
from leaklint.interpreter.lists import Seq, pair
from leaklint.interpreter.signature import Signature
from leaklint.interpreter.values import join_members
from leaklint.libraries.learning.samples import features_and_target
from leaklint.libraries.roles import directions, scoring
from leaklint.libraries.tables import files
from leaklint.trace.data import UNKNOWN_TYPE, Data, TableType, Varies
from leaklint.trace.description import positional
from leaklint.trace.facts import Choose, Learn, Prediction, Train
from leaklint.trace.kinds import Curve, ScoreKind, ValueKind
from leaklint.trace.marks import NO_MARKS, Marks, list_marks, select_marks
from leaklint.trace.node import Fact, FrozenDict
from leaklint.trace.rows import same_rows

ADDS_UP = ("partial_fit", "fit_on_texts", "train_on_batch")
"""The fits that keep what was learned before."""
FITS = ("fit", "fit_generator", "adapt", "train", "search", *ADDS_UP)
SCORES = ("score", "evaluate", "evaluate_generator", "test_on_batch")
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
SomeFit = TypeVar("SomeFit", Learn, Train)

RESAMPLES = ("fit_resample", "fit_sample")
SAVES = ("save", "save_model", "save_weights")
LOADS = ("load_model", "load_weights")

_FILE = Signature("filepath|fname|filename as path")
FIT = Signature("X|x|data|raw_documents|X_train|train_data|dataset|texts, y|Y|label|y_train")
"""That of `fit`, `predict` and their like, in all the libraries that follow scikit-learn."""
_OUTCOME_FIRST = Signature("y, *, X")


@dataclass(frozen=True)
class Fit:
    """One fit, with the user's words for the estimator (`name`) and for the rows (`subject`)."""

    call: Call
    features: Data
    target: Data | None
    name: str
    subject: str

    @property
    def run(self) -> Context:
        return self.call.run

    def on(self, features: Data, target: Data | None = None) -> Fit:
        return replace(self, features=features, target=target or self.target)


class Fitted(NamedTuple):
    """A fit, and the conditions under which it was made."""

    fact: Learn | Train
    assumed: frozenset[tuple[Hashable, bool]]


def fit_of(call: Call, name: str | None = None) -> Fit | None:
    """The rows that a call gives as `X` and `y`."""
    call = call if call.signature else call.using(FIT)
    if call.args and "X" in call.kwargs and call.signature is FIT:
        # A causal estimator takes the outcome first: `fit(Y, T, X=covariates)`.
        call = call.using(_OUTCOME_FIRST)
    value = call.get("X")
    if value is None:
        return None
    features, target = features_and_target(call.run, value, call.get("y"))
    if target:
        same_rows(features.rows, target.rows)
    return Fit(call, features, target, name or call.receiver_words, call.words("X"))


class Estimator(Tracked):
    """`kind` is the class's name; `params` holds its arguments, positional ones by number."""

    category = ValueKind.ESTIMATOR
    classifier = False
    own: State[Marks] = State(any_marks, NO_MARKS)
    params: State[dict[str, Value]] = State(join_members)
    fits: State[tuple[Fitted, ...]] = State(any_items, ())
    """The latest fit or, after branches that each fit it, that of each branch."""
    sets_output: State[bool] = State(first_set, False)

    def __init__(self, call: Call) -> None:
        self.run, self.kind, self.site = call.run, call.name, call.run.site
        self.params = {**{positional(n): value for n, value in enumerate(call.args)}, **call.kwargs}
        self.own = select_marks((Choose, Varies), call.marks)
        # Clones keep the key, which tells that they are one and the same candidate.
        self.key = call.run.new_key()

    def description(self, describe: Describe) -> dict[str, object]:
        return {
            "kind": self.kind,
            "site": self.site,
            "params": FrozenDict({name: describe(value) for name, value in self.params.items()}),
            "parts": tuple(map(describe, self.inner_estimators())),
            "classifier": self.classifier,
            "output": self.output,
        }

    @property
    def output(self) -> TableType:
        """What `transform` gives."""
        return UNKNOWN_TYPE

    def inner_estimators(self) -> Sequence[Estimator]:
        return ()

    def fitted_facts(self) -> tuple[Fact, ...]:
        inner = (fact for part in self.inner_estimators() for fact in part.fitted_facts())
        return (*(fitted.fact for fitted in self.fits), *inner)

    def record_fit(self, fact: Learn | Train) -> None:
        self.fits = (Fitted(self.run.trace.add(fact), self.run.assumed),)

    def possible_fits(self, kind: type[SomeFit]) -> list[SomeFit]:
        """Under `if final:`, the fit from an earlier `if not final:` is not possible."""
        ruled_out = {(key, not holds) for key, holds in self.run.assumed}
        fits = [fit for fit in self.fits if ruled_out.isdisjoint(fit.assumed)] or self.fits
        return [fit.fact for fit in fits if isinstance(fit.fact, kind)]

    def set_output(self) -> None:
        for estimator in self.inner_estimators():
            estimator.set_output()
        self.sets_output = True

    def output_type(self, usual: TableType) -> TableType:
        asked = self.sets_output or "transform_output" in self.run.settings
        return UNKNOWN_TYPE if asked else usual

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
        twin = copy.copy(self)
        twin.fits = ()
        return twin

    def restore(self, saved: Value | None) -> None:
        """Take over stored weights, and with them what they were fitted on and chosen by."""
        if isinstance(saved, Estimator) and saved.fits:
            self.fits = saved.fits
        if saved:
            self.own |= select_marks(Choose, saved.own)

    def fit(self, fit: Fit) -> None:
        """Learns nothing by default."""

    def transform(self, run: Context, data: Data) -> Data:
        return data.plus(self.own)

    def predict(self, run: Context, data: Data, subject: str) -> Data:
        return data.vector(self.transform(run, data).marks)

    def resample(self, fit: Fit) -> Fit:
        """What the next step is fitted on."""
        self.fit(fit)
        return fit.on(self.transform(fit.run, fit.features))

    def score(
        self,
        run: Context,
        data: Data,
        subject: str,
        kind: ScoreKind = ScoreKind.PLAIN,
        curve: Curve | None = None,
    ) -> Marks:
        marks = self.predict(run, data, subject).marks
        fitted = list_marks(Prediction, marks)
        return scoring.as_one_figure(
            [
                scoring.score(run, p.train, p.features, subject, kind, marks, curve)
                for p in fitted
                if p.train
            ]
        )

    def undone(self, value: Value) -> Value:
        """What `inverse_transform` gives back."""
        return value

    def fitted(self) -> Marks:
        """The marks of what a fit leaves in the attributes."""
        return NO_MARKS

    def attribute(self, run: Context, name: str) -> Value:
        if name in (*FITS, *TRANSFORMS, *PREDICTS, *RESAMPLES, "fit_transform", "score"):
            return Native(lambda call: self.method(call.to(self, name)))
        return self.params.get(name) or Scalar(self.fitted() | self.own)

    def set_attribute(self, run: Context, name: str, value: Value) -> None:
        self.configure({name: value}, value.marks)

    def configure(self, params: dict[str, Value], marks: Marks) -> None:
        self.params = {**self.params, **params}
        self.own |= select_marks((Choose, Varies), marks)

    def method(self, call: Call) -> Value:
        name, call = call.name, call.using(FIT)
        if name in (*FITS, *RESAMPLES, "fit_transform", "fit_predict"):
            return self._fit_method(call)
        if name in (*TRANSFORMS, *PREDICTS, *SCORES):
            return self._apply_method(call)
        if name in SAVES:
            return files.remember(call, call.using(_FILE).get("path"), self)
        if name in LOADS:
            self.restore(files.stored(call.run, call.using(_FILE).get("path")))
            return self
        if name == "inverse_transform":
            return self.undone(call.get("X") or call.get("y") or Scalar())
        if name in ("set_params", "setParams"):
            self.configure(call.kwargs, call.marks)
        elif name[:3] == "set" and name[3:4].isupper() and call.args:
            # Spark has a method for each argument, as in `setInputCol("age")`.
            self.configure({name[3].lower() + name[4:]: call.args[0]}, call.marks)
        if name == "set_output":
            self.set_output()
        if name in ("to", "cuda", "cpu", "eval") or name[:3] == "set":
            return self
        if name == "get_params":
            return Dict((Const(k), v) for k, v in self.params.items()).marked(self.own)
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
        scores = self.score(run, fit.features, fit.subject)
        directions.of_metric(call.name, scores)
        return Scalar(scores)
