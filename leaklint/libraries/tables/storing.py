"""Writes into a table: `df[c] = ...`, `df.loc[rows, c] = ...`."""

from __future__ import annotations

import math

from leaklint.interpreter.core import Const, Context, Scalar, Table, Value, is_table
from leaklint.interpreter.lists import Seq, strings
from leaklint.interpreter.values import Slice
from leaklint.libraries.tables.selecting import names_one_column, pick_rows, symbol
from leaklint.trace.combining import lined_up
from leaklint.trace.data import Data, Varies
from leaklint.trace.facts import Learn, Prediction, Score, Split
from leaklint.trace.kinds import Content, CutKind
from leaklint.trace.marks import (
    NO_MARKS,
    UNSURE,
    ColumnPosition,
    Flag,
    FoldNumber,
    Marks,
    Origin,
    has_mark,
    outside_row,
    remove_marks,
    select_marks,
)
from leaklint.trace.node import EMPTY
from leaklint.trace.rows import Rows, Source
from leaklint.trace.table_facts import Pieces, Stored, Timing


def blank(run: Context, rows: Rows | None = None, *, frame: bool) -> Data:
    """A table with nothing in it yet. It takes the rows of what is first put in."""
    return Data(
        rows or Rows.of(Source(run.site, "a new table", blank=True)), EMPTY, NO_MARKS, frame=frame
    )


def is_blank(data: Data) -> bool:
    return not (data.columns or data.rest or data.positions)


def incoming(run: Context, data: Data, value: Value) -> Marks:
    """The marks that `value` brings into the rows of `data`."""
    other = value.as_data() if is_table(value) or isinstance(value, Seq) else None
    # Whether a value is missing says nothing of what it is.
    if other and other.rows.sources & data.rows.sources and other.content != Content.MISSING_MASK:
        return run.applied(lined_up(other, data).marks)
    return run.applied(outside_row(value.marks))


def _is_missing(value: Value) -> bool:
    constant = value.value if isinstance(value, Const) else 0
    return constant is None or (isinstance(constant, float) and math.isnan(constant))


def with_column(run: Context, data: Data, name: str, value: Value, *, partly: bool = False) -> Data:
    marks = remove_marks((Stored, Varies), incoming(run, data, value))
    if is_table(value) and not value.data.certain:
        marks |= {UNSURE}
    if partly:
        marks |= remove_marks(Flag, data.marks_of(name))
    elif isinstance(value, Const):
        marks |= {Flag(data.rows, None if _is_missing(value) else value.value)}
    data.rows.source.note_added(name)
    return data.assign(name, marks | {Stored(run.site, name, partly)})


def store(run: Context, data: Data, key: Value, value: Value, *, rows_first: bool) -> Data:
    rows: Value | None = None
    columns: Value | None = key
    if isinstance(key, Seq) and key.is_tuple and len(key.items) > 1:
        rows, columns = key.items[0], key.items[-1]
    elif rows_first or data.series or data.frame is False or _is_rows(key):
        rows, columns = key, None
    if isinstance(rows, Slice) and rows.whole:
        rows = None
    if isinstance(rows, Slice) and is_table(value) and value.data.rows.sources == data.rows.sources:
        # In `lag[1:] = y[:-1]`, each value lands on the row after its own.
        value = Table(lined_up(value.data, pick_rows(run, data, rows))._replace(rows=data.rows))
    if is_blank(data) and (source := value.as_data() if _holds_rows(value) else None):
        data = _adopt(run, data, source, rows)
    if rows is not None:
        value = _under_mask(run, data, rows, value)
    if columns is None or (isinstance(columns, Slice) and columns.whole):
        marks = incoming(run, data, value)
        return data.plus(marks if data.series or is_blank(data) else outside_row(marks))
    return _store_columns(run, data, columns, value, partly=rows is not None)


def _holds_rows(value: Value) -> bool:
    """A table, or one row as a list of cells."""
    cells = value.items if isinstance(value, Seq) else ()
    return is_table(value) or any(is_table(cell) and cell.data.single for cell in cells)


def _is_rows(key: Value) -> bool:
    return isinstance(key, Slice) or is_table(key)


def _adopt(run: Context, data: Data, source: Data, key: Value | None) -> Data:
    """An empty table takes the rows of what is written into it."""
    rows, history = source.rows, source.history
    if not (source.single and isinstance(key, Scalar)):
        # Each fold writes its own part, and together they fill the table.
        for side in rows.sides:
            if side.cut.kind == CutKind.FOLDS:
                rows = rows.across(side.cut)
        history = remove_marks(Split, history)
    if isinstance(key, Scalar):
        # What is written to one row may have pieces of its own, such as a recording's frames.
        history = remove_marks(Pieces, history).union(*(loop.history for loop in run.loops))
    history |= select_marks(Timing, source.marks)
    return data._replace(
        rows=rows,
        history=history,
        row_order=source.row_order,
        dropped=source.dropped,
        exact=source.exact,
        complete=source.complete,
    )


def _under_mask(run: Context, data: Data, rows: Value, value: Value) -> Value:
    """A value written to some rows also tells which rows those are."""
    if not (is_table(rows)):
        return value
    index = rows.data
    marks = incoming(run, data, value)
    if _is_missing(value) and (index.positions or index.test):
        return Table(data.vector(frozenset([Flag(pick_rows(run, data, rows).rows, None)])))
    if index.positions:
        folds = [
            side.cut for side in index.rows.sides if side.cut.kind == CutKind.FOLDS and side.number
        ]
        if not (folds and isinstance(value, Scalar)):
            return value
        marks |= {FoldNumber(folds[0], select_marks(Split, index.history))}
    elif index.content != Content.MISSING_MASK and not has_mark(Learn, marks):
        # Where a statistic is written to some rows, that statistic is the thing to report.
        marks |= incoming(run, data, rows)
    return Table(data.vector(marks))


def _store_columns(run: Context, data: Data, key: Value, value: Value, *, partly: bool) -> Data:
    if isinstance(key, Const) and isinstance(key.value, int):
        return with_column(
            run, _spread(run, data, value), ColumnPosition(f"#{key.value}"), value, partly=partly
        )
    if isinstance(key, Scalar) and key.text is not None:
        # A frame that starts empty has only the columns that it is given.
        data = data._replace(rest=None) if is_blank(data) and data.frame else data
        return with_column(run, data, key.text, value, partly=partly)
    if names_one_column(key):
        return with_column(run, _spread(run, data, value), symbol(key), value, partly=partly)
    names, closed = strings(key)
    source = value.as_data() if is_table(value) else None
    before = data
    for name in names:
        if source and name in source.columns:
            part: Value = Table(source.column(name))
        else:
            own = frozenset([Origin(data.rows.source, name)])
            part = Table(data.vector(outside_row(value.marks) | own))
        data = with_column(run, data, name, part, partly=partly)
    if closed:
        return data
    others = source._replace(columns={}) if source and source.rest is not None else None
    spread = _spread(run, before, Table(others) if others else value)
    return spread._replace(columns={**spread.columns, **{n: data.columns[n] for n in names}})


def _spread(run: Context, data: Data, value: Value) -> Data:
    """A write to columns that are not known: what was learned may now be in any of them."""
    marks = outside_row(incoming(run, data, value))
    if not is_blank(data):
        marks = remove_marks((Prediction, Score, Timing, Stored, Varies), marks)
    return data.plus(marks)
