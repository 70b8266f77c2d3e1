"""The findings that other programs have in an open file, such as a helper module."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from leaklint.check.lint import Outcome, lint_document
from leaklint.check.places import position
from leaklint.config import ConfigError, SettingsCache
from leaklint.diagnostic import Diagnostic
from leaklint.editor.project import Configured
from leaklint.project.dependents import possible_dependents
from leaklint.project.discovery import Finder
from leaklint.project.file_check import read_bytes
from leaklint.ruleset.selection import UNUSED_SUPPRESSION
from leaklint.source import Document, SkippedSource, SourceError, read_source

# Each caller is analysed again after every edit.
MAX_CALLERS = 8
MAX_CANDIDATES = 40


def candidates_for(path: str, configured: Configured) -> list[str]:
    """The programs that may depend on a file, the nearest first."""
    project = configured.settings.project_of(path)
    if not os.path.isfile(path):
        return []
    try:
        found = Finder(SettingsCache()).among(
            Path(project.root), possible_dependents([path], project)
        )
    except ConfigError:  # It is shown once a file that it holds for is opened.
        return []
    nearest = sorted(map(str, found), key=lambda other: -len(os.path.commonpath([path, other])))
    return nearest[:MAX_CANDIDATES]


def lint_callers(
    document: Document, candidates: Iterable[str], configured: Configured, *, pictures: bool = False
) -> dict[str, Outcome]:
    """The outcomes of those candidates that reach the document. Call it inside `run_deep`."""
    settings = configured.settings
    project = replace(settings.project_of(document.path), unsaved=document)
    callers = {}
    for path in candidates:
        try:
            caller = read_source(path, read_bytes(path)).parse()
        except (SourceError, SkippedSource):
            continue
        outcome = lint_document(caller, settings, project=project, fixes=False, pictures=pictures)
        if document.path in outcome.reach.followed:
            callers[path] = outcome
        if len(callers) == MAX_CALLERS:
            break
    return callers


def with_callers(
    path: str, own: Outcome, callers: Sequence[Outcome], configured: Configured
) -> list[Diagnostic]:
    """A file's own findings, and one for each cause in it that a caller reaches."""
    excused = {d for outcome in callers for d in outcome.excused if d.code == UNUSED_SUPPRESSION}
    kept = [d for d in configured.unaccepted(own) if replace(d, fingerprint="") not in excused]
    taken = {position(d) for d in own.diagnostics}
    reached: dict[object, Diagnostic] = {}
    for placed in (placed for outcome in callers for placed in outcome.placed):
        cause = placed.cause.diagnostic if placed.cause else None
        if cause is None or cause.path != path or position(cause) in taken:
            continue
        if not (configured.accepts(cause) or configured.accepts(placed.diagnostic)):
            first = reached.get(position(cause), cause)
            related = tuple(dict.fromkeys([*first.related, cause.related[-1]]))
            reached[position(cause)] = replace(first, related=related)
    return sorted([*kept, *reached.values()], key=position)
