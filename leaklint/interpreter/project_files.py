"""Reads the project's other files for one trace, and notes all that the trace then depends on."""

from __future__ import annotations

import hashlib
import os
from collections import OrderedDict
from collections.abc import Callable, Iterable
from pathlib import Path

from leaklint import paths
from leaklint.source import Document, read_source
from leaklint.source.document import Cell
from leaklint.source.project import (
    MAX_SETTINGS_BYTES,
    Project,
    WordSearch,
    files_in,
    text_of_file,
    until_files_change,
)
from leaklint.source.reading import SourceFile
from leaklint.source.unit_tests import is_test_path

# A syntax tree takes some thirty times the memory of its text.
MAX_KEPT_BYTES = 3_000_000
LIBRARY_BYTES = 1_000_000

_parsed: OrderedDict[tuple[str, str], Document] = OrderedDict()
_kept_bytes = 0


class ProjectFiles:
    def __init__(self, project: Project, document: Document) -> None:
        self.project, self._absolute = project, os.path.isabs(document.path)
        self.digests: dict[str, str | None] = {}
        """Every file that was read or looked for, with the SHA-256 of those that exist."""
        self.searches: dict[WordSearch, tuple[str, ...]] = {}
        self.cells: dict[Cell, None] = {}

    def name(self, path: str) -> str:
        """Paths are relative if the document's own is, so that one file has one name."""
        return os.path.abspath(path) if self._absolute else paths.shown(path)

    def search(self, words: Iterable[str], suffixes: tuple[str, ...]) -> tuple[str, ...]:
        search = WordSearch(self.project.root, tuple(sorted(words)), suffixes)
        self.searches[search] = search.answer()
        return self.searches[search]

    def exists(self, name: str) -> bool:
        if os.path.isfile(name):
            return True
        self.digests[name] = None
        return False

    def has_module(self, dotted: str) -> bool:
        """Whether a module of this name lies anywhere in the project."""
        name = os.sep + dotted.replace(".", os.sep)
        ends = (f"{name}.py", os.path.join(name, "__init__.py"))
        return bool(self.search((), ends))

    def is_library(self, package: str) -> bool:
        """Whether a package of the project is so large that it is used as a library is."""
        return _code_bytes(os.path.abspath(package), self.project.root) > LIBRARY_BYTES

    def settings(self, path: str, program: str) -> bytes | None:
        """Raises `OSError`."""
        for folder in self.project.folders_above(program) if "\0" not in path else ():
            found = os.path.normpath(os.path.join(folder, path))
            if self.project.holds(found) and self.exists(name := self.name(found)):
                return self._read(name) if os.path.getsize(name) <= MAX_SETTINGS_BYTES else None
        return None

    def code(self, name: str) -> Document:
        """Raises `OSError`, `SourceError` or `SkippedSource`."""
        data = self._read(name)
        document = self.project.unsaved
        if document is None or document.path != name:
            document = parse_once(name, self.digests[name] or "", lambda: read_source(name, data))
        self.cells |= dict.fromkeys(document.cells)
        return document

    def _read(self, name: str) -> bytes:
        data = Path(name).read_bytes()
        self.digests[name] = hashlib.sha256(data).hexdigest()
        return data


def parse_once(name: str, digest: str, source: Callable[[], SourceFile]) -> Document:
    """Many programs share a few modules, so the latest ones are kept."""
    global _kept_bytes
    if (name, digest) not in _parsed:
        _parsed[name, digest] = document = source().parse()
        _kept_bytes += _size(document)
        while _kept_bytes > MAX_KEPT_BYTES and len(_parsed) > 1:
            _kept_bytes -= _size(_parsed.popitem(last=False)[1])
    _parsed.move_to_end((name, digest))
    return _parsed[name, digest]


def _size(document: Document) -> int:
    return sum(len(cell.text) for cell in document.cells)


@until_files_change
def _code_bytes(package: str, root: str) -> int:
    inside = (path for path in files_in(root) if path.startswith(os.path.join(package, "")))
    return sum(len(text_of_file(p)) for p in inside if p.endswith(".py") and not is_test_path(p))
