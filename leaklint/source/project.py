"""The project around a file: where it starts, and which of its files hold a word."""

from __future__ import annotations

import os
import stat
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple, ParamSpec, TypeVar, cast

from leaklint.source.document import Document
from leaklint.source.errors import SkippedSource, SourceError
from leaklint.source.limits import MAX_CODE_CHARACTERS, MAX_FILE_BYTES
from leaklint.source.markdown import front_matter
from leaklint.source.reading import read_source

ROOT_MARKERS = (".git", "pyproject.toml", "setup.py", "leaklint.toml")
NOTEBOOKS = (".ipynb", *front_matter.SUFFIXES)
CODE = (".py", *NOTEBOOKS)
SETTINGS = (".yaml", ".yml", ".toml", ".json", ".cfg", ".ini")
MAX_SETTINGS_BYTES = 200_000
# A folder such as a home directory is no project, and must not be searched for minutes.
MAX_ENTRIES = 100_000
_NOT_THE_PROJECTS = frozenset(["node_modules", "site-packages", "__pycache__", "build", "dist"])


Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")
_clearers: list[Callable[[], None]] = []


@dataclass(frozen=True)
class Project:
    """`root` is absolute. With `check_tests`, unit tests count as programs.

    `unsaved` is a file as an editor holds it, which counts in place of the one on disk.
    """

    root: str
    check_tests: bool = False
    unsaved: Document | None = field(default=None, repr=False)

    @staticmethod
    def around(path: str, checked: str | None = None, *, check_tests: bool = False) -> Project:
        """`checked` is the folder that the command was given. It counts where no marker does."""
        home = os.path.dirname(os.path.abspath(path))
        marked = (folder for folder in _upwards(home) if _is_marked(folder))
        return Project(next(marked, None) or _unmarked_root(home, checked), check_tests)

    def folders_above(self, path: str) -> list[str]:
        """The file's folder and those above it, up to the root."""
        home = os.path.dirname(os.path.abspath(path))
        return [folder for folder in _upwards(home) if self.holds(folder)] or [home]

    def import_roots(self, path: str) -> list[str]:
        """Notebooks are often run from the top, or add it to `sys.path` in unknown ways."""
        return [*self.folders_above(path), os.path.join(self.root, "src")]

    def holds(self, absolute: str) -> bool:
        return os.path.join(absolute, "").startswith(os.path.join(self.root, ""))


class WordSearch(NamedTuple):
    """The files under `root` that end in one of `suffixes` and hold one of `words`, if any."""

    root: str
    words: tuple[str, ...]
    suffixes: tuple[str, ...] = CODE

    def answer(self) -> tuple[str, ...]:
        """Absolute paths, sorted. Call `forget_files` when files may have changed."""
        return _answer(self)


def until_files_change(function: Callable[Arguments, Answer]) -> Callable[Arguments, Answer]:
    """Keeps a function's answers until `forget_files` is called."""
    cached = cache(function)
    _clearers.append(cached.cache_clear)
    return cast("Callable[Arguments, Answer]", cached)


def forget_files() -> None:
    for clear in _clearers:
        clear()


@until_files_change
def _answer(search: WordSearch) -> tuple[str, ...]:
    words = [word.encode(errors="replace") for word in search.words]
    listed = tuple(path for path in files_in(search.root) if path.endswith(search.suffixes))
    if not words:
        return listed
    return tuple(path for path in listed if any(map(text_of_file(path).__contains__, words)))


@until_files_change
def files_in(root: str) -> tuple[str, ...]:
    """A project's code and settings, without the projects and environments inside it."""
    found: list[str] = []
    entries = 0
    for folder, folders, names in os.walk(root):
        inner = folder != root and not {*ROOT_MARKERS, "pyvenv.cfg"}.isdisjoint((*folders, *names))
        entries += len(names) + 1
        if inner or entries > MAX_ENTRIES:
            folders.clear()
            continue
        folders[:] = sorted(n for n in folders if n[0] != "." and n not in _NOT_THE_PROJECTS)
        files = (os.path.join(folder, n) for n in names if n.lower().endswith(CODE + SETTINGS))
        found += (path for path in files if path.lower().endswith(SETTINGS) or is_code(path))
    return tuple(sorted(found))


@until_files_change
def text_of_file(path: str) -> bytes:
    """A notebook's code without its outputs, or another file's bytes. Empty if it is unreadable."""
    try:
        status = os.stat(path)
        limit = MAX_FILE_BYTES if path.lower().endswith(CODE) else MAX_SETTINGS_BYTES
        if status.st_size > limit or not stat.S_ISREG(status.st_mode):
            return b""
        if path.lower().endswith(NOTEBOOKS):
            return _code_of_notebook(path, (status.st_mtime_ns, status.st_ctime_ns, status.st_size))
        return Path(path).read_bytes()
    except (OSError, SourceError, SkippedSource):
        return b""


@lru_cache(maxsize=2048)
def _code_of_notebook(path: str, stamp: tuple[int, ...]) -> bytes:
    """An editor asks again at every change, and notebooks are slow to read."""
    return read_source(path, Path(path).read_bytes()).code()


def is_code(path: str) -> bool:
    """Whether a file is a script or a notebook. A Markdown file has to be read to tell."""
    if not (front_matter.is_markdown(path) and os.path.isfile(path)):
        return path.lower().endswith(CODE) and not path.lower().endswith(".md")
    try:
        with open(path, "rb") as stream:
            return not front_matter.is_plain_markdown(path, stream.read(MAX_CODE_CHARACTERS))
    except OSError:  # Checking it says why it cannot be read.
        return not path.lower().endswith(".md")


def _unmarked_root(home: str, checked: str | None) -> str:
    given = Project(os.path.abspath(checked or "."))
    too_wide = not checked and given.holds(os.path.expanduser("~"))
    return given.root if given.holds(home) and not too_wide else home


@until_files_change
def _is_marked(folder: str) -> bool:
    return any(os.path.exists(os.path.join(folder, marker)) for marker in ROOT_MARKERS)


def _upwards(folder: str) -> Iterator[str]:
    yield folder
    while folder != (folder := os.path.dirname(folder)):
        yield folder
