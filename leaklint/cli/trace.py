"""`leaklint trace`: what the analysis understood of one file."""

from __future__ import annotations

import sys
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path

from leaklint import paths
from leaklint.check.tracing import trace_document
from leaklint.cli import console
from leaklint.cli.stdin import read_stdin
from leaklint.config import Overrides, SettingsCache, settings_for
from leaklint.diagnostic import Location
from leaklint.project.file_check import read_bytes
from leaklint.report.text import inert, place
from leaklint.report.trace_listing import describe
from leaklint.ruleset import registry
from leaklint.source import SkippedSource, SourceError, read_source, run_deep


def run_trace(file: str, config: Path | None, stdin_filename: str | None, check_tests: bool) -> int:
    path, data = read_stdin(stdin_filename) if file == "-" else (paths.shown(file), None)
    try:
        with redirect_stdout(sys.stderr):
            overrides = Overrides(config, check_tests=check_tests)
            settings = settings_for(Path(path), SettingsCache(overrides=overrides))
            hints, project = settings.hints, settings.project_of(path)
            errors = list(registry.load().failures)
            source = read_source(path, read_bytes(path) if data is None else data)
            rows = run_deep(
                lambda: describe(trace_document(source.parse(), hints, errors, project=project))
            )
    except SkippedSource as skipped:
        console.tell("note", f"{path}: {skipped}")
        return 0
    except SourceError as error:
        console.tell("error", f"{path}: {error}")
        return 2
    console.write(sys.stdout, _lay_out(path, rows))
    for message in errors:
        console.tell("error", message)
    return 2 if errors else 0


def _lay_out(path: str, rows: list[tuple[Location | None, str]]) -> str:
    paint = console.painter(sys.stdout)
    places = [_place(at, path) if at else "" for at, _ in rows]
    width = max(map(len, places), default=0)
    lines = [paint(inert(path), bold=True)]
    for where, (_, text) in zip(places, rows, strict=True):
        margin = f"  {paint(where.ljust(width), 'blue')}  " if where else ""
        lines.append(margin + inert(text))
    return "".join(line + "\n" for line in lines)


def _place(at: Location, path: str) -> str:
    return place(replace(at, path=paths.shown(at.path)), path=at.path != path)
