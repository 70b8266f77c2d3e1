"""The temporary copy of a project that one run may write to. It is no sandbox."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from leaklint import paths
from leaklint.project.discovery import is_environment_or_cache

MOST_BYTES = 500_000_000
MOST_ENTRIES = 50_000


class TooLarge(Exception):
    pass


def contents(root: Path) -> list[Path]:
    """The folders and files to copy. Raises `TooLarge` as soon as they pass a limit."""
    found, size = [], 0
    for path in _walk(root):
        found.append(path)
        size += path.stat().st_size
        if size > MOST_BYTES or len(found) > MOST_ENTRIES:
            raise TooLarge(
                f"{paths.shown(root)} has more than {MOST_BYTES // 10**6} MB or {MOST_ENTRIES:,} "
                "files, too much to copy for each run; --in-place runs in the project itself"
            )
    return found


def _walk(root: Path) -> Iterator[Path]:
    """Links are followed, or the program would write through them into the originals."""
    for folder, folders, files in os.walk(root, followlinks=True):
        here = Path(folder)
        folders[:] = (
            name
            for name in folders
            if not is_environment_or_cache(here / name)
            and not here.resolve().is_relative_to((here / name).resolve())
        )
        yield from (here / name for name in folders)
        yield from filter(Path.is_file, (here / name for name in files))


def copy(root: Path, entries: list[Path], to: Path) -> None:
    to.mkdir(parents=True)
    for path in entries:
        target = to / path.relative_to(root)
        if path.is_dir():
            target.mkdir()
        else:
            shutil.copy2(path, target)
