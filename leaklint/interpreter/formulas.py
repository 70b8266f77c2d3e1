"""Works out how numbers relate when their values are not known, as the bounds of a slice do.

A number remembers the arithmetic that gave it. Multiplied out, that shows that the slice
`x[i * k : i * k + k]` steps on by its own width, and that `int(0.8 * len(x))` is most of `x`.
"""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Hashable
from enum import Enum, auto
from typing import NamedTuple

from leaklint.interpreter.core import Const, Formula, Scalar, Value, is_table, key_of
from leaklint.interpreter.values import Slice, Unknown
from leaklint.trace.marks import NO_MARKS, Marks
from leaklint.trace.rows import Rows

# A longer formula counts as one unknown number.
MAX_DEPTH, MAX_TERMS = 8, 16

Terms = dict[tuple[Hashable, ...], float]
"""A sum of products: the factor of each product of unknown numbers."""

_ONE: Terms = {(): 1}


class Passes(Scalar):
    """How many passes a loop has made."""


class _PassesOf(NamedTuple):
    key: Hashable


class _Length(NamedTuple):
    rows: Rows


def counter(start: Value, step: Value, passes: Passes, marks: Marks = NO_MARKS) -> Scalar:
    """A number that begins at `start`, and goes up by `step` in each pass of a loop."""
    count, steps = Scalar(marks), Scalar()
    steps.formula = Formula(ast.Mult, step, passes)
    count.slides, count.formula = True, Formula(ast.Add, start, steps)
    count.strides = not (isinstance(step, Const) and step.value == 1)
    return count


def rounded(result: Value, number: Value) -> Value:
    """Rounding moves a bound by less than one row, so it is the same bound."""
    result.formula = Formula(ast.Add, number, Const(0))
    return result


def _terms(value: Value, depth: int = MAX_DEPTH) -> Terms:
    if isinstance(value, Const) and isinstance(value.value, int | float):
        return _sum({(): value.value}, {})
    if value.formula and depth:
        op, *operands = value.formula
        left, right = (_terms(operand, depth - 1) for operand in operands)
        if op in (ast.Add, ast.Sub):
            return _sum(left, right, 1 if op is ast.Add else -1)
        if op is ast.Mult and len(left) * len(right) <= MAX_TERMS:
            return _product(left, right)
        if op in (ast.Div, ast.FloorDiv) and right.keys() == {()}:
            return _product(left, {(): 1 / right[()]})
    return {(_symbol(value),): 1}


def _symbol(value: Value) -> Hashable:
    """Equal for equal numbers. `options["size"]` gives a new value each time that it is read."""
    if isinstance(value, Scalar):
        if isinstance(value, Passes) or (value.slides and not value.formula):
            return _PassesOf(value.key)
        return _Length(value.size) if value.size else value.key
    if is_table(value) and not value.formula:
        return value.marks
    plain = isinstance(value, Unknown) and not value.formula
    return (value.reason, value.name) if isinstance(value, Unknown) and plain else key_of(value)


def _sum(left: Terms, right: Terms, sign: int = 1) -> Terms:
    total = {term: left.get(term, 0) + sign * right.get(term, 0) for term in (*left, *right)}
    return {term: factor for term, factor in total.items() if abs(factor) > 1e-9}


def _product(left: Terms, right: Terms) -> Terms:
    total: Terms = defaultdict(float)
    for first, a in left.items():
        for second, b in right.items():
            total[tuple(sorted(first + second, key=hash))] += a * b
    return _sum(total, {})


def _strides(terms: Terms) -> list[Terms]:
    """How far a number moves in one pass, for each loop that moves it."""
    found: dict[Hashable, Terms] = defaultdict(dict)
    for term, factor in terms.items():
        for loop in (symbol for symbol in term if type(symbol) is _PassesOf):
            found[loop][tuple(symbol for symbol in term if symbol is not loop)] = abs(factor)
    return list(found.values())


class Sliding(Enum):
    """What a slice takes, as a loop moves it along."""

    ROWS = auto()
    BLOCKS = auto()
    """One after another, as batches are."""
    WINDOWS = auto()
    """Each overlaps the next."""
    LIKELY_WINDOWS = auto()
    """The step is not the width, but which is larger is not known."""


def sliding(key: Value) -> Sliding | None:
    """`None` unless the key is a slice of a fixed width that a loop moves."""
    if not (isinstance(key, Slice) and key.start and key.stop):
        return None
    start = _terms(key.start)
    strides, width = _strides(start), _sum(_terms(key.stop), start, -1)
    if not strides or not width or _strides(width):
        return None
    if width == _ONE:
        return Sliding.ROWS
    shared = [_sum(width, stride, -1).values() for stride in strides]
    if _ONE in strides or any(factors and min(factors) > 0 for factors in shared):
        return Sliding.WINDOWS
    likely = any(factors and max(factors) > 0 for factors in shared)
    return Sliding.LIKELY_WINDOWS if likely else Sliding.BLOCKS


def moves(number: Value) -> bool:
    """Whether a loop counts it up."""
    return bool(_strides(_terms(number)))


def steps_by_one(bound: Value) -> bool:
    return _ONE in _strides(_terms(bound))


def share_of(bound: Value, rows: Rows) -> float | None:
    """The share of `rows` that lies before a bound such as `int(0.8 * len(x))`."""
    terms = _terms(bound)
    factor = terms.get((_Length(rows),), 0)
    return round(factor % 1, 6) if len(terms) == 1 and 0 < abs(factor) < 1 else None


def remainder_of(value: Value) -> Formula | None:
    """The formula of `i % 5`, where `i` is a loop's counter or an array of row numbers."""
    formula = value.formula
    if formula is None or formula.op is not ast.Mod:
        return None
    numbers = formula.left.as_data()
    return formula if (numbers and numbers.positions) or moves(formula.left) else None
