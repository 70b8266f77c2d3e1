"""Small methods and attributes that the tables of several libraries have."""

from __future__ import annotations

import ast
from collections.abc import Callable
from dataclasses import replace

from leaklint.interpreter import operators
from leaklint.interpreter.core import (
    NONE,
    Call,
    Const,
    Context,
    Handler,
    Operator,
    Scalar,
    Table,
    Value,
)
from leaklint.interpreter.lists import Seq, pair
from leaklint.interpreter.values import text_of
from leaklint.libraries.tables import (
    cells,
    column_expressions,
    joining,
    selecting,
    shapes,
    statistics,
)
from leaklint.libraries.tables.column_expressions import Expression
from leaklint.libraries.tables.protocol import Indexer
from leaklint.libraries.tables.storing import with_column
from leaklint.libraries.tables.types import ARRAY
from leaklint.trace.data import UNKNOWN_TYPE, Data
from leaklint.trace.facts import Learn, Prediction, Score
from leaklint.trace.kinds import CutKind, LeadKind, RowEffect, Statistic, TimeKind
from leaklint.trace.marks import (
    NO_MARKS,
    has_mark,
    list_marks,
    outside_row,
    remove_marks,
    select_marks,
)
from leaklint.trace.rows import Side
from leaklint.trace.table_facts import Lead, Pieces, Timing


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
    if data.series:
        return Table(data)
    history = data.history if data.single else remove_marks(Pieces, data.history)
    return Table(data._replace(transposed=not data.transposed, history=history))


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


def by_keys(handler: Handler) -> Handler:
    """For a call whose keys are its positional arguments, as in `sort("a", col("b").desc())`."""

    def handle(call: Call) -> Value:
        run, data = call.run, call.table.data
        given = [*column_expressions.flattened(call.args or [call.get("by") or Scalar()])]
        keys = column_expressions.names(run, data, given)
        kwargs = {**call.kwargs, "by": Seq(keys)}
        flags = [isinstance(key, Expression) and key.descending for key in given]
        if any(flags):
            kwargs["descending"] = Seq(map(Const, flags))
        return handler(call.with_args(**kwargs))

    return handle


def statistic_as(name: str) -> Handler:
    """A statistic that other libraries know by this name."""
    return lambda call: statistics.statistic(replace(call, name=name))


def count(call: Call) -> Value:
    """The size of a group is learned from its rows. That of the whole table tells nothing."""
    data = call.table.data
    if data.single:
        return Table(data.vector(NO_MARKS))
    if data.by:
        return Scalar(frozenset([statistics.learn(call, data, Statistic.COUNT)]))
    return size(data) if call.name == "len" else Scalar()


def other_rows(call: Call) -> Value:
    """The rows that are not in the table on the `right`."""
    data, other = call.table.data, call.data("right")
    if other is None or other.rows.sources != data.rows.sources:
        return Table(data.after(call.run.site, RowEffect.FILTERED))
    return Table(selecting.at_positions(call.run, data, other._replace(inverse=True)))


def join(call: Call) -> Value:
    """An anti join or a semi join only picks rows, and adds no columns."""
    how, right = str(call.const("how")), call.get("right")
    if isinstance(right, column_expressions.Summary):
        data = call.table.data
        for name, marks in right.columns.items():
            data = with_column(call.run, data, name, Scalar(marks))
        return Table(data)
    if how.endswith("semi"):
        return Table(call.table.data.after(call.run.site, RowEffect.FILTERED))
    return other_rows(call) if how.endswith("anti") else joining.merge(call)


def as_of(call: Call) -> Value:
    """A join with the latest row of another table or, going forward, with its next one."""
    right = call.data("right")
    if right is None or call.const("direction") != "forward":
        return joining.merge(call)
    later = Table(right.plus(frozenset([Lead(call.run.site, LeadKind.JOIN, None, right.marks)])))
    return joining.merge(call.with_args(right=later, on=call.get("on") or NONE))


def _operator(op: Operator) -> Handler:
    apply = operators.compare if issubclass(op, ast.cmpop) else operators.binary
    return lambda call: apply(call.run, op, call.table, call.get(0, "other") or NONE)


OPERATORS: dict[str, Handler] = {
    "lt": _operator(ast.Lt),
    "le": _operator(ast.LtE),
    "gt": _operator(ast.Gt),
    "ge": _operator(ast.GtE),
    "eq": _operator(ast.Eq),
    "ne": _operator(ast.NotEq),
    "and_": _operator(ast.BitAnd),
    "or_": _operator(ast.BitOr),
    "not_": lambda call: operators.unary(call.run, ast.Invert, call.table),
}
"""The operators that give masks, as methods."""


def one_row(call: Call) -> Value:
    data = call.table.data
    return Scalar(outside_row(data.marks)) if data.series else Table(data.one_at_a_time())
