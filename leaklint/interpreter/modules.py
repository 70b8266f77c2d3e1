"""Follows imports of the project's own modules, and `%run`, without running anything."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Iterable
from functools import cache, cached_property, lru_cache
from pathlib import Path

from leaklint import paths
from leaklint.interpreter.core import NONE, Call, Const, Context, Value
from leaklint.interpreter.functions import Reference
from leaklint.interpreter.library import Catalogue
from leaklint.interpreter.scope import Scope
from leaklint.source import Document, SkippedSource, SourceError, read_source
from leaklint.source.document import Cell
from leaklint.source.project import MAX_SETTINGS_BYTES, WordSearch

MAX_MODULES = 60


def module_names(dotted: str, path: str) -> dict[str, Value]:
    return {"__name__": Const(dotted), "__file__": Const(Path(os.path.abspath(path)).as_posix())}


class Module(Value):
    """One of the project's modules, or a folder of them. It is read when it is first used."""

    def __init__(self, modules: Modules, dotted: str, path: Path) -> None:
        self.modules, self.dotted, self.path = modules, dotted, path
        self._scope: Scope | None = None

    @property
    def scope(self) -> Scope:
        if self._scope is None:
            self._scope = Scope()
            self._scope.names.update(module_names(self.dotted, str(self.path)))
            if self.path.suffix:
                self.modules.execute(self.path, self._scope)
        return self._scope

    def attribute(self, run: Context, name: str) -> Value:
        dotted = f"{self.dotted}.{name}"
        if run.catalogue.handler(dotted):
            return Reference(dotted)
        found = self.scope.get(name)
        if isinstance(found, Imported) and found.module is self:
            found = None
        if found is None and (self.is_package or not self.path.suffix):
            folder = self.path.parent if self.path.suffix else self.path
            found = self.modules.find(str(folder), dotted)
        return resolved(run, found) if found else Reference(dotted)

    @property
    def is_package(self) -> bool:
        return self.path.name == "__init__.py"

    def set_attribute(self, run: Context, name: str, value: Value) -> None:
        self.scope.set(name, value)

    def method(self, call: Call) -> Value:
        return self.attribute(call.run, call.name).call(call)


class Imported(Value):
    """`from module import name`, put off until the name is used."""

    def __init__(self, module: Value, name: str) -> None:
        self.module, self.name = module, name
        self.value: Value | None = None


def resolved(run: Context, value: Value) -> Value:
    if not isinstance(value, Imported):
        return value
    if value.value is None:
        # Stands in while the module loads, in case that leads back here.
        value.value = Reference(value.name)
        value.value = value.module.attribute(run, value.name)
    return value.value


class Modules:
    """`execute` follows a file's top-level code in a scope."""

    def __init__(
        self, run: Context, catalogue: Catalogue, execute: Callable[[Document, Scope], None]
    ) -> None:
        self.run, self._catalogue, self._execute = run, catalogue, execute
        self.digests: dict[str, str | None] = {}
        """Every file that an import might have meant, with the SHA-256 of those that exist."""
        self.cells: dict[Cell, None] = {}
        self.stub_cells: set[Cell] = set()
        self._stubs: dict[str, Scope] = {}
        self.search_path: list[str] = []
        """Folders that the code adds to `sys.path`."""
        self.searches: dict[WordSearch, tuple[str, ...]] = {}
        self._path = run.trace.document.path
        self._home = _folder_of(self._path)
        self._found: dict[str, Module] = {}
        self._running: list[Path] = []
        self._count = 0

    @property
    def folder(self) -> str:
        return _folder_of(self.run.site.cell.path)

    def load(self, dotted: str, level: int = 0) -> Value:
        top, *rest = dotted.split(".")
        module: Value | None = None
        if level:
            base = Path(self.folder, *[".."] * (level - 1))
            package = self._probe(str(base / "__init__.py"), "") or Module(self, "", base)
            module = package.attribute(self.run, top) if top else package
        elif not self._catalogue.is_library(top):
            module = next(filter(None, (self.find(root, top) for root in self._roots())), None)
        if module is None:
            return Reference(dotted)
        for name in rest:
            module = module.attribute(self.run, name)
        return module

    def _roots(self) -> Iterable[str]:
        # A relative entry counts from the working folder, which may be any of these.
        bases = self.run.project.folders_above(self._path) if self.search_path else []
        entries = (os.path.join(base, entry) for entry in self.search_path for base in bases)
        added = (self._like_document(os.path.normpath(entry)) for entry in entries)
        return dict.fromkeys([self.folder, *added, *self._project_roots])

    @cached_property
    def _project_roots(self) -> list[str]:
        return list(map(self._like_document, self.run.project.import_roots(self._path)))

    def _like_document(self, absolute: str) -> str:
        """Paths are relative if the document's own is, so that one file has one name."""
        return absolute if os.path.isabs(self._path) else paths.shown(absolute)

    def search(self, words: Iterable[str], suffixes: tuple[str, ...]) -> tuple[str, ...]:
        search = WordSearch(self.run.project.root, tuple(sorted(words)), suffixes)
        self.searches[search] = search.answer()
        return self.searches[search]

    def read_settings(self, path: str) -> bytes | None:
        project = self.run.project
        for folder in project.folders_above(self._path) if "\0" not in path else ():
            found = os.path.normpath(os.path.join(folder, path))
            if not project.holds(found):
                continue
            name = self._like_document(found)
            self.digests[name] = None
            if os.path.isfile(found) and os.path.getsize(found) <= MAX_SETTINGS_BYTES:
                return self._read_bytes(Path(name))
        return None

    def _read_bytes(self, path: Path) -> bytes | None:
        try:
            data = path.read_bytes()
        except OSError as error:
            self.run.lose(f"`{path}` could not be read: {error.strerror}")
            return None
        self.digests[str(path)] = hashlib.sha256(data).hexdigest()
        return data

    def find(self, folder: str, dotted: str) -> Module | None:
        stem = os.path.normpath(os.path.join(folder, dotted.rpartition(".")[2]))
        module = self._probe(f"{stem}.py", dotted)
        module = module or self._probe(os.path.join(stem, "__init__.py"), dotted)
        if module is None and os.path.isdir(stem):
            module = self._found.setdefault(stem, Module(self, dotted, Path(stem)))
        return module

    def _probe(self, path: str, dotted: str) -> Module | None:
        path = os.path.normpath(path)
        if path not in self._found:
            if not os.path.isfile(path):
                self.digests[path] = None
                return None
            self._found[path] = Module(self, dotted, Path(path))
        return self._found[path]

    def run_magic(self, scope: Scope, call: Call) -> Value:
        """`%run`: the other file's code, in this file's scope."""
        name = call.const(0)
        if isinstance(name, str) and "\0" not in name:
            for suffix in ("", ".py", ".ipynb"):
                if module := self._probe(os.path.join(self.folder, name + suffix), "__main__"):
                    self.execute(module.path, scope)
                    return NONE
        self.run.lose(f"`%run {name}`: the file was not found")
        return NONE

    def stub(self, path: str, name: str) -> Value:
        if path not in self._stubs:
            document = _parse_stub(path)
            self.stub_cells.update(document.cells)
            self._stubs[path] = Scope()
            self._execute(document, self._stubs[path])
        return self._stubs[path].names[name]

    def execute(self, path: Path, scope: Scope) -> None:
        if path in self._running or not (document := self._read(path)):
            return
        self._running.append(path)
        self.cells |= dict.fromkeys(document.cells)
        try:
            self._execute(document, scope)
        finally:
            self._running.pop()

    def _read(self, path: Path) -> Document | None:
        self._count += 1
        if self._count > MAX_MODULES:
            self.run.lose(f"`{path}` is not followed: more than {MAX_MODULES} modules are used")
            return None
        try:
            data = self._read_bytes(path)
            return None if data is None else _parse(str(path), data)
        except (SourceError, SkippedSource) as error:
            self.run.lose(f"`{path}` could not be read: {error}")
            return None


def _folder_of(path: str) -> str:
    return os.path.dirname(path) or "."


@lru_cache(maxsize=32)
def _parse(path: str, data: bytes) -> Document:
    """Many notebooks share a few helper modules."""
    return read_source(path, data).parse()


@cache
def _parse_stub(path: str) -> Document:
    return read_source(path, Path(path).read_bytes()).parse()
