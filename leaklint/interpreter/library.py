"""How knowledge of a library is handed to the interpreter, which knows none itself."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from leaklint.interpreter.core import Call, Context, Handler, Hooks, Scalar, Table, Value
from leaklint.interpreter.signature import Signature

Entry = TypeVar("Entry")


@dataclass(frozen=True)
class Signed:
    """A handler, and the signature by which it reads its arguments. See `takes`."""

    signature: Signature
    handler: Handler

    def __call__(self, call: Call) -> Value:
        return self.handler(call.using(self.signature))


def takes(parameters: str, handler: Handler) -> Signed:
    """As in `takes("periods=1, freq, axis", shift)`. `Signature` has the syntax."""
    return Signed(Signature(parameters), handler)


@dataclass(frozen=True)
class Stub:
    """A class or a function in a Python file that the interpreter reads as it does the user's."""

    path: str
    name: str

    def __call__(self, call: Call) -> Value:
        return call.run.stub(self.path, self.name).call(call)


@dataclass(frozen=True, eq=False)
class Library:
    """What the calls of some packages do.

    `calls` is keyed by the end of a dotted name: `"KFold"` serves `sklearn.model_selection.KFold`
    and the old `sklearn.cross_validation.KFold` alike, and the longest key wins. `fallback` may
    give a handler for any other dotted name in the packages. `aliases` are the customary short
    names, for notebooks whose imports are missing. `roles` says what an unknown object is taken
    for when a method of that name is called on it. `protocols` wrap the calls of the user's own
    methods with those names, and are given the method; `"inherited __call__"` is for an object
    that is called and has no such method in sight.

    `table_methods` come first for the tables whose `type.library` is the first of the packages.
    `learns` says that a file which names one of the packages is worth analysing.
    """

    packages: tuple[str, ...]
    calls: Mapping[str, Handler] = field(default_factory=dict)
    fallback: Callable[[str], Handler | None] | None = None
    constants: Mapping[str, Value] = field(default_factory=dict)
    aliases: Mapping[str, str] = field(default_factory=dict)
    table_methods: Mapping[str, Handler] = field(default_factory=dict)
    table_attributes: Mapping[str, Callable[[Context, Table], Value]] = field(default_factory=dict)
    scalar_methods: Mapping[str, Handler] = field(default_factory=dict)
    roles: Mapping[str, Callable[[Call], Value | None]] = field(default_factory=dict)
    protocols: Mapping[str, Callable[[Call, Value], Value]] = field(default_factory=dict)
    local: bool = False
    """Whether the packages may be the project's own, so that their other code is followed."""
    list_methods: Mapping[str, Handler] = field(default_factory=dict)
    learns: bool = False
    lends_methods: bool = True
    """Whether a table whose library is not known may have these `table_methods`."""
    text_attributes: Mapping[str, Callable[[Scalar], Value]] = field(default_factory=dict)


class Catalogue:
    """All libraries together. Where two say the same thing, the earlier one counts.

    The table methods of the `overrides`, which are the plugins, count for every kind of table.
    """

    def __init__(
        self, overrides: Sequence[Library], built_in: Sequence[Library], hooks: Hooks
    ) -> None:
        self.hooks, self._overrides = hooks, overrides
        self._libraries = [*overrides, *built_in]
        self._namespaces: dict[str, Mapping[str, Handler]] = {}
        self._by_package: dict[str, list[Library]] = {}
        self._handlers: dict[str, Handler | None] = {}
        for library in self._libraries:
            for package in library.packages:
                self._by_package.setdefault(package, []).append(library)
        self.table_methods = self.methods_of("")
        self.table_attributes = self._merged(lambda library: library.table_attributes)
        self.scalar_methods = self._merged(lambda library: library.scalar_methods)
        self.text_attributes = self._merged(lambda library: library.text_attributes)
        self.list_methods = self._merged(lambda library: library.list_methods)
        self.roles = self._merged(lambda library: library.roles)
        self.protocols = self._merged(lambda library: library.protocols)
        self.aliases = self._merged(lambda library: library.aliases)
        self.constants = self._merged(lambda library: library.constants)

    def _merged(self, table: Callable[[Library], Mapping[str, Entry]]) -> Mapping[str, Entry]:
        return {k: v for library in reversed(self._libraries) for k, v in table(library).items()}

    def methods_of(self, library: str) -> Mapping[str, Handler]:
        """The methods of a library's tables.

        A method or a keyword that the library lacks, such as `dim` in `x.mean(dim=1)`, shows that
        the table came from another one after all.
        """
        if library not in self._namespaces:
            methods: dict[str, Handler] = {}
            lenders = (each for each in self._libraries if each.lends_methods)
            for each in (*self._overrides, *self._by_package.get(library, ()), *lenders):
                for name, handler in each.table_methods.items():
                    first = methods.setdefault(name, handler)
                    if isinstance(first, Signed) and isinstance(handler, Signed):
                        both = first.signature.with_keywords_of(handler.signature)
                        methods[name] = Signed(both, first.handler)
            self._namespaces[library] = methods
        return self._namespaces[library]

    def is_library(self, package: str) -> bool:
        """Whether a package is surely not one of the project's own."""
        libraries = self._by_package.get(package, ())
        return package in sys.stdlib_module_names or any(not lib.local for lib in libraries)

    def is_modelled(self, package: str) -> bool:
        """Whether a package is a known library for ML, even where its own source is checked."""
        return any(lib.learns and not lib.local for lib in self._by_package.get(package, ()))

    def handler(self, dotted: str) -> Handler | None:
        if dotted not in self._handlers:
            self._handlers[dotted] = self._find(dotted)
        return self._handlers[dotted]

    def inherited(self, base: str, name: str) -> Handler | None:
        """The entry `Class.name` of a library, for the user's classes that derive from it."""
        key = f"{base.rpartition('.')[2]}.{name}"
        libraries = self._by_package.get(base.partition(".")[0], ())
        return next((each.calls[key] for each in libraries if key in each.calls), None)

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
            keys = (name, f"{module.rpartition('.')[2]}.{name}")
            if any(key in library.calls for library in libraries for key in keys):
                return f"{module}.{name}"
        # A short lower-case name such as `data` or `scale` is more likely a lost variable.
        if name[0].isupper() or "_" in name:
            for library in self._libraries:
                if name in library.calls and library.packages:
                    return f"{library.packages[0]}.{name}"
        return None
