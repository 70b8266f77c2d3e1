"""Operators on tables, which work cell by cell."""

from __future__ import annotations

import ast
from collections.abc import Hashable

from leaklint.interpreter.core import Context, Operator, Table, Value, is_table
from leaklint.libraries.roles import scoring
from leaklint.trace.combining import stacked
from leaklint.trace.data import UNKNOWN_TYPE, Data
from leaklint.trace.facts import Learn, Prediction, Score
from leaklint.trace.kinds import Container, CutKind, TimeKind
from leaklint.trace.marks import (
    Flag,
    Marks,
    Origin,
    has_mark,
    list_marks,
    outside_row,
    remove_marks,
)
from leaklint.trace.rows import Side, shares
from leaklint.trace.table_facts import Timing


def elementwise(run: Context, op: Operator, left: Value, right: Value) -> Value:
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


def combine(run: Context, left: Value, right: Value, *, compares: bool = False) -> Data:
    """Two operands, at least one of them a table, worked together cell by cell."""
    if not is_table(left) or (is_table(right) and _is_lookup(left, right)):
        left, right = right, left
    assert isinstance(left, Table)
    data, extra = left.data, right.marks
    if compares and scoring.meets_labels([left, right]):
        return data.vector(scoring.grade(run, [left, right]))
    other = right.data if is_table(right) else None
    if other is None or other.rows.sources != data.rows.sources:
        extra = run.applied(outside_row(extra))
    elif not other.series and not data.series:
        return _column_by_column(data, other)
    elif data.series and not other.series:
        data, extra = other, data.marks
    result = data.each(lambda marks: remove_marks(Flag, marks | extra))
    if is_table(right) and data.type != right.data.type and data.type.container != Container.FRAME:
        # An array that meets a frame may become one.
        result = result._replace(type=UNKNOWN_TYPE)
    if other and data.series and has_mark(Timing, data.marks) and has_mark(Timing, extra):
        # The time between two dates is an amount, not a moment.
        result = result.each(lambda marks: frozenset(m for m in marks if not _is_date(m)))
    return result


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


def inverted(run: Context, mask: Data) -> Data:
    if mask.test is None:
        return mask._replace(inverse=not mask.inverse)
    if len(mask.test) == 1:
        return mask._replace(test=(mask.test[0].other,))
    return mask._replace(test=(Side(run.cut(CutKind.CONDITION, mask.test), 0),))
