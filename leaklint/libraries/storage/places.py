"""Whether two programs mean the same file. The file itself is never looked at."""

from __future__ import annotations

import os
import posixpath
import re
from functools import lru_cache
from pathlib import PurePath
from typing import NamedTuple

from leaklint.trace.marks import ANY

DATABASE = "table:"
"""Stands before the name of a database table, where a path would."""

_ANCHORED = re.compile(r"/|~|\w+:")


class DataPath(NamedTuple):
    """A `path` as the `program` spells it, in the project at `root`."""

    path: str
    program: str
    root: str

    @property
    def name(self) -> str:
        """The end of the path, from its last hole on. Code that means this file mostly holds it."""
        named = (part for part in reversed(self.path.split("/")) if _stem(part))
        return max(next(named, "").removeprefix(DATABASE).split(ANY), key=len)

    @property
    def is_sure(self) -> bool:
        return ANY not in self.path

    @property
    def meanings(self) -> list[str]:
        """The path from each folder that the program may be started in, the likeliest first.

        A bare `train.csv` lies beside its program: many folders of one repository have their own.
        """
        if _ANCHORED.match(self.path):
            return [self.path]
        folders = [os.path.dirname(self.program)]
        if "/" in self.path and not self.path.startswith("../"):
            folders.insert(0, self.root)
        return [normalised(f"{PurePath(folder).as_posix()}/{self.path}") for folder in folders]

    def is_same(self, other: DataPath) -> bool:
        """A hole in a folder's name may be anything, but the files' own names have to agree."""
        mine, theirs = self.path.split("/")[::-1], other.path.split("/")[::-1]
        if not (self.name and mine[0] == theirs[0]):
            return False
        for a, b in zip(mine[1:], theirs[1:], strict=False):
            if ANY in a + b:
                return bool(_stem(mine[0])) or self.path == other.path
            if a != b:
                break
        return not set(self.meanings).isdisjoint(other.meanings)

    def is_inside(self, folder: DataPath) -> bool:
        above = (self.path.rsplit("/", depth)[0] for depth in range(1, self.path.count("/") + 1))
        return any(self._replace(path=path).is_same(folder) for path in above)


def normalised(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/"))


@lru_cache(maxsize=1024)
def _stem(name: str) -> str:
    """What is known of a file's name besides its suffix."""
    return name.rsplit(".", 1)[0].replace(ANY, "").strip("._-")
