"""PySpark's frames, functions and windows."""

from __future__ import annotations

from dataclasses import dataclass

from leaklint.interpreter.core import Call, Context, Handler, Table, Value
from leaklint.interpreter.library import Library, takes
from leaklint.libraries.common import each, first_argument, shows
from leaklint.libraries.learning import splitting
from leaklint.libraries.tables import (
    building,
    cells,
    column_expressions,
    files,
    groups,
    joining,
    labels,
    methods,
    shapes,
    statistics,
)
from leaklint.libraries.tables.cells import in_place
from leaklint.libraries.tables.types import PANDAS, SPARK, giving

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
    if ".functions." in dotted:
        return column_expressions.of_column()
    return (
        (lambda call: SparkSession())
        if "SparkSession" in dotted or "SQLContext" in dotted
        else None
    )


METHODS: dict[str, Handler] = {
    "withColumn": takes("colName as name, col as value", column_expressions.with_one_column),
    "select": column_expressions.select,
    "withColumnRenamed": takes("existing as mapper, new as new_name", in_place(shapes.rename)),
    "groupBy": takes("cols as by", groups.group_by),
    "join": takes("other as right, on, how", joining.merge),
    **each("union unionByName", takes("other", joining.append)),
    **each("orderBy sort", takes("cols as by", in_place(shapes.ranked))),
    "limit": takes("num as n", shapes.head),
    "sample": takes("withReplacement as replace, fraction, seed", shapes.sample),
    "randomSplit": takes("weights as sizes", splitting.random_split),
    "dropDuplicates": takes("subset", in_place(shapes.drop_duplicates)),
    "fill": takes("value", in_place(cells.fill)),
    **each("isNull isNotNull", cells.is_missing),
    **each("avg stddev variance approxQuantile", statistics.statistic),
    "cache": methods.same,
    "toPandas": giving(PANDAS, methods.same),
    "show": lambda call: shows(call.with_args(call.table)),
}

LIBRARY = Library(
    packages=("pyspark",),
    fallback=_spark_fallback,
    table_methods=METHODS,
    table_attributes={
        "na": lambda run, table: Table(table.data),
        "write": lambda run, table: SparkWriter(table),
    },
    list_methods={"collect": labels.same_elements},
    learns=True,
    calls={
        **each("col when", column_expressions.column),
        "lit": first_argument,
    },
)
