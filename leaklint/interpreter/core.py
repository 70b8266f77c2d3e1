"""What the interpreter and the library models say to each other: values, calls and a context.

They stand in one module because each refers to the others.
"""

from __future__ import annotations

import ast
import itertools
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import reduce
from typing import NamedTuple, Protocol, TypeGuard

from leaklint.interpreter.journal import State, Stateful, any_items
from leaklint.interpreter.signature import Parameter, Signature
from leaklint.source.project import Project
from leaklint.trace.combining import either
from leaklint.trace.data import Data, Varies
from leaklint.trace.description import Description
from leaklint.trace.facts import Choose, Score
from leaklint.trace.kinds import CutKind, ValueKind
from leaklint.trace.marks import NO_MARKS, Marks, has_mark, outside_row, select_marks
from leaklint.trace.node import Fact
from leaklint.trace.rows import Cut, Rows, Side
from leaklint.trace.site import Site
from leaklint.trace.trace import Trace
from leaklint.trace.versions import Version

UNKNOWN = object()
"""What `Call.const` gives for an argument that is there, but is no constant."""

Operator = type[ast.AST]
Describe = Callable[["Value"], Description]

_keys = itertools.count()


class Elements(NamedTuple):
    """What iterating gives: the elements that are known, then one that stands for any others."""

    known: Sequence[Value]
    more: Value | None = None


class Formula(NamedTuple):
    op: Operator
    left: Value
    right: Value


class Value:
    """Any value. By default an operation gives an opaque result that keeps the marks."""

    own: Marks = NO_MARKS
    key: Hashable = None
    label = ""
    """The first name that this value was assigned to."""
    versions: tuple[Version, ...] = ()
    """The versions of tables and estimators that it is, or was made from."""
    formula: Formula | None = None
    """The arithmetic that gave it. See `formulas.py`."""
    category = ValueKind.OTHER

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "category" in vars(cls):
            Description.classes.setdefault(cls.category, cls)

    def description(self, describe: Describe) -> dict[str, object]:
        """The fields of its `Description`, besides those that every value has."""
        return {"data": self.as_data()}

    @property
    def marks(self) -> Marks:
        return self.own

    def marks_alone(self) -> Marks:
        """Its marks without those of its children."""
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

    def attribute(self, run: Context, name: str) -> Value:
        return Scalar(self.marks)

    def set_attribute(self, run: Context, name: str, value: Value) -> None:
        """Does nothing by default."""

    def item(self, run: Context, key: Value) -> Value:
        return Scalar(self.marks | key.marks)

    def set_item(self, run: Context, key: Value, value: Value) -> None:
        self.own |= value.marks

    def elements(self, run: Context) -> Elements:
        return Elements((), Scalar(self.marks))

    def unpack(self, run: Context, count: int) -> Sequence[Value]:
        known, more = self.elements(run)
        missing = count - len(known)
        return [*known[:count], *(more or run.unknown("a missing element") for _ in range(missing))]

    def call(self, call: Call) -> Value:
        return call.run.unknown_call(call, self.marks)

    def method(self, call: Call) -> Value:
        return Scalar(self.marks | call.marks)

    def operate(self, run: Context, apply: Callable[[Value], Value]) -> Value | None:
        """Lets a deferred expression take over an operator; `apply` does it to a real operand."""
        return None

    def hand_over(self, run: Context) -> None:
        """Code that is not in sight gets this value. A framework's plan of work then runs."""

    def join(self, other: Value) -> Value | None:
        """One value that stands for both, if there is a natural one."""
        return None


Description.classes[ValueKind.OTHER] = Value


class Scalar(Value):
    """A number, a string or a small summary that is not known.

    Two scalars with one `key` are equal. `text` is a string with `ANY` for its unknown parts, and
    `size` the rows that a number counts. A scalar that `slides` is a loop's counter plus `offset`.
    `negative` and `root` say that it was last negated, or is a square root.
    """

    category = ValueKind.SCALAR
    text: str | None = None
    size: Rows | None = None
    numbers: Rows | None = None
    """The rows that it is the number of, one after another, as in `range(len(x))`."""
    span: tuple[Value | None, Value | None] | None = None
    """For the counter of a `range`, where that starts and stops."""
    seams: tuple[Value, ...] = ()
    """The ends of its `span` at which another range goes on."""
    slides = False
    strides = False
    """For plugins: whether it is a loop's counter that goes up by more than one."""
    offset: int | None = None
    negative = False
    root = False

    def __init__(self, marks: Marks = NO_MARKS, key: Hashable = None) -> None:
        self.own = marks
        self.key = next(_keys) if key is None else key

    @property
    def difference(self) -> tuple[Value, Value] | None:
        """For plugins: the two sides of the subtraction that gave it."""
        made = self.formula
        return (made.left, made.right) if made and made.op is ast.Sub else None

    @difference.setter
    def difference(self, sides: tuple[Value, Value] | None) -> None:
        self.formula = Formula(ast.Sub, *sides) if sides else None

    def description(self, describe: Describe) -> dict[str, object]:
        return {} if self.text is None else {"text": self.text, "strings": (self.text,)}

    def marked(self, marks: Marks) -> Value:
        if marks <= self.own:
            return self
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__, own=self.own | marks)
        return twin

    def attribute(self, run: Context, name: str) -> Value:
        if self.text is not None and (handler := run.catalogue.text_attributes.get(name)):
            return handler(self)
        return Scalar(self.own, hash((self.key, name)))

    def item(self, run: Context, key: Value) -> Value:
        by_name = isinstance(key, Const) and key.text is not None
        return Scalar(self.own | key.marks, hash((self.key, key.key)) if by_name else None)

    def method(self, call: Call) -> Value:
        if call.kwargs and call.const("inplace") is True:
            return NONE
        handler = call.run.catalogue.scalar_methods.get(call.name)
        if handler:
            return handler(call)
        return Scalar(self.own | call.marks, hash((self.key, call.name, call.key)))

    def join(self, other: Value) -> Value | None:
        if not isinstance(other, Scalar):
            return None
        return self.marked(other.own) if self.key == other.key else Scalar(self.own | other.own)


class Const(Scalar):
    category = ValueKind.CONSTANT

    def __init__(self, value: object, marks: Marks = NO_MARKS) -> None:
        self.own = marks
        self.value = value
        self.key = (value,)
        if type(value) is str:
            self.text = value

    def description(self, describe: Describe) -> dict[str, object]:
        strings = None if self.text is None else (self.text,)
        return {"value": self.value, "text": self.text, "strings": strings}

    def truth(self) -> bool | None:
        return bool(self.value)

    def set_item(self, run: Context, key: Value, value: Value) -> None:
        """Constants are shared, so they must not collect marks."""


NONE = Const(None)


def key_of(value: Value | None) -> Hashable:
    """Equal for values that are surely equal."""
    if value is not None and value.key is None:
        value.key = next(_keys)
    return None if value is None else value.key


class Tracked(Stateful, Value):
    """A value whose versions the trace records: a table, or something that can be fitted."""

    versions: State[tuple[Version, ...]] = State(any_items, ())

    def fitted_facts(self) -> tuple[Fact, ...]:
        """The fits that it holds just now."""
        return ()


class Table(Tracked):
    """A mutable table. Names that alias it share this object; what it does is library knowledge."""

    category = ValueKind.TABLE
    data: State[Data] = State(lambda _, tables: reduce(either, tables))

    def __init__(self, data: Data) -> None:
        # A new object has nothing to undo, and this is the commonest of all.
        self.__dict__["data"] = data

    @property
    def library(self) -> str:
        return self.data.type.library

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

    def attribute(self, run: Context, name: str) -> Value:
        handler = run.catalogue.table_attributes.get(name)
        return handler(run, self) if handler else run.send(self, "__getattr__", Const(name))

    def set_attribute(self, run: Context, name: str, value: Value) -> None:
        run.send(self, "__setattr__", Const(name), value)

    def item(self, run: Context, key: Value) -> Value:
        return run.send(self, "__getitem__", key)

    def set_item(self, run: Context, key: Value, value: Value) -> None:
        run.send(self, "__setitem__", key, value)

    def elements(self, run: Context) -> Elements:
        return run.send(self, "__iter__").elements(run)

    def unpack(self, run: Context, count: int) -> Sequence[Value]:
        return run.send(self, "__unpack__", Const(count)).unpack(run, count)

    def method(self, call: Call) -> Value:
        methods = call.run.catalogue.methods_of(self.library)
        return (methods.get(call.name) or methods["__other__"])(call)

    def join(self, other: Value) -> Value | None:
        if isinstance(other, Table) and not self.known:
            return other if other.known else self.marked(other.own)
        if is_table(other):
            both = Table(either(self.data, other.data))
            both.versions = any_items(self, [self.versions, other.versions])
            return both
        if isinstance(other, Scalar) and other.own and self.known:
            return Table(self.data.plus(other.own if self.data.single else outside_row(other.own)))
        return self if isinstance(other, Scalar | Table) else None

    known = True
    """Whether this is a table by more than assumption."""


def is_table(value: Value | None) -> TypeGuard[Table]:
    return isinstance(value, Table) and value.known


@dataclass(slots=True)
class Call:
    """A call as a library model sees it.

    An argument is asked for by its role in the `signature`, as in `call.get("axis")`. A role that
    the signature lacks is a plain keyword. Without a signature, give the position (or `None`) and
    then the keywords, as in `call.get(1, "axis")`.
    """

    run: Context
    name: str
    args: Sequence[Value] = ()
    kwargs: dict[str, Value] = field(default_factory=dict)
    receiver: Value | None = None
    node: ast.Call | None = None
    spread: Value | None = None
    """What was passed with `**` and could not be taken apart."""
    is_function: bool = False
    """Whether the code gives the receiver as the first argument."""
    signature: Signature | None = None
    in_stub: bool = False
    """Whether a stub makes the call. `node` is then the user's call that led into the stub."""

    def get(self, position: int | str | None, *keywords: str) -> Value | None:
        """An argument, unless it is missing or `None`."""
        value = self._find(position, keywords)
        return None if isinstance(value, Const) and value.value is None else value

    def _parameter(self, wanted: int | str | None, keywords: tuple[str, ...]) -> Parameter:
        if not isinstance(wanted, str):
            return Parameter(wanted, keywords)
        known = self.signature.parameters.get(wanted) if self.signature else None
        return known or Parameter(None, (wanted, *keywords))

    def _find(self, wanted: int | str | None, keywords: tuple[str, ...]) -> Value | None:
        default = None
        if isinstance(wanted, str):
            known = self.signature.parameters.get(wanted) if self.signature else None
            wanted, keywords, default = known or (None, (wanted, *keywords), None)
        if wanted is not None and wanted < len(self.args):
            return self.args[wanted]
        for keyword in keywords:
            if keyword in self.kwargs:
                return self.kwargs[keyword]
        return None if default is None else Const(default)

    def const(self, position: int | str | None, *keywords: str, default: object = None) -> object:
        value = self._find(position, keywords)
        if value is None:
            return default
        return value.value if isinstance(value, Const) else UNKNOWN

    def data(self, position: int | str | None, *keywords: str) -> Data | None:
        value = self.get(position, *keywords)
        return value.as_data() if value else None

    @property
    def table(self) -> Table:
        """The receiver of a table's method."""
        assert isinstance(self.receiver, Table)
        return self.receiver

    @property
    def values(self) -> list[Value]:
        values = [*self.args, *self.kwargs.values()]
        return [*values, self.spread] if self.spread else values

    @property
    def marks(self) -> Marks:
        marks = NO_MARKS
        for value in self.values:
            if more := value.marks:
                marks = marks | more if marks else more
        return marks

    @property
    def key(self) -> Hashable:
        return tuple(map(key_of, self.values))

    def to(self, receiver: Value | None, name: str | None = None) -> Call:
        """The same call, made on another receiver."""
        return Call(
            self.run,
            name or self.name,
            self.args,
            self.kwargs,
            receiver,
            self.node,
            self.spread,
            False,
            self.signature,
            self.in_stub,
        )

    def using(self, signature: Signature | None) -> Call:
        """The same call, read by another signature."""
        return Call(
            self.run,
            self.name,
            self.args,
            self.kwargs,
            self.receiver,
            self.node,
            self.spread,
            self.is_function,
            signature,
            self.in_stub,
        )

    def with_args(self, /, *args: Value, **kwargs: Value) -> Call:
        return Call(
            self.run, self.name, args, kwargs, self.receiver, self.node, in_stub=self.in_stub
        )

    def as_method(self, receiver: Value, name: str | None = None) -> Call:
        """`f(x, ...)` as `x.f(...)`."""
        call = self.to(receiver, name)
        call.args, call.is_function = self.args[1:], True
        if self.signature:
            first = self.signature.parameters[self.signature.first].keywords
            call.kwargs = {k: value for k, value in self.kwargs.items() if k not in first}
            call.signature = self.signature.rest
        return call

    def words(self, position: int | str | None, *keywords: str) -> str:
        """The user's text for an argument."""
        if self.in_stub:
            value = self.get(position, *keywords)
            return value.label if value else ""
        if self.node is None:
            return ""
        position, keywords, _ = self._parameter(position, keywords)
        if position is not None and position < len(self.node.args):
            return self.run.words(self.node.args[position])
        named = [keyword.value for keyword in self.node.keywords if keyword.arg in keywords]
        return self.run.words(named[0]) if named else ""

    @property
    def receiver_words(self) -> str:
        """The user's text for what the method is called on, or else for the function."""
        if self.node is None:
            return self.name
        if self.is_function and self.node.args and not self.in_stub:
            return self.run.words(self.node.args[0])
        callee = self.node.func
        return self.run.words(callee.value if isinstance(callee, ast.Attribute) else callee)


Handler = Callable[[Call], Value]


class Survey(NamedTuple):
    """The paths that a program reads and writes."""

    reads: frozenset[str] = frozenset()
    writes: frozenset[str] = frozenset()


class Hooks(Protocol):
    """What the interpreter asks the libraries where Python alone does not say what code means."""

    def operator(self, run: Context, op: Operator, left: Value, right: Value) -> Value | None:
        """Arithmetic or a comparison, unless it is plain Python."""

    def unary(self, run: Context, op: Operator, operand: Value) -> Value | None: ...

    def condition(self, run: Context, marks: Marks, test: ast.expr, body: list[ast.stmt]) -> Marks:
        """What the code under a condition depends on, given the `marks` of its test."""

    def ranked(self, call: Call, marks: Marks) -> Marks:
        """The marks that sorting adds to a list."""

    def end_taken(self, run: Context, marks: Marks) -> Marks:
        """The marks that taking the first or the last element of something adds to it."""

    def tally(self, run: Context, keys: Data, value: Value, depth: int) -> Value:
        """An entry of `totals` after `totals[key] += value` in a loop over rows."""

    def returned(self, call: Call, function: Hashable, result: Value, since: int) -> Value:
        """What a call of the user's own function amounts to. `since` facts came before it."""

    def handed_over(self, run: Context, value: Value) -> None:
        """A function that nothing in sight calls returns `value`."""

    def unknown_call(self, call: Call, marks: Marks, name: str) -> Value: ...

    def called_library(self, call: Call, result: Value) -> None:
        """A call that the program surely makes has ended, and has run none of the user's code."""

    def may_learn(self, name: str) -> bool:
        """Whether a function or a method of this name may fit, split or store something."""

    def ended(self, run: Context) -> None:
        """The program that is being checked has come to its end."""


class Knowledge(Protocol):
    """The tables of all libraries together. See `Library`."""

    hooks: Hooks
    constants: Mapping[str, Value]
    table_methods: Mapping[str, Handler]
    table_attributes: Mapping[str, Callable[[Context, Table], Value]]
    scalar_methods: Mapping[str, Handler]
    text_attributes: Mapping[str, Callable[[Scalar], Value]]
    list_methods: Mapping[str, Handler]
    roles: Mapping[str, Callable[[Call], Value | None]]
    protocols: Mapping[str, Callable[[Call, Value], Value]]

    def handler(self, dotted: str) -> Handler | None: ...

    def inherited(self, base: str, name: str) -> Handler | None: ...

    def methods_of(self, library: str) -> Mapping[str, Handler]: ...


class Context(Protocol):
    """What a value or a library model may ask of the running analysis. `Run` has the details."""

    trace: Trace
    program: str
    launch: int
    launches: int
    loops: list[Varies]
    records: dict[Varies, list[Value]]
    repeats: int
    second_pass: bool
    condition: Marks
    assumed: frozenset[tuple[Hashable, bool]]
    sides_taken: tuple[tuple[Varies, Side], ...]
    files: dict[Hashable, Value]
    settings: dict[str, Value]
    looked_back: dict[Cut, Data]

    @property
    def catalogue(self) -> Knowledge: ...
    @property
    def project(self) -> Project: ...
    @property
    def follows_links(self) -> bool: ...
    @property
    def is_guessing(self) -> bool: ...
    @property
    def written(self) -> Value: ...
    @property
    def site(self) -> Site: ...
    def at(self, node: ast.expr | ast.stmt) -> AbstractContextManager[None]: ...
    def words(self, node: ast.expr) -> str: ...
    def variable(self, name: str) -> Value | None: ...
    def stub(self, path: str, name: str) -> Value: ...
    def add_import_folder(self, folder: str) -> None: ...
    def read_file(self, path: str) -> bytes | None: ...
    def search(self, words: Iterable[str], suffixes: tuple[str, ...]) -> tuple[str, ...]: ...
    def import_name(self, dotted: str) -> Value: ...
    def back_at(self, site: Site) -> AbstractContextManager[None]: ...
    def survey(self, program: str) -> Survey: ...
    def follow_program(self, program: str) -> Value: ...

    def call(self, callee: Value, /, *args: Value, **kwargs: Value) -> Value: ...
    def send(self, receiver: Value, name: str, *args: Value, call: Call | None = None) -> Value: ...
    def sweeping(self) -> AbstractContextManager[Marks]: ...

    def source(self, description: str, frame: bool | None = None) -> Data: ...
    def rows_in(self, value: Value) -> Data: ...
    def cut(
        self, kind: CutKind, key: Hashable = None, axis: Hashable = None, bound: object = None
    ) -> Cut: ...
    def unknown(self, reason: str, marks: Marks = NO_MARKS) -> Table: ...
    def unknown_call(self, call: Call, marks: Marks = NO_MARKS, name: str = "") -> Value: ...
    def new_key(self) -> int: ...

    def describe(self, value: Value) -> Description: ...
    def described_by(self, description: Description) -> Value: ...
    def applied(self, marks: Marks) -> Marks: ...
    def show(self, marks: Marks) -> None: ...
    def lose(self, reason: str, *, fit: bool = False, hides_code: bool = False) -> None: ...
