"""Tells from text alone whether a file could hold a leak; other files are not parsed."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path

from leaklint.libraries import signs_of_learning
from leaklint.source import SourceFile
from leaklint.source.import_paths import search_roots

_RUNS_OTHER_FILES = ("%run", "run_line_magic", ".magic(")
_FIT = re.compile(rb"fit(?:_\w+)?[ \t\\]*\(")
_IMPORT = re.compile(rb"import[ \t]+(\([^)]*\)|[^\n;#]*)")
_FROM = re.compile(rb"from[ \t]+([.\w]+)[ \t]+\Z")
_NAME = re.compile(rb"[A-Za-z_][\w.]*")
_ADDED_PATH = re.compile(rb"""sys\.path\.\w+\([^'"\n]*['"]([^'"\n]+)""")

# Modules that reach no learning code. Like the caches below, this lasts for one command.
_harmless: set[str] = set()


def may_leak(source: SourceFile) -> bool:
    """False only if neither the file nor any project module that it reaches learns or splits."""
    if os.path.abspath(source.path) in _harmless:
        return False
    if source.kind == "notebook":
        text = "\n".join(cell.text for cell in source.cells).encode(errors="replace")
    else:
        text = source.data
    if _learns(text):
        return True
    home = os.path.abspath(os.path.dirname(source.path))
    seen = {os.path.abspath(source.path)}
    waiting = list(_imported_files(text, home))
    while waiting:
        path = waiting.pop()
        if path not in seen and path not in _harmless:
            seen.add(path)
            try:
                text = Path(path).read_bytes()
            except OSError:
                continue
            if _learns(text):
                return True
            waiting += _imported_files(text, os.path.dirname(path), home)
    _harmless.update(seen)
    return False


@cache
def _words() -> tuple[bytes, ...]:
    """Every finding needs a split or a fit, and every way to write one holds one of these."""
    return tuple(word.encode() for word in (*sorted(signs_of_learning()), *_RUNS_OTHER_FILES))


def _learns(text: bytes) -> bool:
    # Several plain searches are quicker than one pattern with many branches.
    return any(word in text for word in _words()) or _FIT.search(text) is not None


def _imported_files(text: bytes, folder: str, home: str | None = None) -> Iterator[str]:
    added = [os.path.join(folder, os.fsdecode(name)) for name in _ADDED_PATH.findall(text)]
    absolute = tuple(dict.fromkeys([*added, *_roots(folder), *_roots(home or folder)]))
    for found in _IMPORT.finditer(text):
        package = _FROM.search(text, max(0, found.start() - 200), found.start())
        base = package[1].decode() if package else ""
        level = len(base) - len(base.lstrip("."))
        roots = (
            (os.path.normpath(os.path.join(folder, *[".."] * (level - 1))),) if level else absolute
        )
        for name in _NAME.findall(found[1]) or [b""]:
            dotted = f"{base[level:]}.{name.decode()}".strip(".")
            if level or dotted.partition(".")[0] not in sys.stdlib_module_names:
                yield from _files_for(roots, dotted, bool(level))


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


@lru_cache(maxsize=1024)
def _roots(home: str) -> list[str]:
    return search_roots(home)
