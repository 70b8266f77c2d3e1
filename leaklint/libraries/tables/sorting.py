"""Sorting, and what it says about the order of the rows in time."""

from __future__ import annotations

import ast

from leaklint.interpreter.core import Call, Table
from leaklint.libraries.tables import selecting, time
from leaklint.trace.data import Data
from leaklint.trace.kinds import Order, RowEffect, TimeKind
from leaklint.trace.marks import ANY, list_marks, remove_marks
from leaklint.trace.table_facts import Reorder, SortKey, Timing


def sort(call: Call) -> Data:
    run, data, by = call.run, call.table.data, call.get("by")
    listed = [] if data.series or not by else list(by.children()) or [by]
    columns = [selecting.pick_columns(run, data, key) for key in listed] or [data] * data.series
    if key_function := call.get("key"):
        keyed = (run.call(key_function, Table(column)).as_data() for column in columns)
        columns = [new or old for new, old in zip(keyed, columns, strict=True)]
    keys = [
        SortKey(time.column_of(column) or ANY, _ascends(call, number))
        for number, column in enumerate(columns)
    ]
    order, history = Reorder(run.site, Order.OTHER), []
    for column, key in zip(columns, keys, strict=True):
        if column.series and time.holds_dates(run, column):
            name = time.column_of(column)
            how = Order.ASCENDING if key.ascending else Order.DESCENDING
            signs = list_marks(Timing, column.marks)
            as_text = not signs or _writes_text(signs[-1])
            order = Reorder(run.site, how, name, unparsed=as_text)
            history = [Timing(run.site, TimeKind.SORTED, name)]
            break
    data = data.reordered(order).sorted_by(keys)
    data = data.indexed_by(None) if call.const("ignore_index") else data
    return data.on(data.rows, history) if history else data


def _writes_text(sign: Timing) -> bool:
    match sign.site.node:
        case ast.Call(func=ast.Attribute(attr="strftime")):
            return True
    return False


def _ascends(call: Call, number: int) -> bool:
    """Whether a key is sorted upwards. pandas says `ascending`, and polars `descending`."""
    for role, upwards in (("ascending", True), ("descending", False)):
        if flag := call.get(role):
            flags = list(flag.children())
            truth = (flags[number] if number < len(flags) else flag).truth()
            return truth is None or truth == upwards
    return True


def sort_index(call: Call) -> Data:
    site, data, ascending = call.run.site, call.table.data, _ascends(call, 0)
    if call.const("axis") in (1, "columns"):
        return data
    if ascending:
        data = data.after(site, RowEffect.REORDERED)
        data = data._replace(history=remove_marks(Reorder, data.history))
    else:
        data = data.reordered(Reorder(site, Order.DESCENDING))
    dates = data.row_order.dated_index
    return data.sorted_by([SortKey(dates.column or ANY, ascending)] if dates else [])
