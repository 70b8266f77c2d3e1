"""PySpark: its frames, and `pyspark.ml`."""

from __future__ import annotations

from dataclasses import dataclass

from leaklint.interpreter.core import NONE, Call, Context, Handler, Table, Value
from leaklint.interpreter.library import Library, takes
from leaklint.libraries import sklearn
from leaklint.libraries.common import each, first_argument, metric, shows
from leaklint.libraries.learning import composite, splitting, validation
from leaklint.libraries.learning.estimator import Fit
from leaklint.libraries.learning.models import Model
from leaklint.libraries.learning.steps import StepKind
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
from leaklint.trace.data import Data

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


class SparkModel(Model):
    """Reads its features and label from columns, and adds its predictions as one."""

    composable = False

    def _features(self, data: Data) -> Data:
        return data.column(str(self.param("featuresCol") or "features"))

    def fit(self, fit: Fit) -> None:
        label = fit.features.column(str(self.param("labelCol") or "label"))
        super().fit(fit.on(self._features(fit.features), label))

    def predict(self, run: Context, data: Data, subject: str) -> Data:
        return super().predict(run, self._features(data), subject)

    def transform(self, run: Context, data: Data) -> Data:
        return data.assign("prediction", self.predict(run, data, "").marks)


class Evaluator(Value):
    def method(self, call: Call) -> Value:
        return metric(call) if call.name == "evaluate" else self


def _spark_search(call: Call) -> Value:
    return validation.Search(call.with_args(call.get("estimator") or NONE, cv=Value()))


def _spark_fallback(dotted: str) -> Handler | None:
    if ".evaluation." in dotted:
        return lambda call: Evaluator()
    if ".classification." in dotted or ".regression." in dotted:
        return SparkModel
    if ".feature." in dotted:
        return sklearn.STATELESS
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
        **each("StandardScaler MinMaxScaler MaxAbsScaler RobustScaler", sklearn.SCALER),
        "Imputer": sklearn.IMPUTER,
        **each("PCA Word2Vec", sklearn.PROJECTION),
        **each("CountVectorizer IDF", sklearn.VOCABULARY),
        "QuantileDiscretizer": StepKind("the edges of the bins"),
        **each("ChiSqSelector UnivariateFeatureSelector", sklearn.SELECTOR),
        **each(
            "StringIndexer OneHotEncoder OneHotEncoderEstimator VectorIndexer", sklearn.CATEGORIES
        ),
        "Pipeline": takes("stages as steps", composite.Pipeline),
        **each("CrossValidator TrainValidationSplit", takes("estimator", _spark_search)),
        **each("col when", column_expressions.column),
        "lit": first_argument,
    },
)
