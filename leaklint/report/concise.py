"""One line for each finding."""

from __future__ import annotations

from leaklint.report.results import Report
from leaklint.report.style import SEVERITY_COLOURS, Paint
from leaklint.report.text import inert, place


def render(report: Report, paint: Paint) -> str:
    lines = []
    for d in (entry.diagnostic for entry in report.entries):
        code = paint(d.code, SEVERITY_COLOURS[d.severity], bold=True)
        lines.append(f"{paint(place(d), bold=True)}: {code} {inert(d.message)}\n")
    return "".join(lines)
