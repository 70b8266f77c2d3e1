"""Comparisons, and the masks of rows that they give."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from leaklint.interpreter.containers import ColumnMask, Mapping, Seq
from leaklint.interpreter.operators import Operator, combine, is_table
from leaklint.interpreter.values import Const, Scalar, Table, Value, key_of
from leaklint.trace.data import Data
from leaklint.trace.facts import Learn
from leaklint.trace.kinds import Content, CutKind
from leaklint.trace.marks import ANY, Flag, FoldNumber, Varies, has_mark, list_marks, outside_row
from leaklint.trace.rows import Side, union

if TYPE_CHECKING:
    from leaklint.interpreter.run import Run


_COMPARE: dict[Operator, Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Is: operator.eq,
    ast.IsNot: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


def compare(run: Run, op: Operator, left: Value, right: Value) -> Value:
    deferred = left.operate(run, lambda real: compare(run, op, real, right))
    if deferred:
        return deferred
    if isinstance(left, Seq) and left.labels and op in (ast.Eq, ast.NotEq):
        return ColumnMask(left, right, inverse=op is ast.NotEq)
    if op in (ast.In, ast.NotIn):
        found = _contains(right, left)
        marks = outside_row(left.marks | right.marks) if is_table(right) else left.marks | right.own
        return Scalar(marks) if found is None else Const(found == (op is ast.In), marks)
    if isinstance(left, Const) and isinstance(right, Const):
        try:
            return Const(_COMPARE[op](left.value, right.value), left.own | right.own)
        except TypeError:
            return Scalar()
    if op in (ast.Is, ast.IsNot):
        if isinstance(right, Const) and right.value is None and _surely_something(left):
            return Const(op is ast.IsNot)
        return Scalar()
    if is_table(left) or is_table(right):
        data = combine(run, left, right, compares=op in (ast.Eq, ast.NotEq))
        return Table(_as_mask(run, op, left, right, data))
    return Scalar(left.marks | right.marks, hash((op, key_of(left), key_of(right))))


def _surely_something(value: Value) -> bool:
    return is_table(value) or not isinstance(value, Scalar | Table) or has_mark(Learn, value.own)


def _contains(container: Value, item: Value) -> bool | None:
    if not isinstance(item, Const):
        return None
    if isinstance(container, Const) and container.text is not None and item.text is not None:
        return item.text in container.text
    if isinstance(container, Seq):
        if container.sure and any(key_of(other) == item.key for other in container.items):
            return True
        known = container.more is None and all(isinstance(i, Const) for i in container.items)
        return False if known and item.key not in map(key_of, container.items) else None
    if isinstance(container, Mapping):
        return item.key in container.entries or (False if container.closed else None)
    return None


def _as_mask(run: Run, op: Operator, left: Value, right: Value, result: Data) -> Data:
    """Work out on which rows a comparison holds."""
    flipped = not is_table(left)
    table, value = (right, left) if flipped else (left, right)
    assert isinstance(table, Table)
    data = table.data
    bound = value.value if isinstance(value, Const) else None
    equal = op in (ast.Eq, ast.NotEq)
    if equal and data.test and len(data.test) == 1 and bound in (True, False):
        same = bool(bound) == (op is ast.Eq)
        return result._replace(test=data.test if same else (data.test[0].other,))
    if equal and (folds := list_marks(FoldNumber, data.marks)):
        side = Side(folds[0].cut, int(op is ast.Eq))
        return result._replace(test=(side,), history=result.history | folds[0].history)
    if (
        equal
        and isinstance(value, Const)
        and (flagged := flagged_rows(data, lambda flag: (flag == bound) == (op is ast.Eq)))
    ):
        return flagged
    axis = (data.name, data.marks)
    operand = value.marks if is_table(value) else key_of(value)
    if equal:
        cut = run.cut(CutKind.EQUALITY, (axis, operand), axis, bound)
        cut.in_turn = bound is None and has_mark(Varies, value.marks)
        return result._replace(test=(Side(cut, int(op is ast.Eq)),))
    above = (op in (ast.Gt, ast.GtE)) != flipped
    cut = run.cut(
        CutKind.RANDOM if data.content == Content.RANDOM_NUMBERS else CutKind.THRESHOLD,
        (axis, operand),
        axis,
        bound,
    )
    return result._replace(test=(Side(cut, int(above)),))


def flagged_rows(data: Data, wanted: Callable[[object], bool]) -> Data | None:
    """For a column that was constant on each of the joined parts, an index of the wanted parts."""
    flags = list_marks(Flag, data.marks)
    if not flags or not data.rows.parts:
        return None
    values = {flag.rows: flag.value for flag in flags}
    chosen = [part for part in data.rows.parts if wanted(values.get(part, ANY))]
    if not 0 < len(chosen) < len(data.rows.parts):
        return None
    return data.vector(frozenset())._replace(rows=union(chosen), positions=True)
