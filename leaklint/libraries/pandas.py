"""pandas, and the libraries that copy its interface."""

from __future__ import annotations

from collections.abc import Callable

from leaklint.interpreter.core import NONE, Call, Const, Context, Handler, Scalar, Table, Value
from leaklint.interpreter.dicts import Dict
from leaklint.interpreter.library import Library, takes
from leaklint.interpreter.lists import LIST, pair, strings
from leaklint.interpreter.values import Slice, copied
from leaklint.libraries.common import each, first_argument, metric, nothing, summary
from leaklint.libraries.learning.boosted import History
from leaklint.libraries.roles import weights
from leaklint.libraries.tables import (
    building,
    cells,
    column_expressions,
    files,
    groups,
    joining,
    labels,
    methods,
    protocol,
    selecting,
    shapes,
    sorting,
    statistics,
    strings_as_code,
    time,
)
from leaklint.libraries.tables.cells import Accessor, in_place
from leaklint.libraries.tables.storing import with_column
from leaklint.libraries.tables.types import ARRAY, DASK, PANDAS, changing_rows, giving
from leaklint.trace.data import UNKNOWN_TYPE, Data, TableType
from leaklint.trace.facts import Prediction, Score
from leaklint.trace.kinds import LearnKind, RowEffect, Statistic, TimeKind
from leaklint.trace.marks import has_mark, outside_row, select_marks
from leaklint.trace.table_facts import Timing


def _cut(call: Call) -> Value:
    bins = call.get("bins")
    counted = call.name == "qcut" or (isinstance(bins, Const) and isinstance(bins.value, int))
    result = (
        statistics.whole_column("the edges of the bins")(call) if counted else cells.function(call)
    )
    return pair(result, Scalar(outside_row(result.marks))) if call.const("retbins") else result


def _crosstab(call: Call) -> Value:
    if has_mark((Prediction, Score), call.marks):
        return metric(call)
    keys, values = call.data("table"), call.data("columns")
    if keys is None or values is None:
        return Scalar()
    by = frozenset([keys.name or ""])
    fact = statistics.learn(call, values, Statistic.COUNT, by=by)
    return Table(statistics.aggregate(call, values.mixed(), None, fact))


def _date_range(call: Call) -> Value:
    return Table(
        time.timed(call.run, call.run.source("a range of dates").column("date"), TimeKind.DATE)
    )


def _data_frame(call: Call) -> Value:
    history = call.get("data")
    return history if isinstance(history, History) else building.data_frame(call)


def _assign(call: Call) -> Value:
    """Each new column may read those before it."""
    run, data = call.run, call.table.data
    spread = call.spread.entries.values() if isinstance(call.spread, Dict) else ()
    named = [(column_expressions.name_in(key), value) for key, value in spread]
    for name, value in (*call.kwargs.items(), *named):
        data = with_column(run, data, name, protocol.called_on(run, value, Table(data)))
    return Table(data)


def _interpolate(call: Call) -> Data:
    fills_back = call.const("method") in ("bfill", "backfill")
    return time.back_fill(call) if fills_back else cells.cellwise(call)


def _reindex(call: Call) -> Value:
    run, data, index = call.run, call.table.data, call.data("indices")
    if index is None or index.positions or not has_mark(Timing, index.marks):
        if (columns := call.get("columns")) and strings(columns)[1]:
            return Table(selecting.pick_columns(run, data, columns))
        return Table(time.gaps_filled(call, run.rows_in(methods.take_rows(call))))
    # A range of dates adds the days that are missing.
    return time.at_frequency(call)


def _truncate(call: Call) -> Value:
    if call.const("axis") in (1, "columns"):
        return Table(call.table.data.blurred())
    between = Slice(call.get("before"), call.get("after"), None)
    return Table(selecting.pick_rows(call.run, call.table.data, between))


def _update(call: Call) -> Value:
    run, data, other = call.run, call.table.data, call.get("other") or NONE
    given = other.as_data()
    if given is None or data.series:
        data = cells.cellwise(call)
    else:
        for name in (given := given.as_table()).columns:
            data = with_column(run, data, name, Table(given.column(name)), partly=True)
        if given.rest is not None and data.rest is not None:
            data = data._replace(rest=data.rest | run.applied(outside_row(given.rest)))
    cells.change(call.table, data)
    return NONE


def _set_axis(call: Call) -> Value:
    data, given = call.table.data, call.get("labels") or NONE
    if call.const("axis") in (1, "columns"):
        return Table(shapes.relabel(data, given))
    return Table(time.with_index(call.run, data, given.as_data() or data.vector(frozenset())))


_REDUCTIONS = "mean median mode std var mad sem min max sum prod skew kurt kurtosis"
_READ = "filepath_or_buffer|path|io|path_or_buf|path_or_buffer as path"
_MERGE = "right, how, on, left_on, right_on, *, suffixes"
_PIVOT = "values, index, columns, aggfunc='mean'"
_RANKED = in_place(shapes.ranked)
_CELLWISE = in_place(cells.cellwise)
_FACTORIZE = statistics.with_fitted_value(
    giving(ARRAY, statistics.whole_column("the list of categories", LearnKind.CATEGORIES))
)

METHODS: dict[str, Handler] = {
    **each(f"{_REDUCTIONS} idxmax idxmin argmax argmin", takes("axis", statistics.statistic)),
    "quantile": takes("q, axis", statistics.statistic),
    **each("corr corrwith cov", takes("other", statistics.statistic)),
    "describe": statistics.statistic,
    **each("size nunique count memory_usage", nothing),
    # A logger that is not known has this method too, and shows what it is given.
    "info": lambda call: Scalar(call.marks),
    **each("agg aggregate", takes("func, axis", methods.aggregate)),
    "value_counts": takes("subset", statistics.value_counts),
    "rank": takes("axis", statistics.whole_column("the ranking")),
    "factorize": _FACTORIZE,
    **each("any all", takes("axis", methods.any_or_all)),
    "groupby": takes("by", groups.group_by),
    "pivot_table": takes(_PIVOT, groups.pivot_table),
    # Time
    "shift": takes("periods=1, freq, axis", time.shift),
    "diff": takes("periods=1, axis", time.difference),
    "pct_change": takes("periods=1", time.difference),
    **each("cumsum cumcount cummax cummin cumprod", takes("axis", time.running)),
    "rolling": takes("window, min_periods, center, *, closed", time.rolling),
    **each("expanding ewm", time.expanding),
    "resample": lambda call: time.Resampled(call.table.data),
    "asfreq": takes("freq, method", time.at_frequency),
    "ffill": in_place(time.forward_fill),
    **each("bfill backfill", takes("axis", in_place(time.back_fill))),
    # Cells
    "fillna": takes("value", in_place(cells.fill)),
    "replace": takes("to_replace as value", _CELLWISE),
    **each("clip round abs combine_first between", _CELLWISE),
    "interpolate": takes("method", in_place(_interpolate)),
    **each("where mask", takes("cond, other", in_place(cells.where))),
    **each("add sub subtract mul multiply div divide truediv pow eq ne", cells.with_others),
    "dot": weights.or_else(cells.with_others),
    **each("isna isnull notna notnull", cells.is_missing),
    "isin": takes("values", cells.is_in),
    **each("apply transform progress_apply", takes("func, axis", cells.apply)),
    **each("map applymap", takes("func|arg", cells.apply)),
    "astype": takes("dtype", cells.as_type),
    "set_value": methods.set_value,
    # Columns
    "get": protocol.get_item,
    "drop": takes("labels, axis, index, columns", in_place(shapes.drop)),
    "pop": shapes.pop,
    "rename": takes("mapper, *, columns", in_place(shapes.rename)),
    "add_prefix": takes("prefix as affix", methods.add_affix),
    "add_suffix": takes("suffix as affix", methods.add_affix),
    "assign": _assign,
    "insert": takes("loc, column, value", shapes.insert),
    "select_dtypes": lambda call: Table(call.table.data.blurred()),
    "filter": takes("items|arg|cond as condition", methods.filter_rows),
    "eval": takes("expr", strings_as_code.evaluate),
    "keys": lambda call: labels.of_table(call.run, call.table),
    # Rows
    "sort_values": takes("by, *, ascending, ignore_index", _RANKED),
    **each("nlargest nsmallest", takes("n=5, columns as by", _RANKED)),
    "strftime": lambda call: Table(time.timed(call.run, call.table.data, TimeKind.CALENDAR)),
    "sort_index": takes("axis, *, ascending", in_place(sorting.sort_index)),
    "set_index": takes("keys, drop=True", in_place(shapes.set_index)),
    "reset_index": takes("level, drop", in_place(shapes.reset_index)),
    "dropna": takes("axis", in_place(cells.drop_some_rows)),
    "drop_duplicates": takes("subset", in_place(shapes.drop_duplicates)),
    **each("head tail", takes("n=5", shapes.head)),
    "sample": takes("n, frac as fraction, replace, weights, random_state as seed", shapes.sample),
    "truncate": takes("before, after, axis", shapes.truncate),
    "query": takes("expr", in_place(strings_as_code.query)),
    "take": takes("indices, axis", methods.take_rows),
    "reindex": takes("labels|index as indices, *, axis, columns, method", _reindex),
    "unique": methods.unique,
    **each("append _append", takes("other", joining.append)),
    "merge": takes(_MERGE, joining.merge),
    "join": takes("other as right, on, how, lsuffix, rsuffix", joining.merge),
    "align": lambda call: pair(Table(call.table.data), copied(first_argument(call))),
    **each("melt pivot stack unstack explode", shapes.new_rows),
    "iterrows": methods.by_rows(lambda data: pair(Scalar(), protocol.each_row(data))),
    "itertuples": methods.by_rows(protocol.each_row),
    **each("items iteritems", methods.by_rows(methods.items)),
    # The same table in another form
    **each("copy squeeze convert_dtypes infer_objects rename_axis", methods.same),
    "compute": giving(PANDAS, methods.same),
    **each("to_numpy as_matrix", methods.to_array),
    **each("tolist to_list", giving(LIST, methods.to_array)),
    "to_frame": takes("name", methods.to_frame),
    "to_dict": lambda call: Scalar(outside_row(call.table.marks)),
    "transpose": methods.transpose,
    "pipe": takes("func", methods.pipe),
    "to_sql": takes("name as path", files.in_database(files.write_table)),
    **each(
        "to_csv to_pickle to_parquet to_feather to_excel to_json to_hdf to_orc to_stata to_xml",
        takes("path_or_buf|path|excel_writer|path_or_buffer as path", files.write_table),
    ),
}

OWN_METHODS: dict[str, Handler] = {
    "product": takes("axis", statistics.statistic),
    "autocorr": takes("lag", statistics.statistic),
    **each(
        "radd rsub rmul rdiv rtruediv rpow floordiv rfloordiv mod rmod combine", cells.with_others
    ),
    **{name: methods.OPERATORS[name] for name in ("lt", "le", "gt", "ge")},
    "case_when": _CELLWISE,
    "update": takes("other", _update),
    "select": column_expressions.select(PANDAS),
    "set_axis": takes("labels, *, axis", _set_axis),
    "truncate": takes("before, after, axis", _truncate),
    **each("at_time between_time xs", changing_rows(RowEffect.FILTERED, methods.same)),
    **each(
        "to_period to_timestamp tz_convert tz_localize droplevel swaplevel reorder_levels "
        "set_flags",
        methods.same,
    ),
}
"""Names that other objects have too, such as a metric's `update`, and so show no table."""

ATTRIBUTES: dict[str, Callable[[Context, Table], Value]] = {
    **each("loc iloc at iat ix", lambda run, table: protocol.Indexer(table)),
    "values": methods.as_array,
    "style": lambda run, table: Table(table.data),
    "columns": labels.of_table,
    "index": methods.index,
    **each("dtypes empty", lambda run, table: Scalar()),
    "plot": lambda run, table: Scalar(select_marks(Score, table.marks)),
    "str": lambda run, table: Accessor(table.data, "str"),
    "dt": lambda run, table: Accessor(table.data, "dt"),
    "cat": lambda run, table: Accessor(table.data, "cat"),
}


def _functions(frames: TableType) -> dict[str, Handler]:
    """The functions of pandas, or of a library that copies them for its own kind of frame."""
    read, build = giving(frames, files.read_table), giving(frames, _data_frame)
    on_first = methods.on_first_argument
    return {
        **each(
            "read_csv read_table read_json read_pickle read_fwf read_sas read_xml from_csv",
            takes(_READ, read),
        ),
        **each(
            "read_sql read_sql_query read_sql_table read_gbq",
            takes("sql|table_name|query as path", files.in_database(read)),
        ),
        **each(
            "read_parquet read_feather read_stata read_spss read_orc",
            takes(f"{_READ}, *, columns|usecols as usecols", read),
        ),
        "read_excel": takes("io as path, sheet_name as part", read),
        "read_hdf": takes("path_or_buf as path, key as part", read),
        **each("DataFrame from_spmatrix", takes("data, index, columns", build)),
        **each("from_dict from_records", takes("data, *, columns", build)),
        "Series": takes("data, index, dtype, name", giving(frames, building.series)),
        "concat": takes("objs as tables, axis", giving(frames, joining.concatenate)),
        "merge": takes(f"left, {_MERGE}", on_first(joining.merge)),
        "merge_asof": takes("left, right, on, *, direction", on_first(methods.as_of)),
        "merge_ordered": takes("left, right, on", on_first(joining.merge)),
        "col": column_expressions.columns(frames),
        "pivot_table": takes(f"data, {_PIVOT}", on_first(groups.pivot_table)),
        **each(
            "melt pivot wide_to_long lreshape", takes("frame|data|df", on_first(shapes.new_rows))
        ),
        "json_normalize": takes("data", build),
        "to_pickle": takes("obj as value, filepath_or_buffer as path", files.save),
        **each("isna isnull notna notnull", takes("obj", on_first(cells.is_missing))),
        "unique": takes("values", on_first(methods.unique)),
        "value_counts": takes("values", on_first(statistics.value_counts)),
        "factorize": takes("values", on_first(_FACTORIZE)),
        "get_dummies": takes("data as table, *, columns", giving(frames, cells.dummies)),
        "cut": takes("x as table, bins, *, retbins", _cut),
        "qcut": takes("x as table, q, *, retbins", _cut),
        "crosstab": takes("index as table, columns", _crosstab),
        "to_datetime": takes("arg as value", time.to_dates),
        **each("DatetimeIndex PeriodIndex", takes("data as value", time.to_dates)),
        **each("date_range bdate_range period_range", _date_range),
        **each("to_numeric to_timedelta", cells.function),
        "Categorical": giving(UNKNOWN_TYPE, cells.function),
        "Timestamp": takes("ts_input as value", time.to_dates),
        "Index": first_argument,
        **each("Timedelta DateOffset Grouper", summary),
        "NamedAgg": lambda call: pair(*call.values),
        "FixedForwardWindowIndexer": time.ForwardWindow,
        **each("set_option option_context", nothing),
    }


LIBRARY = Library(
    packages=("pandas", "modin", "cudf", "geopandas"),
    aliases={"pd": "pandas"},
    calls=_functions(PANDAS),
    table_methods=METHODS,
    table_attributes=ATTRIBUTES,
    scalar_methods=dict.fromkeys(
        [*statistics.STATISTICS, *statistics.BEST, *statistics.RANKS, *statistics.WHICH_IS_BEST],
        statistics.scalar_statistic,
    ),
    list_methods={
        "drop": labels.without_elements,
        **each("tolist to_list to_numpy unique astype", labels.same_elements),
    },
    constants={"pandas.NA": NONE, "pandas.NaT": NONE},
)

OWN = Library(packages=("pandas",), table_methods=OWN_METHODS, lends_methods=False)

DASK_FRAMES = Library(packages=("dask",), calls=_functions(DASK))

MARKET_DATA = Library(
    packages=("yfinance", "pandas_datareader", "quandl"),
    calls=each("download DataReader get_data_yahoo quandl.get", giving(PANDAS, files.prices)),
)
