"""Tells from text alone whether a file could hold a leak; other files are not parsed."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from leaklint.libraries import signs_of_learning
from leaklint.project import mentions
from leaklint.project.mentions import Import, holds_any
from leaklint.source import SourceFile
from leaklint.source.project import Project, files_in, text_of_file

_FIT = re.compile(rb"fit(?:_\w+)?[ \t\\]*\(")


class _Signs(NamedTuple):
    """`links` says that the file may reach code that no import statement names."""

    learns: bool
    links: bool
    imports: frozenset[Import]


def may_leak(source: SourceFile, project: Project) -> bool:
    """False only if no code that the file could reach learns or splits.

    What is remembered of other files lasts for one command.
    """
    text = source.code()
    start = os.path.abspath(source.path)
    roots = tuple(project.import_roots(start))
    harmless = _harmless(project, roots)
    seen, waiting = {start}, [start]
    while waiting:
        path = waiting.pop()
        signs = _signs(text) if path == start else _signs_of_file(path)
        if signs.learns or (signs.links and _anything_learns(project.root)):
            return True
        new = set(_imported_files(signs.imports, os.path.dirname(path), roots)) - seen - harmless
        seen |= new
        waiting += new
    harmless |= seen
    return False


@cache
def _harmless(_project: Project, _roots: tuple[str, ...]) -> set[str]:
    """Modules that reach no learning code, for the programs that import from these folders."""
    return set()


@cache
def _words() -> tuple[bytes, ...]:
    """Every finding needs a split or a fit, and every way to write one holds one of these."""
    return tuple(word.encode() for word in sorted(signs_of_learning()))


def _learns(text: bytes) -> bool:
    return holds_any(text, _words()) or _FIT.search(text) is not None


def _signs(text: bytes) -> _Signs:
    # These two may lead anywhere, even out of the project.
    if _learns(text) or holds_any(text, mentions.RUNS_OTHER_FILES + mentions.CHANGES_IMPORT_PATH):
        return _Signs(True, True, frozenset())
    links = (*mentions.IMPORTS_BY_NAME, *mentions.reading_words(), *mentions.writing_words())
    return _Signs(False, holds_any(text, links), frozenset(mentions.imports_in(text)))


@cache
def _signs_of_file(path: str) -> _Signs:
    return _signs(text_of_file(path))


@cache
def _anything_learns(root: str) -> bool:
    """Settings count, since they may name a model's class."""
    return any(_learns(text_of_file(path)) for path in files_in(root))


def _imported_files(
    imports: frozenset[Import], folder: str, roots: tuple[str, ...]
) -> Iterator[str]:
    for level, dotted in imports:
        if level:
            package = os.path.normpath(os.path.join(folder, *[".."] * (level - 1)))
            yield from _files_for((package,), dotted, True)
        elif dotted.partition(".")[0] not in sys.stdlib_module_names:
            yield from _files_for((folder, *roots), dotted, False)


@lru_cache(maxsize=4096)
def _files_for(roots: tuple[str, ...], dotted: str, relative: bool) -> list[str]:
    """Every file that importing a dotted name could run."""
    found = []
    for root in roots:
        folder = root
        if relative and "__init__.py" in _entries(root):
            found.append(os.path.join(root, "__init__.py"))
        for part in dotted.split("."):
            if f"{part}.py" in _entries(folder):
                found.append(os.path.join(folder, f"{part}.py"))
            if part not in _entries(folder):
                break
            folder = os.path.join(folder, part)
            if "__init__.py" in _entries(folder):
                found.append(os.path.join(folder, "__init__.py"))
    return found


@lru_cache(maxsize=4096)
def _entries(folder: str) -> frozenset[str]:
    try:
        return frozenset(os.listdir(folder))
    except (OSError, ValueError):
        return frozenset()
