"""PySpark's sessions and frames."""

from __future__ import annotations

from dataclasses import dataclass

from leaklint.interpreter.core import NONE, Call, Context, Handler, Scalar, Table, Value
from leaklint.interpreter.library import Library, takes
from leaklint.interpreter.lists import Seq, strings
from leaklint.libraries import pyspark_functions
from leaklint.libraries.common import each, shows
from leaklint.libraries.learning import splitting
from leaklint.libraries.tables import (
    building,
    cells,
    column_expressions,
    column_selectors,
    files,
    groups,
    joining,
    labels,
    methods,
    selecting,
    shapes,
    statistics,
    strings_as_code,
)
from leaklint.libraries.tables.cells import in_place
from leaklint.libraries.tables.storing import with_column
from leaklint.libraries.tables.types import PANDAS, SPARK, giving
from leaklint.trace.data import Data
from leaklint.trace.marks import NOISE

_READ = takes("path", giving(SPARK, files.read_table))
_QUERY = takes("tableName|sqlQuery as path", files.in_database(_READ.handler))
_BUILD = takes("data", giving(SPARK, building.data_frame))


class SparkSession(Value):
    """A Spark session, its builder or its reader: a chain of calls that ends in a table."""

    def attribute(self, run: Context, name: str) -> Value:
        return self

    def method(self, call: Call) -> Value:
        if call.name in ("table", "sql"):
            return _QUERY(call)
        if call.name in ("csv", "parquet", "json", "load", "orc"):
            return _READ(call)
        return _BUILD(call) if call.name == "createDataFrame" else self


@dataclass(eq=False)
class SparkWriter(Value):
    """`df.write`: a chain of options that ends in a path."""

    table: Table

    def method(self, call: Call) -> Value:
        if call.name == "saveAsTable":
            return takes("name as path", files.in_database(files.write_table))(call.to(self.table))
        if call.name in ("csv", "parquet", "json", "save", "orc"):
            return takes("path", files.write_table)(call.to(self.table))
        return self


def _spark_fallback(dotted: str) -> Handler | None:
    if "SparkSession" in dotted or "SQLContext" in dotted:
        return lambda call: SparkSession()
    return pyspark_functions.other_function(dotted)


def _filter(call: Call) -> Value:
    condition = call.get("condition")
    if isinstance(condition, Scalar):
        return Table(strings_as_code.query(call.with_args(expr=condition)))
    return methods.filter_rows(call)


def _select_sql(call: Call) -> Value:
    given = column_expressions.names(call.run, call.table.data, call.args)
    return _SELECT(call.with_args(*(strings_as_code.sql_column(call.run, SPARK, v) for v in given)))


def _with_columns(call: Call) -> Value:
    made = call.with_args()
    made.spread = call.get(0, "colsMap")
    return column_expressions.with_columns(SPARK)(made)


def _sort(call: Call) -> Value:
    """Sorting by random numbers is how Spark shuffles."""
    data = call.table.data
    keys = (column_expressions.evaluated(key, data) for key in call.args)
    if any(NOISE in key.marks for key in keys):
        return Table(shapes.shuffled(call.run, data))
    return methods.by_keys(in_place(shapes.ranked))(call)


def _aggregate(call: Call) -> Value:
    return _SELECT(call.with_args(*pyspark_functions.statistics_in(call)))


@dataclass(eq=False)
class GroupedData(Value):
    grouped: Value

    def method(self, call: Call) -> Value:
        if call.name == "pivot":
            return self
        if call.name.startswith("apply"):
            return self.grouped.method(call.to(self.grouped, "apply"))
        wanted = pyspark_functions.statistics_in(call)
        return self.grouped.method(call.with_args(*wanted).to(self.grouped, "agg"))


def _of_named_columns(name: str) -> Handler:
    """`approxQuantile("age", ...)` and its like."""

    def handle(call: Call) -> Value:
        columns = selecting.pick_columns(call.run, call.table.data, call.get("col") or NONE)
        return statistics.statistic(call.with_args().to(Table(columns), name))

    return handle


def _fill(call: Call) -> Data:
    run, data, value = call.run, call.table.data, call.get("value") or NONE
    names, closed = strings(call.get("subset"))
    if not (closed and value.marks):
        return cells.fill(call)
    for name in names:
        data = with_column(run, data, name, value, partly=True)
    return data


def _drop(call: Call) -> Value:
    """`drop("a")`, or with no names `na.drop()`."""
    if not call.args or call.const(0) in ("any", "all"):
        return Table(cells.drop_some_rows(call))
    return Table(column_selectors.all_but(call, call.table.data))


_SELECT = column_expressions.select(SPARK)

METHODS: dict[str, Handler] = {
    "withColumn": takes("colName as name, col as value", column_expressions.with_one_column(SPARK)),
    "withColumns": _with_columns,
    "selectExpr": _select_sql,
    "withColumnRenamed": takes("existing as mapper, new as new_name", in_place(shapes.rename)),
    "withColumnsRenamed": takes("colsMap as mapper", in_place(shapes.rename)),
    "groupBy": lambda call: GroupedData(methods.by_keys(groups.group_by)(call)),
    **each("union unionAll unionByName", takes("other", joining.append)),
    "orderBy": _sort,
    "randomSplit": takes("weights as sizes, seed", splitting.random_split),
    "dropDuplicates": takes("subset", in_place(shapes.drop_duplicates)),
    "fill": takes("value, subset", in_place(_fill)),
    **each("isNull isNotNull", cells.is_missing),
    "approxQuantile": takes("col", _of_named_columns("quantile")),
    "cache": methods.same,
    "toPandas": giving(PANDAS, methods.same),
    "show": lambda call: shows(call.with_args(call.table)),
}
"""A table of an unknown library may have these too."""

OWN_METHODS: dict[str, Handler] = {
    "select": _SELECT,
    "agg": _aggregate,
    "groupby": METHODS["groupBy"],
    "sort": _sort,
    **each("filter where", takes("condition", _filter)),
    "drop": _drop,
    "fillna": METHODS["fill"],
    "join": takes("other as right, on, how", methods.join),
    "crossJoin": takes("other as right", methods.join),
    **each("subtract exceptAll", takes("other as right", methods.other_rows)),
    "limit": takes("num as n", shapes.head),
    "sample": takes("withReplacement as replace, fraction, seed", shapes.sample),
    "distinct": in_place(cells.drop_some_rows),
    "transform": takes("func", methods.pipe),
    "toDF": lambda call: Table(shapes.relabel(call.table.data, Seq(call.args))),
    "alias": lambda call: (
        in_place(shapes.rename)(call.with_args(mapper=call.get(0) or NONE))
        if call.table.data.series
        else methods.same(call)
    ),
    **each(
        "persist unpersist checkpoint localCheckpoint repartition repartitionByRange coalesce hint "
        "sortWithinPartitions",
        methods.same,
    ),
    **pyspark_functions.DIRECTIONS,
}

LIBRARY = Library(
    packages=("pyspark",),
    calls=pyspark_functions.CALLS,
    fallback=_spark_fallback,
    constants=pyspark_functions.CONSTANTS,
    table_methods=METHODS,
    table_attributes={
        "na": lambda run, table: Table(table.data),
        "write": lambda run, table: SparkWriter(table),
    },
    list_methods={"collect": labels.same_elements},
    learns=True,
)
OWN = Library(packages=("pyspark",), table_methods=OWN_METHODS, lends_methods=False)
