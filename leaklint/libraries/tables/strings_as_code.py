"""`query` and `eval`, whose expressions are written in strings."""

from __future__ import annotations

import ast
import re

from leaklint.interpreter import operators
from leaklint.interpreter.core import NONE, Call, Const, Scalar, Table, Value
from leaklint.interpreter.values import text_of
from leaklint.libraries.tables import cells, selecting
from leaklint.libraries.tables.storing import with_column
from leaklint.trace.data import Data
from leaklint.trace.kinds import CutKind
from leaklint.trace.marks import ANY, NO_MARKS, Marks, outside_row
from leaklint.trace.rows import Side

_NAME = re.compile(r"""'[^']*'|"[^"]*"|`([^`]+)`|(@?)\b([A-Za-z_]\w*)\b(?!\s*\()""")
_COMPARISON = re.compile(r"\s*(\w+)\s*(<=|>=|==|!=|<|>)\s*([^\s<>=&|]+)\s*")
_ASSIGNMENT = re.compile(r"\s*(\w+)\s*=(?!=)(.*)", re.DOTALL)
_OPERATORS = {"<": ast.Lt, "<=": ast.LtE, ">": ast.Gt, ">=": ast.GtE, "==": ast.Eq, "!=": ast.NotEq}


def _reads(call: Call, text: str) -> Marks:
    data, marks = call.table.data, NO_MARKS
    for quoted, variable, name in _NAME.findall(text):
        if variable:
            marks |= outside_row((call.run.variable(name) or NONE).marks)
        elif quoted or name not in ("", "and", "or", "not", "in"):
            marks |= data.column(quoted or name).marks
    return marks


def evaluate(call: Call) -> Value:
    data, text = call.table.data, text_of(call.get("expr") or Const(""))
    if not (assignment := _ASSIGNMENT.fullmatch(text)):
        return Table(data.vector(_reads(call, text)))
    column = Table(data.vector(_reads(call, assignment[2])))
    return cells.in_place(lambda _: with_column(call.run, data, assignment[1], column))(call)


def query(call: Call) -> Data:
    run, data, given = call.run, call.table.data, call.get("expr") or NONE
    comparison = _COMPARISON.fullmatch(text_of(given))
    if comparison is None or ANY in comparison[3]:
        return selecting.take(run, data, Side(run.cut(CutKind.CONDITION, call.key), 1))
    column, sign, operand = comparison.groups()
    mask = operators.compare(
        run, _OPERATORS[sign], Table(data.column(column)), _operand(call, operand)
    )
    return selecting.pick_rows(run, data, mask)


def _operand(call: Call, text: str) -> Value:
    if text.startswith("@"):
        return call.run.variable(text[1:]) or Scalar(key=text)
    if text.isidentifier():
        return Table(call.table.data.column(text))
    return Const(int(text) if re.fullmatch(r"-?[0-9]{1,15}", text) else text.strip("'\""))
