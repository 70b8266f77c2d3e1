"""The configuration and baseline that hold for a file, read so that a mistake stops nothing."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from leaklint.check.fingerprint import local_part
from leaklint.config import FILE_NAMES, ConfigError, Settings, SettingsCache, settings_for
from leaklint.diagnostic import Diagnostic
from leaklint.project.baseline import Baseline, read_baseline
from leaklint.project.discovery import Finder
from leaklint.ruleset import registry
from leaklint.source.project import forget_files

# The editor or the kernel reports syntax errors, and does so better.
_UNPARSABLE = "LL001"

Stamp = tuple[int, int, int] | None
"""Differs once a file has been written; None where there is no file."""


@dataclass(frozen=True)
class Configured:
    """`stamps` covers every file whose change, arrival or removal would alter the rest."""

    settings: Settings
    excluded: bool
    accepted: frozenset[str]
    problems: tuple[str, ...]
    stamps: dict[str, Stamp]

    def accepts(self, diagnostic: Diagnostic) -> bool:
        return local_part(diagnostic.fingerprint) in self.accepted


def project_for(path: Path) -> Configured:
    """A wrong configuration gives way to the defaults, and a wrong baseline accepts nothing."""
    forget_files()
    stamps = stamps_of(str(folder / name) for folder in path.parents for name in FILE_NAMES)
    problems = list(registry.load().failures)
    cache = SettingsCache()
    try:
        settings, excluded = settings_for(path, cache), Finder(cache).refuses(path)
    except ConfigError as error:
        problems.append(f"{error} (the default settings apply meanwhile)")
        settings, excluded = Settings(path.parent, None, registry.rule_index().defaults), False
    accepted: frozenset[str] = frozenset()
    if settings.baseline:
        stamps[str(settings.baseline)] = stamp = _stamp(str(settings.baseline))
        try:
            accepted = _baseline(settings.baseline, stamp).accepted(path)
        except ConfigError as error:
            problems.append(str(error))
    settings = replace(settings, selected=settings.selected - {_UNPARSABLE})
    return Configured(settings, excluded, accepted, tuple(problems), stamps)


def stamps_of(files: Iterable[str]) -> dict[str, Stamp]:
    return {file: _stamp(file) for file in files}


def _stamp(file: str) -> Stamp:
    try:
        status = os.stat(file)
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


@lru_cache(maxsize=4)
def _baseline(path: Path, _version: Stamp) -> Baseline:
    return read_baseline(path)
