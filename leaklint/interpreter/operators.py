"""Python's own operators, on numbers, text and containers. Tables are left to the hooks."""

from __future__ import annotations

import ast
import operator
import re
from collections.abc import Callable
from typing import Any

from leaklint.interpreter.collecting import repeated
from leaklint.interpreter.core import (
    Const,
    Context,
    Formula,
    Operator,
    Scalar,
    Table,
    Value,
    is_table,
    key_of,
)
from leaklint.interpreter.dicts import Dict
from leaklint.interpreter.lists import Seq
from leaklint.interpreter.values import Negation, Unknown, is_fixed, made_from, text_of, text_value
from leaklint.trace.facts import Learn, Score
from leaklint.trace.marks import (
    NO_MARKS,
    Marks,
    has_mark,
    outside_row,
)
from leaklint.trace.rows import union

_FOLD: dict[Operator, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}
_OPPOSITES: dict[Operator, Operator] = {ast.NotEq: ast.Eq, ast.IsNot: ast.Is}
_PLACEHOLDER = re.compile(r"%[-+0 #.\d]*[a-z]")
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


def binary(run: Context, op: Operator, left: Value, right: Value) -> Value:
    deferred = left.operate(run, lambda real: binary(run, op, real, right)) or right.operate(
        run, lambda real: binary(run, op, left, real)
    )
    if deferred:
        return deferred
    if isinstance(left, Scalar) and left.text is not None and op in (ast.Add, ast.Mod):
        return made_from(_build_text(op, left, right), left, right)
    if (
        isinstance(right, Scalar)
        and right.text is not None
        and op is ast.Add
        and not is_table(left)
    ):
        return made_from(_build_text(op, left, right), left, right)
    of_rows = op is ast.Sub and isinstance(left, Seq) and isinstance(right, Seq) and left.holds_rows
    if of_rows and (others := run.catalogue.hooks.operator(run, op, left, right)):
        return others
    if isinstance(left, Seq | Dict) and (built := _build_container(run, op, left, right)):
        return built
    if isinstance(right, Seq) and op is ast.Add and not is_table(left):
        return _build_container(run, op, Seq((), Scalar(left.marks)), right) or right
    if modelled := run.catalogue.hooks.operator(run, op, left, right):
        # A cell of a table, or an entry of unknown settings, may be a number like any other.
        if modelled is not left and modelled is not right:
            modelled.formula = Formula(op, left, right)
        return modelled
    return _arithmetic(op, left, right)


def _build_text(op: Operator, left: Value, right: Value) -> Value:
    marks, key = left.marks | right.marks, hash((op, key_of(left), key_of(right)))
    if op is ast.Add:
        return text_value(text_of(left) + text_of(right), marks, key)
    fillers = iter(right.items if isinstance(right, Seq) else [right])
    text = _PLACEHOLDER.sub(lambda _: text_of(next(fillers, Scalar())), text_of(left))
    return text_value(text, marks, key)


def _build_container(run: Context, op: Operator, left: Seq | Dict, right: Value) -> Value | None:
    if isinstance(left, Dict):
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
        if op is ast.Mult and len(left.items) == 1:
            result.history = repeated(run, left.items[0], run.loops)
    else:
        return None
    return result


def _arithmetic(op: Operator, left: Value, right: Value) -> Value:
    marks = left.marks | right.marks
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
        folded.formula = Formula(op, left, right)
        return made_from(folded, left, right)
    result = Scalar(marks, hash((op, key_of(left), key_of(right))))
    if op in (ast.Add, ast.Sub):
        _carry_position(result, op, left, right)
    result.formula = Formula(op, left, right)
    unknown = next((side for side in (left, right) if isinstance(side, Unknown)), None)
    if unknown and not result.slides and not has_mark(Score, marks):
        derived = unknown.derived(marks, key=result.key)
        derived.formula = result.formula
        return derived
    return result


def _carry_position(result: Scalar, op: Operator, left: Value, right: Value) -> None:
    """Keep track of `i + 1` for a counter `i`, and of `len(both) - len(last)`."""
    first, second = (s if isinstance(s, Scalar) else Scalar() for s in (left, right))
    if first.slides != second.slides and (first.slides or op is ast.Add):
        counter, step = (first, second) if first.slides else (second, first)
        result.slides = True
        if counter.offset is not None and isinstance(step, Const) and isinstance(step.value, int):
            result.offset = counter.offset + (step.value if op is ast.Add else -step.value)
    elif first.size and second.size:
        plus = op is ast.Add
        result.size = union([first.size, second.size]) if plus else first.size.without(second.size)


def unary(run: Context, op: Operator, operand: Value) -> Value:
    if deferred := operand.operate(run, lambda real: unary(run, op, real)):
        return deferred
    if op is ast.Not:
        truth = operand.truth()
        if truth is not None:
            return Const(not truth, operand.own)
        negation = Negation(operand.marks, key_of(operand))
        negation.formula = Formula(op, operand, operand)
        return negation
    if isinstance(operand, Const) and isinstance(operand.value, int | float) and op is ast.USub:
        return made_from(Const(-operand.value, operand.own), operand)
    if modelled := run.catalogue.hooks.unary(run, op, operand):
        return modelled
    result = Scalar(operand.marks, hash((op, key_of(operand))))
    if op is ast.USub and isinstance(operand, Scalar):
        result.negative, result.size = not operand.negative, operand.size
        result.formula = Formula(ast.Mult, operand, Const(-1))
    return result


def compare(run: Context, op: Operator, left: Value, right: Value) -> Value:
    deferred = left.operate(run, lambda real: compare(run, op, real, right))
    if deferred:
        return deferred
    if op in (ast.In, ast.NotIn):
        if modelled := run.catalogue.hooks.operator(run, op, left, right):
            return modelled
        found = _contains(right, left)
        marks = outside_row(left.marks | right.marks) if is_table(right) else left.marks | right.own
        return Scalar(marks) if found is None else Const(found == (op is ast.In), marks)
    if is_fixed(left) and is_fixed(right):
        try:
            return Const(_COMPARE[op](left.value, right.value), left.own | right.own)
        except TypeError:
            return Scalar()
    is_none = isinstance(right, Const) and right.value is None
    if is_none and op in (ast.Eq, ast.NotEq) and not isinstance(left, Scalar | Table):
        return Const(op is ast.NotEq)
    if op in (ast.Is, ast.IsNot):
        if is_none and _surely_something(left):
            return Const(op is ast.IsNot)
        return _undecided(op, left, right, NO_MARKS)
    if modelled := run.catalogue.hooks.operator(run, op, left, right):
        return modelled
    return _undecided(op, left, right, left.marks | right.marks)


def _undecided(op: Operator, left: Value, right: Value, marks: Marks) -> Scalar:
    positive = _OPPOSITES.get(op, op)
    key = hash((positive, key_of(left), key_of(right)))
    test = Scalar(marks, key) if positive is op else Negation(marks, key)
    test.formula = Formula(op, left, right)
    return test


def _surely_something(value: Value) -> bool:
    return is_table(value) or not isinstance(value, Scalar | Table) or has_mark(Learn, value.own)


def _contains(container: Value, item: Value) -> bool | None:
    if not is_fixed(item):
        return None
    if is_fixed(container) and container.text is not None and item.text is not None:
        return item.text in container.text
    if isinstance(container, Seq):
        if container.sure and any(is_fixed(i) and i.key == item.key for i in container.items):
            return True
        known = container.more is None and all(map(is_fixed, container.items))
        return False if known and item.key not in map(key_of, container.items) else None
    if is_table(container) and container.data.exact and item.text in container.data.columns:
        return True
    if isinstance(container, Dict):
        return container.holds(item)
    return None
