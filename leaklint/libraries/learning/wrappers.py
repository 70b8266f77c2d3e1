"""Estimators around another, which may be fitted already, and models that tune themselves."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Self

from leaklint.interpreter.core import Call, Const, Context, Scalar, Value
from leaklint.interpreter.journal import State, first_set
from leaklint.interpreter.lists import Seq
from leaklint.libraries.learning import validation
from leaklint.libraries.learning.composite import Pipeline, as_estimator
from leaklint.libraries.learning.estimator import Estimator, Fit
from leaklint.libraries.learning.models import Model
from leaklint.libraries.roles import choices
from leaklint.trace.combining import either
from leaklint.trace.data import Data
from leaklint.trace.description import positional
from leaklint.trace.facts import Score
from leaklint.trace.kinds import Curve, ScoreKind
from leaklint.trace.marks import NO_MARKS, Marks, list_marks

_INNER = (positional(0), "estimator", "base_estimator", "regressor", "estimators", "clfs")


class Frozen(Estimator):
    """`FrozenEstimator`: fitting and cloning leave what is inside as it is."""

    def __init__(self, call: Call) -> None:
        super().__init__(call)
        self.inner = as_estimator(call.run, call.get(0, "estimator"))
        self.classifier = self.inner.classifier

    def inner_estimators(self) -> Sequence[Estimator]:
        return [self.inner]

    def fitted(self) -> Marks:
        return self.inner.fitted()

    def transform(self, run: Context, data: Data) -> Data:
        return self.inner.transform(run, data)

    def predict(self, run: Context, data: Data, subject: str) -> Data:
        return self.inner.predict(run, data, subject).plus(self.own)


def _is_prefit(outer: Estimator) -> bool:
    told = outer.param("cv") == "prefit" or outer.param("prefit") is True
    return told or outer.param("fit_base_estimators") is False


def _estimators_in(value: Value) -> Iterator[Estimator]:
    if isinstance(value, Estimator):
        yield value
    elif isinstance(value, Seq):
        for item in value.children():
            yield from _estimators_in(item)


class MetaModel(Model):
    """A model around others, as a calibrator or a vote is. Those that are frozen keep their fit."""

    def __init__(self, call: Call) -> None:
        super().__init__(call)
        given = next((self.params[name] for name in _INNER if name in self.params), Scalar())
        members = list(_estimators_in(given))
        self.kept = [m for m in members if isinstance(m, Frozen) or _is_prefit(self)]
        # Where all members are pipelines, their steps decide which columns are seen.
        pipelines = [m.clone() for m in members if isinstance(m, Pipeline) and m not in self.kept]
        self.pipelines = pipelines if len(pipelines) == len(members) else []

    def clone(self) -> Self:
        twin = super().clone()
        twin.pipelines = [pipeline.clone() for pipeline in self.pipelines]
        return twin

    def starts_from(self, fit: Fit) -> Sequence[Value]:
        return self.kept

    def fit(self, fit: Fit) -> None:
        fits = [pipeline.fit_steps(fit) for pipeline in self.pipelines] or [fit]
        super().fit(fits[0].on(reduce(either, (each.features for each in fits))))

    def predict(self, run: Context, data: Data, subject: str) -> Data:
        prepared = [pipeline.before_last(run, data) for pipeline in self.pipelines] or [data]
        return super().predict(run, reduce(either, prepared), subject)


def fixed_threshold(call: Call) -> Value:
    """A cut-off learns nothing, so around a frozen model the whole stays frozen."""
    return Frozen(call) if isinstance(call.get(0, "estimator"), Frozen) else MetaModel(call)


class ThresholdSearch(validation.Search):
    """With `cv="prefit"`, the cut-off is chosen on all the rows that `fit` is given."""

    def trial_scores(self, fit: Fit) -> Marks:
        if not _is_prefit(self):
            return super().trial_scores(fit)
        return self.inner.score(fit.run, fit.features, fit.subject, ScoreKind.SEARCH)

    def refitted(self, fit: Fit) -> Estimator:
        if not _is_prefit(self):
            return super().refitted(fit)
        best = Frozen(Call(fit.run, self.kind, [self.inner]))
        best.own |= self.choice
        return best


_PATHS = frozenset(["scores_", "mse_path_", "cv_results_", "cv_values_"])
_PICKED = frozenset(["alpha_", "C_", "l1_ratio_", "n_nonzero_coefs_"])


class TunedModel(Model):
    """`LassoCV` and its like. Their folds are only followed once the code asks for the outcome."""

    last: State[Fit | None] = State(first_set, None)
    outcome: State[tuple[Marks, Marks] | None] = State(first_set, None)

    def fit(self, fit: Fit) -> None:
        super().fit(fit)
        self.last, self.outcome = fit, None

    def _scores_and_choice(self, run: Context) -> tuple[Marks, Marks]:
        if self.outcome is None and self.last and self.train:
            fit, cv = self.last, self.params.get("cv")
            with run.back_at(self.train.site):
                marks = validation.fold_scores(self, fit, cv, ScoreKind.SEARCH, Curve.SETTINGS)
                scores = list_marks(Score, marks)
                self.outcome = marks, choices.record(run, scores, f"`{fit.name}`")
        return self.outcome or (NO_MARKS, NO_MARKS)

    def attribute(self, run: Context, name: str) -> Value:
        tried = self.params.get("alphas") or self.params.get("Cs")
        alone = isinstance(tried, Seq) and tried.closed and len(tried.items) == 1
        if name not in (*_PATHS, *_PICKED, "best_score_") or alone or _is_one(tried):
            return super().attribute(run, name)
        scores, choice = self._scores_and_choice(run)
        return Scalar(scores if name in _PATHS else choice if name in _PICKED else scores | choice)


def _is_one(count: Value | None) -> bool:
    return isinstance(count, Const) and count.value == 1
