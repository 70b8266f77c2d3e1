"""Notes where prepared parts go out of sight, and so may well be trained on and scored."""

from __future__ import annotations

from collections.abc import Sequence

from leaklint.interpreter.alternatives import tables_in
from leaklint.interpreter.core import Context, Value
from leaklint.trace.data import Data
from leaklint.trace.facts import Handover, Learn, Prediction
from leaklint.trace.marks import has_mark, source_columns


def note(run: Context, values: Sequence[Value], *, trains: bool = False) -> None:
    if not run.trace.count(Learn):
        return
    tables = [data for data in tables_in(list(values)) if not data.positions]
    for data in tables:
        is_part = all(block.sides for block in data.rows.blocks)
        labels = None if is_part else _labels_of(data, tables)
        if (is_part or labels) and _is_prepared(data):
            run.trace.add(Handover(run.site, data, trains, labels))


def _is_prepared(data: Data) -> bool:
    marks = data.marks
    return has_mark(Learn, marks) and not has_mark(Prediction, marks)


def _labels_of(data: Data, tables: list[Data]) -> Data | None:
    """In `f(train_x, train["y"], test_x, test["y"])`, both files are seen to have labels."""
    if len(tables) != 4:
        return None
    plain = [t for t in tables if t.series and t.name and not _is_prepared(t)]
    if len(plain) != 2 or source_columns(plain[0].marks) != source_columns(plain[1].marks):
        return None
    own = [column for column in plain if column.rows == data.rows]
    return own[0] if len(own) == 1 else None
