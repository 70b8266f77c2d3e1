"""Diagnostics as the plain dictionaries of the Language Server Protocol."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from leaklint import paths
from leaklint.diagnostic import Diagnostic, Edit, Location, Severity
from leaklint.report.results import Entry, Excerpt, Report
from leaklint.report.text import as_json, in_cell

Json = dict[str, Any]
LineOf = Callable[[str, int | None, int], str]
"""Gives the text of a line from its path, cell and number; "" past the end."""
UriOf = Callable[[str, int | None], str]
"""Gives the URI of a script or cell from its path and cell number."""

_SEVERITIES = {Severity.ERROR: 1, Severity.WARNING: 2, Severity.NOTE: 3}


def position(text: str, line: int, column: int, encoding: str = "utf-16") -> Json:
    """A position on the line `text`, in the units of `utf-8`, `utf-16` or `utf-32`."""
    before = text[: column - 1]
    match encoding:
        case "utf-8":
            character = len(before.encode("utf-8", "surrogatepass"))
        case "utf-32":
            character = len(before)
        case _:
            character = len(before.encode("utf-16-le", "surrogatepass")) // 2
    return {"line": line - 1, "character": character}


def to_range(
    path: str, at: Diagnostic | Location | Edit, line_of: LineOf, encoding: str = "utf-16"
) -> Json:
    return {
        "start": position(line_of(path, at.cell, at.line), at.line, at.column, encoding),
        "end": position(line_of(path, at.cell, at.end_line), at.end_line, at.end_column, encoding),
    }


def to_diagnostic(d: Diagnostic, line_of: LineOf, uri_of: UriOf, encoding: str = "utf-16") -> Json:
    """For an editor, where each cell is a document of its own."""
    related = [
        _related(uri_of(at.path, at.cell), to_range(at.path, at, line_of, encoding), at.message)
        for at in d.related
    ]
    return _diagnostic(d, to_range(d.path, d, line_of, encoding), d.message, related)


def render(report: Report) -> str:
    """One `publishDiagnostics` for each checked file. A notebook counts as its raw JSON."""
    published = [
        {"uri": _uri(file.path), "diagnostics": [_in_file(entry) for entry in file.entries]}
        for file in report.files
        if file.entries or not (file.errors or file.notice)
    ]
    return as_json(published)


def _in_file(entry: Entry) -> Json:
    own, *others = entry.excerpts
    related = [
        _related(_uri(e.location.path), _file_range(e), in_cell(e.location, e.location.message))
        for e in others
    ]
    message = in_cell(own.location, entry.diagnostic.message)
    return _diagnostic(entry.diagnostic, _file_range(own), message, related)


def _file_range(excerpt: Excerpt) -> Json:
    at, (first, last) = excerpt.location, excerpt.file_lines
    if at.cell is not None:
        return {"start": position("", first, 1), "end": position("", last + 1, 1)}
    return {
        "start": position(excerpt.lines[0], at.line, at.column),
        "end": position(excerpt.lines[-1], at.end_line, at.end_column),
    }


def _diagnostic(d: Diagnostic, span: Json, message: str, related: list[Json]) -> Json:
    return {
        "range": span,
        "severity": _SEVERITIES[d.severity],
        "code": d.code,
        "source": "leaklint",
        "message": f"{message}\n{d.help}" if d.help else message,
        "relatedInformation": related,
        "data": {"rule": d.rule, "cell": d.cell, "fingerprint": d.fingerprint},
    }


def _related(uri: str, span: Json, message: str) -> Json:
    return {"location": {"uri": uri, "range": span}, "message": message}


def _uri(path: str) -> str:
    return paths.absolute(path).as_uri()
