"""polars."""

from __future__ import annotations

from leaklint.interpreter.core import NONE, Handler, Table
from leaklint.interpreter.library import Library, takes
from leaklint.libraries.common import each, first_argument, nothing
from leaklint.libraries.tables import (
    building,
    cells,
    column_expressions,
    files,
    groups,
    joining,
    methods,
    shapes,
    statistics,
    time,
)
from leaklint.libraries.tables.cells import in_place
from leaklint.libraries.tables.types import PANDAS, POLARS, giving

_READ = giving(POLARS, files.read_table)

METHODS: dict[str, Handler] = {
    "with_columns": column_expressions.with_columns,
    "select": column_expressions.select,
    "filter": takes("predicates as condition", methods.filter_rows),
    "drop": takes("columns as labels", in_place(shapes.drop)),
    "rename": takes("mapping|name as mapper", in_place(shapes.rename)),
    "group_by": takes("by", groups.group_by),
    "join": takes("other as right, on, how='inner', *, right_on, suffix as rsuffix", joining.merge),
    "vstack": takes("other", joining.append),
    "sort": takes("by, *, descending", in_place(shapes.ranked)),
    **each("head tail limit", takes("n=5", shapes.head)),
    "sample": takes("n, *, fraction, with_replacement as replace, seed", shapes.sample),
    "drop_nulls": in_place(cells.drop_some_rows),
    "shift": takes("n as periods=1", time.shift),
    **each("diff pct_change", takes("n as periods=1", time.difference)),
    "backward_fill": in_place(time.back_fill),
    "fill_null": takes("value, strategy as method", in_place(cells.fill)),
    "fill_nan": takes("value", in_place(cells.fill)),
    **each("is_null is_not_null", cells.is_missing),
    "is_in": takes("other as values", cells.is_in),
    "map_elements": takes("function as func", cells.apply),
    "cast": takes("dtypes|dtype as dtype", cells.as_type),
    "quantile": takes("quantile", statistics.statistic),
    **each("std var", takes("ddof", statistics.statistic)),
    **each("len n_unique", nothing),
    **each("clone collect lazy", methods.same),
    "write_database": takes("table_name as path", files.in_database(files.write_table)),
    "to_pandas": giving(PANDAS, lambda call: Table(call.table.data._replace(frame=True))),
    **each(
        "write_csv write_parquet write_ipc sink_csv sink_parquet",
        takes("file|path as path", files.write_table),
    ),
}

LIBRARY = Library(
    packages=("polars",),
    aliases={"pl": "polars"},
    table_methods=METHODS,
    table_attributes={"height": lambda run, table: methods.size(table.data)},
    calls={
        **each("read_csv read_parquet", takes("source as path, *, columns as usecols", _READ)),
        **each("read_json read_ipc scan_csv scan_parquet scan_ipc", takes("source as path", _READ)),
        "read_database": takes("query as path", files.in_database(_READ)),
        "read_excel": takes("source as path, *, sheet_name as part", _READ),
        **each(
            "DataFrame LazyFrame from_pandas", takes("data", giving(POLARS, building.data_frame))
        ),
        "Series": giving(
            POLARS, lambda call: building.series(call.with_args(data=[NONE, *call.args][-1]))
        ),
        "concat": takes("items as tables, *, how as axis", giving(POLARS, joining.concatenate)),
        **each("col all exclude when", column_expressions.column),
        "lit": first_argument,
        **each("mean median std var min max sum count", column_expressions.of_column()),
        "len": lambda call: column_expressions.column(call).method(call.to(None, "value_counts")),
    },
)
