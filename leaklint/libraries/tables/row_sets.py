"""Sets of row numbers or of samples: `set(everything) - set(test)`, and `i not in test`."""

from __future__ import annotations

from leaklint.interpreter.core import Context, Scalar, Table, Value, is_table
from leaklint.interpreter.lists import LIST, Seq
from leaklint.libraries.tables import selecting
from leaklint.libraries.tables.positions import Range, listed_row_numbers
from leaklint.trace.data import Data
from leaklint.trace.marks import NO_MARKS
from leaklint.trace.rows import Side


def _part_of(run: Context, whole: Data, value: Value) -> Data | None:
    """The rows that a value lists, if they were taken from `whole`."""
    if isinstance(value, Range):
        return selecting.pick_rows(run, whole, value) if whole.positions else None
    holds_rows = is_table(value) or (isinstance(value, Seq) and value.holds_rows)
    part = value.as_data() if holds_rows else None
    if part is None or part.positions != whole.positions or part.rows.sources != whole.rows.sources:
        return None
    return part if whole.rows.sides < part.rows.sides else None


def difference(run: Context, left: Value, right: Value) -> Value | None:
    """Only arrays are subtracted one by one."""
    pool, gone = listed_row_numbers(left), listed_row_numbers(right)
    if pool and pool.type == LIST:
        if gone and gone.type == LIST:
            return Table(selecting.at_positions(run, pool, gone._replace(inverse=True)))
        whole: Data | None = pool
    else:
        whole = left.as_data() if isinstance(left, Seq) and left.holds_rows else None
    part = whole and _part_of(run, whole, right)
    rows = whole and part and whole.rows.without(part.rows)
    return Table(whole.on(rows, part.history)) if whole and part and rows else None


def membership(run: Context, item: Value, among: Value, *, inside: bool) -> Value | None:
    """The test `i in among`, for the row number that a loop has come to."""
    if isinstance(item, Scalar) and item.numbers:
        whole = Data.positions_in(item.numbers)
    elif is_table(item) and item.data.single and item.data.positions:
        whole = item.data._replace(single=False)
    else:
        return None
    part = _part_of(run, whole, among)
    sides: list[Side] = list(part.rows.sides - whole.rows.sides) if part else []
    if len(sides) != 1:
        return None
    mask = whole.vector(NO_MARKS).one_at_a_time()
    return Table(mask._replace(test=(sides[0] if inside else sides[0].other,)))
