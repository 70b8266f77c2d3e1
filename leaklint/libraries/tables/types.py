"""The types of tables, and a way to say which one a call gives."""

from __future__ import annotations

import copy

from leaklint.interpreter.core import Call, Handler, Table, Value, is_table
from leaklint.interpreter.values import Unknown
from leaklint.trace.data import TableType
from leaklint.trace.kinds import Container, RowEffect

PANDAS = TableType("pandas", Container.FRAME)
DASK = TableType("dask", Container.FRAME)
POLARS = TableType("polars", Container.FRAME)
SPARK = TableType("pyspark", Container.FRAME)
DATASET = TableType("datasets")
ARRAY = TableType("numpy", Container.ARRAY)
ARRAY_OR_SPARSE = TableType("numpy")
SPARSE = TableType("scipy", Container.SPARSE)
TENSOR = TableType("torch", Container.ARRAY)


def giving(kind: TableType, handler: Handler) -> Handler:
    """Without this, a call's result has the type of the table that went in."""

    def handle(call: Call) -> Value:
        result = handler(call)
        if is_table(result) and result.data.type != kind:
            result = result if isinstance(result, Unknown) else copy.copy(result)
            result.data = result.data._replace(type=kind)
        return result

    return handle


def changing_rows(effect: RowEffect, handler: Handler) -> Handler:
    """For a call that adds, removes or moves rows in a way that its handler does not follow."""

    def handle(call: Call) -> Value:
        result = handler(call)
        return Table(result.data.after(call.run.site, effect)) if is_table(result) else result

    return handle
