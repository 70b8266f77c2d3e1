"""Checks one file from its bytes to plain results. Whatever goes wrong becomes part of them."""

from __future__ import annotations

import gc
import hashlib
import os
import sys
from contextlib import redirect_stdout
from dataclasses import replace
from typing import TYPE_CHECKING

from leaklint import paths
from leaklint.diagnostic import Diagnostic, Fix, Location
from leaklint.project.skipping import may_leak
from leaklint.project.task import Detail, Task
from leaklint.report.results import Entry, Excerpt, FileResult
from leaklint.ruleset.selection import UNUSED_SUPPRESSION
from leaklint.source import SkippedSource, SourceError, SourceFile, read_source, run_deep
from leaklint.source.limits import check_file_size
from leaklint.source.unit_tests import holds_only_tests

if TYPE_CHECKING:
    from leaklint.check.lint import Outcome, Placed


def check(task: Task) -> FileResult:
    try:
        data = read_bytes(task.path) if task.data is None else task.data
        source = read_source(task.path, data)
        if not _worth_parsing(task, source):
            return FileResult(task.path)
        # A plugin that prints must not spoil the report.
        with redirect_stdout(sys.stderr):
            return run_deep(lambda: _analyse(task, source))
    except SkippedSource as skipped:
        return FileResult(task.path, notice=str(skipped))
    except SourceError as error:
        return FileResult(task.path, errors=(str(error),))
    except MemoryError:
        return FileResult(task.path, errors=("needs more memory than is available",))
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # A panic in libcst's native code is no `Exception`.
        from leaklint.ruleset.registry import explain

        return FileResult(task.path, errors=(f"internal error: {explain(error)}",))


def is_plain_script(task: Task) -> bool:
    """Whether `check` would pass over a script unparsed. Asking costs less than handing it over."""
    # A pipe can be read only once, and a notebook's JSON is worth a worker.
    if not task.path.endswith(".py") or task.data is not None or not os.path.isfile(task.path):
        return False
    try:
        return not _worth_parsing(task, read_source(task.path, read_bytes(task.path)))
    except Exception:  # `check` meets it again, and reports it.
        return False


def read_bytes(path: str) -> bytes:
    try:
        with open(path, "rb") as stream:
            check_file_size(os.fstat(stream.fileno()).st_size)
            return stream.read()
    except FileNotFoundError as error:
        cause = "is a link to a file that does not exist" if os.path.islink(path) else None
        raise SourceError(cause or "does not exist") from error
    except OSError as error:
        raise SourceError(f"cannot be read: {error.strerror}") from error


def _worth_parsing(task: Task, source: SourceFile) -> bool:
    if not task.project.check_tests and holds_only_tests(task.path, source.data):
        return False
    if task.parse_all:
        return True
    if UNUSED_SUPPRESSION in task.settings.selected and b"leaklint" in source.data:
        return True
    return may_leak(source, task.project)


def _analyse(task: Task, source: SourceFile) -> FileResult:
    from leaklint.check.lint import lint_document

    document = source.parse()
    _age_everything()
    outcome = lint_document(
        document,
        task.settings,
        project=task.project,
        fixes=task.detail.has_rewrites,
        accepted=task.accepted,
        pictures=task.detail.has_pictures,
        facts=task.detail is Detail.FACTS,
    )
    sources = {source.path: source} if task.detail is Detail.FILE_LINES else None
    diffs: dict[Fix, str] = {}

    def entry(placed: Placed) -> Entry:
        diagnostic = placed.diagnostic
        places = (_location(diagnostic), *diagnostic.related)
        excerpts = tuple(_excerpt(at, outcome, sources) for at in places)
        own, *related = (excerpt.location for excerpt in excerpts)
        fix = diagnostic.fix
        if fix and fix not in diffs:
            from leaklint.report.diff import fix_diff

            diffs[fix] = fix_diff(document, fix)
        diff = diffs[fix] if fix else ""
        cause = entry(placed.cause) if placed.cause else None
        diagnostic = replace(diagnostic, path=own.path, related=tuple(related))
        return Entry(
            diagnostic, excerpts, diff, placed.statement, cause, placed.borrowed, placed.picture
        )

    errors, plan = list(outcome.errors), None
    if task.detail is Detail.PLAN:
        from leaklint.check.fix_plan import plan_fixes

        plan = plan_fixes(document, outcome, task.settings, task.project, task.accepted, errors)
    return FileResult(
        task.path,
        tuple(map(entry, outcome.placed)),
        untraced=outcome.untraced,
        scores=outcome.scores,
        pictures=outcome.pictures,
        facts=outcome.facts,
        errors=tuple(dict.fromkeys(errors)),
        digest=hashlib.sha256(source.data).hexdigest(),
        imports=outcome.imports,
        plan=plan,
        searches=outcome.searches,
        excused=outcome.excused,
        reach=outcome.reach,
    )


def _age_everything() -> None:
    """Moves the syntax trees to the oldest generation. They have no cycles to be searched for."""
    gc.freeze()
    gc.unfreeze()


def _location(d: Diagnostic) -> Location:
    return Location(d.path, d.cell, d.line, d.column, d.end_line, d.end_column, d.label)


def _excerpt(at: Location, outcome: Outcome, sources: dict[str, SourceFile] | None) -> Excerpt:
    lines = outcome.cells[at.path, at.cell].lines[at.line - 1 : at.end_line]
    first, last = at.line, at.end_line
    if sources is not None and at.cell is not None:
        if at.path not in sources:
            sources[at.path] = read_source(at.path, read_bytes(at.path))
        first, last = (sources[at.path].raw_line(at.cell, line) for line in (first, last))
    return Excerpt(
        replace(at, path=paths.shown(at.path)),
        tuple(line.rstrip("\r\n") for line in lines) or ("",),
        (first, last),
    )
