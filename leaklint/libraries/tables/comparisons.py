"""Comparisons, and the masks of rows that they give."""

from __future__ import annotations

import ast
from collections.abc import Callable

from leaklint.interpreter.collecting import dealt_side
from leaklint.interpreter.core import Const, Context, Operator, Table, Value, is_table, key_of
from leaklint.libraries.tables.arithmetic import combine
from leaklint.trace.data import Data, Varies, moves_with
from leaklint.trace.kinds import Content, CutKind, RowEffect
from leaklint.trace.marks import ANY, Flag, FoldNumber, has_mark, list_marks
from leaklint.trace.rows import Side, union


def as_mask(run: Context, op: Operator, left: Value, right: Value) -> Data:
    """Work out on which rows a comparison holds."""
    result = combine(run, left, right, compares=op in (ast.Eq, ast.NotEq))
    flipped = not is_table(left)
    table, value = (right, left) if flipped else (left, right)
    assert isinstance(table, Table)
    data = table.data
    if dealt := dealt_side(run, op, table, value):
        return result._replace(test=(dealt,), positions=False)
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
        return flagged.after(run.site, RowEffect.UNSTACKED)
    axis = (data.name, data.marks)
    operand = value.marks if is_table(value) else key_of(value)
    if is_table(value) and value.data.single and not value.data.turn:
        # The first date of one part is not that of another.
        operand = value.marks, value.data.rows
    if equal:
        cut = run.cut(CutKind.EQUALITY, (axis, operand), axis, bound)
        moves_with(value.marks, cut)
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
