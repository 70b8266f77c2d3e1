"""The methods and attributes of tables and arrays, by name."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from leaklint.interpreter.call import Call
from leaklint.interpreter.containers import Seq, pair
from leaklint.interpreter.library import Handler
from leaklint.interpreter.run import Run
from leaklint.interpreter.values import NONE, Const, Scalar, Table, Value, copied, text_of
from leaklint.libraries.common import each, nothing, shows
from leaklint.libraries.tables import (
    cells,
    combining,
    files,
    groups,
    selecting,
    shapes,
    statistics,
    strings_as_code,
    time,
)
from leaklint.libraries.tables.cells import Accessor, View, in_place
from leaklint.libraries.tables.storing import store, with_column
from leaklint.trace.data import Data
from leaklint.trace.facts import Learn, Prediction, Score, Timing
from leaklint.trace.kinds import CutKind, LearnKind, TimeKind
from leaklint.trace.marks import NO_MARKS, Marks, has_mark, list_marks, outside_row, select_marks
from leaklint.trace.rows import Side


@dataclass(eq=False)
class Indexer(Value):
    """`.loc`, `.iloc`, `.at`: like the table's own brackets, but rows come first."""

    table: Table

    @property
    def marks(self) -> Marks:
        return self.table.marks

    def item(self, run: Run, key: Value) -> Value:
        return selecting.subscript(run, self.table.data, key, rows_first=True)

    def set_item(self, run: Run, key: Value, value: Value) -> None:
        cells.change(self.table, store(run, self.table.data, key, value, rows_first=True))


def _get_item(call: Call) -> Value:
    run, table, key = call.run, call.table, call.get(0, "key") or NONE
    data = table.data
    # `df["name"]` is the commonest operation of all, so it takes a short cut.
    if type(key) is Const and key.text is not None and not (key.own or data.series):
        return View(data.column(key.text), partial(table.set_item, run, key))
    result = selecting.subscript(run, data, key, rows_first=False)
    if isinstance(result, Table) and result.data.series and not table.data.series:
        return View(result.data, partial(table.set_item, run, key))
    return result


def _set_item(call: Call) -> Value:
    key, value = call.args
    cells.change(call.table, store(call.run, call.table.data, key, value, rows_first=False))
    return NONE


def _get_attribute(call: Call) -> Value:
    data, name = call.table.data, text_of(call.args[0])
    if data.series and name in time.CALENDAR_PARTS and has_mark(Timing, data.marks):
        return Table(time.timed(call.run, data, TimeKind.CALENDAR)._replace(positions=False))
    return Table(data) if data.series else _get_item(call)


def _set_attribute(call: Call) -> Value:
    run, table, (name, value) = call.run, call.table, call.args
    if text_of(name) == "columns":
        table.data = shapes.relabel(table.data, value)
    elif text_of(name) == "index":
        table.data = time.with_index(
            run, table.data, value.as_data() or table.data.vector(NO_MARKS)
        )
    elif text_of(name) == "name":
        table.data = table.data._replace(name=text_of(value)) if table.data.series else table.data
    elif not table.data.series:
        table.data = with_column(run, table.data, text_of(name), value)
    return NONE


def _each_row(data: Data) -> Table:
    return Table(data.one_at_a_time())


def _iterate(call: Call) -> Value:
    data = call.table.data
    if data.frame and not data.series and not data.single:
        return shapes.column_names(call.run, call.table)
    return Seq((), _each_row(data))


def _unpack(call: Call) -> Value:
    """Several values from an unknown call, or the cells of one row."""
    table, count = call.table, call.const(0)
    assert isinstance(count, int)
    if table.known and (table.data.certain or table.data.single or count < 2):
        return Seq(Table(table.data.each(outside_row)) for _ in range(count))
    reason = "one of several results of a call that is not understood"
    if table.known and count == 2:
        # As with `X, y = prepare(df)`. Were they two parts, no score on them would be held out.
        return Seq(Table(table.data.each(outside_row)) for _ in range(count))
    return Seq(call.run.unknown(reason, outside_row(table.marks)) for _ in range(count))


def _other(call: Call) -> Value:
    if call.name in ("fit", "train"):
        call.run.lose(
            f"`{call.receiver_words}` is fitted, but is not known to be a model", fit=True
        )
    return Table(cells.cellwise(call)._replace(exact=False, complete=False))


def _index(run: Run, table: Table) -> Value:
    data = table.data
    pooled = select_marks(Learn, data.marks) if data.rows.source.aggregate else NO_MARKS
    if pooled or has_mark(Score, data.marks):
        # The order of an aggregate's index, or what is left of it, tells of its values.
        return Scalar(outside_row(data.marks))
    dates = [
        Timing(t.site, TimeKind.DATE, t.column)
        for t in list_marks(Timing, data.history)
        if t.kind == TimeKind.INDEX
    ]
    return Table(data.vector(frozenset(dates))._replace(positions=True))


def size(data: Data) -> Scalar:
    count = Scalar(key=("size", data.rows))
    count.size = data.rows
    return count


def _shape(run: Run, table: Table) -> Value:
    return Seq([size(table.data), Scalar()], Scalar(), is_tuple=True)


def _array(run: Run, table: Table) -> Value:
    return Table(table.data._replace(frame=False))


def _transposed(data: Data) -> Table:
    return Table(data if data.series else data._replace(transposed=not data.transposed))


def _unique(call: Call) -> Value:
    data = call.table.data
    if data.positions or has_mark((Prediction, Score), data.marks):
        return Table(data)
    return cells.Levels(data)


def _set_value(call: Call) -> Value:
    if len(call.args) == 3:
        Indexer(call.table).set_item(call.run, pair(*call.args[:2]), call.args[2])
    return call.table


def _most_common(call: Call) -> Value:
    entry = Scalar(outside_row(call.table.marks))
    return Seq((), pair(entry, entry))


def _filter(call: Call) -> Value:
    data, first = call.table.data, call.get(0, "items")
    if first and (condition := first.operate(call.run, lambda real: real)):
        first = call.run.call(condition, call.table)
    if first is None:
        return Table(data.blurred())
    return selecting.subscript(call.run, data, first, rows_first=False)


def _by_rows(element: Callable[[Data], Value]) -> Handler:
    return lambda call: Seq((), element(call.table.data))


def _items(data: Data) -> Value:
    if data.series:
        return pair(Scalar(), Scalar(outside_row(data.marks)))
    return pair(Scalar(), Table(data.some_column()))


def _to_frame(call: Call) -> Value:
    data, name = call.table.data, call.get(0, "name")
    return Table(shapes.relabel(data, Seq([name])) if name else data.as_table())


def _affixed(call: Call) -> Value:
    data, affix = call.table.data.as_table(), text_of(call.get(0) or NONE)
    pattern = f"{affix}{{}}" if call.name == "add_prefix" else f"{{}}{affix}"
    columns = {pattern.replace("{}", name): marks for name, marks in data.columns.items()}
    return Table(data._replace(columns=columns, complete=False))


def _pipe(call: Call) -> Value:
    function = call.get(0, "func") or NONE
    return call.run.call(function, call.table, *call.args[1:], **call.kwargs)


def _rows_by(call: Call) -> Value:
    index = call.get(0, "indices", "labels", "index")
    if index is None or call.const(None, "axis") in (1, "columns") or not index.as_data():
        return Table(call.table.data.blurred())
    return selecting.subscript(call.run, call.table.data, index, rows_first=True)


def _aggregate(call: Call) -> Value:
    return statistics.statistic(call.with_args(axis=call.get(1, "axis") or NONE))


def _test(call: Call) -> Value:
    data = call.table.data
    if statistics.across_rows(call.get(0, "axis")) and not data.single:
        return Scalar(select_marks(Learn, data.marks))
    cut = call.run.cut(CutKind.CONDITION, (call.name, data.marks, data.test))
    return Table(data.vector(data.marks)._replace(test=(Side(cut, 1),)))


def _same(call: Call) -> Value:
    return Table(call.table.data)


METHODS: dict[str, Handler] = {
    **each("__getitem__ get", _get_item),
    "__setitem__": _set_item,
    "__getattr__": _get_attribute,
    "__setattr__": _set_attribute,
    "__iter__": _iterate,
    "__unpack__": _unpack,
    "__other__": _other,
    **dict.fromkeys(statistics.STATISTICS, statistics.statistic),
    **each("size len nunique n_unique count info memory_usage", nothing),
    **each("agg aggregate", _aggregate),
    "value_counts": statistics.value_counts,
    "rank": statistics.whole_column("the ranking"),
    "factorize": statistics.with_fitted_value(
        statistics.whole_column("the list of categories", LearnKind.CATEGORIES)
    ),
    **each("groupby group_by groupBy", groups.group_by),
    "pivot_table": groups.pivot_table,
    **each("shift", time.shift),
    **each("diff pct_change", time.difference),
    **each("cumsum cumcount cummax cummin cumprod", time.running),
    "rolling": time.rolling,
    **each("expanding ewm", time.expanding),
    **each("resample asfreq", lambda call: time.Resampled(call.table.data)),
    **each("bfill backfill backward_fill", in_place(time.back_fill)),
    **each("sort_values sort orderBy nlargest nsmallest", in_place(shapes.ranked)),
    "sort_index": in_place(time.sort_index),
    **each("fillna fill_null fill_nan", in_place(cells.fill)),
    **each("replace clip round abs interpolate ffill", in_place(cells.cellwise)),
    **each("where mask", in_place(cells.where)),
    **each("combine_first between", in_place(cells.cellwise)),
    **each("add sub subtract mul multiply div divide truediv pow eq ne dot", cells.with_others),
    **each("isna isnull notna notnull is_null is_not_null isNull isNotNull", cells.is_missing),
    **each("isin is_in", cells.is_in),
    **each("apply map applymap transform progress_apply map_elements", cells.apply),
    **each("astype cast", cells.as_type),
    "split": cells.split_text,
    **each("dropna drop_nulls", in_place(cells.unchanged)),
    **each("copy clone squeeze ravel flatten detach cpu cuda to float long double", _same),
    **each("unsqueeze view contiguous compute collect lazy to_pandas toPandas cache", _same),
    **each("tocsr tocsc tocoo convert_dtypes infer_objects rename_axis type item", _same),
    **each(
        "to_numpy tolist to_list as_matrix numpy toarray todense", lambda c: _array(c.run, c.table)
    ),
    "reshape": shapes.reshape,
    "drop": in_place(shapes.drop),
    "pop": shapes.pop,
    **each("rename withColumnRenamed", in_place(shapes.rename)),
    **each("add_prefix add_suffix", _affixed),
    "to_frame": _to_frame,
    "assign": shapes.assign,
    "insert": shapes.insert,
    "set_index": in_place(shapes.set_index),
    "reset_index": in_place(shapes.reset_index),
    **each("drop_duplicates dropDuplicates", in_place(shapes.drop_duplicates)),
    **each("head tail limit", shapes.head),
    "sample": shapes.sample,
    **each("append _append union unionByName vstack", combining.append),
    **each("merge join", combining.merge),
    **each("melt pivot stack unstack explode", shapes.new_rows),
    "select_dtypes": lambda call: Table(call.table.data.blurred()),
    "filter": _filter,
    "query": in_place(strings_as_code.query),
    **each("take reindex", _rows_by),
    "unique": _unique,
    "pipe": _pipe,
    "transpose": lambda call: _same(call) if call.values else _transposed(call.table.data),
    "eval": strings_as_code.evaluate,
    "set_value": _set_value,
    "most_common": _most_common,
    "align": lambda call: pair(Table(call.table.data), copied(call.get(0, "other") or NONE)),
    **each("any all", _test),
    "iterrows": _by_rows(lambda data: pair(Scalar(), _each_row(data))),
    "itertuples": _by_rows(_each_row),
    **each("items iteritems", _by_rows(_items)),
    "keys": lambda call: shapes.column_names(call.run, call.table),
    "to_dict": lambda call: Scalar(outside_row(call.table.marks)),
    **each("to_csv to_pickle to_parquet to_feather to_excel to_json to_hdf", files.write_table),
    **each("write_csv write_parquet", files.write_table),
    "show": lambda call: shows(call.with_args(call.table)),
}

ATTRIBUTES: dict[str, Callable[[Run, Table], Value]] = {
    **each("loc iloc at iat ix", lambda run, table: Indexer(table)),
    **each("values A", _array),
    **each("style na", lambda run, table: Table(table.data)),
    "T": lambda run, table: _transposed(table.data),
    "columns": shapes.column_names,
    "index": _index,
    "shape": _shape,
    "height": lambda run, table: size(table.data),
    **each("dtype dtypes size ndim empty", lambda run, table: Scalar()),
    "plot": lambda run, table: Scalar(select_marks(Score, table.marks)),
    "str": lambda run, table: Accessor(table.data, "str"),
    "dt": lambda run, table: Accessor(table.data, "dt"),
    "cat": lambda run, table: Accessor(table.data, "cat"),
}

SCALAR_METHODS: dict[str, Handler] = dict.fromkeys(
    [*statistics.STATISTICS, *statistics.BEST, *statistics.RANKS, *statistics.WHICH_IS_BEST],
    statistics.scalar_statistic,
)
