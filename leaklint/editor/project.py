"""The configuration and baseline that hold for a file, read so that a mistake stops nothing."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from leaklint.check.lint import Outcome
from leaklint.check.places import one_for_each_place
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
    baseline: Baseline | None

    def accepts(self, diagnostic: Diagnostic) -> bool:
        return self.baseline is not None and self.baseline.accepts(diagnostic)

    def unaccepted(self, outcome: Outcome) -> list[Diagnostic]:
        """The findings that the baseline holds neither here nor at their cause."""
        return one_for_each_place(
            placed.diagnostic
            for placed in outcome.placed
            if not any(self.accepts(at.diagnostic) for at in (placed, placed.cause) if at)
        )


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
    baseline = None
    if settings.baseline:
        stamps[str(settings.baseline)] = stamp = _stamp(str(settings.baseline))
        try:
            # A copy, since which files have been renamed may have changed.
            baseline = replace(_baseline(settings.baseline, stamp))
        except ConfigError as error:
            problems.append(str(error))
    settings = replace(settings, selected=settings.selected - {_UNPARSABLE})
    accepted = baseline.accepted(path) if baseline else frozenset()
    return Configured(settings, excluded, accepted, tuple(problems), stamps, baseline)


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
