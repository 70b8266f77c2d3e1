"""What is installed, learned without importing any of it."""

from __future__ import annotations

import hashlib
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

RULES_GROUP = "leaklint.rules"
LIBRARIES_GROUP = "leaklint.libraries"
_BUILTIN_PACKAGE = "leaklint_rules"


@dataclass(frozen=True)
class Plugin:
    group: str
    entry_point: EntryPoint

    @property
    def package(self) -> str:
        return self.entry_point.value.partition(":")[0].partition(".")[0].strip()

    @property
    def builtin(self) -> bool:
        return self.package == _BUILTIN_PACKAGE

    @property
    def label(self) -> str:
        dist = self.entry_point.dist
        return f"`{self.entry_point.name}`" + (f" from {dist.name} {dist.version}" if dist else "")


@cache
def plugins() -> tuple[Plugin, ...]:
    """The built-in rules come first, so that no plugin can take their codes."""
    from importlib.metadata import entry_points

    everything = entry_points()
    found = [
        Plugin(group, entry_point)
        for group in (RULES_GROUP, LIBRARIES_GROUP)
        for entry_point in everything.select(group=group)
    ]
    return tuple(sorted(found, key=lambda p: (not p.builtin, p.entry_point.name, p.package)))


@cache
def stamp() -> str:
    """Changes with any code that shapes a result, even in an editable install."""
    from importlib.util import find_spec

    parts = [sys.version]
    for plugin in plugins():
        parts += [plugin.group, plugin.entry_point.value, "" if plugin.builtin else plugin.label]
    for package in sorted({"leaklint", "libcst", *(plugin.package for plugin in plugins())}):
        if not package or (spec := find_spec(package)) is None:
            continue
        files = [spec.origin] if spec.origin and spec.has_location else []
        # libcst is large and only ever changes by being installed again.
        if package != "libcst":
            for folder in spec.submodule_search_locations or ():
                files += _modules(folder)
        for file in sorted(files):
            try:
                status = os.stat(file)
            except OSError:
                continue
            parts.append(f"{file} {status.st_size} {status.st_mtime_ns}")
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def _modules(folder: str) -> Iterator[str]:
    for parent, children, names in os.walk(folder):
        children[:] = [child for child in children if child != "__pycache__"]
        yield from (os.path.join(parent, name) for name in names if name.endswith(".py"))
