"""Models that are trained in rounds, watch validation rows, and may stop early on them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Self

from leaklint.interpreter.core import Call, Const, Context, Scalar, Table, Value
from leaklint.interpreter.dicts import Dict
from leaklint.interpreter.journal import State, any_items, any_marks, first_set
from leaklint.interpreter.lists import Seq
from leaklint.libraries.learning import splitting
from leaklint.libraries.learning.estimator import Fit
from leaklint.libraries.learning.models import Model
from leaklint.libraries.learning.samples import Samples, features_and_target
from leaklint.libraries.roles import choices, scoring
from leaklint.libraries.tables import files
from leaklint.trace.data import Data
from leaklint.trace.facts import Score
from leaklint.trace.kinds import Curve, ScoreKind, ValueKind
from leaklint.trace.marks import NO_MARKS, Marks

WATCHED = ("eval_set", "valid_sets", "evals", "validation_data", "X_val")
STOPS = (
    *("early_stopping_rounds", "early_stopping_round", "early_stopping", "n_iter_no_change"),
    *("od_wait", "od_type", "use_best_model"),
)


class Stopper(Value):
    """An early-stopping callback, or one that saves the best checkpoint to `path`."""

    def __init__(self, call: Call, *, saves: bool = False) -> None:
        self.saves = saves
        self.path = call.get("path")
        watched = call.const("monitor")
        on_validation = not isinstance(watched, str) or watched.startswith("val")
        self.active = on_validation and (not self.saves or call.const("save_best_only") is True)


class History(Value):
    """The scores of each round. Showing them is monitoring; picking the best one is a choice."""

    def __init__(self, model: Booster) -> None:
        self.scores, self.stopped = frozenset(model.watched), model.stopped

    def attribute(self, run: Context, name: str) -> Value:
        return self if name == "history" else Scalar(self.stopped)

    def item(self, run: Context, key: Value) -> Value:
        of_training = isinstance(key, Const) and not str(key.value).startswith("val")
        return Scalar(NO_MARKS if of_training else self.scores)


class Booster(Model):
    """`keeps_best` is for libraries that go back to the best round unless told not to."""

    category = ValueKind.BOOSTER
    keeps_best = False
    watched: State[tuple[Score, ...]] = State(any_items, ())
    stopped: State[Marks] = State(any_marks, NO_MARKS)
    checkpointed: State[bool] = State(first_set, False)

    def clone(self) -> Self:
        twin = super().clone()
        twin.watched, twin.stopped = (), NO_MARKS
        return twin

    def fit(self, fit: Fit) -> None:
        run, call = fit.run, fit.call
        options = {**self.params, **{k.rpartition("__")[2]: v for k, v in call.kwargs.items()}}
        watched = list(_watched_rows(run, options))
        share = options.get("validation_split")
        if share and share.truth() is not False and not watched:
            split = splitting.hold_out(
                call.with_args(test_size=share), fit.features, shuffle=False, seed=None
            )
            watched = [splitting.side_of(split, fit.features, 1)]
            fit = fit.on(splitting.side_of(split, fit.features, 0))
        super().fit(fit)
        assert self.train is not None
        subject = call.words(None, *WATCHED)
        scores = [
            scoring.score(run, self.train, data, subject, ScoreKind.MONITORED, curve=Curve.ROUNDS)
            for data in watched
        ]
        self.watched, self.stopped = tuple(s for s in scores if s.held_out)[-1:], NO_MARKS
        stoppers = [s for s in _callbacks(options) if s.active]
        if self._stops(options) or any(not stopper.saves for stopper in stoppers):
            self.stop(run, f"`{fit.name}`")
        for stopper in stoppers:
            if stopper.saves:
                self.checkpointed = True
                files.note_written(run, stopper.path, self)

    def _stops(self, options: dict[str, Value]) -> bool:
        given = {name: options[name].truth() for name in STOPS if name in options}
        if self.keeps_best and given.get("use_best_model") is not False:
            return True
        return any(truth is not False for truth in given.values())

    def stop(self, run: Context, name: str) -> None:
        if self.watched and not self.stopped:
            self.stopped = choices.stop(run, self.watched, name)

    def attribute(self, run: Context, name: str) -> Value:
        if name.startswith(("best_score", "get_best_score")):
            return Scalar(self.stopped.union(self.watched))
        if name.startswith(("best_iteration", "best_ntree", "get_best_iteration")):
            return Scalar(self.stopped)
        if name.startswith(("evals_result", "get_evals_result", "history")):
            return History(self)
        return self if name in ("booster_", "model") else super().attribute(run, name)

    def method(self, call: Call) -> Value:
        if call.name.startswith(("get_best_", "evals_result", "get_evals_")):
            return self.attribute(call.run, call.name)
        return self if call.name == "get_booster" else super().method(call)


def _watched_rows(run: Context, options: dict[str, Value]) -> Iterator[Data]:
    given = next((options[name] for name in WATCHED if name in options), None)
    if given is None or isinstance(given, Const):
        return
    entries = given.children() if isinstance(given, Seq) and not given.is_tuple else [given]
    if (
        isinstance(given, Seq)
        and given.is_tuple
        and all(isinstance(i, Samples) or (isinstance(i, Seq) and i.is_tuple) for i in given.items)
    ):
        entries = given.items
    for entry in entries:
        features, _ = features_and_target(run, entry, None)
        if not _is_labels(entry, given):
            yield features


def _is_labels(entry: Value, given: Value) -> bool:
    """In `validation_data=[X, y]` the second entry is no table of features."""
    plain = isinstance(given, Seq) and len(given.items) == 2 and isinstance(entry, Table)
    return plain and isinstance(given, Seq) and entry is given.items[1]


def _callbacks(options: dict[str, Value]) -> list[Stopper]:
    given = options.get("callbacks")
    listed = [given, *given.children()] if given else []
    return [value for value in listed if isinstance(value, Stopper)]


def params_in(value: Value | None) -> dict[str, Value]:
    return value.named if isinstance(value, Dict) else {}
