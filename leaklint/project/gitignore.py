"""Which entries of a folder git ignores.

pathspec judges whole paths, so a pattern for a folder also decides for all that is in it. git
judges each entry by itself on the way down, which differs as soon as a `!` pattern keeps a folder.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from leaklint import paths

Matcher = Callable[[str], object]


@dataclass(frozen=True)
class Pattern:
    """One line of an ignore file. `base` is the folder that it applies to, with a last slash.

    `name` matches the line's last part, and `whole` all of it, if a slash ties it to `base`.
    """

    base: str
    name: Matcher
    whole: Matcher | None
    keeps: bool
    folders_only: bool
    any_depth: bool

    def leads_to(self, path: str) -> bool:
        if self.whole is None:
            return True
        relative = path[len(self.base) :].replace(os.sep, "/")
        if not self.whole(relative):
            return False
        return self.any_depth or not self.whole(relative.rpartition("/")[0])


Ignores = tuple[Pattern, ...]
"""The patterns that hold in a folder, the outermost file's first."""


def read_ignores(folder: Path, name: str) -> Ignores:
    try:
        text = (folder / name).read_text(encoding="utf-8-sig", errors="surrogateescape")
    except OSError:
        return ()
    found = []
    for raw in text.split("\n"):
        line = raw if raw.endswith("\\ ") else raw.rstrip()
        body = line.removeprefix("!").removesuffix("/")
        if not body or line.startswith("#"):
            continue
        pattern = Pattern(
            base=os.path.join(folder, ""),
            name=_matcher(body.rpartition("/")[2]),
            whole=_matcher(body.removeprefix("/")) if "/" in body else None,
            keeps=line.startswith("!"),
            folders_only=line.endswith("/"),
            any_depth="**" in body,
        )
        found.append(pattern)
    return tuple(found)


def is_ignored(ignores: Ignores, path: str, *, folder: bool) -> bool:
    """For an entry whose own folder is not ignored."""
    name = os.path.basename(path)
    for pattern in reversed(ignores):
        if (folder or not pattern.folders_only) and pattern.name(name) and pattern.leads_to(path):
            return not pattern.keeps
    return False


def _matcher(glob: str) -> Matcher:
    compiled = paths.compile_patterns((f"/{glob}",)).patterns
    return next((pattern.match_file for pattern in compiled), lambda _: None)
