"""A call as a library model sees it."""

from __future__ import annotations

import ast
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from leaklint.interpreter.values import Const, Table, Value, key_of
from leaklint.trace.data import Data
from leaklint.trace.marks import NO_MARKS, Marks

if TYPE_CHECKING:
    from leaklint.interpreter.run import Run

UNKNOWN = object()
"""What `Call.const` gives for an argument that is there, but is no constant."""


@dataclass(slots=True)
class Call:
    """Arguments are asked for by position (`None` if keyword-only) and by their keywords."""

    run: Run
    name: str
    args: Sequence[Value] = ()
    kwargs: dict[str, Value] = field(default_factory=dict)
    receiver: Value | None = None
    node: ast.Call | None = None
    spread: Value | None = None
    """What was passed with `**` and could not be taken apart."""
    is_function: bool = False
    """Whether the code gives the receiver as the first argument."""

    def get(self, position: int | None, *keywords: str) -> Value | None:
        """An argument, unless it is missing or `None`."""
        value = self._find(position, keywords)
        return None if type(value) is Const and value.value is None else value

    def _find(self, position: int | None, keywords: Sequence[str]) -> Value | None:
        if position is not None and position < len(self.args):
            return self.args[position]
        for keyword in keywords:
            if keyword in self.kwargs:
                return self.kwargs[keyword]
        return None

    def const(self, position: int | None, *keywords: str, default: object = None) -> object:
        value = self._find(position, keywords)
        if value is None:
            return default
        return value.value if isinstance(value, Const) else UNKNOWN

    def data(self, position: int | None, *keywords: str) -> Data | None:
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
            self.run, name or self.name, self.args, self.kwargs, receiver, self.node, self.spread
        )

    def with_args(self, *args: Value, **kwargs: Value) -> Call:
        return Call(self.run, self.name, args, kwargs, self.receiver, self.node)

    def as_method(self, receiver: Value, name: str | None = None) -> Call:
        """`f(x, ...)` as `x.f(...)`."""
        call = self.to(receiver, name)
        call.args, call.is_function = self.args[1:], True
        return call

    def words(self, position: int | None, *keywords: str) -> str:
        """The user's text for an argument."""
        if self.node is None:
            return ""
        if position is not None and position < len(self.node.args):
            return self.run.words(self.node.args[position])
        named = [keyword.value for keyword in self.node.keywords if keyword.arg in keywords]
        return self.run.words(named[0]) if named else ""

    @property
    def receiver_words(self) -> str:
        """The user's text for what the method is called on, or else for the function."""
        if self.node is None:
            return self.name
        if self.is_function and self.node.args:
            return self.run.words(self.node.args[0])
        callee = self.node.func
        return self.run.words(callee.value if isinstance(callee, ast.Attribute) else callee)
