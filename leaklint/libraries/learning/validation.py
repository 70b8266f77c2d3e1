"""Cross-validation and searches."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Self

from leaklint.interpreter.core import Call, Const, Context, Scalar, Table, Value
from leaklint.interpreter.dicts import Dict
from leaklint.interpreter.functions import Native
from leaklint.interpreter.journal import State, any_marks
from leaklint.interpreter.library import takes
from leaklint.interpreter.lists import Seq
from leaklint.interpreter.signature import Signature
from leaklint.libraries.learning import splitting
from leaklint.libraries.learning.composite import any_of, as_estimator
from leaklint.libraries.learning.estimator import Estimator, Fit, fit_of
from leaklint.libraries.learning.steps import Step, StepKind
from leaklint.libraries.roles import choices
from leaklint.libraries.tables.types import ARRAY
from leaklint.trace.data import Data
from leaklint.trace.facts import Score
from leaklint.trace.kinds import Curve, ScoreKind, ValueKind
from leaklint.trace.marks import NO_MARKS, Marks, list_marks
from leaklint.trace.node import Fact, FrozenDict


def one_fold(estimator: Estimator, fit: Fit, cv: Value | None) -> tuple[Estimator, Data]:
    """A clone that is fitted on the training side of the folds, and their held-out side."""
    run, call = fit.run, fit.call
    routed = call.get("params") or call.get("fit_params")
    extra = routed.named if isinstance(routed, Dict) else {}
    given = call.get("groups") or extra.get("groups")
    groups = given.as_data() if given else None
    split = splitting.folds_for(run, cv, fit.features, fit.target, groups, estimator.classifier)
    clone = estimator.clone()
    inner = Call(run, "fit", (), {**call.kwargs, **extra}, node=call.node)
    features = splitting.side_of(split, fit.features, 0)
    target = fit.target and splitting.side_of(split, fit.target, 0)
    clone.fit(Fit(inner, features, target, fit.name, fit.subject))
    return clone, splitting.side_of(split, fit.features, 1)


def fold_scores(
    estimator: Estimator, fit: Fit, cv: Value | None, kind: ScoreKind, curve: Curve | None = None
) -> Marks:
    clone, held_out = one_fold(estimator, fit, cv)
    return clone.score(fit.run, held_out, fit.subject, kind, curve)


def _arguments(call: Call) -> tuple[Estimator, Fit | None]:
    estimator = as_estimator(call.run, call.get("estimator"))
    return estimator, fit_of(call, call.words("estimator"))


def cross_val_score(call: Call, curve: Curve | None = None) -> Value:
    estimator, fit = _arguments(call)
    cv = call.get("cv")
    return Scalar(fold_scores(estimator, fit, cv, ScoreKind.FOLDS, curve) if fit else NO_MARKS)


class FoldResults(Scalar):
    """What `cross_validate` gives. It stands for its test scores, but also holds `others`."""

    others: dict[object, Value]

    def item(self, run: Context, key: Value) -> Value:
        name = key.value if isinstance(key, Const) else None
        if isinstance(name, str) and name.startswith(("train_", "fit_time", "score_time")):
            return Scalar()
        return self.others.get(name) or super().item(run, key)


def cross_validate(call: Call) -> Value:
    estimator, fit = _arguments(call)
    if fit is None:
        return Scalar()
    clone, held_out = one_fold(estimator, fit, call.get("cv"))
    results = FoldResults(clone.score(call.run, held_out, fit.subject, ScoreKind.FOLDS))
    results.others = {"estimator": Seq((), clone)}
    return results


def cross_val_predict(call: Call) -> Value:
    estimator, fit = _arguments(call)
    if fit is None:
        return Scalar()
    clone, held_out = one_fold(estimator, fit, call.get("cv"))
    marks = clone.predict(call.run, held_out, fit.subject).marks
    return Table(fit.features.vector(marks)._replace(type=ARRAY))


def score_estimator(call: Call) -> Value:
    """A function that takes a fitted model and the rows to grade it on."""
    estimator, fit = _arguments(call)
    return Scalar(estimator.score(call.run, fit.features, fit.subject) if fit else NO_MARKS)


SEARCH = "estimator, param_grid|param_distributions|search_spaces as grid"
SCORE_ESTIMATOR = "estimator, X, y"


class Search(Estimator):
    """Tries settings by cross-validation, then refits the best on all of its rows."""

    category = ValueKind.SEARCH
    best: State[Estimator] = State(lambda search, options: any_of(search.run, options))
    scores: State[Marks] = State(any_marks, NO_MARKS)
    choice: State[Marks] = State(any_marks, NO_MARKS)

    def __init__(self, call: Call) -> None:
        call = call if call.signature else call.using(Signature(SEARCH))
        super().__init__(call)
        self.inner = as_estimator(call.run, call.get("estimator"))
        self.classifier = self.inner.classifier
        self.cv = call.get("cv")
        self.grid = call.get("grid")
        self.origin: Value = self
        self.best = self.inner

    def inner_estimators(self) -> Sequence[Estimator]:
        return [self.inner]

    def fitted_facts(self) -> tuple[Fact, ...]:
        return self.best.fitted_facts()

    def clone(self) -> Self:
        twin = super().clone()
        twin.best, twin.scores, twin.choice = self.inner, NO_MARKS, NO_MARKS
        return twin

    def fit(self, fit: Fit) -> None:
        self.scores = self.trial_scores(fit)
        scores = list_marks(Score, self.scores)
        self.choice = NO_MARKS
        if scores and not (one_candidate(self.grid) or self.param("n_iter", "n_trials") == 1):
            search, grid = fit.run.describe(self.origin), _candidates(self.grid)
            self.choice = choices.record(fit.run, scores, f"`{fit.name}`", search=search, grid=grid)
        self.best = self.refitted(fit)

    def trial_scores(self, fit: Fit) -> Marks:
        return fold_scores(self.inner, fit, self.cv, ScoreKind.SEARCH)

    def refitted(self, fit: Fit) -> Estimator:
        best = self.inner.clone()
        best.own |= self.choice | self.own
        best.fit(fit)
        return best

    def choices(self) -> Marks:
        return self.choice

    def transform(self, run: Context, data: Data) -> Data:
        return self.best.transform(run, data)

    def predict(self, run: Context, data: Data, subject: str) -> Data:
        return self.best.predict(run, data, subject)

    def attribute(self, run: Context, name: str) -> Value:
        if name in ("best_estimator_", "best_pipeline", "fitted_pipeline_", "model", "leader"):
            return self.best
        if name in _LISTINGS:
            return Scalar(self.scores)
        if name in SEARCH_SCORES:
            return Scalar(self.scores | self.choice)
        if name == "scorer_":
            return Native(takes(SCORE_ESTIMATOR, score_estimator))
        return self.params.get(name) or Scalar(self.choice)


# These hold every candidate's score, and name no winner until the code sorts them or takes one.
_LISTINGS = ("cv_results_", "grid_scores_")
SEARCH_SCORES = frozenset(["best_score_", "best_loss", "rankings", "leaderboard", *_LISTINGS])


def _candidates(grid: Value | None) -> dict[str, tuple[object, ...] | None]:
    found: dict[str, tuple[object, ...] | None] = {}
    for name, listed in grid.named.items() if isinstance(grid, Dict) else ():
        values = tuple(item.value for item in listed.children() if isinstance(item, Const))
        known = isinstance(listed, Seq) and len(values) == len(listed.children())
        if not known or len(values) > 1:
            found[name.rpartition("__")[2]] = values if known else None
    return FrozenDict(found)


def one_candidate(grid: Value | None) -> bool:
    if isinstance(grid, Seq) and grid.closed and len(grid.items) == 1:
        grid = grid.items[0]
    if not (isinstance(grid, Dict) and grid.closed):
        return False
    return all(isinstance(v, Seq) and v.closed and len(v.items) == 1 for v in grid.contents)


def combinations(call: Call) -> Value:
    """The settings of a grid. They are only spelled out where there is nothing to choose."""
    grid = call.get("grid")
    if not one_candidate(grid):
        return Seq((), Scalar())
    grid = grid.items[0] if isinstance(grid, Seq) else grid
    named = grid.named if isinstance(grid, Dict) else {}
    return Seq([Dict((Const(k), one) for k, listed in named.items() for one in listed.children())])


class SelectionSearch(Step):
    """A selector that picks the feature set by cross-validated score."""

    def __init__(self, call: Call) -> None:
        super().__init__(call, StepKind("the choice of columns", mixes=True, supervised=True))
        self.search = Search(call.with_args(call.get("estimator") or Const(None), **call.kwargs))

    def clone(self) -> Self:
        twin = super().clone()
        twin.search = self.search.clone()
        return twin

    def fit(self, fit: Fit) -> None:
        super().fit(fit)
        self.search.fit(fit)

    def fitted(self) -> Marks:
        return super().fitted() | self.search.choice

    def predict(self, run: Context, data: Data, subject: str) -> Data:
        return self.search.predict(run, data, subject)

    def attribute(self, run: Context, name: str) -> Value:
        if name in SEARCH_SCORES or name in ("k_score_", "subsets_"):
            return Scalar(self.search.scores | self.search.choice)
        return super().attribute(run, name)
