"""The state of one analysis, and the services that library models use."""

from __future__ import annotations

import ast
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

from leaklint.interpreter import scoring
from leaklint.interpreter.call import Call
from leaklint.interpreter.callables import Function
from leaklint.interpreter.library import Catalogue
from leaklint.interpreter.modules import Modules
from leaklint.interpreter.scope import Scope
from leaklint.interpreter.values import Scalar, Table, Unknown, Value, key_of
from leaklint.source import Cell, Document
from leaklint.trace.data import Data
from leaklint.trace.facts import Choose, Learn, Lost, Score, Show
from leaklint.trace.kinds import CutKind
from leaklint.trace.marks import NO_MARKS, Marks, Varies, has_mark, outside_row, select_marks
from leaklint.trace.rows import Cut, Source
from leaklint.trace.site import Site
from leaklint.trace.trace import Trace

MAX_WORDS = 48


class Run(ABC):
    cell: Cell
    statement: ast.stmt
    node: ast.expr | ast.stmt

    def __init__(self, trace: Trace, catalogue: Catalogue) -> None:
        self.trace, self.catalogue = trace, catalogue
        self.modules = Modules(self)
        self.scope = Scope()
        self.caller: Site | None = None
        self.function: Function | None = None
        self.condition: Marks = NO_MARKS
        """The marks of the conditions that the current code runs under."""
        self.branches = 0
        """How many of those conditions could not be decided."""
        self.loops: list[Varies] = []
        self.repeats = 0
        """How many of the running loops are done once, for all their elements together."""
        self.files: dict[Hashable, Value] = {}
        """What the code has read from or written to each path."""
        self.looked_back: dict[Cut, Data] = {}
        """For a cut at `n - k`, the rows from `n` on."""
        self._cuts: dict[Hashable, Cut] = {}

    @abstractmethod
    def invoke(self, function: Function, call: Call) -> Value:
        """Follow a call into the user's code."""

    @abstractmethod
    def execute_document(self, document: Document, scope: Scope) -> None:
        """Follow another file's top-level code."""

    @property
    def site(self) -> Site:
        # A named tuple's own constructor takes twice as long.
        return tuple.__new__(Site, (self.cell, self.node, self.statement, self.caller))

    def words(self, node: ast.expr) -> str:
        """The user's text for an expression, shortened to fit in a message."""
        if isinstance(node, ast.Name):
            return node.id
        if node.lineno == node.end_lineno and not hasattr(self.statement, "embedded"):
            text = self.cell.code(node)
            if len(text) <= MAX_WORDS:
                return text
        match node:
            case ast.Call(func=inner):
                return f"{self.words(inner)}(...)"[-2 * MAX_WORDS :]
            case ast.Subscript(value=inner):
                return f"{self.words(inner)}[...]"[-2 * MAX_WORDS :]
            case ast.Attribute(value=inner, attr=name):
                return f"{self.words(inner)}.{name}"[-2 * MAX_WORDS :]
        return "..."

    def call(self, callee: Value, *args: Value, **kwargs: Value) -> Value:
        return callee.call(Call(self, "", args, kwargs))

    def send(self, receiver: Value, name: str, *args: Value, call: Call | None = None) -> Value:
        """Call a method, with `args` or with the arguments of `call`."""
        made = call.to(receiver, name) if call else Call(self, name, args, {}, receiver)
        return receiver.method(made)

    def source(self, description: str, frame: bool | None = None) -> Data:
        source = Source(self.site, description)
        self.trace.sources.append(source)
        return Data.of(source, frame)

    def rows_in(self, value: Value) -> Data:
        """`value` as a table. If it was not known to be one, it is a source from now on."""
        if data := value.as_data():
            return data
        key = ("value", key_of(value))
        if key not in self.files:
            self.files[key] = self.unknown("a value whose rows are not known", value.marks)
        return self.rows_in(self.files[key])

    def cut(
        self, kind: CutKind, key: Hashable = None, axis: Hashable = None, bound: object = None
    ) -> Cut:
        """The cut with this `key`; without a key, a new one."""
        if key is None:
            return Cut(kind, axis, bound)
        if (kind, key) not in self._cuts:
            self._cuts[kind, key] = Cut(kind, axis, bound, key)
        return self._cuts[kind, key]

    def applied(self, marks: Marks) -> Marks:
        """Note that the statistics among `marks` meet a table here."""
        for mark in marks:
            if type(mark) is Learn and mark.applied is None:
                mark.applied = self.site
        return marks

    @contextmanager
    def sweeping(self) -> Iterator[Marks]:
        """A loop that a library runs over candidates. Gives the mark to put on the candidate."""
        loop = Varies(self.site)
        self.loops.append(loop)
        yield frozenset([loop])
        self.loops.pop().running = False

    def show(self, marks: Marks) -> None:
        if marks and has_mark(Score, marks):
            self.trace.add(Show(self.site, select_marks((Score, Choose), marks | self.condition)))

    def lose(self, reason: str, *, fit: bool = False) -> None:
        self.trace.add(Lost(self.site, reason, fit))

    def unknown(self, reason: str, marks: Marks = NO_MARKS) -> Unknown:
        return Unknown(reason, self.site, marks)

    def unknown_call(self, call: Call, marks: Marks = NO_MARKS, name: str = "") -> Value:
        """Rows pass through a call that is not understood, at lower confidence."""
        values = call.values
        tables = [value for value in values if isinstance(value, Table) and value.known]
        reason = f"`{name or call.name or 'a call'}` is not understood"
        if not tables:
            result = Unknown(reason, self.site, marks | call.marks, name or call.name)
            result.arguments = call
            return result
        if len(tables) > 1 and scoring.meets_labels(tables):
            return Scalar(scoring.grade(self, call.marks))
        self.lose(reason)
        data = tables[0].data
        if any(table.data.rows != data.rows for table in tables):
            return self.unknown(reason, select_marks((Score, Choose), call.marks))
        # Other arguments may only configure the call, so what they learned is not passed on.
        others = select_marks((Score, Choose), marks | call.marks).union(
            *(t.marks for t in tables[1:])
        )
        return Table(data.plus(outside_row(others)).doubtful())
