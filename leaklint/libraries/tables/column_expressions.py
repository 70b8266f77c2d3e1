"""Column expressions such as `col("a") - col("a").mean()`: recorded now, run on a table later.

polars, Spark and pandas each have them. An expression has the methods of its library's columns.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from leaklint.interpreter.core import (
    NONE,
    Call,
    Const,
    Context,
    Handler,
    Scalar,
    Table,
    Value,
    is_table,
)
from leaklint.interpreter.dicts import Dict
from leaklint.interpreter.lists import Seq
from leaklint.interpreter.values import Either
from leaklint.libraries.tables import groups, labels, selecting
from leaklint.libraries.tables.storing import incoming, with_column
from leaklint.trace.data import UNKNOWN_TYPE, Data, TableType
from leaklint.trace.facts import Learn, Score
from leaklint.trace.kinds import Order
from leaklint.trace.marks import (
    ANY,
    NO_MARKS,
    Flag,
    Marks,
    Origin,
    has_mark,
    list_marks,
    outside_row,
    pooled_by,
    remove_marks,
)
from leaklint.trace.table_facts import Reorder

Compute = Callable[[Data], Value]


@dataclass(eq=False)
class Expression(Value):
    """`compute` gives the value on a table.

    The result is stored as `name`, or else under the names of the columns that it started from
    (`picks`), between the two `affixes`. As a sort key it may be `descending`.
    """

    compute: Compute
    type: TableType
    picks: Compute | None = None
    name: str | None = None
    affixes: tuple[str, str] = ("", "")
    descending: bool = False
    _latest: tuple[Data, Value] | None = field(default=None, init=False)

    def on(self, data: Data) -> Value:
        # Without this, an expression that uses another twice doubles the work at each level.
        if self._latest is None or self._latest[0] is not data:
            value = self.compute(data)
            if type(value) is Table and value.data.type != self.type:
                value = Table(value.data._replace(type=self.type))
            self._latest = data, value
        return self._latest[1]

    def followed_by(self, run: Context, compute: Compute) -> Expression:
        """One more step. What it learns is placed where it is written, not where it is run."""
        site = run.site

        def placed(data: Data) -> Value:
            with run.back_at(site):
                return evaluated(compute(data), data)

        return replace(self, compute=placed)

    def call(self, call: Call) -> Value:
        """The named column, or the columns, that it gives on a table."""
        if not call.args:
            return Scalar()
        data = call.run.rows_in(call.args[0])
        value = self.on(data)
        start = self.picks(data).as_data() if self.picks else None
        if is_table(value):
            result = value.data
        elif start and not start.series:
            result = _statistic_of_each(start, value)
        else:
            result = data.vector(value.marks)
        if not result.series and self.name is None:
            return Table(_with_affixes(result, *self.affixes))
        name = self.name or (start.name if start else None) or result.name or ANY
        column = result if result.series else result.vector(result.marks)
        return Table(column._replace(name=name.join(self.affixes) if any(self.affixes) else name))

    def operate(self, run: Context, apply: Callable[[Value], Value]) -> Value:
        return self.followed_by(run, lambda data: apply(self.on(data)))

    def attribute(self, run: Context, name: str) -> Value:
        return self.operate(run, lambda real: real.attribute(run, name))

    def item(self, run: Context, key: Value) -> Value:
        return self.followed_by(run, lambda data: self.on(data).item(run, evaluated(key, data)))

    def method(self, call: Call) -> Value:
        """`Expr.over` in a library's calls works on the expression; others work on its column."""
        if handler := call.run.catalogue.inherited(f"{self.type.library}.Expr", call.name):
            return handler(call.to(self))

        def compute(data: Data) -> Value:
            receiver = self.on(data)
            return receiver.method(_with_values(call, data).to(receiver))

        return self.followed_by(call.run, compute)


def _statistic_of_each(columns: Data, value: Value) -> Data:
    learns = list_marks(Learn, value.marks)
    return columns.each(
        lambda own: value.marks | (pooled_by(own, learns[-1]) if learns else NO_MARKS)
    )


def _with_affixes(data: Data, prefix: str, suffix: str) -> Data:
    if not (prefix or suffix):
        return data
    columns = {prefix + name + suffix: marks for name, marks in data.columns.items()}
    if data.rest is not None:
        columns[prefix + ANY + suffix] = outside_row(data.rest)
    return data._replace(columns=columns, rest=None)


def receiver(call: Call) -> Expression:
    return literal(UNKNOWN_TYPE, call.receiver or call.get(0) or NONE)


def evaluated(value: Value, data: Data) -> Value:
    return value.on(data) if isinstance(value, Expression) else value


def _with_values(call: Call, data: Data) -> Call:
    made = call.using(call.signature)
    made.args = [evaluated(value, data) for value in call.args]
    made.kwargs = {name: evaluated(value, data) for name, value in call.kwargs.items()}
    return made


def deferring(handler: Handler) -> Handler:
    """For a function that may be given an expression, as in `np.log(col("a"))`."""

    def handle(call: Call) -> Value:
        for value in call.args:
            if isinstance(value, Expression):
                return value.followed_by(call.run, lambda data: handler(_with_values(call, data)))
        return handler(call)

    return handle


def flattened(values: Sequence[Value]) -> Iterator[Value]:
    """The arguments, and the elements of those that are lists of expressions."""
    for value in values:
        listed = list(value.children()) if isinstance(value, Seq | Either) else []
        only_names = isinstance(value, Seq) and all(isinstance(item, Scalar) for item in listed)
        yield from listed if listed and not only_names else [value]


def column(run: Context, kind: TableType, key: Value) -> Expression:
    """The expression for a name, a list of names, a pattern or a column that is already there."""
    if isinstance(key, Expression):
        return key

    def picks(data: Data) -> Value:
        text = key.text if isinstance(key, Scalar) else None
        if text is not None and (text == "*" or text[:1] + text[-1:] == "^$"):
            return Table(data if text == "*" else data.blurred())
        if is_table(key) and not selecting.is_unknown_name(key, data):
            # Spark's `df.age` is no more than a name.
            by_name = key.library == "pyspark" and key.marks == data.marks_of(key.data.name or ANY)
            return Table(data.column(key.data.name or ANY) if by_name else key.data)
        return Table(selecting.pick_columns(run, data, key))

    return Expression(picks, kind, picks)


def columns(kind: TableType) -> Callable[[Call], Expression]:
    """`col("a")` or `col("a", "b")`."""

    def handle(call: Call) -> Expression:
        keys = call.values or [Const("*")]
        return column(call.run, kind, keys[0] if len(keys) == 1 else Seq(keys))

    return handle


def literal(kind: TableType, value: Value) -> Expression:
    return value if isinstance(value, Expression) else Expression(lambda _: value, kind)


def of_column(kind: TableType) -> Handler:
    """`mean("x")` as `col("x").mean()`."""

    def handle(call: Call) -> Value:
        operand = columns(kind)(call.with_args(*call.args[:1]))
        return operand.method(call.as_method(operand))

    return handle


def row_wise(run: Context, kind: TableType, operands: Sequence[Expression]) -> Expression:
    """One column from the same row of some others. It is named after the first."""

    def compute(data: Data) -> Value:
        marks = NO_MARKS.union(*(incoming(run, data, each.on(data)) for each in operands))
        return Table(data.vector(remove_marks(Flag, marks)))

    return (operands[0] if operands else literal(kind, NONE)).followed_by(run, compute)


def of_columns(kind: TableType) -> Callable[[Call], Expression]:
    """A function such as `coalesce("a", "b")`, whose strings name columns."""

    def handle(call: Call) -> Expression:
        keys = (key for key in flattened(call.args) if not (type(key) is Const and not key.text))
        return row_wise(call.run, kind, [column(call.run, kind, key) for key in keys])

    return handle


def name_in(value: Value | None) -> str:
    text = value.text if isinstance(value, Scalar) else None
    return text if text is not None else selecting.symbol(value) if value else ANY


def alias(call: Call) -> Value:
    return replace(receiver(call), name=name_in(call.get(0, "name")), affixes=("", ""))


def within(run: Context, data: Data, keys: Sequence[Value], *, descending: bool) -> Data:
    """A table as a window function sees it: one group at a time, and perhaps newest first."""
    if descending:
        data = data.reordered(Reorder(run.site, Order.DESCENDING))
    if not keys:
        return data
    by = Seq(names(run, data, keys))
    grouped = groups.group_by(Call(run, "over", kwargs={"by": by}, receiver=Table(data)))
    assert isinstance(grouped, groups.Grouped)
    return data._replace(by=grouped.by)


def names(run: Context, data: Data, keys: Sequence[Value]) -> list[Value]:
    """Keys that may be expressions, as the names of their columns."""
    found: list[Value] = []
    for key in flattened(keys):
        if isinstance(key, Expression):
            key = run.call(key, Table(data))
            assert isinstance(key, Table)
            if not key.data.series:
                key = labels.of_table(run, key)
        if is_table(key) and key.data.series and key.data.name:
            key = Const(key.data.name)
        found.extend(key.items if isinstance(key, Seq) and key.closed else [key])
    return found


def _outputs(call: Call) -> Iterator[tuple[str | None, Value]]:
    yield from ((None, value) for value in flattened(call.args))
    yield from call.kwargs.items()
    if isinstance(call.spread, Dict):
        yield from ((name_in(key), value) for key, value in call.spread.entries.values())


def _as_expression(run: Context, kind: TableType, value: Value) -> Expression:
    """A string names a column, and another constant fills one."""
    is_constant = isinstance(value, Const) and value.text is None
    return literal(kind, value) if is_constant else column(run, kind, value)


def _store(run: Context, source: Data, into: Data, name: str | None, made: Expression) -> Data:
    """Add what an expression gives on `source` to the table `into`."""
    result = run.rows_in(run.call(made, Table(source)))
    if result.series or name is not None:
        constant = made.on(source)
        value = constant if isinstance(constant, Const) else Table(result)
        return with_column(run, into, name or result.name or ANY, value)
    for each in result.columns:
        into = with_column(run, into, each, Table(result.column(each)))
    if result.rest is None:
        return into._replace(exact=into.exact and result.exact)
    run.applied(result.rest)
    if into.rest is None:
        return into._replace(
            rest=result.rest,
            dropped=result.dropped.difference(into.columns),
            exact=result.exact,
            complete=result.complete,
        )
    untouched = {n: into.marks_of(n) for n in sorted(result.dropped - into.dropped)}
    return into._replace(columns={**untouched, **into.columns}, rest=into.rest | result.rest)


def _stored_in(call: Call, kind: TableType, into: Data) -> Data:
    run, source = call.run, call.table.data
    for name, value in _outputs(call):
        into = _store(run, source, into, name, _as_expression(run, kind, value))
    # Several libraries have a `select`, so only an expression tells whose table this is.
    kinds = (value.type for _, value in _outputs(call) if isinstance(value, Expression))
    return into._replace(type=next(kinds, source.type), frame=True)


def with_columns(kind: TableType) -> Handler:
    return lambda call: Table(_stored_in(call, kind, call.table.data))


class Summary(Scalar):
    """One row of statistics. Used as a whole, it must not mix the columns that they read."""

    def __init__(self, columns: Mapping[str, Marks]) -> None:
        self.columns = columns
        marks = NO_MARKS.union(*self.columns.values())
        super().__init__(marks if len(columns) == 1 else remove_marks(Origin, marks))

    def attribute(self, run: Context, name: str) -> Value:
        return Scalar(self.columns.get(name, self.own))

    def item(self, run: Context, key: Value) -> Value:
        return self.attribute(run, key.text) if isinstance(key, Scalar) and key.text else self

    def method(self, call: Call) -> Value:
        return self if call.name in ("collect", "first", "head") else super().method(call)


def _summarised(call: Call) -> dict[str, Marks]:
    found: dict[str, Marks] = {}
    for name, value in _outputs(call):
        key = name or (value.name if isinstance(value, Expression) else None) or ANY
        found[key] = found.get(key, NO_MARKS) | evaluated(value, call.table.data).marks
    return found


def select(kind: TableType) -> Handler:
    def handle(call: Call) -> Value:
        run, source, given = call.run, call.table.data, [value for _, value in _outputs(call)]
        if len(given) == len(call.args) == 1 and isinstance(given[0], Seq):
            return Table(selecting.pick_columns(run, source, given[0])._replace(chosen_at=run.site))
        values = [evaluated(value, source) for value in given]
        if values and all(
            isinstance(v, Scalar) and has_mark((Learn, Score), v.marks) for v in values
        ):
            return Summary(_summarised(call))
        return Table(_stored_in(call, kind, source.select(()))._replace(chosen_at=run.site))

    return handle


def with_one_column(kind: TableType) -> Handler:
    def handle(call: Call) -> Value:
        run, data = call.run, call.table.data
        made = literal(kind, call.get("value") or NONE)
        return Table(_store(run, data, data, name_in(call.get("name")), made)._replace(type=kind))

    return handle
