"""The scores of the two versions side by side, as text or JSON."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from statistics import fmean

from leaklint import paths
from leaklint.diagnostic import Diagnostic, Location
from leaklint.measure.pairing import Measured
from leaklint.report.style import Paint
from leaklint.report.text import as_json, inert

VERSION = 1
Unmeasured = tuple[Diagnostic, str]

_DIRECTIONS = {True: "higher is better", False: "lower is better", None: ""}


def as_text(scores: Sequence[Measured], left: Sequence[Unmeasured], paint: Paint) -> str:
    lines = [line for score in scores for line in _lines(score, paint)]
    lines += (inert(f"{_place(d)}  {d.code} not measured: {why}") for d, why in left)
    if scores:
        lines.append("A small change on this data does not excuse a leak.")
    return "".join(line + "\n" for line in lines)


def _lines(score: Measured, paint: Paint) -> Iterator[str]:
    before, after = fmean(score.before), fmean(score.after)
    digits = _digits(before, after)
    causes = "; ".join(f"{d.code}, {_line(d)}" for d in score.findings)
    yield (
        f"{paint(inert(_place(score.place)), bold=True)}  {inert(score.metric.call)}  "
        f"as written {paint(f'{before:.{digits}f}', 'red', bold=True)}  "
        f"without the leak {paint(f'{after:.{digits}f}', 'green', bold=True)}  ({causes})"
    )
    notes = [score.metric.name, _DIRECTIONS[score.metric.higher_is_better]]
    time, times = score.time
    if times > 1 or _place(score.shown_at) != _place(score.place):
        notes.append(f"shown at {_line(score.shown_at)}" + f" ({time} of {times})" * (times > 1))
    if any(notes):
        yield "  " + inert(", ".join(filter(None, notes)))
    if (repeats := len(score.before)) > 1:
        spans = [
            f"{min(side):.{digits}f} to {max(side):.{digits}f}"
            for side in (score.before, score.after)
        ]
        is_fixed = len({*score.before}) == len({*score.after}) == 1
        spread = "the same each time" if is_fixed else f"{spans[0]} as written, {spans[1]} without"
        yield f"  mean of {repeats} seeds: {spread}"


def _digits(before: float, after: float) -> int:
    """Two decimals, or as many as it takes to tell the numbers apart."""
    apart = (n for n in range(2, 7) if round(before, n) != round(after, n))
    return next(apart, 2)


def _place(at: Location | Diagnostic) -> str:
    cell = "" if at.cell is None else f"cell {at.cell}:"
    return f"{paths.shown(at.path)}:{cell}{at.line}"


def _line(at: Location | Diagnostic) -> str:
    return f"line {at.line}" if at.cell is None else f"cell {at.cell}, line {at.line}"


def as_data(
    path: str, scores: Sequence[Measured], left: Sequence[Unmeasured], errors: Sequence[str]
) -> str:
    return as_json(
        {
            "version": VERSION,
            "scores": list(map(_score, scores)),
            "not_measured": [{**_keys(d), "code": d.code, "reason": why} for d, why in left],
            "errors": [{"path": path, "message": message} for message in errors],
        }
    )


def _score(score: Measured) -> dict[str, object]:
    return {
        **_keys(score.place),
        "metric": score.metric.call,
        "measures": score.metric.name or None,
        "higher_is_better": score.metric.higher_is_better,
        "shown_at": _keys(score.shown_at),
        "codes": sorted({d.code for d in score.findings}),
        # JSON has no NaN, which is what a fold that fails is scored as.
        "before": [value if math.isfinite(value) else None for value in score.before],
        "after": [value if math.isfinite(value) else None for value in score.after],
    }


def _keys(at: Location | Diagnostic) -> dict[str, object]:
    return {"path": paths.shown(at.path), "cell": at.cell, "line": at.line}
