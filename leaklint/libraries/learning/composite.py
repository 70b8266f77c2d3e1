"""Estimators made of others, and objects that only behave like estimators."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from functools import reduce
from typing import Self

from leaklint.interpreter.classes import Instance
from leaklint.interpreter.core import Call, Const, Context, Describe, Scalar, Table, Value, is_table
from leaklint.interpreter.lists import Seq, pair
from leaklint.interpreter.values import Either, Slice, Unknown, copied
from leaklint.libraries.learning.boosted import Booster
from leaklint.libraries.learning.estimator import (
    FIT,
    PREDICTS,
    RESAMPLES,
    Estimator,
    Fit,
    Fitted,
    fit_of,
)
from leaklint.libraries.learning.kept_weights import weights_set_back
from leaklint.libraries.learning.models import Model, may_reset
from leaklint.libraries.learning.steps import Sampler, Step, StepKind, without
from leaklint.libraries.tables import selecting
from leaklint.libraries.tables.types import ARRAY_OR_SPARSE
from leaklint.trace.combining import either, side_by_side
from leaklint.trace.data import Data, TableType
from leaklint.trace.description import positional
from leaklint.trace.facts import Learn, Prediction, Train
from leaklint.trace.kinds import GuessKind, ValueKind
from leaklint.trace.marks import NO_MARKS, Marks, has_mark, list_marks
from leaklint.trace.node import Fact, Node
from leaklint.trace.table_facts import Guess

UNKNOWN_STEP = StepKind("whatever it fits", mixes=True, certain=False)


def as_estimator(run: Context, value: Value | None, *, step: bool = False) -> Estimator:
    """What stands where an estimator must; a model unless it is a pipeline's inner `step`."""
    if isinstance(value, Either):
        return any_of(run, [as_estimator(run, option, step=step) for option in value.options])
    if isinstance(value, Unknown):
        value.role = value.role or Foreign(value.arguments or Call(run, value.name), value.name)
        value = value.role
    if isinstance(value, Instance) and step:
        return Adapter(Call(run, value.cls.name), value)
    if isinstance(value, Estimator):
        return value
    name = value.cls.name if isinstance(value, Instance) else "a model"
    made = Call(run, name, [Scalar(value.marks)] if value else [])
    return Estimator(made) if step else Model(made)


class AnyOf(Estimator):
    """The estimators that different branches made. Whatever is done to it is done to each."""

    def __init__(self, call: Call, options: Sequence[Estimator]) -> None:
        super().__init__(call)
        self.options = options
        self.classifier = all(option.classifier for option in options)

    def inner_estimators(self) -> Sequence[Estimator]:
        return self.options

    def clone(self) -> Self:
        twin = super().clone()
        twin.options = [option.clone() for option in self.options]
        return twin

    def fit(self, fit: Fit) -> None:
        for option in self.options:
            option.own |= self.own
            option.fit(fit)

    def resample(self, fit: Fit) -> Fit:
        fits = [option.resample(fit) for option in self.options]
        targets = [each.target for each in fits if each.target]
        features = reduce(either, (each.features for each in fits))
        return fit.on(features, reduce(either, targets) if targets else None)

    def fitted(self) -> Marks:
        return NO_MARKS.union(*(option.fitted() for option in self.options))

    def transform(self, run: Context, data: Data) -> Data:
        return reduce(either, (option.transform(run, data) for option in self.options))

    def predict(self, run: Context, data: Data, subject: str) -> Data:
        return reduce(either, (option.predict(run, data, subject) for option in self.options))


def any_of(run: Context, options: Sequence[Estimator]) -> Estimator:
    distinct = list(dict.fromkeys(options))
    return AnyOf(Call(run, "a model"), distinct) if len(distinct) > 1 else distinct[0]


class Foreign(Booster):
    """An unknown object with `fit`: a model if it is asked to predict, a step if to transform."""

    def __init__(self, call: Call, name: str = "") -> None:
        super().__init__(call)
        self.step = Step(call, UNKNOWN_STEP)
        self.step.imported_as = name if "." in name else ""

    def clone(self) -> Self:
        twin = super().clone()
        twin.step = self.step.clone()
        return twin

    def fitted_facts(self) -> tuple[Fact, ...]:
        return (*super().fitted_facts(), *self.step.fitted_facts())

    def fit(self, fit: Fit) -> None:
        self.step.fit(fit)
        if fit.target is not None and fit.call.name != "fit_transform":
            super().fit(fit)
            # Keywords, a pipeline or a cross-validation would show which argument is which.
            by_position = fit.call.args and fit.call.signature is FIT
            if self.train and by_position and (dotted := self.step.imported_as):
                kind, subject = GuessKind.FEATURES_FIRST, f"`{fit.name}`"
                self.train.guesses = frozenset([Guess(kind, fit.run.site, subject, dotted)])

    def resample(self, fit: Fit) -> Fit:
        if fit.call.name in RESAMPLES:
            return Sampler(fit.call, grows=True).resample(fit)
        self.step.fit(fit)
        return fit.on(self.transform(fit.run, fit.features))

    def transform(self, run: Context, data: Data) -> Data:
        return self.step.transform(run, data).blurred()

    def predict(self, run: Context, data: Data, subject: str) -> Data:
        if self.train is None and self.step.learned:
            return self.step.predict(run, data, subject)
        return super().predict(run, data, subject)


def adopt(call: Call) -> Value:
    assert call.receiver is not None
    return as_estimator(call.run, call.receiver)


ROLES = dict.fromkeys(["fit", "fit_transform", "fit_predict", *RESAMPLES, *PREDICTS[:2]], adopt)


class StandIn(Model):
    """The user's model around a library's. It only counts where a prediction is not followed."""

    counts = False

    def record_fit(self, fact: Learn | Train) -> None:
        self.fits = (Fitted(fact, self.run.assumed),)

    def method(self, call: Call) -> Value:
        for fitted in () if self.counts else self.fits:
            call.run.trace.add(fitted.fact)
        self.counts = True
        return super().method(call)


def _passes_on(call: Call, inner: list[Train]) -> bool:
    """Whether the arguments are features and labels, and all their rows are trained on."""
    given = [v.data.rows for v in map(call.get, ("X", "y")) if is_table(v) and v.known]
    return any(train.target and given == [train.rows, train.target.rows] for train in inner)


def _own_fit(call: Call, method: Value) -> Value:
    """A model written from scratch is trained here. One around a library's has a stand-in."""
    run, instance = call.run, call.receiver
    before = len(run.trace.facts)
    result = method.call(call)
    if isinstance(instance, Instance) and instance.cls.find("predict"):
        instance.role = None
        inner = [fact for fact in run.trace.facts[before:] if isinstance(fact, Train)]
        call = call.using(FIT)
        fit = fit_of(call) if not inner or _passes_on(call, inner) else None
        if fit and fit.target:
            kind = StandIn if inner else Model
            instance.role = model = kind(Call(run, instance.cls.name, [*instance.fields.values()]))
            model.fit(fit)
    return result


def _own_predict(call: Call, method: Value) -> Value:
    result = method.call(call)
    role = call.receiver.role if isinstance(call.receiver, Instance) else None
    if isinstance(role, StandIn) and has_mark(Prediction, result.marks):
        return result
    return role.method(call) if role and call.values else result


def _as_transform(start: int, result: Value) -> Value:
    """Note the statistics that a step's `transform` has worked out since the node `start`."""
    for learn in list_marks(Learn, result.marks):
        learn.in_transform |= learn.order > start
    return result


def _own_transform(call: Call, method: Value) -> Value:
    return _as_transform(Node().order, method.call(call))


def _own_reset(call: Call, method: Value) -> Value:
    may_reset([call.receiver] if call.receiver else [])
    weights_set_back(call.run)
    return method.call(call)


PROTOCOLS = {
    "fit": _own_fit,
    "transform": _own_transform,
    "reset_parameters": _own_reset,
    **dict.fromkeys(PREDICTS[:2], _own_predict),
}


def _same_rows(run: Context, result: Data | None, given: Data) -> Data:
    """A transformer gives a row for each row, even where its code could not be followed."""
    if result and result.rows == given.rows:
        return result
    if result and given.positions and given.rows.sides:
        # Row numbers that were counted on the labels pick the same rows from the features.
        drawn = {side for side in given.rows.sides if side.cut.drawn}
        if drawn and drawn <= result.rows.sides:
            return result
    return given.doubtful(Guess(GuessKind.SAME_ROWS, run.site, "the transformer"))


class Adapter(Estimator):
    """A transformer of the user's own, whose methods are followed."""

    def __init__(self, call: Call, instance: Instance) -> None:
        super().__init__(call)
        self.instance = instance

    def clone(self) -> Self:
        twin = super().clone()
        instance = copied(self.instance)
        assert isinstance(instance, Instance)
        twin.instance = instance
        return twin

    def fit(self, fit: Fit) -> None:
        target = Table(fit.target) if fit.target else Const(None)
        fit.run.send(self.instance, "fit", Table(fit.features), target)

    def transform(self, run: Context, data: Data) -> Data:
        result = run.send(self.instance, "transform", Table(data)).as_data()
        return _same_rows(run, result, data)


class Composite(Estimator):
    category = ValueKind.COMPOSITE

    def __init__(self, call: Call) -> None:
        super().__init__(call)
        listed = call.get("steps")
        named = not call.name.startswith("make_")
        self.entries = list(listed.children() if named and listed else () if named else call.args)
        self.parts: list[Estimator] = []
        self.names: list[object] = []

    def inner_estimators(self) -> Sequence[Estimator]:
        return self.parts

    def clone(self) -> Self:
        twin = super().clone()
        twin.parts = [part.clone() for part in self.parts]
        return twin

    def fitted(self) -> Marks:
        return NO_MARKS.union(*(part.fitted() for part in self.parts))

    def item(self, run: Context, key: Value) -> Value:
        wanted = key.value if isinstance(key, Const) else None
        if isinstance(wanted, int) and -len(self.parts) <= wanted < len(self.parts):
            return self.parts[wanted]
        if wanted is not None and wanted in self.names:
            return self.parts[self.names.index(wanted)]
        return Scalar(self.fitted())

    def attribute(self, run: Context, name: str) -> Value:
        if name in ("named_steps", "named_transformers_"):
            return self
        if name in ("transformers", "transformer_list"):
            # These are the steps as they were given. Their fitted clones have another name.
            return Seq(self.entries)
        return self.item(run, Const(name)) if name in self.names else super().attribute(run, name)


class Pipeline(Composite):
    def __init__(self, call: Call) -> None:
        super().__init__(call)
        for number, entry in enumerate(self.entries, 1):
            name, value = entry.unpack(call.run, 2) if isinstance(entry, Seq) else (None, entry)
            last = number == len(self.entries)
            transforms = isinstance(value, Instance) and value.cls.find("transform") is not None
            inner = not last or transforms or isinstance(value, Const)
            self.parts.append(as_estimator(call.run, value, step=inner))
            self.names.append(
                name.value if isinstance(name, Const) else self.parts[-1].kind.lower()
            )
        self.parts = self.parts or [Foreign(call)]
        self.classifier = self.parts[-1].classifier

    @property
    def output(self) -> TableType:
        return self.parts[-1].output

    def item(self, run: Context, key: Value) -> Value:
        if not isinstance(key, Slice):
            return super().item(run, key)
        start, stop = (e.value if isinstance(e, Const) else e for e in (key.start, key.stop))
        if not (isinstance(start, int | None) and isinstance(stop, int | None)):
            return Foreign(Call(run, self.kind))
        if not self.parts[start:stop]:
            return Estimator(Call(run, self.kind))
        # A slice shares its steps with the whole.
        part = copy.copy(self)
        part.parts, part.names = self.parts[start:stop], self.names[start:stop]
        part.label = ""
        return part

    def attribute(self, run: Context, name: str) -> Value:
        if name == "steps" and self.names:
            return Seq(pair(Const(n), part) for n, part in zip(self.names, self.parts, strict=True))
        return super().attribute(run, name)

    def fit_steps(self, fit: Fit) -> Fit:
        for part in self.parts[:-1]:
            fit = part.resample(fit)
        self.parts[-1].own |= self.own
        return fit

    def fit(self, fit: Fit) -> None:
        self.parts[-1].fit(self.fit_steps(fit))

    def resample(self, fit: Fit) -> Fit:
        return self.parts[-1].resample(self.fit_steps(fit))

    def before_last(self, run: Context, data: Data) -> Data:
        for part in self.parts[:-1]:
            data = part.transform(run, data)
        return data

    def transform(self, run: Context, data: Data) -> Data:
        return self.parts[-1].transform(run, self.before_last(run, data))

    def predict(self, run: Context, data: Data, subject: str) -> Data:
        return self.parts[-1].predict(run, self.before_last(run, data), subject).plus(self.own)


class ColumnSteps(Composite):
    """`ColumnTransformer` and `FeatureUnion`: steps side by side, each on its own columns."""

    def __init__(self, call: Call) -> None:
        super().__init__(call)
        self.selections: list[Value | None] = []
        self.taken: list[Value | None] = []
        for entry in self.entries:
            fields = list(entry.items) if isinstance(entry, Seq) else [entry]
            name = fields.pop(0) if fields and not call.name.startswith("make_") else None
            value, columns = [*fields, None, None][:2]
            self.taken.append(columns)
            if not _is_drop(value):
                self.parts.append(as_estimator(call.run, value, step=True))
                self.names.append(name.value if isinstance(name, Const) else None)
                self.selections.append(columns)
        remainder = call.get("remainder")
        self.keeps_rest = remainder is not None and not _is_drop(remainder)
        if self.keeps_rest:
            self.parts.append(as_estimator(call.run, remainder, step=True))
            self.names.append("remainder")

    def description(self, describe: Describe) -> dict[str, object]:
        selections = tuple(describe(key) for key in self.selections if key)
        return {**super().description(describe), "selections": selections}

    @property
    def output(self) -> TableType:
        return self.output_type(ARRAY_OR_SPARSE)

    def _inputs(self, run: Context, data: Data) -> list[tuple[Estimator, Data]]:
        chosen = [
            selecting.pick_columns(run, data, key) if key else data for key in self.selections
        ]
        if self.keeps_rest:
            rest = without(data, self.taken)
            # A text that is not known may be "drop".
            told = self.params["remainder"]
            chosen.append(rest.blurred() if type(told) is Scalar else rest)
        return list(zip(self.parts, chosen, strict=True))

    def fit(self, fit: Fit) -> None:
        for part, data in self._inputs(fit.run, fit.features):
            part.fit(fit.on(data))

    def transform(self, run: Context, data: Data) -> Data:
        outputs = [part.transform(run, chosen) for part, chosen in self._inputs(run, data)]
        whole = side_by_side(outputs or [data.blurred()]).mixed()
        return whole._replace(frame=None, type=self.output, history=data.history)


def _is_drop(value: Value | None) -> bool:
    return isinstance(value, Const) and value.value == "drop"


class FunctionStep(Estimator):
    """`FunctionTransformer`: it learns whatever its function does, each time it is applied."""

    def transform(self, run: Context, data: Data) -> Data:
        function = self.params.get(positional(0)) or self.params.get("func")
        if function is None:
            return data
        result = _as_transform(Node().order, run.call(function, Table(data)))
        return _same_rows(run, result.as_data(), data)


def clone(call: Call) -> Value:
    return as_estimator(call.run, call.get("estimator")).clone()
