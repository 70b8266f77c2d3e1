"""pandas' functions. The methods of its tables are in `tables`."""

from __future__ import annotations

from leaklint.interpreter.call import Call
from leaklint.interpreter.containers import Mapping, Seq, pair, strings
from leaklint.interpreter.library import Handler, Library
from leaklint.interpreter.operators import is_table
from leaklint.interpreter.values import NONE, Const, Scalar, Table, Value
from leaklint.libraries.common import each, first_argument, metric, nothing, summary
from leaklint.libraries.learning.boosted import History
from leaklint.libraries.tables import cells, combining, files, methods, shapes, statistics, time
from leaklint.libraries.tables.storing import blank, with_column
from leaklint.trace.facts import Prediction, Score
from leaklint.trace.kinds import Statistic, TimeKind
from leaklint.trace.marks import has_mark, outside_row


def data_frame(call: Call) -> Value:
    run, value = call.run, call.get(0, "data")
    if value is None or (isinstance(value, Seq | Mapping) and not list(value.children())):
        index = call.data(1, "index")
        return Table(blank(run, index.rows if index else None, frame=True))
    if isinstance(value, History):
        return value
    if (
        isinstance(value, Seq)
        and has_mark(Score, value.marks)
        and (results := _records(value, call.get(2, "columns")))
    ):
        return data_frame(call.with_args(results))
    data = value.as_data()
    if data is None and isinstance(value, Mapping):
        data = run.source("a table built in the code")
        for name, column in value.named.items():
            data = with_column(run, data, name, column, partly=True)
    if data is None:
        if isinstance(value, Scalar) and value.marks:
            return Scalar(value.marks)
        data = run.rows_in(value)
    data = data._replace(frame=True, single=False)
    labels = call.get(2, "columns")
    if labels and is_table(value) and set(strings(labels)[0]) <= data.columns.keys():
        labels = None if strings(labels)[0] else labels
    data = shapes.relabel(data, labels) if labels else data.as_table()
    index = call.data(1, "index")
    return Table(time.with_index(run, data, index) if index else data)


def _records(rows: Seq, labels: Value | None) -> Mapping | None:
    """A list of rows as its columns, so that one column's scores are told from another's."""
    names = strings(labels)[0]
    columns: dict[str, Value] = {}
    for row in rows.children():
        if isinstance(row, Mapping):
            cells_by_name = row.named
        elif isinstance(row, Seq) and row.closed and len(row.items) == len(names):
            cells_by_name = dict(zip(names, row.items, strict=True))
        else:
            return None
        for name, cell in cells_by_name.items():
            columns[name] = Scalar(cell.marks | columns.get(name, NONE).marks | rows.own)
    return Mapping((Const(name), column) for name, column in columns.items()) if columns else None


def series(call: Call) -> Value:
    value = call.get(0, "data")
    data = value.as_data() if value else None
    if data is None:
        return Scalar(call.marks) if value and value.marks else data_frame(call)
    name = call.const(None, "name")
    column = data.vector(data.marks, name if isinstance(name, str) else data.name)
    return Table(column._replace(frame=True, single=data.single and isinstance(value, Table)))


def as_method(name: str | None = None) -> Handler:
    """`pd.merge(a, b)` from the model of `a.merge(b)`."""

    def handle(call: Call) -> Value:
        value = call.get(0, "left", "data", "frame", "obj", "a") or NONE
        data = value.as_data() if not isinstance(value, Scalar) else None
        if data is None:
            return Scalar(call.marks)
        table = Table(data)
        return table.method(call.as_method(table, name))

    return handle


def _cut(call: Call) -> Value:
    bins = call.get(1, "bins")
    counted = call.name == "qcut" or (isinstance(bins, Const) and isinstance(bins.value, int))
    result = (
        statistics.whole_column("the edges of the bins")(call) if counted else cells.function(call)
    )
    return (
        pair(result, Scalar(outside_row(result.marks))) if call.const(None, "retbins") else result
    )


def _crosstab(call: Call) -> Value:
    if has_mark((Prediction, Score), call.marks):
        return metric(call)
    keys, values = call.data(0, "index"), call.data(1, "columns")
    if keys is None or values is None:
        return Scalar()
    by = frozenset([keys.name or ""])
    fact = statistics.learn(call, values, Statistic.COUNT, by=by)
    return Table(statistics.aggregate(call, values.mixed(), None, fact))


def _date_range(call: Call) -> Value:
    return Table(
        time.timed(call.run, call.run.source("a range of dates").column("date"), TimeKind.DATE)
    )


LIBRARY = Library(
    packages=("pandas", "modin", "cudf", "dask", "geopandas"),
    aliases={"pd": "pandas"},
    table_methods=methods.METHODS,
    table_attributes=methods.ATTRIBUTES,
    scalar_methods=methods.SCALAR_METHODS,
    calls={
        **each(
            "read_csv read_table read_excel read_parquet read_feather read_json read_pickle "
            "read_hdf read_fwf read_stata read_sas read_spss read_sql read_sql_query read_gbq "
            "from_csv",
            files.read_table,
        ),
        **each("DataFrame from_dict from_records from_spmatrix", data_frame),
        "Series": series,
        "concat": combining.concatenate,
        **each("merge merge_asof merge_ordered", as_method("merge")),
        **each("pivot_table melt isna isnull notna notnull unique value_counts", as_method()),
        "factorize": as_method(),
        "get_dummies": cells.dummies,
        **each("cut qcut", _cut),
        "crosstab": _crosstab,
        **each("to_datetime DatetimeIndex PeriodIndex", time.to_dates),
        "date_range": _date_range,
        **each("to_numeric to_timedelta Categorical", cells.function),
        **each("Timestamp Index", first_argument),
        **each("Timedelta DateOffset Grouper", summary),
        "NamedAgg": lambda call: pair(*call.values),
        "FixedForwardWindowIndexer": time.ForwardWindow,
        **each("set_option option_context", nothing),
    },
    constants={"pandas.NA": NONE, "pandas.NaT": NONE},
)

MARKET_DATA = Library(
    packages=("yfinance", "pandas_datareader", "quandl"),
    calls=each("download DataReader get_data_yahoo quandl.get", files.prices),
)
