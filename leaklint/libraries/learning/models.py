"""Models: estimators that predict."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import Self

from leaklint.interpreter.classes import Instance
from leaklint.interpreter.core import Call, Context, Scalar, Table, Tracked, Value
from leaklint.interpreter.journal import State, any_items, first_set
from leaklint.interpreter.lists import Seq
from leaklint.interpreter.values import Either
from leaklint.libraries.learning.estimator import ADDS_UP, Estimator, Fit
from leaklint.libraries.learning.kept_weights import kept_across
from leaklint.libraries.tables import files
from leaklint.libraries.tables.types import ARRAY
from leaklint.trace.data import UNKNOWN_TYPE, Data, Varies
from leaklint.trace.facts import Choose, Learn, Prediction, Split, Train
from leaklint.trace.kinds import LearnKind, ValueKind
from leaklint.trace.marks import NO_MARKS, Marks, list_marks, select_marks
from leaklint.trace.node import FrozenDict
from leaklint.trace.rows import Side

_CLASSIFIER = re.compile(
    r"Classif|Logistic|Logit|logit|Discriminant|Perceptron|SVC|NB$|^Label|Centroid"
)

# With `warm_start`, a convex model such as `Lasso` only gets to the same solution sooner.
_REMEMBERS = re.compile(r"Forest|Trees|Boosting|Bagging|MLP|SGD|Perceptron|PassiveAggressive")
_STARTS_FROM = ("init_model", "xgb_model")
MAX_EARLIER = 16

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
    picks_inputs = False
    keeps_weights = False
    """Whether each fit goes on from the last, as a network's does."""
    built_in: State[tuple[Varies, ...]] = State(any_items, ())
    """The loops in which it gets new weights at each pass."""
    afresh: State[bool] = State(first_set, False)
    """Whether its weights may have been set back since its last fit."""

    def __copy__(self) -> Self:
        twin = super().__copy__()
        twin.built_in = tuple(self.run.loops)
        return twin

    def __init__(self, call: Call) -> None:
        super().__init__(call)
        self.built_in = tuple(call.run.loops)
        self.classifier = _CLASSIFIER.search(self.kind) is not None
        self.made_in = tuple(call.run.loops)

    def rounds_at(self, run: Context) -> frozenset[Varies]:
        """The running loops that keep this model from one pass to the next."""
        return frozenset(run.loops).difference(self.made_in)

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
            picks_inputs=self.picks_inputs,
            classifier=self.classifier,
            deterministic=self.kind in DETERMINISTIC or self.param("random_state") is not None,
            stepwise=fit.call.name in ("partial_fit", "backward"),
            as_step=as_step,
        )
        self._go_on(train, fit)
        if train.stepwise or not self.composable:
            train.rounds = self.rounds_at(run)
        self.record_fit(train)
        if features.rows.source.site is None or not features.certain:
            run.lose(f"the rows of `{fit.subject}` were not followed all the way", fit=True)

    def _go_on(self, train: Train, fit: Fit) -> None:
        """Note in `train` what the model has already seen."""
        run, built_in = fit.run, self.built_in
        warm = self.param("warm_start") is True and _REMEMBERS.search(self.kind) is not None
        keeps = self.keeps_weights or warm or fit.call.name in ADDS_UP
        # What a loop has built may stand for a whole list of models.
        keeps = keeps and all(loop.running for loop in built_in)
        before = self.possible_fits(Train) if keeps and not self.afresh else []
        if started := [t for base in self.starts_from(fit) for t in fits_in(base)]:
            before += started
            if any(t.site == train.site for t in started):
                # As in `model = train(..., init_model=model)`, which a loop repeats.
                keeps, built_in = True, tuple(run.loops[:-1])
        lineage = (t for last in before for t in (*last.earlier, last))
        train.earlier = tuple({(t.site, t.rows): t for t in lineage}.values())[:MAX_EARLIER]
        train.kept_across = kept_across(run, fit.features, built_in) if keeps else frozenset()
        self.afresh = False

    def starts_from(self, fit: Fit) -> Sequence[Value]:
        """The other models that a fit builds on."""
        given = filter(None, map(fit.call.get, _STARTS_FROM))
        return [(isinstance(v, Scalar) and files.stored(fit.run, v)) or v for v in given]

    def start_afresh(self) -> None:
        """The weights may be set back here, so what they have seen is no longer known."""
        self.built_in, self.afresh = tuple(self.run.loops), True
        for train in self.possible_fits(Train) if self.run.loops else ():
            # At the end of a pass, this is the start of the next one.
            train.kept_across = frozenset()

    def marked(self, marks: Marks) -> Value:
        """`models[fold]` is another model in each pass."""
        if loops := [loop for loop in list_marks(Varies, marks) if loop not in self.built_in]:
            self.built_in += tuple(loop for loop in loops if loop.running)
        return super().marked(marks)

    def restore(self, saved: Value | None) -> None:
        kept = {cut for train in self.possible_fits(Train) for cut in train.kept_across}
        stored = fits_in(saved)
        if not any(train.kept_across & kept for train in stored):
            self.start_afresh()
        super().restore(saved)
        self.afresh = not stored

    def choices(self) -> Marks:
        trains = self.possible_fits(Train)
        return NO_MARKS.union(*(train.settings for train in trains)) if trains else self.own

    def fitted(self) -> Marks:
        return frozenset(train.as_step for train in self.possible_fits(Train))

    def transform(self, run: Context, data: Data) -> Data:
        return data.mixed().plus(self.fitted())._replace(type=UNKNOWN_TYPE)

    def predict(self, run: Context, data: Data, subject: str) -> Data:
        trains: Sequence[Train | None] = self.possible_fits(Train) or [None]
        model, data = run.describe(self), _if_left_out(data, self.train)
        chosen, loops = select_marks(Choose, self.own), tuple(run.loops)
        made = (
            Prediction(run.site, model, train, data, subject, loops=loops, settings=chosen)
            for train in trains
        )
        predicted = data.vector(chosen.union(map(run.trace.add, made)))
        return predicted._replace(frame=False, type=ARRAY if self.composable else UNKNOWN_TYPE)

    def attribute(self, run: Context, name: str) -> Value:
        if name in ("classes_", "n_features_in_", "feature_names_in_"):
            return Scalar()
        return super().attribute(run, name)


def _if_left_out(data: Data, train: Train | None) -> Data:
    """`x[subject]` is any row in turn, until it meets a model that has seen all the others."""
    cut = data.turn.leaves_out if data.turn else None
    if cut is None or train is None or Side(cut, 0) not in train.rows.sides - data.rows.sides:
        return data
    splits = (split for split in list_marks(Split, train.features.history) if split.cut is cut)
    return data.on(data.rows.on(Side(cut, 1)), splits)


def may_reset(values: Iterable[Value]) -> None:
    """Code that is not understood gets these values, and may set a network's weights back."""
    for value in values:
        model = value.base if isinstance(value, Instance) else value
        if isinstance(model, Model) and model.keeps_weights:
            model.start_afresh()


def fits_in(value: Value | None) -> list[Train]:
    """The fits of the models in a value."""
    if isinstance(value, Either):
        return [train for option in value.options for train in fits_in(option)]
    facts = value.fitted_facts() if isinstance(value, Tracked) else ()
    return [fact for fact in facts if isinstance(fact, Train)]


def _settings_in(call: Call) -> Marks:
    plain = (value for value in call.kwargs.values() if not isinstance(value, Table | Seq))
    return NO_MARKS.union(*(value.marks for value in plain))
