"""Column expressions such as `col("a") - col("a").mean()`: recorded now, run on a table later."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable

from leaklint.interpreter.core import NONE, Call, Context, Scalar, Table, Value
from leaklint.interpreter.lists import Seq, strings
from leaklint.interpreter.values import text_of
from leaklint.libraries.tables import groups, selecting
from leaklint.libraries.tables.storing import with_column
from leaklint.source.syntax.walking import walk
from leaklint.trace.data import Data
from leaklint.trace.marks import ANY


class Expression(Value):
    """`compute` gives the value on a table; `name` is the column that it will be stored as."""

    def __init__(self, compute: Callable[[Data], Value], name: str = ANY) -> None:
        self.compute, self.name = compute, name

    def call(self, call: Call) -> Value:
        data = call.run.rows_in(call.args[0]) if call.args else None
        if data is None:
            return Scalar()
        value = self.compute(data)
        if isinstance(value, Table) and not value.data.series:
            return value
        column = value.data if isinstance(value, Table) else data.vector(value.marks)
        return Table(column._replace(name=self.name if self.name != ANY else column.name))

    def operate(self, run: Context, apply: Callable[[Value], Value]) -> Value:
        def compute(data: Data) -> Value:
            result = apply(self.compute(data))
            return result.compute(data) if isinstance(result, Expression) else result

        return Expression(compute, self.name)

    def attribute(self, run: Context, name: str) -> Value:
        return self.operate(run, lambda real: real.attribute(run, name))

    def method(self, call: Call) -> Value:
        run, node = call.run, call.run.site.node
        if call.name in ("alias", "name"):
            return Expression(self.compute, text_of(call.get(0) or Scalar()))
        if call.name == "over":
            keys = frozenset(strings(Seq(call.args))[0] or [ANY])
            return Expression(
                lambda data: groups.ungrouped(self.compute(data._replace(by=keys))), self.name
            )

        def compute(data: Data) -> Value:
            receiver = self.compute(data)
            args = [evaluated(value, data) for value in call.args]
            name, extra = _TRANSLATED.get(call.name, (call.name, None))
            if name == "fill_null" and call.const("strategy") in ("mean", "min", "max"):
                args = [self._at(run, node, Call(run, "mean", receiver=receiver, node=call.node))]
            made = Call(run, name, args, call.kwargs, receiver, call.node)
            result = self._at(run, node, made)
            return run.send(result, extra) if extra else result

        return Expression(compute, self.name)

    @staticmethod
    def _at(run: Context, node: ast.expr | ast.stmt, call: Call) -> Value:
        """Make a call at the place where it was written, if that is in the current statement."""
        assert call.receiver is not None
        if not any(child is node for child in walk(run.site.statement)):
            call.node, node = None, run.site.node
        with run.at(node):
            return call.receiver.method(call)


_TRANSLATED = {
    **{f"rolling_{name}": ("rolling", name) for name in ("mean", "sum", "std", "min", "max")},
    "cum_sum": ("cumsum", None),
    "then": ("where", None),
    "otherwise": ("where", None),
    "when": ("where", None),
}


def evaluated(value: Value, data: Data) -> Value:
    return value.compute(data) if isinstance(value, Expression) else value


def column(call: Call) -> Expression:
    run = call.run
    key = call.args[0] if len(call.args) == 1 else Seq(call.args, None if call.args else Scalar())
    if isinstance(key, Expression):
        return key
    name = key.text or ANY if isinstance(key, Scalar) else ANY
    return Expression(lambda data: Table(selecting.pick_columns(run, data, key)), name)


def of_column(name: str | None = None) -> Callable[[Call], Value]:
    """`pl.mean("x")` as `pl.col("x").mean()`."""

    def handle(call: Call) -> Value:
        operand = column(call.with_args(*call.args[:1]))
        return operand.method(call.as_method(operand, name))

    return handle


def _listed(call: Call) -> Iterable[tuple[str | None, Value]]:
    for value in call.args:
        yield from (
            (None, item) for item in (value.children() if isinstance(value, Seq) else [value])
        )
    yield from call.kwargs.items()


def _store(run: Context, source: Data, into: Data, name: str | None, value: Value) -> Data:
    if isinstance(value, Scalar) and name is None:
        value = column(Call(run, "col", [value]))
    result = run.rows_in(run.call(value, Table(source))) if isinstance(value, Expression) else None
    if result is None or result.series:
        stored = Table(result) if result else value
        return with_column(run, into, name or (result.name if result else None) or ANY, stored)
    for each_name in result.columns:
        into = with_column(run, into, each_name, Table(result.column(each_name)))
    return into if result.rest is None else into._replace(rest=result.rest, exact=False)


def _stored_in(call: Call, data: Data) -> Value:
    for name, value in _listed(call):
        data = _store(call.run, call.table.data, data, name, value)
    return Table(data)


def with_columns(call: Call) -> Value:
    return _stored_in(call, call.table.data)


def select(call: Call) -> Value:
    return _stored_in(call, call.table.data.select(()))


def with_one_column(call: Call) -> Value:
    data, name = call.table.data, text_of(call.get("name") or Scalar())
    return Table(_store(call.run, data, data, name, call.get("value") or NONE))
