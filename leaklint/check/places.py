"""Which diagnostics stand at the same place, and which of those is reported."""

from __future__ import annotations

from collections.abc import Iterable

from leaklint.diagnostic import Diagnostic, Severity


def position(d: Diagnostic) -> tuple[int, int, int, str, int, int]:
    return d.cell or 0, d.line, d.column, d.code, d.end_line, d.end_column


def weight(d: Diagnostic) -> tuple[int, bool]:
    """Of several findings of one rule at one place, the heaviest is reported."""
    return list(Severity).index(d.severity), d.confidence == "high"


def one_for_each_place(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    """One call may lead to several causes, but it gets one finding of each rule."""
    chosen: dict[object, Diagnostic] = {}
    for d in sorted(diagnostics, key=weight, reverse=True):
        chosen.setdefault((position(d), d.fingerprint), d)
    return sorted(chosen.values(), key=position)
