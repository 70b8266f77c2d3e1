"""Code that is written in strings: `query`, `eval`, SQL expressions and formulas."""

from __future__ import annotations

import ast
import re

from leaklint.interpreter import operators
from leaklint.interpreter.core import NONE, Call, Const, Context, Scalar, Table, Value
from leaklint.interpreter.values import text_of
from leaklint.libraries.tables import cells, selecting
from leaklint.libraries.tables.column_expressions import Expression, column
from leaklint.libraries.tables.storing import with_column
from leaklint.trace.data import Data, TableType
from leaklint.trace.facts import Choose, Learn
from leaklint.trace.kinds import CutKind
from leaklint.trace.marks import ANY, NO_MARKS, Marks, outside_row, select_marks
from leaklint.trace.rows import Side

_NAME = re.compile(r"""'[^']*'|"[^"]*"|`([^`]+)`|(@?)\b([A-Za-z_]\w*)\b(?!\s*\()""")
_COMPARISON = re.compile(r"\s*(\w+)\s*(<=|>=|==|!=|<>|<|>|=)\s*([^\s<>=&|]+)\s*")
_ASSIGNMENT = re.compile(r"\s*(\w+)\s*=(?!=)(.*)", re.DOTALL)
_STATISTIC = re.compile(r"(?<![@\w])(\w+)\.(mean|median|std|var|min|max|sum)\(\)")
_ALIAS = re.compile(r"(?is)(.*\S)\s+as\s+`?(\w+)`?")
_QUOTED_TERM = re.compile(r"""Q\((['"])(.*?)\1\)""")
_NOT_A_COLUMN = re.compile(r"\b\w+\.(?=[A-Za-z_])|\b\w+\s*=(?!=)")
"""In a formula, a module as in `np.log(x)` or a keyword as in `bs(x, df=4)`."""
_REMOVED_TERM = re.compile(r"-\s*(\w+)\s*(?=[-+]|$)(?![^(]*\))")
_ALL_OTHERS = re.compile(r"(?<![\w.])\.(?![\w.])")
_KEYWORDS = re.compile(r"(?i)and|or|not|in|is|as|case|when|then|else|null|true|false|between|like")
_OPERATORS = {
    "<": ast.Lt,
    "<=": ast.LtE,
    ">": ast.Gt,
    ">=": ast.GtE,
    "==": ast.Eq,
    "!=": ast.NotEq,
    "=": ast.Eq,
    "<>": ast.NotEq,
}


def _columns(text: str) -> list[str]:
    found = (quoted or name for quoted, variable, name in _NAME.findall(text) if not variable)
    return [name for name in found if name and not _KEYWORDS.fullmatch(name)]


def _reads(run: Context, data: Data, text: str) -> Marks:
    variables = (run.variable(name) or NONE for _, at, name in _NAME.findall(text) if at)
    node = run.site.node if isinstance(run.site.node, ast.Call) else None
    statistics = (
        run.send(Table(data.column(name)), how, call=Call(run, how, node=node))
        for name, how in _STATISTIC.findall(text)
    )
    return NO_MARKS.union(
        *(outside_row(value.marks) for value in variables),
        *(run.applied(statistic.marks) for statistic in statistics),
        *(data.column(name).marks for name in _columns(_STATISTIC.sub(" ", text))),
    )


def sql_column(run: Context, kind: TableType, given: Value) -> Expression:
    """An expression such as `"price * amount AS total"`."""
    text = text_of(given).strip()
    named = _ALIAS.fullmatch(text)
    code, name = (named[1], named[2]) if named else (text, text.strip("`"))
    if code == "*":
        return column(run, kind, Const(code))
    # Which rows a window in SQL reads is not followed.
    code = "" if re.search(r"(?i)\bover\b", code) else code
    return Expression(lambda data: Table(data.vector(_reads(run, data, code))), kind, name=name)


def formula_sides(data: Data, formula: Value) -> tuple[Data, Data | None]:
    """The features and the target that a formula such as `"y ~ a + C(b)"` takes from a table."""
    text = _QUOTED_TERM.sub(r"`\2`", text_of(formula))
    left, tilde, right = text.partition("~")
    targets = _columns(_NOT_A_COLUMN.sub(" ", left)) if tilde and ANY not in left else []
    target = data.vector(data.select(targets).marks, targets[0]) if targets else None
    data = data.plus(select_marks((Learn, Choose), formula.marks))
    if not tilde or ANY in right or _ALL_OTHERS.search(right):
        return data.drop(targets).blurred(), target
    removed = _REMOVED_TERM.findall(right)
    names = _columns(_NOT_A_COLUMN.sub(" ", right))
    return data.select(name for name in names if name not in removed), target


def evaluate(call: Call) -> Value:
    data, text = call.table.data, text_of(call.get("expr") or Const(""))
    if not (assignment := _ASSIGNMENT.fullmatch(text)):
        return Table(data.vector(_reads(call.run, data, text)))
    made = Table(data.vector(_reads(call.run, data, assignment[2])))
    return cells.in_place(lambda _: with_column(call.run, data, assignment[1], made))(call)


def query(call: Call) -> Data:
    run, data, given = call.run, call.table.data, call.get("expr") or NONE
    comparison = _COMPARISON.fullmatch(text_of(given))
    if comparison is None or ANY in comparison[3]:
        return selecting.take(run, data, Side(run.cut(CutKind.CONDITION, call.key), 1))
    name, sign, operand = comparison.groups()
    mask = operators.compare(
        run, _OPERATORS[sign], Table(data.column(name)), _operand(call, operand)
    )
    return selecting.pick_rows(run, data, mask)


def _operand(call: Call, text: str) -> Value:
    if text.startswith("@"):
        return call.run.variable(text[1:]) or Scalar(key=text)
    if text.isidentifier():
        return Table(call.table.data.column(text))
    return Const(int(text) if re.fullmatch(r"-?[0-9]{1,15}", text) else text.strip("'\""))
