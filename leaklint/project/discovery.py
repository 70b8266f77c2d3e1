"""Turns the paths on the command line into the files to check."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from leaklint import paths
from leaklint.config import FILE_NAMES, SettingsCache
from leaklint.project.gitignore import Ignores, is_ignored, read_ignores
from leaklint.source.project import is_code

SKIPPED_FOLDERS = frozenset(
    {
        *(".git", ".hg", ".svn", ".ipynb_checkpoints", ".virtual_documents", "__pycache__"),
        *(".venv", "venv", ".tox", ".nox", ".direnv", ".pixi", ".eggs", "__pypackages__"),
        *("site-packages", "dist-packages", "node_modules", "__MACOSX"),
        *(".leaklint_cache", ".mypy_cache", ".pytest_cache", ".ruff_cache"),
    }
)
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")


@dataclass
class Finder:
    """`exclude` holds the command line's patterns; `errors` gathers folders that cannot be read."""

    settings: SettingsCache
    exclude: tuple[str, ...] = ()
    force_exclude: bool = False
    gitignore: bool = True
    errors: dict[Path, str] = field(default_factory=dict)
    _cwd: Path = field(default_factory=Path.cwd)

    def find(self, given: Sequence[Path]) -> list[Path]:
        """Absolute paths, with each file once however many names and links lead to it."""
        found: list[Path] = []
        for path in map(paths.absolute, given):
            folder = os.path.isdir(path)
            if self.force_exclude and self.refuses(path, folder=folder):
                continue
            found += self._walk(path) if folder else [path]
        unique: dict[str, Path] = {}
        real_folder = cache(os.path.realpath)
        for linked, name, path in sorted((os.path.islink(p), str(p), p) for p in found):
            parent, base = os.path.split(name)
            real = os.path.realpath(name) if linked else os.path.join(real_folder(parent), base)
            unique.setdefault(real, path)
        return list(unique.values())

    def among(self, top: Path, files: Set[str]) -> list[Path]:
        """Those of some absolute paths that a search of `top` would find."""
        return sorted(path for path in self._walk(top) if str(path) in files) if files else []

    def refuses(self, path: Path, *, folder: bool = False) -> bool:
        """Whether a search would leave out `path`, or a folder that holds it."""
        if path == self._cwd:
            return False
        inside = [parent for parent in path.parents if self._cwd in parent.parents]
        return (
            any(_is_foreign(p) or self._excluded(p, folder=True) for p in reversed(inside))
            or ".ipynb_checkpoints" in path.parts
            or (folder and _is_foreign(path))
            or self._excluded(path, folder=folder)
        )

    def _excluded(self, path: Path, *, folder: bool) -> bool:
        if paths.matches(self.exclude, self._cwd, path, folder=folder):
            return True
        return self.settings.for_folder(path.parent).excludes(path, folder=folder)

    def _walk(self, top: Path) -> Iterator[Path]:
        """Works on strings and on each folder's one listing: large trees are mostly not Python."""
        pending = [(str(top), self._inherited(top), self.settings.for_folder(top))]
        while pending:
            folder, ignores, settings = pending.pop()
            try:
                with os.scandir(folder) as listing:
                    entries = {entry.name: entry for entry in listing}
            except OSError as error:
                self.errors[Path(folder)] = f"cannot be read: {error.strerror}"
                continue
            if not entries.keys().isdisjoint(_ENVIRONMENT_MARKS) and folder != str(top):
                continue
            if not entries.keys().isdisjoint(FILE_NAMES):
                settings = self.settings.for_folder(Path(folder))
            if self.gitignore and ".git" in entries:
                ignores = read_ignores(Path(folder), ".git/info/exclude")
            if self.gitignore and ".gitignore" in entries:
                ignores += read_ignores(Path(folder), ".gitignore")
            for name, entry in entries.items():
                # Links to folders are not followed, as in git, so there are no loops.
                is_folder = entry.is_dir(follow_symlinks=False)
                wanted = name not in SKIPPED_FOLDERS if is_folder else _is_source(entry)
                if not wanted or is_ignored(ignores, entry.path, folder=is_folder):
                    continue
                patterns = self.exclude or settings.exclude
                if patterns and self._excluded(Path(entry.path), folder=is_folder):
                    continue
                if is_folder:
                    pending.append((entry.path, ignores, settings))
                else:
                    yield Path(entry.path)

    def _inherited(self, top: Path) -> Ignores:
        """What the folders above `top` ignore. Naming an ignored folder overrules them."""
        root = paths.repository_root(top) or self._cwd
        if not self.gitignore or root not in top.parents:
            return ()
        ignores = read_ignores(root, ".git/info/exclude")
        overruled = False
        for folder in reversed(top.parents[: top.parents.index(root) + 1]):
            overruled |= folder != root and is_ignored(ignores, str(folder), folder=True)
            ignores += read_ignores(folder, ".gitignore")
        return () if overruled or is_ignored(ignores, str(top), folder=True) else ignores


def _is_foreign(folder: Path) -> bool:
    return folder.name in SKIPPED_FOLDERS or any(
        os.path.exists(os.path.join(folder, mark)) for mark in _ENVIRONMENT_MARKS
    )


def _is_source(entry: os.DirEntry[str]) -> bool:
    # `._name` holds macOS's metadata, and `.#name` is Emacs's lock.
    if not is_code(entry.path) or entry.name.startswith(("._", ".#")):
        return False
    # A broken link is kept, to be reported; a pipe or a device would block the read.
    return os.path.isfile(entry.path) or not os.path.exists(entry.path)


def is_environment_or_cache(folder: Path) -> bool:
    marks = (os.path.exists(folder / mark) for mark in _ENVIRONMENT_MARKS)
    return folder.name in SKIPPED_FOLDERS or any(marks)
