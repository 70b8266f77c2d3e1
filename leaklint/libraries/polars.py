"""polars: frames, lazy frames, series, expressions and selectors."""

from __future__ import annotations

import ast
from dataclasses import dataclass, replace

from leaklint.interpreter import operators
from leaklint.interpreter.core import NONE, Call, Const, Context, Handler, Scalar, Table, Value
from leaklint.interpreter.library import Library, takes
from leaklint.interpreter.lists import LIST, Seq, strings
from leaklint.interpreter.values import Slice, text_of
from leaklint.libraries.common import each, nothing, shows, summary
from leaklint.libraries.tables import (
    building,
    cells,
    column_selectors,
    files,
    groups,
    joining,
    methods,
    protocol,
    selecting,
    shapes,
    statistics,
    strings_as_code,
    time,
)
from leaklint.libraries.tables import column_expressions as expressions
from leaklint.libraries.tables.cells import in_place
from leaklint.libraries.tables.column_expressions import Expression
from leaklint.libraries.tables.column_selectors import selector
from leaklint.libraries.tables.types import PANDAS, POLARS, TENSOR, changing_rows, giving
from leaklint.trace.data import Data
from leaklint.trace.kinds import RowEffect, TimeKind
from leaklint.trace.marks import ANY, NO_MARKS, Marks

_READ = giving(POLARS, files.read_table)
_COLUMNS = expressions.columns(POLARS)
_OF_COLUMNS = expressions.of_columns(POLARS)
_SELECT = expressions.select(POLARS)
_CELLWISE = in_place(cells.cellwise)
_EDGES = statistics.whole_column("the edges of the bins")


class ColumnFactory(Value):
    """`pl.col`, which takes a name as an argument or as an attribute."""

    def marked(self, marks: Marks) -> Value:
        """All files share this value, so it must not keep anything of one."""
        return self

    def call(self, call: Call) -> Value:
        return _COLUMNS(call)

    def attribute(self, run: Context, name: str) -> Value:
        return expressions.column(run, POLARS, Const(name))


def _over(call: Call) -> Value:
    run, inner = call.run, expressions.receiver(call)
    keys = [*call.args, *filter(None, [call.get(None, "partition_by")])]
    descending = call.const("descending") is True and call.get("order_by") is not None

    def compute(data: Data) -> Value:
        return groups.ungrouped(
            inner.on(expressions.within(run, data, keys, descending=descending))
        )

    return inner.followed_by(run, compute)


def _affixed(call: Call) -> Value:
    """`.name.suffix("_mean")`. What `.name.map` makes of a name is not known."""
    text = text_of(call.get(0, call.name) or Scalar()).replace(ANY, f"_{ANY}")
    affixes = (text, "") if call.name == "prefix" else ("", text)
    return replace(expressions.receiver(call), affixes=affixes)


def _excluding(call: Call) -> Value:
    inner = expressions.receiver(call)

    def picks(data: Data) -> Value:
        return Table(column_selectors.all_but(call, call.run.rows_in(inner.on(data))))

    return replace(inner, compute=picks, picks=picks)


def _branch(call: Call) -> Value:
    """`when`, `then` and `otherwise`. The result is named after the first `then`."""
    earlier, given = expressions.receiver(call), _OF_COLUMNS(call)
    is_first = call.name == "then" and earlier.picks is None
    both = [given, earlier] if is_first else [earlier, given]
    made = expressions.row_wise(call.run, POLARS, both)
    if is_first and made.picks is None:
        return replace(made, picks=lambda _: NONE)
    return made


def _window_ends(call: Call) -> tuple[int, int]:
    """The rows that `rolling(period=, offset=)` reads. An offset from zero up looks ahead."""
    offset = call.const("offset")
    if isinstance(offset, str) and not offset.startswith("-"):
        return 1, 2
    return -2, -1 if offset or call.const("closed") in ("left", "none") else 0


def _rolling_expression(call: Call) -> Value:
    run, inner = call.run, expressions.receiver(call)

    def compute(data: Data) -> Value:
        column = data.vector(inner.on(data.one_at_a_time()).marks)
        return Table(time.moved(run, column, *_window_ends(call), TimeKind.WINDOW, known=False))

    return inner.followed_by(run, compute)


@dataclass(eq=False)
class Periods(Value):
    """`group_by_dynamic` or `rolling` of a frame, waiting for its `agg`."""

    opened: Call

    def method(self, call: Call) -> Value:
        run, opened, data = call.run, self.opened, self.opened.table.data
        made = run.rows_in(_SELECT(call.to(Table(data.one_at_a_time()))))._replace(single=False)
        if opened.name == "rolling":
            made = time.moved(run, made, *_window_ends(opened), TimeKind.WINDOW, known=False)
        keys = filter(None, [opened.get("index_column"), opened.get("group_by")])
        for key in expressions.names(run, data, list(keys)):
            made = made.assign(name := expressions.name_in(key), data.marks_of(name))
        return Table(made if opened.name == "rolling" else time.resampled(run, made))


def _fill_null(call: Call) -> Value:
    strategy = call.const("method")
    if strategy not in ("mean", "min", "max"):
        return Table(cells.fill(call))
    learned = statistics.statistic(call.with_args().to(call.table, str(strategy)))
    return Table(cells.cellwise(call.with_args(learned)))


def _filter(call: Call) -> Value:
    run, data = call.run, call.table.data
    masks = [expressions.evaluated(value, data) for value in expressions.flattened(call.args)]
    for name, value in call.kwargs.items():
        masks.append(operators.compare(run, ast.Eq, Table(data.column(name)), value))
    mask = masks[0] if masks else Scalar()
    for other in masks[1:]:
        mask = operators.binary(run, ast.BitAnd, mask, other)
    if not isinstance(mask, Table):
        return Table(data.after(run.site, RowEffect.FILTERED))
    wanted = operators.unary(run, ast.Invert, mask) if call.name == "remove" else mask
    return Table(selecting.pick_rows(run, data, wanted))


def _slice(call: Call) -> Value:
    run, start, length = call.run, call.get("offset") or Const(0), call.get("length")
    first, count = call.const("offset"), call.const("length")
    to_the_end = length is None or (isinstance(first, int) and first < 0 and count == -first)
    stop = None if to_the_end or not length else operators.binary(run, ast.Add, start, length)
    key = Slice(start, length if first == 0 else stop, None)
    return Table(selecting.pick_rows(run, call.table.data, key))


def _sample(call: Call) -> Value:
    """All the rows keep their order, unless they are told to shuffle."""
    whole = call.const("fraction") == 1 and not call.const("replace")
    return (
        methods.same(call) if whole and call.const("shuffle") is not True else shapes.sample(call)
    )


def _unique(call: Call) -> Value:
    return methods.unique(call) if call.table.data.series else Table(shapes.drop_duplicates(call))


def _bins(call: Call) -> Value:
    return _EDGES(call) if isinstance(call.const("intervals"), int) else _CELLWISE(call)


def _to_series(call: Call) -> Value:
    data = call.table.data
    return Table(selecting.pick_columns(call.run, data, call.get("index") or Const(0)))


def _parts(call: Call) -> Value:
    grouped = methods.by_keys(groups.group_by)(call.with_args(*call.args))
    assert isinstance(grouped, groups.Grouped)
    return (
        Table(call.table.data.doubtful()) if call.const("as_dict") else Seq((), grouped.one_group)
    )


def _changing(handler: Handler) -> Handler:
    """For the few methods that change their own frame."""

    def handle(call: Call) -> Value:
        call.table.data = call.run.rows_in(handler(call))
        return call.table

    return handle


def _attribute(call: Call) -> Value:
    name = text_of(call.get(0) or NONE)
    if name == "name":
        return call.table if not call.table.data.series else Const(call.table.data.name or ANY)
    nested = name in ("list", "arr", "struct", "bin", "ext", "map")
    return cells.Accessor(call.table.data, name) if nested else Scalar()


def _series(call: Call) -> Value:
    """`Series(name, values)`, or `Series(values)`."""
    name, values = call.get("name") or NONE, call.get("data")
    return building.series(call.with_args(data=values or name, name=name))


def _moment(call: Call) -> Value:
    """`pl.date(2024, 1, 1)` is one day, and `pl.date("year", "month", 1)` a column of them."""
    if not any(isinstance(v, Expression) or strings(v)[0] for v in call.args):
        return summary(call)
    return _OF_COLUMNS(call).operate(call.run, lambda real: time.to_dates(call.to(real)))


def _made_up(call: Call) -> Value:
    """A column that reads no other, such as the row numbers."""
    return Expression(lambda data: Table(data.vector(NO_MARKS)), POLARS)


def _length(call: Call) -> Value:
    counted = Expression(lambda data: Table(data.vector(NO_MARKS)), POLARS, name="len")
    return counted.method(call.with_args().to(counted, "len"))


_ROLLED = "mean sum std var min max median skew kurtosis rank"
_TRAILING = takes("window_size as window, *, center", time.rolled)
_BY_TIME = takes("by, window_size as window, *, closed", time.rolled)

METHODS: dict[str, Handler] = {
    **each("with_columns with_columns_seq", expressions.with_columns(POLARS)),
    **each("select select_seq", _SELECT),
    "get_column": takes("name as key", protocol.get_item),
    "alias": takes("name as mapper", in_place(shapes.rename)),
    "group_by": methods.by_keys(groups.group_by),
    "group_by_dynamic": takes("index_column, *, group_by", Periods),
    "join_asof": takes("other as right, *, on, right_on, strategy as direction", methods.as_of),
    "vstack": takes("other", joining.append),
    "sort": methods.by_keys(in_place(shapes.ranked)),
    "limit": takes("n=5", shapes.head),
    **each("drop_nulls drop_nans", in_place(cells.drop_some_rows)),
    "forward_fill": in_place(time.forward_fill),
    "backward_fill": in_place(time.back_fill),
    "fill_null": takes("value, strategy as method", _fill_null),
    "fill_nan": takes("value", in_place(cells.fill)),
    **each("is_null is_not_null", cells.is_missing),
    "is_in": takes("other as values", cells.is_in),
    "map_elements": takes("function as func", cells.apply),
    "cast": takes("dtypes|dtype as dtype", cells.as_type),
    **each("len n_unique", methods.count),
    **each("clone collect lazy", methods.same),
    "to_series": takes("index", _to_series),
    "write_database": takes("table_name as path", files.in_database(files.write_table)),
    "to_pandas": giving(PANDAS, lambda call: Table(call.table.data._replace(frame=True))),
    **each(
        "write_csv write_parquet write_ipc write_ipc_stream write_json write_ndjson write_avro "
        "write_excel write_delta sink_csv sink_parquet sink_ipc sink_ndjson sink_delta",
        takes("file|path|workbook|target as path", files.write_table),
    ),
}
"""A table of an unknown library may have these too."""

OWN_METHODS: dict[str, Handler] = {
    "__getattr__": _attribute,
    # Statistics
    **each("mean median min max sum product mode", takes("", statistics.statistic)),
    **each("std var", takes("ddof", statistics.statistic)),
    **each("quantile approx_quantile", takes("quantile", methods.statistic_as("quantile"))),
    **each("skew kurtosis entropy", takes("", methods.statistic_as("skew"))),
    **each("nan_max max_by", takes("", methods.statistic_as("max"))),
    **each("nan_min min_by", takes("", methods.statistic_as("min"))),
    **each("corr describe dot", takes("", statistics.statistic)),
    **each("any all", takes("", methods.any_or_all)),
    "arg_max": methods.statistic_as("argmax"),
    "arg_min": methods.statistic_as("argmin"),
    **each("count approx_n_unique", methods.count),
    **each("value_counts unique_counts", takes("", statistics.value_counts)),
    "rank": takes("method", statistics.whole_column("the ranking")),
    **each("qcut bin_quantiles bin_ranks hist", _EDGES),
    "bin_intervals": takes("intervals", _bins),
    **each(
        "max_horizontal min_horizontal mean_horizontal sum_horizontal fold hash_rows map_rows "
        "to_struct",
        lambda call: Table(call.table.data.vector(call.table.marks)),
    ),
    # Time
    "shift": takes("n as periods=1", time.shift),
    **each("diff pct_change", takes("n as periods=1", time.difference)),
    **each("cum_sum cum_min cum_max cum_prod", takes("*, reverse", time.running)),
    "cum_count": lambda call: Table(call.table.data.each(lambda _: NO_MARKS)),
    "cumulative_eval": takes("", time.running),
    **{f"rolling_{name}": _TRAILING for name in _ROLLED.split()},
    **{f"rolling_{name}_by": _BY_TIME for name in [*_ROLLED.split(), "quantile"]},
    "rolling_quantile": takes(
        "quantile, interpolation, window_size as window, *, center", time.rolled
    ),
    "rolling_map": takes("function, window_size as window, *, center", time.rolled),
    **each(
        "ewm_mean ewm_std ewm_var ewm_sum ewm_mean_by ewm_sum_by",
        lambda call: time.Window(call.table.data, -time.FAR, 0).method(call),
    ),
    **each("peak_max peak_min", lambda call: time.Window(call.table.data, -1, 1).method(call)),
    "rolling": takes("index_column, *, group_by", Periods),
    "upsample": takes("time_column", time.at_frequency),
    # Cells
    **each(
        "abs arccos arccosh arcsin arcsinh arctan arctanh cbrt ceil clip cos cosh cot cut degrees "
        "erf erfc exp floor hash interpolate interpolate_by is_between is_close "
        "is_finite is_infinite log log10 log1p neg radians reinterpret round round_sig_figs "
        "scatter set sign sin sinh sqrt tan tanh to_physical truncate x_log_y zip_with",
        _CELLWISE,
    ),
    **each("replace replace_strict", takes("old as value", _CELLWISE)),
    **each(
        "add sub mul truediv pow floordiv truncdiv mod xor eq_missing ne_missing update",
        cells.with_others,
    ),
    **methods.OPERATORS,
    "is_nan": lambda call: cells.is_missing(call.to(call.table, "is_null")),
    "is_not_nan": cells.is_missing,
    **each("map_batches pipe_with_schema", takes("function as func", methods.pipe)),
    "to_dummies": takes(
        "columns",
        lambda call: cells.dummies(call.with_args(table=call.table, columns=call.get(0) or NONE)),
    ),
    # Columns
    "drop": lambda call: Table(column_selectors.all_but(call, call.table.data)),
    "drop_in_place": shapes.pop,
    "rename": takes("mapping|name as mapper", in_place(shapes.rename)),
    "hstack": takes(
        "columns",
        lambda call: joining.joined(
            call.run, [call.table, *expressions.flattened(call.args)], beside=True
        ),
    ),
    **each(
        "insert_column replace_column",
        _changing(lambda call: METHODS["with_columns"](call.with_args(*call.values[1:]))),
    ),
    "with_row_index": takes(
        "name='index'",
        lambda call: Table(call.table.data.assign(expressions.name_in(call.get("name")), NO_MARKS)),
    ),
    **each("get_columns iter_columns", methods.by_rows(lambda data: Table(data.some_column()))),
    # Rows
    **each("filter remove", _filter),
    "join": takes("other as right, on, how='inner', *, right_on, suffix as rsuffix", methods.join),
    "join_where": takes("other as right", joining.merge),
    "merge_sorted": takes("other", joining.append),
    **each("extend append", takes("other", _changing(joining.append))),
    **each("head tail", takes("n=5", shapes.head)),
    "slice": takes("offset, length", _slice),
    "gather": takes("indices", methods.take_rows),
    "gather_every": changing_rows(RowEffect.FILTERED, methods.same),
    **each("top_k bottom_k", takes("k as n=5, *, by", in_place(shapes.ranked))),
    "reverse": lambda call: Table(
        selecting.pick_rows(call.run, call.table.data, Slice(None, None, Const(-1)))
    ),
    "sample": takes("n, *, fraction, with_replacement as replace, shuffle, seed", _sample),
    "shuffle": lambda call: Table(shapes.shuffled(call.run, call.table.data)),
    "unique": takes("subset", _unique),
    "partition_by": _parts,
    **each("first last item row get", methods.one_row),
    **each("iter_rows rows to_dicts", methods.by_rows(protocol.each_row)),
    **each("explode pivot unpivot unstack", shapes.new_rows),
    # The same table in another form
    **each(
        "cache rechunk set_sorted shrink_to_fit shrink_dtype match_to_schema to_arrow inspect",
        methods.same,
    ),
    **each("to_numpy to_jax", methods.to_array),
    "to_torch": giving(TENSOR, methods.to_array),
    "to_list": giving(LIST, methods.to_array),
    "to_frame": takes("name", methods.to_frame),
    "transpose": lambda call: methods.transposed(call.table.data),
    **each("show glimpse", lambda call: shows(call.with_args(call.table))),
    **each("null_count has_nulls is_empty is_sorted estimated_size", nothing),
}

EXPRESSION_METHODS: dict[str, Handler] = {
    "alias": expressions.alias,
    **each("prefix suffix map", _affixed),
    **each("keep to_lowercase to_uppercase as_expr", expressions.receiver),
    "over": _over,
    "exclude": _excluding,
    **each("when then otherwise", _branch),
    "rolling": _rolling_expression,
    "pipe": lambda call: call.run.call(
        call.get(0, "function") or NONE, expressions.receiver(call), *call.args[1:], **call.kwargs
    ),
}
"""These work on the expression itself, and not on the column that it gives."""

SELECTORS: dict[str, Handler] = {
    "all": selector(lambda call, data: data),
    "by_name": selector(column_selectors.named),
    "exclude": selector(column_selectors.all_but),
    "starts_with": selector(column_selectors.by_text(str.startswith)),
    "ends_with": selector(column_selectors.by_text(str.endswith)),
    "contains": selector(column_selectors.by_text(str.__contains__)),
    **each(
        "alpha alphanumeric array binary boolean by_dtype by_index categorical date datetime "
        "decimal digit duration enum first float integer last list map matches nested numeric "
        "signed_integer string struct temporal time unsigned_integer",
        selector(lambda call, data: data.blurred()),
    ),
}

CALLS: dict[str, Handler] = {
    **each("read_csv read_parquet", takes("source as path, *, columns as usecols", _READ)),
    **each(
        "read_json read_ndjson read_ipc read_ipc_stream read_avro read_delta read_lines scan_csv "
        "scan_parquet scan_ipc scan_ndjson scan_delta scan_iceberg scan_lines",
        takes("source as path", _READ),
    ),
    **each("read_database read_database_uri", takes("query as path", files.in_database(_READ))),
    **each("read_excel read_ods", takes("source as path, *, sheet_name as part", _READ)),
    **each(
        "DataFrame LazyFrame from_dict from_dicts from_numpy from_records",
        takes("data, schema as columns", giving(POLARS, building.data_frame)),
    ),
    **each(
        "from_pandas from_arrow from_dataframe from_torch",
        takes("data|df|tensor as data", giving(POLARS, building.data_frame)),
    ),
    "Series": takes("name, values as data", giving(POLARS, _series)),
    **each(
        "concat union",
        takes("items as tables, *, how as axis", giving(POLARS, joining.concatenate)),
    ),
    "collect_all": lambda call: call.get(0, "lazy_frames") or NONE,
    **each("col all nth", _COLUMNS),
    "exclude": lambda call: _excluding(call.to(_COLUMNS(call.with_args()))),
    "lit": lambda call: expressions.literal(POLARS, call.get(0, "value") or NONE),
    "when": lambda call: replace(_OF_COLUMNS(call), picks=None, name=None),
    **each(
        "mean median std var min max sum quantile n_unique approx_n_unique cum_sum cum_count first "
        "last head tail any",
        expressions.of_column(POLARS),
    ),
    "len": _length,
    "count": lambda call: expressions.of_column(POLARS)(call) if call.args else _length(call),
    **each(
        "corr cov",
        lambda call: _OF_COLUMNS(call).operate(call.run, lambda c: call.run.send(c, call.name)),
    ),
    **each(
        "rolling_corr rolling_cov",
        lambda call: _OF_COLUMNS(call).method(
            call.with_args(**call.kwargs).to(None, "rolling_std")
        ),
    ),
    **each(
        "all_horizontal any_horizontal max_horizontal mean_horizontal min_horizontal "
        "sum_horizontal cum_sum_horizontal coalesce concat_arr concat_list concat_str struct "
        "arctan2",
        _OF_COLUMNS,
    ),
    **each(
        "fold reduce cum_fold cum_reduce format",
        lambda call: _OF_COLUMNS(call.with_args(*call.args[1:], call.get("exprs") or NONE)),
    ),
    **each("date datetime from_epoch", _moment),
    "duration": summary,
    **each("int_range arange row_index repeat ones zeros", _made_up),
    **each(
        "element field",
        lambda call: Expression(lambda data: Table(data.vector(NO_MARKS).one_at_a_time()), POLARS),
    ),
    "sql_expr": lambda call: strings_as_code.sql_column(call.run, POLARS, call.get(0) or NONE),
    **{f"Expr.{name}": handler for name, handler in EXPRESSION_METHODS.items()},
    **{f"selectors.{name}": handler for name, handler in SELECTORS.items()},
}

LIBRARY = Library(
    packages=("polars",),
    aliases={"pl": "polars"},
    calls=CALLS,
    table_methods=METHODS,
    table_attributes={"height": lambda run, table: methods.size(table.data)},
    constants={"polars.col": ColumnFactory()},
)
OWN = Library(packages=("polars",), table_methods=OWN_METHODS, lends_methods=False)
