"""The values that the interpreter computes with. Library models add kinds of their own."""

from __future__ import annotations

import copy
import itertools
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from leaklint.trace.data import Data, either
from leaklint.trace.facts import Choose, Score
from leaklint.trace.marks import ANY, NO_MARKS, Marks, has_mark, outside_row, select_marks
from leaklint.trace.rows import Rows, Source
from leaklint.trace.site import Site

if TYPE_CHECKING:
    from leaklint.interpreter.call import Call
    from leaklint.interpreter.run import Run

MAX_OPTIONS = 12

_keys = itertools.count()


class Elements(NamedTuple):
    """What iterating gives: the elements that are known, then one that stands for any others."""

    known: Sequence[Value]
    more: Value | None = None


class Value:
    """Any value. By default an operation gives an opaque result that keeps the marks."""

    own: Marks = NO_MARKS
    key: Hashable = None
    label = ""
    """The first name that this value was assigned to."""

    @property
    def marks(self) -> Marks:
        return self.own

    def marked(self, marks: Marks) -> Value:
        """This value, as something that also depends on `marks`."""
        self.own |= marks
        return self

    def children(self) -> Iterable[Value]:
        return ()

    def choices(self) -> Marks:
        """The choices that this value is the winner of; a score is not."""
        return NO_MARKS if has_mark(Score, self.marks) else select_marks(Choose, self.marks)

    def snapshot(self) -> Value | Data:
        """What this value is just now, for one that later code may change."""
        return self

    def as_data(self) -> Data | None:
        """This value as rows and columns, where it can be that."""
        return None

    def truth(self) -> bool | None:
        return None

    def attribute(self, run: Run, name: str) -> Value:
        return Scalar(self.marks)

    def set_attribute(self, run: Run, name: str, value: Value) -> None:
        """Does nothing by default."""

    def item(self, run: Run, key: Value) -> Value:
        return Scalar(self.marks | key.marks)

    def set_item(self, run: Run, key: Value, value: Value) -> None:
        self.own |= value.marks

    def elements(self, run: Run) -> Elements:
        return Elements((), Scalar(self.marks))

    def unpack(self, run: Run, count: int) -> Sequence[Value]:
        known, more = self.elements(run)
        missing = count - len(known)
        return [*known[:count], *(more or run.unknown("a missing element") for _ in range(missing))]

    def call(self, call: Call) -> Value:
        return call.run.unknown_call(call, self.marks)

    def method(self, call: Call) -> Value:
        return Scalar(self.marks | call.marks)

    def operate(self, run: Run, apply: Callable[[Value], Value]) -> Value | None:
        """Lets a deferred expression take over an operator; `apply` does it to a real operand."""
        return None

    def join(self, other: Value) -> Value | None:
        """One value that stands for both, if there is a natural one."""
        return None


class Scalar(Value):
    """A number, a string or a small summary that is not known.

    Two scalars with one `key` are equal. `text` is a string with `ANY` for its unknown parts, and
    `size` the rows that a number counts. A scalar that `slides` is a loop's counter plus `offset`;
    it `strides` if the counter goes up by more than one.
    `negative` and `root` say that it was last negated, or is a square root, and
    `difference` holds the two sides of the subtraction that gave it.
    """

    text: str | None = None
    size: Rows | None = None
    slides = False
    strides = False
    offset: int | None = None
    difference: tuple[Value, Value] | None = None
    negative = False
    root = False

    def __init__(self, marks: Marks = NO_MARKS, key: Hashable = None) -> None:
        self.own = marks
        self.key = next(_keys) if key is None else key

    def marked(self, marks: Marks) -> Value:
        if marks <= self.own:
            return self
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__, own=self.own | marks)
        return twin

    def attribute(self, run: Run, name: str) -> Value:
        return Scalar(self.own, hash((self.key, name)))

    def method(self, call: Call) -> Value:
        handler = call.run.catalogue.scalar_methods.get(call.name)
        if handler:
            return handler(call)
        return Scalar(self.own | call.marks, hash((self.key, call.name, call.key)))

    def join(self, other: Value) -> Value | None:
        if not isinstance(other, Scalar):
            return None
        return self.marked(other.own) if self.key == other.key else Scalar(self.own | other.own)


class Const(Scalar):
    def __init__(self, value: object, marks: Marks = NO_MARKS) -> None:
        self.own = marks
        self.value = value
        self.key = (value,)
        if type(value) is str:
            self.text = value

    def truth(self) -> bool | None:
        return bool(self.value)

    def set_item(self, run: Run, key: Value, value: Value) -> None:
        """Constants are shared, so they must not collect marks."""


NONE = Const(None)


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


def key_of(value: Value | None) -> Hashable:
    """Equal for values that are surely equal."""
    if value is not None and value.key is None:
        value.key = next(_keys)
    return None if value is None else value.key


class Slice(Value):
    def __init__(self, start: Value | None, stop: Value | None, step: Value | None) -> None:
        self.start, self.stop, self.step = start, stop, step
        self.own = NO_MARKS.union(*(bound.marks for bound in (start, stop) if bound))

    @property
    def whole(self) -> bool:
        return self.start is None and self.stop is None


class Table(Value):
    """A mutable table. Names that alias it share this object; what it does is library knowledge."""

    def __init__(self, data: Data) -> None:
        self.data = data

    @property
    def marks(self) -> Marks:
        return self.data.marks

    def marked(self, marks: Marks) -> Value:
        choices = select_marks(Choose, marks)
        return Table(self.data.plus(choices)) if choices else self

    def snapshot(self) -> Value | Data:
        return self.data

    def as_data(self) -> Data:
        return self.data

    def attribute(self, run: Run, name: str) -> Value:
        handler = run.catalogue.table_attributes.get(name)
        return handler(run, self) if handler else run.send(self, "__getattr__", Const(name))

    def set_attribute(self, run: Run, name: str, value: Value) -> None:
        run.send(self, "__setattr__", Const(name), value)

    def item(self, run: Run, key: Value) -> Value:
        return run.send(self, "__getitem__", key)

    def set_item(self, run: Run, key: Value, value: Value) -> None:
        run.send(self, "__setitem__", key, value)

    def elements(self, run: Run) -> Elements:
        return run.send(self, "__iter__").elements(run)

    def unpack(self, run: Run, count: int) -> Sequence[Value]:
        return run.send(self, "__unpack__", Const(count)).unpack(run, count)

    def method(self, call: Call) -> Value:
        methods = call.run.catalogue.table_methods
        return (methods.get(call.name) or methods["__other__"])(call)

    def join(self, other: Value) -> Value | None:
        if isinstance(other, Table) and (other.known or not self.known):
            return Table(either(self.data, other.data)) if self.known else other
        if isinstance(other, Scalar) and other.own and self.known:
            return Table(self.data.plus(other.own if self.data.single else outside_row(other.own)))
        return self if isinstance(other, Scalar | Table) else None

    @property
    def known(self) -> bool:
        """Whether this is a table by more than assumption."""
        return True


class Unknown(Table):
    """A value that could not be worked out, and why.

    Used as a table, it is a source of its own. Used as an estimator, it becomes one (`role`).
    """

    def __init__(self, reason: str, site: Site, marks: Marks = NO_MARKS, name: str = "") -> None:
        self.reason, self.site, self.own, self.name = reason, site, marks, name
        self.role: Value | None = None
        self.arguments: Call | None = None
        self._data: Data | None = None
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
        if self._data is None:
            data = self._parent.data if self._parent else Data.of(Source(self.site, self.reason))
            self._data = (data.column(self._column) if self._column else data).plus(self.own)
        return self._data

    @data.setter
    def data(self, data: Data) -> None:
        self._data = data

    @property
    def known(self) -> bool:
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

    def attribute(self, run: Run, name: str) -> Value:
        if self.role:
            return self.role.attribute(run, name)
        if name not in self._attributes:
            if self.known or name in run.catalogue.table_attributes:
                return super().attribute(run, name)
            self._attributes[name] = self.derived(NO_MARKS, name)
        return self._attributes[name]

    def set_attribute(self, run: Run, name: str, value: Value) -> None:
        if self.known:
            self._attributes.pop(name, None)
            super().set_attribute(run, name, value)
        else:
            self._attributes[name] = value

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

    def __init__(self, options: Sequence[Value]) -> None:
        self.options = options

    @property
    def marks(self) -> Marks:
        return deep_marks(self)

    def marked(self, marks: Marks) -> Value:
        return Either([option.marked(marks) for option in self.options])

    def children(self) -> Iterable[Value]:
        return self.options

    def as_data(self) -> Data | None:
        return next(filter(None, (option.as_data() for option in self.options)), None)

    def attribute(self, run: Run, name: str) -> Value:
        return join(option.attribute(run, name) for option in self.options)

    def item(self, run: Run, key: Value) -> Value:
        return join(option.item(run, key) for option in self.options)

    def set_item(self, run: Run, key: Value, value: Value) -> None:
        for option in self.options:
            option.set_item(run, key, value)

    def elements(self, run: Run) -> Elements:
        return self.options[0].elements(run)

    def unpack(self, run: Run, count: int) -> Sequence[Value]:
        unpacked = (option.unpack(run, count) for option in self.options)
        return [join(values) for values in zip(*unpacked, strict=True)]

    def call(self, call: Call) -> Value:
        return join(option.call(call) for option in self.options)

    def method(self, call: Call) -> Value:
        return join(option.method(call.to(option)) for option in self.options)


def join(values: Iterable[Value]) -> Value:
    """One value for several that a name may hold."""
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
        marks |= top.marks if isinstance(top, Table) else top.own
        for child in top.children():
            if type(child) is Const:
                marks |= child.own
            elif id(child) not in seen:
                seen.add(id(child))
                stack.append(child)
    return frozenset(marks)


def copied(value: Value) -> Value:
    """A shallow copy that no longer aliases the original."""
    if isinstance(value, Table) and value.known:
        return Table(value.data)
    return value if isinstance(value, Scalar | Table) else copy.copy(value)
