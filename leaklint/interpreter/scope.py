"""Names and their values, with a journal so that branches can be tried and joined."""

from __future__ import annotations

from collections.abc import Sequence

from leaklint.interpreter.values import Value, join

Changes = dict[str, Value | None]


class Scope:
    def __init__(self, parent: Scope | None = None) -> None:
        self.parent = parent
        self.module: Scope = parent.module if parent else self
        self.names: dict[str, Value] = {}
        self.outer: dict[str, Scope] = {}
        """Where the names that were declared `global` or `nonlocal` live."""
        self.starred: list[str] = []
        self._journal: Changes | None = None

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
        if self._journal is not None and name not in self._journal:
            self._journal[name] = self.names.get(name)
        self.names[name] = value

    def owner(self, name: str) -> Scope:
        """The enclosing scope that binds `name`."""
        scope = self.parent
        while scope is not None and name not in scope.names:
            scope = scope.parent
        return scope or self.module

    def begin(self) -> Changes | None:
        """Start a branch. Hand the result to `undo`."""
        outer, self._journal = self._journal, {}
        return outer

    def undo(self, outer: Changes | None) -> dict[str, Value]:
        """End a branch: put the names back, and return what the branch had bound."""
        journal, self._journal = self._journal or {}, outer
        bound = {name: self.names[name] for name in journal}
        for name, old in journal.items():
            if old is None:
                del self.names[name]
            else:
                self.names[name] = old
        return bound

    def merge(self, branches: Sequence[dict[str, Value]]) -> None:
        for name in dict.fromkeys(name for branch in branches for name in branch):
            values = [branch[name] for branch in branches if name in branch]
            if len(values) < len(branches) and name in self.names:
                values.append(self.names[name])
            self.set(name, join(values))
