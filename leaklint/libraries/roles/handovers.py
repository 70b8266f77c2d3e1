"""Notes where prepared parts go out of sight, and so may well be trained on and scored."""

from __future__ import annotations

from collections.abc import Sequence

from leaklint.interpreter.alternatives import tables_in
from leaklint.interpreter.core import Context, Value
from leaklint.trace.facts import Handover, Learn, Prediction
from leaklint.trace.marks import has_mark


def note(run: Context, values: Sequence[Value], *, trains: bool = False) -> None:
    for data in tables_in(list(values)) if run.trace.count(Learn) else ():
        if not data.rows.sides or data.positions:
            continue
        marks = data.marks
        if has_mark(Learn, marks) and not has_mark(Prediction, marks):
            run.trace.add(Handover(run.site, data, trains))
