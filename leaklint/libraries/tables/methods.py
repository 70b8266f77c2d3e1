"""Small methods and attributes that the tables of several libraries have."""

from __future__ import annotations

from collections.abc import Callable

from leaklint.interpreter.core import NONE, Call, Context, Handler, Scalar, Table, Value
from leaklint.interpreter.lists import Seq, pair
from leaklint.interpreter.values import text_of
from leaklint.libraries.tables import (
    cells,
    selecting,
    shapes,
    statistics,
)
from leaklint.libraries.tables.protocol import Indexer
from leaklint.libraries.tables.types import ARRAY
from leaklint.trace.data import UNKNOWN_TYPE, Data
from leaklint.trace.facts import Learn, Prediction, Score
from leaklint.trace.kinds import CutKind, RowEffect, TimeKind
from leaklint.trace.marks import NO_MARKS, has_mark, list_marks, outside_row, select_marks
from leaklint.trace.rows import Side
from leaklint.trace.table_facts import Timing


def index(run: Context, table: Table) -> Value:
    data = table.data
    pooled = select_marks(Learn, data.marks) if data.rows.source.aggregate else NO_MARKS
    if pooled or has_mark(Score, data.marks):
        # The order of an aggregate's index, or what is left of it, tells of its values.
        return Scalar(outside_row(data.marks))
    dates = [
        Timing(t.site, TimeKind.DATE, t.column)
        for t in list_marks(Timing, data.history)
        if t.kind == TimeKind.INDEX
    ]
    return Table(data.vector(frozenset(dates))._replace(positions=True, type=UNKNOWN_TYPE))


def size(data: Data) -> Scalar:
    if data.single and data.turn and data.turn.running:
        # The length of one sample counts its parts, not rows.
        return Scalar(key=("size", data.rows, data.turn, data.marks))
    count = Scalar(key=("size", data.rows))
    count.size = data.rows
    return count


def shape(run: Context, table: Table) -> Value:
    return Seq([size(table.data), Scalar()], Scalar(), is_tuple=True)


def as_array(run: Context, table: Table) -> Value:
    return Table(table.data._replace(frame=False, type=ARRAY))


def transposed(data: Data) -> Table:
    return Table(data if data.series else data._replace(transposed=not data.transposed))


def unique(call: Call) -> Value:
    data = call.table.data
    if data.positions or has_mark((Prediction, Score), data.marks):
        return Table(data.after(call.run.site, RowEffect.UNKNOWN))
    return cells.Levels(data)


def set_value(call: Call) -> Value:
    if len(call.args) == 3:
        Indexer(call.table).set_item(call.run, pair(*call.args[:2]), call.args[2])
    return call.table


def most_common(call: Call) -> Value:
    entry = Scalar(outside_row(call.table.marks))
    return Seq((), pair(entry, entry))


def filter_rows(call: Call) -> Value:
    data, first = call.table.data, call.get("condition")
    if first and (condition := first.operate(call.run, lambda real: real)):
        first = call.run.call(condition, call.table)
    if first is None:
        return Table(data.blurred())
    return selecting.subscript(call.run, data, first, rows_first=False)


def by_rows(element: Callable[[Data], Value]) -> Handler:
    return lambda call: Seq((), element(call.table.data))


def items(data: Data) -> Value:
    if data.series:
        return pair(Scalar(), Scalar(outside_row(data.marks)))
    return pair(Scalar(), Table(data.some_column()))


def to_frame(call: Call) -> Value:
    data, name = call.table.data, call.get("name")
    return Table(shapes.relabel(data, Seq([name])) if name else data.as_table())


def add_affix(call: Call) -> Value:
    data, affix = call.table.data.as_table(), text_of(call.get("affix") or NONE)
    pattern = f"{affix}{{}}" if call.name == "add_prefix" else f"{{}}{affix}"
    columns = {pattern.replace("{}", name): marks for name, marks in data.columns.items()}
    return Table(data._replace(columns=columns, complete=False))


def pipe(call: Call) -> Value:
    function = call.get("func") or NONE
    return call.run.call(function, call.table, *call.args[1:], **call.kwargs)


def take_rows(call: Call) -> Value:
    index = call.get("indices")
    if index is None or call.const("axis") in (1, "columns") or not index.as_data():
        return Table(call.table.data.blurred().after(call.run.site, RowEffect.UNKNOWN))
    return selecting.subscript(call.run, call.table.data, index, rows_first=True)


def aggregate(call: Call) -> Value:
    return statistics.statistic(call.with_args(axis=call.get("axis") or NONE))


def any_or_all(call: Call) -> Value:
    data = call.table.data
    if statistics.across_rows(call.get("axis")) and not data.single:
        return Scalar(select_marks(Learn, data.marks))
    cut = call.run.cut(CutKind.CONDITION, (call.name, data.marks, data.test))
    return Table(data.vector(data.marks)._replace(test=(Side(cut, 1),)))


def same(call: Call) -> Value:
    return Table(call.table.data)


def to_array(call: Call) -> Value:
    return as_array(call.run, call.table)


def transpose(call: Call) -> Value:
    return same(call) if call.values else transposed(call.table.data)


def on_first_argument(handler: Handler) -> Handler:
    """`np.append(a, b)` from the handler of `a.append(b)`."""

    def handle(call: Call) -> Value:
        assert call.signature
        value = call.get(call.signature.first) or NONE
        data = None if isinstance(value, Scalar) else value.as_data()
        return handler(call.as_method(Table(data))) if data else Scalar(call.marks)

    return handle
