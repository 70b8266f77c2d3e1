"""Workflow commands, which GitHub Actions shows as annotations on a pull request."""

from __future__ import annotations

from collections import Counter

from leaklint import paths
from leaklint.diagnostic import Severity
from leaklint.report.results import Entry, Report
from leaklint.report.text import in_cell, inert, place

_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.NOTE: "notice"}
_MOST_SHOWN = 10
_IN_MESSAGE = {ord("%"): "%25", ord("\r"): "%0D", ord("\n"): "%0A"}
_IN_PROPERTY = {**_IN_MESSAGE, ord(":"): "%3A", ord(","): "%2C"}


def render(report: Report) -> str:
    lines = [*_overflow(report), *map(_annotation, report.entries)]
    for path, message in report.errors:
        properties: dict[str, object] = {"file": paths.in_repository(path)} if path else {}
        text = f"{path}: {message}" if path else message
        lines.append(_command("error", {**properties, "title": "leaklint"}, text))
    return "".join(lines)


def _overflow(report: Report) -> list[str]:
    """Says so if GitHub will drop annotations. It comes first, or it might be dropped too."""
    counts = Counter(entry.diagnostic.severity for entry in report.entries)
    if max(counts.values(), default=0) <= _MOST_SHOWN:
        return []
    message = (
        f"GitHub shows at most {_MOST_SHOWN} annotations of each level. "
        f"The step's log has all {counts.total()} findings."
    )
    return [_command("notice", {"title": "leaklint"}, message)]


def _annotation(entry: Entry) -> str:
    d = entry.diagnostic
    first, last = entry.excerpts[0].file_lines
    properties: dict[str, object] = {
        "file": paths.in_repository(d.path),
        "line": first,
        "endLine": last,
    }
    # GitHub takes columns only for one line, and a cell's columns are not the JSON's.
    if d.cell is None and first == last:
        properties |= {"col": d.column, "endColumn": d.end_column}
    properties["title"] = f"leaklint {d.code} ({d.rule})"
    lines = [
        in_cell(d, f"{d.code} {d.message}"),
        *(f"{place(at)}: {at.message}" for at in d.related),
        *([f"help: {d.help}"] if d.help else []),
    ]
    return _command(_LEVELS[d.severity], properties, "\n".join(lines))


def _command(level: str, properties: dict[str, object], message: str) -> str:
    listed = ",".join(f"{key}={str(v).translate(_IN_PROPERTY)}" for key, v in properties.items())
    return inert(f"::{level} {listed}::{message.translate(_IN_MESSAGE)}") + "\n"
