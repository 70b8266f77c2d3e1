"""GitLab's code quality report."""

from __future__ import annotations

from leaklint import paths
from leaklint.diagnostic import Severity
from leaklint.report.results import Entry, Report
from leaklint.report.text import as_json, in_cell

_SEVERITIES = {Severity.ERROR: "critical", Severity.WARNING: "major", Severity.NOTE: "info"}


def render(report: Report) -> str:
    return as_json([_issue(entry) for entry in report.entries])


def _issue(entry: Entry) -> dict[str, object]:
    d = entry.diagnostic
    first, last = entry.excerpts[0].file_lines
    return {
        "description": in_cell(d, f"{d.code} {d.message}"),
        "check_name": d.code,
        "fingerprint": d.fingerprint,
        "severity": _SEVERITIES[d.severity],
        "location": {"path": paths.in_repository(d.path), "lines": {"begin": first, "end": last}},
    }
