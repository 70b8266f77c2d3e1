"""PySpark's column functions, and the windows that they may run over."""

from __future__ import annotations

from dataclasses import dataclass, replace

from leaklint.interpreter.core import NONE, Call, Const, Context, Handler, Table, Value
from leaklint.interpreter.dicts import Dict
from leaklint.interpreter.functions import Native, Reference
from leaklint.interpreter.library import takes
from leaklint.interpreter.values import text_of
from leaklint.libraries.common import each
from leaklint.libraries.tables import column_expressions as expressions
from leaklint.libraries.tables import groups, methods, statistics, strings_as_code, time
from leaklint.libraries.tables.column_expressions import Expression
from leaklint.libraries.tables.types import SPARK
from leaklint.trace.data import Data
from leaklint.trace.kinds import Content, TimeKind
from leaklint.trace.marks import NO_MARKS, NOISE

_UNBOUNDED = (-time.FAR, time.FAR)


@dataclass(eq=False)
class WindowSpec(Value):
    """`frame` holds the first and the last row that a statistic reads, counted from its own."""

    keys: tuple[Value, ...] = ()
    order: tuple[Value, ...] = ()
    frame: tuple[int, int] | None = None
    in_rows: bool = False
    """Whether the end of the frame is surely that many rows away."""

    def method(self, call: Call) -> Value:
        if call.name == "partitionBy":
            return replace(self, keys=tuple(call.args))
        if call.name == "orderBy":
            return replace(self, order=tuple(expressions.flattened(call.args)))
        first, _ = _end_of_frame(call.get(0, "start"), -time.FAR)
        last, known = _end_of_frame(call.get(1, "end"), -1)
        in_rows = known and call.name == "rowsBetween" and last < time.FAR
        return replace(self, frame=(first, last), in_rows=in_rows)

    def seen(self, run: Context, data: Data) -> Data:
        descending = any(isinstance(key, Expression) and key.descending for key in self.order[:1])
        return expressions.within(run, data, self.keys, descending=descending)


def _end_of_frame(value: Value | None, otherwise: int) -> tuple[int, bool]:
    if isinstance(value, Reference) and value.dotted == "sys.maxsize":
        return time.FAR, True
    rows, known = time.distance(value, otherwise)
    return max(-time.FAR, min(rows, time.FAR)) if known else otherwise, known


@dataclass(eq=False)
class Aggregate(Expression):
    """A statistic of `operand`: over all rows, over a group, or over the frame of a window."""

    operand: Expression | None = None


def _over(call: Call) -> Value:
    run, inner, window = call.run, expressions.receiver(call), call.get(0, "window")
    if not isinstance(window, WindowSpec):
        return expressions.literal(SPARK, Const(0))
    frame = window.frame or ((-time.FAR, 0) if window.order else _UNBOUNDED)
    operand = inner.operand if isinstance(inner, Aggregate) and frame != _UNBOUNDED else None

    def compute(data: Data) -> Value:
        data = window.seen(run, data)
        if operand is None:
            return groups.ungrouped(inner.on(data))
        column = data.vector(operand.on(data).marks)
        ordered = frame[0] > -time.FAR
        return time.Window(column, *frame, window.in_rows, ordered).method(call)

    return inner.followed_by(run, compute)


def _first_column(call: Call) -> Expression:
    return expressions.column(call.run, SPARK, call.get(0, "col") or Const("*"))


def _applying(handler: Handler) -> Handler:
    """A function of one column, from the handler of a method."""

    def handle(call: Call) -> Value:
        def apply(real: Value) -> Value:
            return handler(call.as_method(real)) if isinstance(real, Table) else real

        return _first_column(call).operate(call.run, apply)

    return handle


def _aggregate(handler: Handler, *, reads_values: bool = True) -> Handler:
    def handle(call: Call) -> Value:
        operand = _first_column(call) if reads_values else _made_up(call)
        whole = _applying(handler)(call.with_args(operand))
        assert isinstance(whole, Expression)
        function = "avg" if call.name == "mean" else call.name
        name = f"{function}({expressions.name_in(call.get(0, 'col'))})"
        return Aggregate(whole.compute, SPARK, name=name, operand=operand)

    return handle


def _made_up(call: Call) -> Expression:
    return Expression(lambda data: Table(data.vector(NO_MARKS)), SPARK)


def _random(call: Call) -> Value:
    def draw(data: Data) -> Value:
        numbers = data.vector(frozenset([NOISE, site]))
        return Table(numbers._replace(content=Content.RANDOM_NUMBERS))

    site = call.run.site
    return Expression(draw, SPARK)


def _lead(call: Call) -> Value:
    steps, known = time.distance(call.get("periods"), 1)
    return Table(time.moved(call.run, call.table.data, steps, steps, TimeKind.LAG, known))


def _with_literals(call: Call) -> Value:
    """Most functions take a column, and then more columns or plain values."""
    given = [*filter(None, [call.receiver]), *call.values]
    others = [expressions.literal(SPARK, value) for value in given[1:]]
    first = expressions.column(call.run, SPARK, given[0]) if given else _made_up(call)
    return expressions.row_wise(call.run, SPARK, [first, *others])


def _calendar_part(call: Call) -> Value:
    return Table(time.timed(call.run, call.table.data, TimeKind.CALENDAR))


def _direction(call: Call) -> Value:
    key = expressions.column(call.run, SPARK, call.receiver or call.get(0, "col") or NONE)
    return replace(key, descending=call.name.startswith("desc"))


_STATISTICS = {
    "mean": "avg mean try_avg",
    "median": "median",
    "mode": "mode",
    "std": "std stddev stddev_pop stddev_samp variance var_pop var_samp",
    "min": "min",
    "max": "max",
    "sum": "sum try_sum sum_distinct sumDistinct product count_if",
    "quantile": "percentile percentile_approx approx_percentile",
    "skew": "skewness kurtosis corr covar_pop covar_samp collect_list collect_set",
}
DIRECTIONS = each(
    "asc desc asc_nulls_first asc_nulls_last desc_nulls_first desc_nulls_last", _direction
)

_FUNCTIONS: dict[str, Handler] = {
    **each("col column", expressions.columns(SPARK)),
    "lit": lambda call: expressions.literal(SPARK, call.get(0, "col") or NONE),
    "expr": lambda call: strings_as_code.sql_column(call.run, SPARK, call.get(0) or NONE),
    "broadcast": lambda call: call.get(0, "df") or NONE,
    **{
        name: _aggregate(methods.statistic_as(known_as))
        for known_as, names in _STATISTICS.items()
        for name in names.split()
    },
    **each(
        "count countDistinct count_distinct approx_count_distinct",
        _aggregate(methods.count, reads_values=False),
    ),
    **each("first last first_value last_value nth_value", _aggregate(methods.one_row)),
    "lag": takes("col, offset as periods=1", _applying(time.shift)),
    "lead": takes("col, offset as periods=1", _applying(_lead)),
    **each("row_number rank dense_rank monotonically_increasing_id", _made_up),
    **each(
        "percent_rank cume_dist ntile",
        lambda call: _applying(statistics.whole_column("the ranking"))(
            call.with_args(_made_up(call))
        ),
    ),
    **each("rand randn", _random),
    **each("to_date to_timestamp", _applying(time.to_dates)),
    **each(
        "year quarter month weekofyear dayofyear dayofmonth dayofweek day weekday hour minute",
        _applying(_calendar_part),
    ),
    **each("isnull isnan", expressions.of_column(SPARK)),
    **each(
        "coalesce greatest least concat array struct nanvl datediff months_between pow "
        "atan2 hypot hash",
        expressions.of_columns(SPARK),
    ),
    **DIRECTIONS,
}
_EXPRESSION_METHODS: dict[str, Handler] = {
    **each("alias name", expressions.alias),
    "over": _over,
    **each("when otherwise", _with_literals),
    **DIRECTIONS,
}

CALLS: dict[str, Handler] = {
    **{f"functions.{name}": handler for name, handler in _FUNCTIONS.items()},
    **{f"Expr.{name}": handler for name, handler in _EXPRESSION_METHODS.items()},
    **each(
        "Window.partitionBy Window.orderBy Window.rowsBetween Window.rangeBetween",
        lambda call: WindowSpec().method(call),
    ),
    "Window": lambda call: WindowSpec(),
}

CONSTANTS: dict[str, Value] = {
    f"pyspark.{module}.Window.{name}": Const(rows)
    for module in ("sql", "sql.window")
    for name, rows in [
        ("unboundedPreceding", -time.FAR),
        ("currentRow", 0),
        ("unboundedFollowing", time.FAR),
    ]
}


def statistics_in(call: Call) -> list[Value]:
    """What `agg({"age": "max"})`, `max("age")` or `count()` asks for, named as Spark names it."""
    run, spec = call.run, call.get(0)
    if call.name == "count":
        return [replace(expressions.receiver(call.to(_FUNCTIONS["count"](call))), name="count")]
    if isinstance(spec, Dict):
        wanted = [(text_of(function), key) for key, function in spec.entries.values()]
    elif call.name == "agg":
        return list(call.args)
    else:
        wanted = [(call.name, key) for key in call.args or [Const("*")]]
    return [
        _FUNCTIONS.get(name, _FUNCTIONS["mean"])(Call(run, name, [key], node=call.node))
        for name, key in wanted
    ]


def other_function(dotted: str) -> Handler | None:
    if ".functions." not in dotted:
        return None
    # A user's function for columns is itself called with columns.
    wraps = dotted.endswith((".udf", ".pandas_udf"))
    return (lambda call: Native(expressions.of_columns(SPARK))) if wraps else _with_literals
