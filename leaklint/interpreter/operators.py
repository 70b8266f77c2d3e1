"""Arithmetic, comparisons and logic on values."""

from __future__ import annotations

import ast
import operator
import re
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any

from leaklint.interpreter import scoring
from leaklint.interpreter.containers import ColumnMask, Mapping, Seq
from leaklint.interpreter.values import (
    Const,
    Scalar,
    Table,
    Unknown,
    Value,
    key_of,
    text_of,
    text_value,
)
from leaklint.trace.data import Data, stacked
from leaklint.trace.facts import Inference, Learn, Prediction, Score, Spread, Timing
from leaklint.trace.kinds import CutKind, TimeKind
from leaklint.trace.marks import (
    Flag,
    Marks,
    Origin,
    has_mark,
    list_marks,
    outside_row,
    remove_marks,
    select_marks,
)
from leaklint.trace.rows import Side, shares, union

if TYPE_CHECKING:
    from leaklint.interpreter.run import Run

Operator = type[ast.AST]

_FOLD: dict[Operator, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}
_PLACEHOLDER = re.compile(r"%[-+0 #.\d]*[a-z]")
_NORMAL_QUANTILES = (1.96, 1.645, 2.58, 2.576)


def is_table(value: Value) -> bool:
    return isinstance(value, Table) and value.known


def binary(run: Run, op: Operator, left: Value, right: Value) -> Value:
    deferred = left.operate(run, lambda real: binary(run, op, real, right)) or right.operate(
        run, lambda real: binary(run, op, left, real)
    )
    if deferred:
        return deferred
    if isinstance(left, Scalar) and left.text is not None and op in (ast.Add, ast.Mod):
        return _build_text(op, left, right)
    if (
        isinstance(right, Scalar)
        and right.text is not None
        and op is ast.Add
        and not is_table(left)
    ):
        return _build_text(op, left, right)
    if isinstance(left, Seq | Mapping) and (built := _build_container(run, op, left, right)):
        return built
    if isinstance(right, Seq) and op is ast.Add and not is_table(left):
        return _build_container(run, op, Seq((), Scalar(left.marks)), right) or right
    if is_table(left) or is_table(right):
        return _elementwise(run, op, left, right)
    return _arithmetic(run, op, left, right)


def _build_text(op: Operator, left: Value, right: Value) -> Value:
    marks, key = left.marks | right.marks, hash((op, key_of(left), key_of(right)))
    if op is ast.Add:
        return text_value(text_of(left) + text_of(right), marks, key)
    fillers = iter(right.items if isinstance(right, Seq) else [right])
    text = _PLACEHOLDER.sub(lambda _: text_of(next(fillers, Scalar())), text_of(left))
    return text_value(text, marks, key)


def _build_container(run: Run, op: Operator, left: Seq | Mapping, right: Value) -> Value | None:
    if isinstance(left, Mapping):
        merged = left.__copy__()
        merged.update(right)
        return merged
    result = left.like(left.items)
    if op in (ast.Add, ast.BitOr):
        result.extend(run, right)
    elif op is ast.Sub and isinstance(right, Seq):
        for gone in right.children():
            result.remove(run, gone)
        result.own |= right.own
    elif op in (ast.Mult, ast.BitAnd) and not is_table(right):
        result.sure = False
    else:
        return None
    return result


def _arithmetic(run: Run, op: Operator, left: Value, right: Value) -> Value:
    marks = left.marks | right.marks
    if op is ast.Pow and isinstance(right, Const) and right.value == 0.5:
        return square_root(marks)
    a, b = (side.value if isinstance(side, Const) else None for side in (left, right))
    if (
        isinstance(a, int | float)
        and isinstance(b, int | float)
        and op in _FOLD
        and abs(a) < 1e15
        and abs(b) < 1e15
        and (b or op in (ast.Add, ast.Sub, ast.Mult))
    ):
        folded = Const(_FOLD[op](a, b), marks)
        folded.difference = (left, right) if op is ast.Sub else None
        return folded
    if marks and has_mark(Spread, marks):
        marks = _check_spread(run, op, left, right, marks)
    result = Scalar(marks, hash((op, key_of(left), key_of(right))))
    if op in (ast.Add, ast.Sub):
        _carry_position(result, op, left, right)
        result.difference = (left, right) if op is ast.Sub else None
    unknown = next((side for side in (left, right) if isinstance(side, Unknown)), None)
    if unknown and not result.slides and not has_mark(Score, marks):
        return unknown.derived(marks, key=result.key)
    return result


def square_root(marks: Marks) -> Scalar:
    result = Scalar(marks)
    result.root = True
    return result


def _carry_position(result: Scalar, op: Operator, left: Value, right: Value) -> None:
    """Keep track of `i + 1` for a counter `i`, and of `len(both) - len(last)`."""
    first, second = (s if isinstance(s, Scalar) else Scalar() for s in (left, right))
    if first.slides != second.slides and (first.slides or op is ast.Add):
        counter, step = (first, second) if first.slides else (second, first)
        result.slides, result.strides = True, counter.strides
        if counter.offset is not None and isinstance(step, Const) and isinstance(step.value, int):
            result.offset = counter.offset + (step.value if op is ast.Add else -step.value)
    elif first.size and second.size:
        plus = op is ast.Add
        result.size = union([first.size, second.size]) if plus else first.size.without(second.size)


def _check_spread(run: Run, op: Operator, left: Value, right: Value, marks: Marks) -> Marks:
    """Notice a spread of scores that is turned into a standard error or an interval."""
    spreads = list_marks(Spread, left.marks if op is ast.Div else marks)
    factors = [side.value for side in (left, right) if isinstance(side, Const)]
    if spreads and op is ast.Div and isinstance(right, Scalar) and right.root:
        how = "divided by the root of their number"
    elif spreads and op is ast.Mult and any(factor in _NORMAL_QUANTILES for factor in factors):
        how = "used for a normal interval"
    else:
        return marks
    run.trace.add(Inference(run.site, spreads[0].scores, how))
    return remove_marks(Spread, marks)


def _elementwise(run: Run, op: Operator, left: Value, right: Value) -> Value:
    if (
        op is ast.Add
        and isinstance(left, Table)
        and isinstance(right, Table)
        and _are_lists(left, right)
    ):
        return Table(stacked([left.data, right.data]))
    data = combine(run, left, right, compares=op in (ast.Sub, ast.Mult, ast.BitAnd))
    if op is ast.Sub and is_table(left) and is_table(right):
        data = data.each(lambda marks: _without_own_share(marks, left.marks, right.marks))
    tests = [side.data.test if isinstance(side, Table) else None for side in (left, right)]
    if op is ast.BitAnd and any(tests):
        data = data._replace(test=tuple(side for test in tests for side in test or ()))
    elif op is ast.BitOr and any(tests):
        data = data._replace(test=(Side(run.cut(CutKind.CONDITION, (op, *tests)), 1),))
    return Table(data)


def _without_own_share(marks: Marks, total: Marks, share: Marks) -> Marks:
    """A running total less the row's own value holds earlier rows only."""
    for origin in list_marks(Origin, total):
        own = origin._replace(first=0)
        if origin.first < 0 and origin.last == 0 and own in share and own not in total:
            marks = marks - {origin, own} | {origin._replace(last=-1)}
    return marks


def _are_lists(left: Table, right: Table) -> bool:
    """Columns of different rows cannot be added up, so `+` puts one list after the other."""
    if not (left.known and right.known) or has_mark(
        (Prediction, Score, Learn), left.marks | right.marks
    ):
        return False
    a, b = left.data, right.data
    listed = all(d.series and d.frame is False and not d.single and d.name for d in (a, b))
    return listed and a.name == b.name and not shares(a.rows, b.rows)


def combine(run: Run, left: Value, right: Value, *, compares: bool = False) -> Data:
    """Two operands, at least one of them a table, worked together cell by cell."""
    if not is_table(left) or (is_table(right) and _is_lookup(left, right)):
        left, right = right, left
    assert isinstance(left, Table)
    data, extra = left.data, right.marks
    if compares and scoring.meets_labels([left, right]):
        marks = data.marks | extra
        # A network's first loss has no fit yet; `backward` needs its prediction to record one.
        return data.vector(
            scoring.grade(run, marks) | select_marks(Prediction, marks) - _trained(marks)
        )
    other = right.data if isinstance(right, Table) and right.known else None
    if other is None or other.rows.sources != data.rows.sources:
        extra = run.applied(outside_row(extra))
    elif not other.series and not data.series:
        return _column_by_column(data, other)
    elif data.series and not other.series:
        data, extra = other, data.marks
    result = data.each(lambda marks: remove_marks(Flag, marks | extra))
    if other and data.series and has_mark(Timing, data.marks) and has_mark(Timing, extra):
        # The time between two dates is an amount, not a moment.
        result = result.each(lambda marks: frozenset(m for m in marks if not _is_date(m)))
    return result


def _trained(marks: Marks) -> Marks:
    return frozenset(p for p in list_marks(Prediction, marks) if p.train and not p.train.stepwise)


def _is_date(mark: Hashable) -> bool:
    return isinstance(mark, Timing) and mark.kind == TimeKind.DATE


def _is_lookup(left: Value, right: Value) -> bool:
    """Whether `left` is a table of statistics that is being applied to the rows of `right`."""
    assert isinstance(left, Table) and isinstance(right, Table)
    origins = list_marks(Origin, left.marks)
    pooled = bool(origins) and all(origin.via for origin in origins)
    return pooled and left.data.rows.sources != right.data.rows.sources


def _column_by_column(data: Data, other: Data) -> Data:
    columns = {name: data.marks_of(name) | other.marks_of(name) for name in data.columns}
    rest = None if data.rest is None else data.rest | (other.rest or outside_row(other.marks))
    return data._replace(columns=columns, rest=rest, test=None, positions=False)


def unary(run: Run, op: Operator, operand: Value) -> Value:
    if deferred := operand.operate(run, lambda real: unary(run, op, real)):
        return deferred
    if isinstance(operand, ColumnMask):
        return ColumnMask(operand.columns, operand.wanted, inverse=not operand.inverse)
    if op is ast.Not:
        truth = operand.truth()
        return Scalar(operand.marks) if truth is None else Const(not truth, operand.own)
    if isinstance(operand, Const) and isinstance(operand.value, int | float) and op is ast.USub:
        return Const(-operand.value, operand.own)
    if isinstance(operand, Table) and operand.known:
        return Table(inverted(run, operand.data)) if op is ast.Invert else Table(operand.data)
    result = Scalar(operand.marks, hash((op, key_of(operand))))
    if op is ast.USub and isinstance(operand, Scalar):
        result.negative, result.size = not operand.negative, operand.size
        result.difference = operand.difference
    return result


def inverted(run: Run, mask: Data) -> Data:
    if mask.test is None:
        return mask._replace(inverse=not mask.inverse)
    if len(mask.test) == 1:
        return mask._replace(test=(mask.test[0].other,))
    return mask._replace(test=(Side(run.cut(CutKind.CONDITION, mask.test), 0),))
