"""Paths as leaklint matches, shows and writes them."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


def absolute(path: str | os.PathLike[str]) -> Path:
    """Links are left as they are, so that a file belongs to the project that it appears in."""
    return Path(os.path.abspath(path))


def below(path: str | os.PathLike[str], folder: str | os.PathLike[str]) -> str | None:
    """`path` relative to `folder`, with forward slashes; None if it lies outside."""
    for locate in (os.path.abspath, os.path.realpath):
        inner, outer = locate(os.fspath(path)), os.path.join(locate(os.fspath(folder)), "")
        if inner.startswith(outer):
            return inner[len(outer) :].replace(os.sep, "/")
    return None


def shown(path: str | os.PathLike[str]) -> str:
    """Relative inside the working directory, and absolute outside it."""
    inner, outer = os.path.abspath(path), os.path.join(os.getcwd(), "")
    return inner.removeprefix(outer).replace(os.sep, "/")


def repository_root(folder: Path) -> Path | None:
    return next((p for p in (folder, *folder.parents) if os.path.exists(p / ".git")), None)


def in_repository(path: str) -> str:
    """`path` as a CI service names it: from the top of the repository that leaklint runs in."""
    cwd = Path.cwd()
    return below(path, repository_root(cwd) or cwd) or shown(path)


@lru_cache(maxsize=256)
def compile_patterns(patterns: tuple[str, ...]) -> GitIgnoreSpec:
    """Like git, this passes over a line that is no pattern."""
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(patterns)
    except (ValueError, re.error):
        return GitIgnoreSpec.from_lines(filter(is_pattern, patterns))


def is_pattern(line: str) -> bool:
    from pathspec import GitIgnoreSpec

    try:
        GitIgnoreSpec.from_lines([line])
    except (ValueError, re.error):
        return False
    return True


def matches(patterns: Iterable[str], root: Path, path: Path, *, folder: bool = False) -> bool:
    """Whether patterns in the style of a `.gitignore` in `root` cover `path`."""
    lines = tuple("/" + p[2:] if p.startswith("./") else p for p in patterns)
    if not lines:
        return False
    name = below(path, root) or path.name
    return compile_patterns(lines).match_file(name + "/" if folder else name)


def replace_file(path: Path, data: bytes) -> None:
    """Readers see the old content or the new, never a part, however many processes write."""
    temporary = path.with_name(f".{path.name}.{os.urandom(6).hex()}.tmp")
    try:
        temporary.write_bytes(data)
        os.replace(temporary, path)
    except BaseException:
        with contextlib.suppress(OSError):
            temporary.unlink()
        raise
