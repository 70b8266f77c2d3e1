"""Names and their values."""

from __future__ import annotations

from leaklint.interpreter.core import Value
from leaklint.interpreter.journal import ABSENT, JOURNAL
from leaklint.interpreter.values import join


class Scope:
    def __init__(self, parent: Scope | None = None) -> None:
        self.parent = parent
        self.module: Scope = parent.module if parent else self
        self.names: dict[str, Value] = {}
        self.outer: dict[str, Scope] = {}
        """Where the names that were declared `global` or `nonlocal` live."""
        self.starred: list[str] = []
        self._journal = JOURNAL.get()
        self.born = self._journal.time

    def get(self, name: str) -> Value | None:
        scope: Scope | None = self
        while scope is not None:
            if name in scope.names:
                return scope.names[name]
            scope = scope.parent
        return None

    def set(self, name: str, value: Value) -> None:
        if name in self.outer:
            self.outer[name].set(name, value)
            return
        if self.born < self._journal.since:
            self._journal.log.append((self, name, self.names.get(name, ABSENT)))
        self.names[name] = value

    def owner(self, name: str) -> Scope:
        """The enclosing scope that binds `name`."""
        scope = self.parent
        while scope is not None and name not in scope.names:
            scope = scope.parent
        return scope or self.module

    @property
    def slots(self) -> dict[str, Value]:
        return self.names

    def join_slot(self, name: str, values: list[Value]) -> None:
        self.set(name, join(values))
