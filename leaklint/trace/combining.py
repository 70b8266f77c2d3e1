"""One table from several: under each other, next to each other, or from two branches."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce

from leaklint.trace.data import FURTHER_COLUMNS, MAX_COLUMNS, UNKNOWN_TYPE, Data
from leaklint.trace.kinds import CutKind, GuessKind
from leaklint.trace.marks import (
    NO_MARKS,
    ONE_OF_SEVERAL,
    Flag,
    Marks,
    outside_row,
    select_marks,
    shift_origins,
)
from leaklint.trace.rows import Side, union
from leaklint.trace.table_facts import Guess, RowOrder, Timing


def stacked(parts: Sequence[Data]) -> Data:
    """Tables put under each other."""
    rows = union(part.rows for part in parts)
    history = NO_MARKS.union(*(part.history for part in parts))
    if all(part.series for part in parts):
        marks = NO_MARKS.union(*(part.marks for part in parts))
        return _shared(parts)._replace(rows=rows, rest=marks, history=history, test=None)
    tables = [part.as_table() for part in parts]
    listed = [name for table in tables for name in table.columns]
    if len(rows.sources) == 1:
        # A column that was taken out of some parts is blank on their rows.
        lacking = [table.dropped for table in tables if table.rest is not None] or [frozenset()]
        listed += sorted(frozenset.union(*lacking) - frozenset.intersection(*lacking))
    # The tables of two branches mostly differ in one column of many.
    alike = dict(tables[0].columns.items() & tables[-1].columns.items()) if len(parts) < 3 else {}
    columns = {
        name: alike.get(name) or NO_MARKS.union(*(_marks_in(table, name) for table in tables))
        for name in [*dict.fromkeys(listed)][: 2 * MAX_COLUMNS]
    }
    rests = [table.rest for table in tables if table.rest is not None]
    return _shared(tables)._replace(
        rows=rows,
        columns=columns,
        rest=NO_MARKS.union(*rests) if rests else None,
        history=history,
        dropped=frozenset().union(*(table.dropped for table in tables)),
        exact=all(table.exact for table in tables),
        complete=all(table.complete for table in tables),
    )


def _marks_in(table: Data, name: str) -> Marks:
    if name not in table.columns and (table.rest is None or name in table.dropped):
        return frozenset([Flag(table.rows, None)])
    return table.marks_of(name)


def lined_up(array: Data, table: Data) -> Data:
    """`array` as `table`'s rows see it: next to `x[1:]`, `y[:-1]` holds the row before.

    Frames line up by their index instead, and so are left as they are.
    """
    if array.frame or array.single:
        return array
    if array.shuffled and array.row_order.changes > table.row_order.changes:
        return array.each(outside_row)
    if array.rows == table.rows:
        return array
    # Padding that was stacked on to the array is of another source.
    blocks = [block for block in array.rows.blocks if block.source.root in table.rows.sources]
    if len(blocks) != 1:
        return array
    own, other = blocks[0].sides - table.rows.sides, table.rows.sides - blocks[0].sides
    if not all(side.cut.kind == CutKind.POSITION for side in own | other):
        return array
    # A shorter array that starts on the same row was padded in front.
    offset = _skipped(own, 1) - _skipped(other, 1) or -_skipped(own, 0) * (not other)
    return array.each(lambda marks: shift_origins(marks, offset, offset)) if offset else array


def _skipped(sides: Iterable[Side], number: int) -> int:
    """How many rows slices leave out at the start (1) or the end (0). An unknown bound counts 1."""
    bounds = (side.cut.bound for side in sides if side.number == number)
    return sum(abs(b) if isinstance(b, int) and (b > 0) == bool(number) else 1 for b in bounds)


def side_by_side(parts: Sequence[Data]) -> Data:
    """Tables put next to each other. The first that is not just a lookup gives the rows."""
    tables = [lined_up(part, parts[0]).as_table() for part in parts]
    columns: dict[str, Marks] = {}
    for table in tables:
        for name, marks in table.columns.items():
            if len(columns) >= MAX_COLUMNS and name not in columns:
                name, marks = FURTHER_COLUMNS, outside_row(marks)
            columns[name] = columns.get(name, NO_MARKS) | marks
    open_tables = [table for table in tables if table.rest is not None]
    dropped = frozenset().union(*(table.dropped for table in open_tables))
    return _shared(tables)._replace(
        columns=columns,
        rest=NO_MARKS.union(*(t.rest or NO_MARKS for t in open_tables)) if open_tables else None,
        history=tables[0].history.union(*(select_marks(Timing, table.history) for table in tables)),
        dropped=dropped.difference(columns),
        exact=all(table.exact for table in tables),
        complete=all(table.complete for table in open_tables),
    )


def either(a: Data, b: Data) -> Data:
    """What a name holds after two branches. Of two tables with other rows, `a` is followed."""
    if a.rows != b.rows:
        if a.rows.sources != b.rows.sources:
            a = a._replace(certain=False).assuming(Guess(GuessKind.BRANCH, None, "the table"))
        return a._replace(
            exact=a.exact and b.exact and a.columns.keys() == b.columns.keys(),
            history=a.history | {ONE_OF_SEVERAL},
            type=a.type if a.type == b.type else UNKNOWN_TYPE,
            row_order=a.row_order.common(b.row_order),
        )
    both = stacked([a, b])
    exact = both.exact and a.columns.keys() == b.columns.keys()
    return both._replace(exact=exact, test=a.test if a.test == b.test else None)


def _shared(parts: Sequence[Data]) -> Data:
    """The first part, with what is known of all of them."""
    first = parts[0]
    return first._replace(
        certain=all(part.certain for part in parts),
        guesses=first.guesses.union(*(part.guesses for part in parts)),
        type=first.type if all(part.type == first.type for part in parts) else UNKNOWN_TYPE,
        row_order=reduce(RowOrder.common, (part.row_order for part in parts)),
    )
