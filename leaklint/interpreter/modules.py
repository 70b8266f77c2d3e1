"""Follows imports of the project's own modules, and `%run`, without running anything."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from itertools import takewhile
from pathlib import Path

from leaklint.interpreter.core import NONE, Call, Const, Context, Value
from leaklint.interpreter.functions import Reference
from leaklint.interpreter.library import Catalogue
from leaklint.interpreter.project_files import ProjectFiles
from leaklint.interpreter.scope import Scope
from leaklint.source import Document, SkippedSource, SourceError

MAX_MODULES = 100


def module_names(dotted: str, path: str) -> dict[str, Value]:
    return {"__name__": Const(dotted), "__file__": Const(Path(os.path.abspath(path)).as_posix())}


class Module(Value):
    """One of the project's modules, or a folder of them. It is read when it is first used."""

    was_imported = False

    def __init__(self, modules: Modules, dotted: str, path: Path, *, is_file: bool = True) -> None:
        self.modules, self.dotted, self.path, self._is_file = modules, dotted, path, is_file
        self._scope: Scope | None = None

    @property
    def scope(self) -> Scope:
        if self._scope is None:
            self._scope = Scope()
            self._scope.names.update(module_names(self.dotted, str(self.path)))
            if self._is_file:
                self.modules.execute(self.path, self._scope)
        return self._scope

    def submodule(self, name: str) -> Module | None:
        if self._is_file and self.path.name != "__init__.py":
            return None
        folder = self.path.parent if self._is_file else self.path
        return self.modules.find(str(folder), f"{self.dotted}.{name}")

    def attribute(self, run: Context, name: str) -> Value:
        dotted = f"{self.dotted}.{name}"
        if run.catalogue.handler(dotted):
            return Reference(dotted)
        found = self.scope.get(name)
        if isinstance(found, Imported) and found.module is self:
            found = None
        found = found or self.submodule(name)
        return resolved(run, found) if found else Reference(dotted)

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
    """The modules of one program. `execute` follows a file's top-level code in a scope."""

    def __init__(
        self,
        run: Context,
        catalogue: Catalogue,
        files: ProjectFiles,
        execute: Callable[[Document, Scope], None],
    ) -> None:
        self.run, self._catalogue, self._files, self._execute = run, catalogue, files, execute
        self._program = run.program
        self._roots = list(map(files.name, files.project.import_roots(run.program)))
        self._found: dict[str, Module | None] = {}
        self._running: list[Path] = []
        self._count = 0

    @property
    def folder(self) -> str:
        return os.path.dirname(self.run.site.cell.path) or "."

    def add_folder(self, entry: str) -> None:
        """A relative entry of `sys.path` counts from the working folder, which is not known."""
        bases = self._files.project.folders_above(self._program)
        added = (os.path.normpath(os.path.join(base, entry)) for base in bases)
        self._roots = list(dict.fromkeys([*map(self._files.name, added), *self._roots]))

    def load(self, dotted: str, level: int = 0) -> Value:
        names = dotted.split(".") if dotted else []
        tops: Iterable[Module | None]
        if level:
            base = Path(self.folder, *[".."] * (level - 1))
            packages = self._packages_around(base / "__init__.py")
            if packages and self._catalogue.is_modelled(packages[0].name):
                return Reference(".".join([*(package.name for package in packages), *names]))
            package = self._probe(str(base / "__init__.py"), "")
            tops = [package or Module(self, "", base, is_file=False)]
        elif self._catalogue.is_library(names[0]):
            return Reference(dotted)
        else:
            top = names.pop(0)
            tops = (self.find(root, top) for root in dict.fromkeys([self.folder, *self._roots]))
        # Seen from inside `tools/`, the `tools` of `tools.tools` could also be `tools/tools.py`.
        partly: Value | None = None
        for module in filter(None, tops):
            if not level and not names and module.path == Path(self.run.site.cell.path):
                # A module that is called like a package imports that package, not itself.
                continue
            partly = partly or module
            if found := _descend(module, names):
                return found
        if partly is None:
            self._note_if_in_project(dotted)
            return Reference(dotted)
        for name in names:
            partly = partly.attribute(self.run, name)
        return partly

    def _note_if_in_project(self, dotted: str) -> None:
        if dotted not in self._found and self._files.has_module(dotted):
            self._found[dotted] = None
            self.run.lose(
                f"`{dotted}` is in the project, but not on the path that is known here",
                hides_code=True,
            )

    def find(self, folder: str, dotted: str) -> Module | None:
        stem = os.path.normpath(os.path.join(folder, dotted.rpartition(".")[2]))
        if stem not in self._found:
            module = self._probe(os.path.join(stem, "__init__.py"), dotted)
            module = module or self._probe(f"{stem}.py", dotted)
            if module is None and os.path.isdir(stem):
                module = Module(self, dotted, Path(stem), is_file=False)
            self._found[stem] = module
        return self._found[stem]

    def _probe(self, path: str, dotted: str) -> Module | None:
        path = os.path.normpath(path)
        if path not in self._found:
            found = self._files.exists(path)
            self._found[path] = Module(self, dotted, Path(path)) if found else None
        return self._found[path]

    def run_magic(self, scope: Scope, call: Call) -> Value:
        """`%run`: the other file's code, in this file's scope."""
        name = call.const(0)
        if isinstance(name, str) and "\0" not in name:
            for suffix in ("", ".py", ".ipynb"):
                if module := self._probe(os.path.join(self.folder, name + suffix), "__main__"):
                    self.execute(module.path, scope)
                    return NONE
        self.run.lose(f"`%run {name}`: the file was not found", hides_code=True)
        return NONE

    def execute(self, path: Path, scope: Scope) -> None:
        if path in self._running or self._is_in_library(path) or not (document := self._read(path)):
            return
        self._running.append(path)
        try:
            self._execute(document, scope)
        finally:
            self._running.pop()

    def _is_in_library(self, path: Path) -> bool:
        """Inside a library, only the modules beside the program are followed."""
        if os.path.dirname(os.path.abspath(path)) == os.path.dirname(self._program):
            return False
        return any(self._files.is_library(str(top)) for top in self._packages_around(path)[:1])

    def _packages_around(self, path: Path) -> list[Path]:
        """From the outermost in."""
        above = map(Path, self._files.project.folders_above(str(path)))
        return [
            *takewhile(lambda f: self._files.exists(self._files.name(f"{f}/__init__.py")), above)
        ][::-1]

    def _read(self, path: Path) -> Document | None:
        self._count += 1
        if self._count > MAX_MODULES:
            self.run.lose(
                f"`{path}` is not followed: more than {MAX_MODULES} modules are used",
                hides_code=True,
            )
            return None
        try:
            return self._files.code(str(path))
        except (OSError, SourceError, SkippedSource) as error:
            self.run.lose(f"`{path}` could not be read: {error}", hides_code=True)
            return None


def _descend(module: Module, names: list[str]) -> Module | None:
    """The module that a dotted name leads to, without reading the packages on the way."""
    for name in names:
        inner = module.submodule(name)
        if inner is None:
            return None
        module = inner
    return module
