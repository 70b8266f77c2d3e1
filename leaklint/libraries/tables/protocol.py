"""What Python's own syntax does to a table of any library: brackets, dots, loops, unpacking."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from leaklint.interpreter.core import NONE, Call, Const, Context, Scalar, Table, Value
from leaklint.interpreter.functions import Function
from leaklint.interpreter.library import Library
from leaklint.interpreter.lists import Seq
from leaklint.interpreter.values import Unknown, text_of
from leaklint.libraries.tables import cells, labels, selecting, shapes, time
from leaklint.libraries.tables.cells import TableView
from leaklint.libraries.tables.column_expressions import Expression
from leaklint.libraries.tables.storing import store, with_column
from leaklint.trace.data import UNKNOWN_TYPE, Data
from leaklint.trace.kinds import RowEffect, TimeKind
from leaklint.trace.marks import NO_MARKS, Marks, has_mark, is_named, outside_row
from leaklint.trace.table_facts import Timing


def called_on(run: Context, value: Value, table: Table) -> Value:
    """A function or a column expression stands for what it gives on the table."""
    if isinstance(value, Seq) and value.is_tuple and any(map(_is_deferred, value.items)):
        return Seq((called_on(run, item, table) for item in value.items), is_tuple=True)
    return run.call(value, Table(table.data)) if _is_deferred(value) else value


def _is_deferred(value: Value) -> bool:
    return isinstance(value, Function | Expression)


@dataclass(eq=False)
class Indexer(Value):
    """`.loc`, `.iloc`, `.at`: like the table's own brackets, but rows come first."""

    table: Table

    @property
    def marks(self) -> Marks:
        return self.table.marks

    def item(self, run: Context, key: Value) -> Value:
        key = called_on(run, key, self.table)
        return selecting.subscript(run, self.table.data, key, rows_first=True)

    def set_item(self, run: Context, key: Value, value: Value) -> None:
        key = called_on(run, key, self.table)
        cells.change(self.table, store(run, self.table.data, key, value, rows_first=True))


def get_item(call: Call) -> Value:
    run, table, key = call.run, call.table, call.get(0, "key") or NONE
    data = table.data
    # `df["name"]` is the commonest operation of all, so it takes a short cut.
    if type(key) is Const and key.text is not None and not (key.own or data.series):
        return TableView(data.column(key.text), partial(table.set_item, run, key))
    result = selecting.subscript(run, data, called_on(run, key, table), rows_first=False)
    if isinstance(result, Table) and result.data.series and not table.data.series:
        return TableView(result.data, partial(table.set_item, run, key))
    return result


def _set_item(call: Call) -> Value:
    key, value = called_on(call.run, call.get(0) or NONE, call.table), call.get(1) or NONE
    cells.change(call.table, store(call.run, call.table.data, key, value, rows_first=False))
    return NONE


def _get_attribute(call: Call) -> Value:
    data, name = call.table.data, text_of(call.get(0) or NONE)
    if data.series and name in time.CALENDAR_PARTS and has_mark(Timing, data.marks):
        return Table(time.timed(call.run, data, TimeKind.CALENDAR)._replace(positions=False))
    # The name of one row, or of one group, is its label and not a column's.
    if data.series and name == "name" and data.by is None and not data.single:
        return Const(data.name) if data.name and is_named(data.name) else Scalar()
    return Table(data) if data.series else get_item(call)


def _set_attribute(call: Call) -> Value:
    run, table, name, value = call.run, call.table, call.get(0) or NONE, call.get(1) or NONE
    if text_of(name) == "columns":
        table.data = shapes.relabel(table.data, value)
    elif text_of(name) == "index":
        table.data = time.with_index(
            run, table.data, value.as_data() or table.data.vector(NO_MARKS)
        )
    elif text_of(name) == "name":
        table.data = table.data._replace(name=text_of(value)) if table.data.series else table.data
    elif not (table.data.series or _is_same_field(table.data, text_of(name), value)):
        table.data = with_column(run, table.data, text_of(name), value)
    return NONE


def _is_same_field(data: Data, name: str, value: Value) -> bool:
    """`batch.y = batch.y.long()` does not make a batch's labels one of its columns."""
    return not data.frame and name not in data.columns and value.marks == data.marks_of(name)


def each_row(data: Data) -> Table:
    return Table(data.one_at_a_time())


def _iterate(call: Call) -> Value:
    data = call.table.data
    if data.frame and not data.series and not data.single:
        return labels.of_table(call.run, call.table)
    return Seq((), each_row(data))


def _unpack(call: Call) -> Value:
    """Several values from an unknown call, or the cells of one row."""
    table, count = call.table, call.const(0)
    count = count if isinstance(count, int) else 0
    # A file that is unpacked into many names holds several arrays, each with rows of its own.
    is_bundle = isinstance(table, Unknown) and table.was_read and count > 2
    if table.known and not is_bundle and (table.data.certain or table.data.single or count < 2):
        return Seq(Table(table.data.each(outside_row)) for _ in range(count))
    reason = "one of several results of a call that is not understood"
    if table.known and count == 2:
        # As with `X, y = prepare(df)`. Were they two parts, no score on them would be held out.
        return Seq(Table(table.data.each(outside_row)) for _ in range(count))
    return Seq(call.run.unknown(reason, outside_row(table.marks)) for _ in range(count))


def _other(call: Call) -> Value:
    if call.name in ("fit", "train"):
        call.run.lose(
            f"`{call.receiver_words}` is fitted, but is not known to be a model", fit=True
        )
    data = cells.cellwise(call).after(call.run.site, RowEffect.UNKNOWN)
    return Table(data._replace(exact=False, complete=False, type=UNKNOWN_TYPE))


LIBRARY = Library(
    packages=(),
    table_methods={
        "__getitem__": get_item,
        "__setitem__": _set_item,
        "__getattr__": _get_attribute,
        "__setattr__": _set_attribute,
        "__iter__": _iterate,
        "__unpack__": _unpack,
        "__other__": _other,
    },
    list_methods={"__other__": labels.as_array, "__getattr__": labels.attribute},
)
