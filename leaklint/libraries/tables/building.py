"""Frames and series that are built from lists, dicts and arrays."""

from __future__ import annotations

from leaklint.interpreter.core import NONE, Call, Const, Scalar, Table, Value, is_table
from leaklint.interpreter.dicts import Dict
from leaklint.interpreter.lists import Seq, strings
from leaklint.libraries.tables import shapes, time
from leaklint.libraries.tables.storing import blank, with_column
from leaklint.trace.facts import Score
from leaklint.trace.marks import has_mark


def data_frame(call: Call) -> Value:
    run, value = call.run, call.get("data")
    if value is None or (isinstance(value, Seq | Dict) and not list(value.children())):
        index = call.data("index")
        return Table(blank(run, index.rows if index else None, frame=True))
    if (
        isinstance(value, Seq)
        and has_mark(Score, value.marks)
        and (results := _records(value, call.get("columns")))
    ):
        return data_frame(call.with_args(data=results))
    data = value.as_data()
    if data is None and isinstance(value, Dict):
        data = run.source("a table built in the code")
        for name, column in value.named.items():
            data = with_column(run, data, name, column, partly=True)
    if data is None:
        if isinstance(value, Scalar) and value.marks:
            return Scalar(value.marks)
        data = run.rows_in(value)
    data = data._replace(frame=True, single=False)
    labels = call.get("columns")
    if labels and is_table(value) and set(strings(labels)[0]) <= data.columns.keys():
        labels = None if strings(labels)[0] else labels
    data = shapes.relabel(data, labels) if labels else data.as_table()
    index = call.data("index")
    return Table(time.with_index(run, data, index) if index else data)


def _records(rows: Seq, labels: Value | None) -> Dict | None:
    """A list of rows as its columns, so that one column's scores are told from another's."""
    names = strings(labels)[0]
    columns: dict[str, Value] = {}
    for row in rows.children():
        if isinstance(row, Dict):
            cells_by_name = row.named
        elif isinstance(row, Seq) and row.closed and len(row.items) == len(names):
            cells_by_name = dict(zip(names, row.items, strict=True))
        else:
            return None
        for name, cell in cells_by_name.items():
            columns[name] = Scalar(cell.marks | columns.get(name, NONE).marks | rows.own)
    return Dict((Const(name), column) for name, column in columns.items()) if columns else None


def series(call: Call) -> Value:
    value = call.get("data")
    data = value.as_data() if value else None
    if data is None:
        return Scalar(call.marks) if value and value.marks else data_frame(call)
    name = call.const("name")
    column = data.vector(data.marks, name if isinstance(name, str) else data.name)
    return Table(column._replace(frame=True, single=data.single and isinstance(value, Table)))
