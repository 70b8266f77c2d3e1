"""Values that stand for what is not known: unknown objects, alternatives, and text with holes."""

from __future__ import annotations

import ast
import copy
from collections.abc import Hashable, Iterable, Sequence
from functools import reduce
from typing import Any, TypeGuard

from leaklint.interpreter.core import (
    NONE,
    Call,
    Const,
    Context,
    Describe,
    Elements,
    Scalar,
    Table,
    Tracked,
    Value,
    is_table,
)
from leaklint.interpreter.journal import State
from leaklint.trace.combining import either
from leaklint.trace.data import Data, Varies
from leaklint.trace.kinds import ValueKind
from leaklint.trace.marks import ANY, NO_MARKS, Marks
from leaklint.trace.node import EMPTY, Fact
from leaklint.trace.rows import Source
from leaklint.trace.site import Site

MAX_OPTIONS = 12


def text_value(text: str, marks: Marks, key: Hashable) -> Scalar:
    """A string that was put together, perhaps from parts that are not known."""
    if len(text) > 1000:
        return Scalar(marks)
    if ANY not in text:
        return Const(text, marks)
    value = Scalar(marks, key)
    value.text = text
    return value


def text_of(value: Value) -> str:
    if isinstance(value, Const):
        return str(value.value)
    return (value.text or ANY) if isinstance(value, Scalar) else ANY


def join_values(owner: object, values: list[Any]) -> Any:
    """For a `State` that holds a value or `None`."""
    found = [value for value in values if value is not None]
    return join(found) if found else None


def join_members(owner: object, values: list[dict[Any, Value]]) -> dict[Any, Value]:
    """For a `State` that holds values by name."""
    names = dict.fromkeys(name for members in values for name in members)
    return {name: join(members[name] for members in values if name in members) for name in names}


class FromSettings(Const):
    """A constant from outside the code. A rewrite is not told it, since it must outlast an edit."""

    category = ValueKind.SCALAR

    def description(self, describe: Describe) -> dict[str, object]:
        return {}


class Likely(FromSettings):
    """A default that a run may override. It names paths and columns, but decides no condition."""

    def __init__(self, value: object, marks: Marks = NO_MARKS) -> None:
        super().__init__(value, marks)
        if isinstance(value, bool):
            # Two switches with the same default are not the same test.
            self.key = Scalar().key

    def truth(self) -> bool | None:
        return None


def is_fixed(value: Value | None) -> TypeGuard[Const]:
    """Whether this is the same constant in every run."""
    return type(value) in (Const, FromSettings)


def made_from(result: Value, *sources: Value) -> Value:
    """What is worked out from a setting is a setting too, and no surer."""
    kinds = [type(source) for source in sources]
    kind = Likely if Likely in kinds else FromSettings if FromSettings in kinds else None
    if type(result) is not Const or kind is None:
        return result
    twin = kind(result.value, result.own)
    twin.formula = result.formula
    return twin


class Negation(Scalar):
    """`not x`, `a != b` or `a is not b`. `opposite` is the key of the test that it negates."""

    def __init__(self, marks: Marks, opposite: Hashable) -> None:
        super().__init__(marks, hash((ast.Not, opposite)))
        self.opposite = opposite


class Slice(Value):
    def __init__(self, start: Value | None, stop: Value | None, step: Value | None) -> None:
        self.start, self.stop, self.step = start, stop, step
        self.own = NO_MARKS.union(*(bound.marks for bound in (start, stop) if bound))

    @property
    def whole(self) -> bool:
        return self.start is None and self.stop is None


class Unknown(Table):
    """A value that could not be worked out, and why.

    Used as a table, it is a source of its own. Used as an estimator, it becomes one (`role`).
    """

    _data: State[Data | None] = State(lambda _, tables: reduce(either, filter(None, tables)), None)
    _assigned: State[dict[str, Value]] = State(join_members, EMPTY)

    def __init__(self, reason: str, site: Site, marks: Marks = NO_MARKS, name: str = "") -> None:
        self.reason, self.site, self.own, self.name = reason, site, marks, name
        self.role: Value | None = None
        self.arguments: Call | None = None
        self.was_read = False
        self.made_in: tuple[Varies, ...] = ()
        """The loops around the call that gave it."""
        self._parent: Unknown | None = None
        self._column: str | None = None
        self._attributes: dict[str, Value] = {}

    def derived(self, marks: Marks, column: str | None = None, key: Hashable = None) -> Unknown:
        """Something made from this value, which has its rows if it turns out to be a table."""
        child = Unknown(self.reason, self.site, self.own | marks, column or self.name)
        child._parent, child._column = self, column
        child.key = key
        return child

    @property
    def data(self) -> Data:
        if self._data is not None:
            return self._data
        if self._parent:
            data = self._parent.data
        else:
            assumed = not (self.arguments or self.was_read)
            data = Data.of(Source(self.site, self.reason, assumed=assumed, opaque=True))
        data = (data.column(self._column) if self._column else data).plus(self.own)
        # It was a table all along, so leaving a branch must not undo this.
        self.slots["_data"] = data
        return data

    @data.setter
    def data(self, data: Data) -> None:
        if data is not self.data:
            self._data = data

    @property
    def library(self) -> str:
        return self._data.type.library if self._data else ""

    def fitted_facts(self) -> tuple[Fact, ...]:
        return self.role.fitted_facts() if isinstance(self.role, Tracked) else ()

    def description(self, describe: Describe) -> dict[str, object]:
        # Its columns are those at the end of the file, so only its rows held at every read.
        return {"data": self._data and Data(self._data.rows, EMPTY, NO_MARKS, exact=False)}

    @property
    def known(self) -> bool:  # type: ignore[override]
        return self._data is not None

    @property
    def marks(self) -> Marks:
        return self.own if self._data is None else self._data.marks

    def snapshot(self) -> Value | Data:
        return self._data or self

    def marked(self, marks: Marks) -> Value:
        if self.known:
            return super().marked(marks)
        self.own |= marks
        return self

    def attribute(self, run: Context, name: str) -> Value:
        if self.role:
            return self.role.attribute(run, name)
        if name in self._assigned:
            return self._assigned[name]
        if name not in self._attributes:
            if self.known or name in run.catalogue.table_attributes:
                return super().attribute(run, name)
            self._attributes[name] = self.derived(NO_MARKS, name)
        return self._attributes[name]

    def set_attribute(self, run: Context, name: str, value: Value) -> None:
        if self.known:
            self._attributes.pop(name, None)
            self._assigned = {key: old for key, old in self._assigned.items() if key != name}
            super().set_attribute(run, name, value)
        else:
            self._assigned = {**self._assigned, name: value}

    def set_item(self, run: Context, key: Value, value: Value) -> None:
        # A score that is put into an unknown object, such as a tracker, is there to be seen.
        if self._parent and isinstance(value, Scalar):
            run.show(value.marks)
        super().set_item(run, key, value)

    def call(self, call: Call) -> Value:
        if self.role:
            return self.role.call(call)
        return call.run.unknown_call(call, self.own, self.name)

    def method(self, call: Call) -> Value:
        catalogue = call.run.catalogue
        if self.role is None and (adopt := catalogue.roles.get(call.name)):
            self.role = adopt(call)
        if self.role:
            return self.role.method(call)
        if self.known or call.name in catalogue.table_methods:
            return super().method(call)
        return call.run.unknown_call(call, self.own)


class Either(Value):
    """One of several values; an operation is done to each."""

    category = ValueKind.ALTERNATIVES

    def __init__(self, options: Sequence[Value]) -> None:
        self.options = options

    def description(self, describe: Describe) -> dict[str, object]:
        return {"parts": tuple(map(describe, self.options)), "data": self.as_data()}

    @property
    def marks(self) -> Marks:
        return deep_marks(self)

    def marked(self, marks: Marks) -> Value:
        return Either([option.marked(marks) for option in self.options])

    def children(self) -> Iterable[Value]:
        return self.options

    def as_data(self) -> Data | None:
        return next(filter(None, (option.as_data() for option in self.options)), None)

    def attribute(self, run: Context, name: str) -> Value:
        return join(option.attribute(run, name) for option in self.options)

    def set_attribute(self, run: Context, name: str, value: Value) -> None:
        for option in self.options:
            option.set_attribute(run, name, value)

    def item(self, run: Context, key: Value) -> Value:
        return join(option.item(run, key) for option in self.options)

    def set_item(self, run: Context, key: Value, value: Value) -> None:
        for option in self.options:
            option.set_item(run, key, value)

    def elements(self, run: Context) -> Elements:
        found = [option.elements(run) for option in self.options]
        return max(found, key=lambda elements: len(elements.known))

    def unpack(self, run: Context, count: int) -> Sequence[Value]:
        # A function may return tuples of several lengths, and only one of them fits.
        fitting = [option for option in self.options if len(list(option.children())) == count]
        unpacked = (option.unpack(run, count) for option in fitting or self.options)
        return [join(values) for values in zip(*unpacked, strict=True)]

    def call(self, call: Call) -> Value:
        return join(option.call(call) for option in self.options)

    def method(self, call: Call) -> Value:
        return join(option.method(call.to(option)) for option in self.options)


def join(values: Iterable[Value]) -> Value:
    """One value for several that a name may hold. Of tables with other rows, the first counts."""
    values = list(values)
    if len(values) == 1 and type(values[0]) is not Either:
        return values[0]
    options: list[Value] = []
    for value in values:
        for new in value.options if isinstance(value, Either) else (value,):
            for index, old in enumerate(options):
                both = old if old is new else old.join(new) or new.join(old)
                if both:
                    options[index] = both
                    break
            else:
                options.append(new)
    if len(options) > 1:
        # `None` is what a name holds before it gets its real value.
        options = [o for o in options if not (isinstance(o, Const) and o.value is None)]
    return Either(options[:MAX_OPTIONS]) if len(options) > 1 else next(iter(options), NONE)


def deep_marks(value: Value) -> Marks:
    """The marks of a container and of all that is in it, which may include itself."""
    marks: set[Hashable] = set()
    seen, stack = {id(value)}, [value]
    while stack:
        top = stack.pop()
        marks |= top.marks if isinstance(top, Table) else top.marks_alone()
        for child in top.children():
            if type(child) is Const:
                marks |= child.own
            elif id(child) not in seen:
                seen.add(id(child))
                stack.append(child)
    return frozenset(marks)


def copied(value: Value) -> Value:
    """A shallow copy that no longer aliases the original."""
    if is_table(value):
        return Table(value.data)
    return value if isinstance(value, Scalar | Table) else copy.copy(value)
