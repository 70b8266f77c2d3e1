"""polars, PySpark and Hugging Face `datasets`."""

from __future__ import annotations

from leaklint.interpreter.call import Call
from leaklint.interpreter.containers import Mapping, strings
from leaklint.interpreter.library import Handler, Library
from leaklint.interpreter.run import Run
from leaklint.interpreter.values import NONE, Const, Scalar, Table, Value, key_of
from leaklint.libraries import expressions, pandas, sklearn
from leaklint.libraries.common import each, first_argument, metric
from leaklint.libraries.learning import composite, splitting, validation
from leaklint.libraries.learning.estimator import Fit, Model, StepKind
from leaklint.libraries.tables import combining, files, selecting, shapes
from leaklint.trace.data import Data
from leaklint.trace.marks import Varies

_COLUMN_STATISTICS = "mean avg median std stddev var min max sum count"

POLARS = Library(
    packages=("polars",),
    aliases={"pl": "polars"},
    table_methods=each("with_columns withColumn select", expressions.with_columns),
    calls={
        **each(
            "read_csv read_parquet read_json read_excel scan_csv scan_parquet", files.read_table
        ),
        **each("DataFrame LazyFrame from_pandas", pandas.data_frame),
        "Series": lambda call: pandas.series(call.with_args(*call.args[-1:])),
        "concat": combining.concatenate,
        **each("col all exclude when", expressions.column),
        "lit": first_argument,
        **each(_COLUMN_STATISTICS, expressions.of_column()),
        "len": lambda call: expressions.column(call).method(call.to(None, "value_counts")),
    },
)


class Session(Value):
    """A Spark session, its builder or its reader: a chain of calls that ends in a table."""

    def attribute(self, run: Run, name: str) -> Value:
        return self

    def method(self, call: Call) -> Value:
        if call.name in ("csv", "parquet", "json", "load", "table", "sql", "orc"):
            return files.read_table(call)
        return pandas.data_frame(call) if call.name == "createDataFrame" else self


class SparkModel(Model):
    """Reads its features and label from columns, and adds its predictions as one."""

    composable = False

    def _features(self, data: Data) -> Data:
        return data.column(str(self.param("featuresCol") or "features"))

    def fit(self, fit: Fit) -> None:
        label = fit.features.column(str(self.param("labelCol") or "label"))
        super().fit(fit.on(self._features(fit.features), label))

    def predict(self, run: Run, data: Data, subject: str) -> Data:
        return super().predict(run, self._features(data), subject)

    def transform(self, run: Run, data: Data) -> Data:
        return data.assign("prediction", self.predict(run, data, "").marks)


class Evaluator(Value):
    def method(self, call: Call) -> Value:
        return metric(call) if call.name == "evaluate" else self


def _spark_search(call: Call) -> Value:
    return validation.Search(call.with_args(call.get(0, "estimator") or NONE, cv=Value()))


def _spark_fallback(dotted: str) -> Handler | None:
    if ".evaluation." in dotted:
        return lambda call: Evaluator()
    if ".classification." in dotted or ".regression." in dotted:
        return SparkModel
    if ".feature." in dotted:
        return sklearn.STATELESS
    if ".functions." in dotted:
        return expressions.of_column()
    return (lambda call: Session()) if "SparkSession" in dotted or "SQLContext" in dotted else None


SPARK = Library(
    packages=("pyspark",),
    fallback=_spark_fallback,
    table_methods={"randomSplit": splitting.random_split},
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
        "Pipeline": composite.Pipeline,
        **each("CrossValidator TrainValidationSplit", _spark_search),
        **each("col when", expressions.column),
        "lit": first_argument,
    },
)


class Splits(Mapping):
    """A `DatasetDict`. A part that is asked for and not known yet comes from its own file."""

    def item(self, run: Run, key: Value) -> Value:
        if key_of(key) not in self.entries:
            self.put(key, Dataset(run.source("a Hugging Face dataset")))
        return super().item(run, key)

    def method(self, call: Call) -> Value:
        if call.name in ("keys", "values", "items", "get", "pop"):
            return super().method(call)
        return Splits((k, v.method(call.to(v))) for k, v in list(self.entries.values()))


class Dataset(Table):
    def method(self, call: Call) -> Value:
        run, data = call.run, self.data
        match call.name:
            case "train_test_split":
                shuffle = call.const(None, "shuffle", default=True)
                split = splitting.hold_out(call, data, shuffle=shuffle, seed=call.get(None, "seed"))
                split.splitter = "Dataset.train_test_split"
                parts = (Dataset(splitting.side_of(split, data, number)) for number in (0, 1))
                return Splits(zip((Const("train"), Const("test")), parts, strict=True))
            case "map":
                batch = Table(data.one_at_a_time(Varies(run.site)))
                result = run.call(call.get(0, "function") or NONE, batch)
                for name, value in result.named.items() if isinstance(result, Mapping) else ():
                    data = data.assign(name, value.marks)
                if result is batch:
                    data = batch.data._replace(single=False)
            case "shuffle":
                data = shapes.shuffled(run, data)
            case "select":
                data = selecting.pick_rows(run, data, first_argument(call))
            case "remove_columns":
                data = data.drop(strings(first_argument(call))[0])
            case "to_pandas":
                return Table(data._replace(frame=True))
        return Dataset(data)


def _load_dataset(call: Call) -> Value:
    if call.get(None, "split"):
        return Dataset(call.run.source("a Hugging Face dataset"))
    return Splits()


class Trainer(Model):
    """The `transformers` trainer, which is given its rows when it is made."""

    def method(self, call: Call) -> Value:
        run = call.run
        if call.name == "train" and (rows := self.params.get("train_dataset")):
            self.fit(Fit(call, run.rows_in(rows).blurred(), None, call.receiver_words, ""))
            return Scalar()
        if call.name == "evaluate" and not call.values and "eval_dataset" in self.params:
            call = call.with_args(self.params["eval_dataset"])
        return super().method(call)


HUGGING_FACE = Library(
    packages=("datasets", "transformers"),
    calls={
        "load_dataset": _load_dataset,
        **each(
            "from_pandas from_dict", lambda call: Dataset(call.run.rows_in(first_argument(call)))
        ),
        "DatasetDict": lambda call: Splits(
            v.entries.values() if isinstance(v := first_argument(call), Mapping) else ()
        ),
        "concatenate_datasets": lambda call: Dataset(call.run.rows_in(combining.concatenate(call))),
        "Trainer": Trainer,
    },
    local=True,
)
