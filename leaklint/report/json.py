"""leaklint's own JSON report."""

from __future__ import annotations

from leaklint.diagnostic import Diagnostic
from leaklint.report.results import Report
from leaklint.report.text import as_json

VERSION = 1
_KEYS = (
    *("path", "code", "rule", "severity", "confidence", "message", "help"),
    *("cell", "line", "column", "end_line", "end_column", "related", "fix", "no_fix"),
    "fingerprint",
)


def render(report: Report) -> str:
    content = {
        "version": VERSION,
        "diagnostics": [_diagnostic(entry.diagnostic) for entry in report.entries],
        "errors": [{"path": path or "", "message": message} for path, message in report.errors],
        "untraced": [{"path": path, **vars(lost)} for path, lost in report.untraced],
    }
    return as_json(content)


def _diagnostic(d: Diagnostic) -> dict[str, object]:
    fields = {key: getattr(d, key) for key in _KEYS}
    fix = dict(vars(d.fix)) if d.fix and (d.fix.edits or d.fix.diffs) else None
    if fix and not fix["diffs"]:
        del fix["diffs"]
    return {**fields, "fix": fix}
