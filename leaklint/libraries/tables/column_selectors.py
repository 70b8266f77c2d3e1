"""Selectors such as `cs.numeric() - cs.by_name("id")`, on which operators work as on sets."""

from __future__ import annotations

import ast
from collections.abc import Callable

from leaklint.interpreter.core import Call, Handler, Operator, Table, Value, is_table
from leaklint.interpreter.lists import Seq
from leaklint.interpreter.values import text_of
from leaklint.libraries.tables import column_expressions, shapes
from leaklint.libraries.tables.column_expressions import Expression
from leaklint.libraries.tables.types import POLARS
from leaklint.trace.combining import side_by_side
from leaklint.trace.data import Data


class PickedColumns(Table):
    """The columns that a selector picks from the table `whole`."""

    def __init__(self, data: Data, whole: Data) -> None:
        super().__init__(data._replace(type=POLARS))
        self.whole = whole

    def others(self) -> PickedColumns:
        return PickedColumns(_without(self.whole, self.data), self.whole)

    def operated(self, op: Operator, other: PickedColumns) -> PickedColumns | None:
        if op is ast.BitOr:
            return PickedColumns(side_by_side([self.data, other.data]), self.whole)
        if op in (ast.Sub, ast.BitAnd):
            gone = other if op is ast.Sub else other.others()
            return PickedColumns(_without(self.data, gone.data), self.whole)
        return PickedColumns(self.whole.blurred(), self.whole) if op is ast.BitXor else None


def _without(data: Data, gone: Data) -> Data:
    if not gone.exact:
        return data.blurred()
    if gone.rest is None:
        return data.drop(gone.columns)
    return data.select(sorted(gone.dropped - data.dropped))


def selector(choose: Callable[[Call, Data], Data]) -> Handler:
    def handle(call: Call) -> Value:
        def picks(data: Data) -> Value:
            return PickedColumns(choose(call, data).as_table(), data)

        return Expression(picks, POLARS, picks)

    return handle


def named(call: Call, data: Data) -> Data:
    return call.run.rows_in(column_expressions.columns(POLARS)(call.with_args(*call.args)).on(data))


def all_but(call: Call, data: Data) -> Data:
    """`exclude` and `drop`, whose arguments are names, lists of names, types or selectors."""
    run = call.run
    for key in column_expressions.flattened(call.args or call.values[:1]):
        if isinstance(key, Expression) or text_of(key).startswith("^") or _is_column(key, data):
            gone = run.rows_in(column_expressions.column(run, POLARS, key).on(data))
            data = _without(data, gone.as_table())._replace(chosen_at=run.site)
        else:
            data = shapes.without_columns(run, data, key)
    return data


def _is_column(key: Value, data: Data) -> bool:
    return is_table(key) and key.data.rows.sources == data.rows.sources


def by_text(matches: Callable[[str, str], bool]) -> Callable[[Call, Data], Data]:
    """`starts_with` and its like, which surely leave out the known columns that do not match."""

    def choose(call: Call, data: Data) -> Data:
        texts, closed = Seq(call.args).strings()
        others = [name for name in data.columns if not any(matches(name, t) for t in texts)]
        kept = data.drop(others) if closed else data
        return kept._replace(complete=False, exact=kept.exact and closed)

    return choose
