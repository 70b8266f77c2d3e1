"""Models that are trained in rounds, watch validation rows, and may stop early on them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Self

from leaklint.interpreter.core import Call, Const, Context, Scalar, Table, Value
from leaklint.interpreter.dicts import Dict
from leaklint.interpreter.journal import State, any_items, any_marks, first_set
from leaklint.interpreter.lists import Seq, strings
from leaklint.libraries.learning import splitting
from leaklint.libraries.learning.estimator import Fit
from leaklint.libraries.learning.models import Model
from leaklint.libraries.learning.samples import Samples, features_and_target
from leaklint.libraries.roles import choices, scoring
from leaklint.libraries.tables import files
from leaklint.trace.facts import Score
from leaklint.trace.kinds import Curve, ScoreKind, ValueKind
from leaklint.trace.marks import NO_MARKS, Marks

WATCHED = ("eval_set", "valid_sets", "evals", "validation_data", "X_val", "eval_X")
STOPS = (
    *("early_stopping_rounds", "early_stopping_round", "early_stopping", "n_iter_no_change"),
    *("od_wait", "od_pval", "od_type", "use_best_model", "patience"),
)


class Stopper(Value):
    """An early-stopping callback, or one that saves the best checkpoint to `path`."""

    def __init__(self, call: Call, *, saves: bool = False) -> None:
        self.saves = saves
        self.path = call.get("path")
        self.data_name = call.const("data_name")
        watched = call.const("monitor")
        on_validation = not isinstance(watched, str) or watched.startswith("val")
        self.active = on_validation and (not self.saves or call.const("save_best_only") is True)


class RoundLogger(Value):
    """A callback that writes the scores of each round into a dict of the user's."""

    def __init__(self, log: Value) -> None:
        self.log = log


class History(Value):
    """The scores of each round. Showing them is monitoring; picking the best one is a choice."""

    def __init__(self, model: Booster) -> None:
        self.scores, self.stopped = frozenset(model.watched), model.stopped
        self.named = dict(model.named)

    def attribute(self, run: Context, name: str) -> Value:
        return self if name == "history" else Scalar(self.stopped)

    def item(self, run: Context, key: Value) -> Value:
        if isinstance(key, Const) and (score := self.named.get(key.value)):
            return Scalar(frozenset([score]) if score.held_out else NO_MARKS)
        of_training = isinstance(key, Const) and not str(key.value).startswith("val")
        return Scalar(NO_MARKS if of_training else self.scores)

    def method(self, call: Call) -> Value:
        key = call.get(0)
        return self.item(call.run, key) if call.name == "get" and key else Scalar()

    def truth(self) -> bool:
        return True


class Booster(Model):
    """It stops on the last of the sets that it watches, or on any of them if `stops_on_any`."""

    category = ValueKind.BOOSTER
    stops_on_any = False
    keeps_best = False
    """Whether the library goes back to the best round unless it is told not to."""
    unnamed = ""
    """What the library calls a watched set that has no name, with `{}` for its number."""
    named: State[tuple[tuple[object, Score], ...]] = State(any_items, ())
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
        entries = _watched(options)
        watched = [features_and_target(run, entry, None)[0] for entry in entries]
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
        self.named = tuple(zip(self._names(entries, options), scores, strict=False))
        stoppers = [s for s in _callbacks(options) if s.active]
        stops = self.stops(options) or any(not stopper.saves for stopper in stoppers)
        told = {stopper.data_name for stopper in stoppers} - {None}
        if told:
            scores = [score for name, score in self.named if name in told]
        elif stops and not self.stops_on_any:
            scores = scores[-1:]
        held_out = tuple(score for score in scores if score.held_out)
        self.watched, self.stopped = held_out if stops else held_out[-1:], NO_MARKS
        if stops and not self.cannot_stop(options):
            self.stop(run, f"`{fit.name}`")
        self._write_logs(run, options)
        for stopper in stoppers:
            if stopper.saves:
                self.checkpointed = True
                files.note_written(run, stopper.path, self)

    def _write_logs(self, run: Context, options: dict[str, Value]) -> None:
        callbacks = (options.get("callbacks") or Scalar()).children()
        recorded = (callback.log for callback in callbacks if isinstance(callback, RoundLogger))
        for log in (options.get("evals_result"), *recorded):
            if isinstance(log, Dict):
                for name, _ in self.named:
                    log.set_item(run, Const(name), History(self).item(run, Const(name)))

    def stops(self, options: dict[str, Value]) -> bool:
        if self.keeps_best and "use_best_model" not in options:
            return True
        return any(options[name].truth() is not False for name in STOPS if name in options)

    def cannot_stop(self, options: dict[str, Value]) -> bool:
        return False

    def _names(self, entries: Sequence[Value], options: dict[str, Value]) -> Iterator[object]:
        listed = strings(options.get("valid_names") or options.get("eval_names"))[0]
        for number, entry in enumerate(entries):
            # XGBoost's own interface takes `(rows, "name")`.
            own = entry.items[-1] if isinstance(entry, Seq) and entry.items else None
            if isinstance(own, Const) and own.text:
                yield own.text
            else:
                yield listed[number] if number < len(listed) else self.unnamed.format(number)

    def stop(self, run: Context, name: str) -> None:
        if not self.stopped:
            stops = [choices.stop(run, [score], name) for score in self.watched]
            self.stopped = NO_MARKS.union(*stops)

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


def _watched(options: dict[str, Value]) -> list[Value]:
    """The sets of rows that a fit is given to watch."""
    given = (options[name] for name in WATCHED if name in options)
    found = next((value for value in given if not isinstance(value, Const)), None)
    if not isinstance(found, Seq):
        return [found] if found else []
    if found is options.get("eval_X"):
        return found.children()
    several = all(
        isinstance(i, Samples) or (isinstance(i, Seq) and i.is_tuple) for i in found.items
    )
    entries = found.children() if several or not found.is_tuple else [found]
    return [entry for entry in entries if not _is_labels(entry, found)]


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
