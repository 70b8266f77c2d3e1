"""What is installed, learned without importing any of it."""

from __future__ import annotations

import hashlib
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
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


def distributions_stamp() -> str:
    """Changes when any package is installed or removed.

    Reading the entry points would say more exactly, and take a quarter of a cached run.
    """
    records: list[str] = []
    for folder in sys.path:
        try:
            names = os.listdir(folder or ".")
        except NotADirectoryError:
            records.append(folder)
        except OSError:
            continue
        else:
            for name in names:
                if name.endswith((".dist-info", ".egg-info")):
                    record = os.path.join(folder, name)
                    records += [record, os.path.join(record, "entry_points.txt")]
    return _stamp(records)


def code_stamp(packages: Iterable[str]) -> str:
    """Changes when these packages are edited in place, as in an editable install."""
    from importlib.util import find_spec

    files: list[str] = []
    for package in filter(str.isidentifier, packages):
        if spec := find_spec(package):
            files += [spec.origin] if spec.origin else []
            for folder in spec.submodule_search_locations or ():
                files += _modules(folder)
    return _stamp(files)


def _stamp(files: Iterable[str]) -> str:
    parts = [sys.version]
    for file in sorted(files):
        with suppress(OSError):
            status = os.stat(file)
            parts.append(f"{file} {status.st_size} {status.st_mtime_ns}")
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def _modules(folder: str) -> Iterator[str]:
    for parent, children, names in os.walk(folder):
        children[:] = [child for child in children if child != "__pycache__"]
        yield from (os.path.join(parent, name) for name in names if name.endswith(".py"))
