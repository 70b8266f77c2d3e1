"""How knowledge of a library is handed to the interpreter, which knows none itself."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from leaklint.interpreter.call import Call
from leaklint.interpreter.values import Table, Value

if TYPE_CHECKING:
    from leaklint.interpreter.run import Run

Handler = Callable[[Call], Value]


@dataclass(frozen=True, eq=False)
class Library:
    """What the calls of some packages do.

    `calls` is keyed by the end of a dotted name: `"KFold"` serves `sklearn.model_selection.KFold`
    and the old `sklearn.cross_validation.KFold` alike, and the longest key wins. `fallback` may
    give a handler for any other dotted name in the packages. `aliases` are the customary short
    names, for notebooks whose imports are missing. `roles` says what an unknown object is taken
    for when a method of that name is called on it. `protocols` wrap the calls of the user's own
    methods with those names, and are given the method.
    """

    packages: tuple[str, ...]
    calls: Mapping[str, Handler] = field(default_factory=dict)
    fallback: Callable[[str], Handler | None] | None = None
    constants: Mapping[str, Value] = field(default_factory=dict)
    aliases: Mapping[str, str] = field(default_factory=dict)
    table_methods: Mapping[str, Handler] = field(default_factory=dict)
    table_attributes: Mapping[str, Callable[[Run, Table], Value]] = field(default_factory=dict)
    scalar_methods: Mapping[str, Handler] = field(default_factory=dict)
    roles: Mapping[str, Callable[[Call], Value | None]] = field(default_factory=dict)
    protocols: Mapping[str, Callable[[Call, Value], Value]] = field(default_factory=dict)
    local: bool = False
    """Whether the packages may be the project's own, so that their other code is followed."""


class Catalogue:
    """All libraries together. Where two say the same thing, the earlier one counts."""

    def __init__(self, libraries: Iterable[Library]) -> None:
        self._libraries = list(libraries)
        self._by_package: dict[str, list[Library]] = {}
        self._handlers: dict[str, Handler | None] = {}
        for library in self._libraries:
            for package in library.packages:
                self._by_package.setdefault(package, []).append(library)
        last_first = self._libraries[::-1]
        self.table_methods = {k: v for lib in last_first for k, v in lib.table_methods.items()}
        self.table_attributes = {k: v for b in last_first for k, v in b.table_attributes.items()}
        self.scalar_methods = {k: v for lib in last_first for k, v in lib.scalar_methods.items()}
        self.roles = {k: v for lib in last_first for k, v in lib.roles.items()}
        self.protocols = {k: v for lib in last_first for k, v in lib.protocols.items()}
        self.aliases = {k: v for lib in last_first for k, v in lib.aliases.items()}
        self.constants = {k: v for lib in last_first for k, v in lib.constants.items()}

    def is_library(self, package: str) -> bool:
        """Whether a package is surely not one of the project's own."""
        libraries = self._by_package.get(package, ())
        return package in sys.stdlib_module_names or any(not lib.local for lib in libraries)

    def handler(self, dotted: str) -> Handler | None:
        if dotted not in self._handlers:
            self._handlers[dotted] = self._find(dotted)
        return self._handlers[dotted]

    def _find(self, dotted: str) -> Handler | None:
        parts = dotted.split(".")
        libraries = self._by_package.get(parts[0], ())
        for start in range(len(parts)):
            for library in libraries:
                if handler := library.calls.get(".".join(parts[start:])):
                    return handler
        found = (library.fallback(dotted) for library in libraries if library.fallback)
        return next(filter(None, found), None)

    def guess(self, name: str, starred: Iterable[str]) -> str | None:
        """The dotted name that an unbound name most likely means."""
        if name in self.aliases:
            return self.aliases[name]
        for module in ("builtins", *starred):
            libraries = self._by_package.get(module.partition(".")[0], ())
            if any(name in library.calls for library in libraries):
                return f"{module}.{name}"
        # A short lower-case name such as `data` or `scale` is more likely a lost variable.
        if name[0].isupper() or "_" in name:
            for library in self._libraries:
                if name in library.calls and library.packages:
                    return f"{library.packages[0]}.{name}"
        return None
