"""What code does with a table that it reads."""

from __future__ import annotations

import ast
from collections.abc import Collection

from leaklint.rewrite import (
    Mention,
    Program,
    argument,
    column_names,
    column_of,
    keyword,
    last_name,
    literal,
    method_call,
)

_GLANCES = ("head", "tail", "info", "describe", "isna", "isnull", "dtypes", "sample")


def makes_alias(program: Program, load: ast.AST) -> bool:
    return isinstance(program.parent(load), ast.Assign | ast.List | ast.Tuple | ast.Dict)


def leaves_alone(program: Program, load: ast.AST, columns: Collection[str] | None) -> bool:
    """Whether code that reads a table has no use for some of its columns."""
    parent = program.parent(load)
    if is_glance(program, load) or last_name(parent) in ("len", "shape", "columns", "index"):
        return True
    picked = None
    if isinstance(parent, ast.Subscript) and parent.value is load:
        picked = column_names(program, parent.slice)
    elif isinstance(parent, ast.Attribute) and (table := program.table(load)):
        picked = [parent.attr] if parent.attr in table.rows.source.seen else None
    elif isinstance(parent, ast.Attribute):
        return False
    if isinstance(parent, ast.Attribute) and parent.attr == "drop":
        call = program.parent(parent)
        gone = dropped_columns(program, call) if isinstance(call, ast.Call) else None
        return bool(program.mutates(load) and gone and columns and set(gone).isdisjoint(columns))
    return picked is not None and columns is not None and set(picked).isdisjoint(columns)


def is_glance(program: Program, load: ast.AST) -> bool:
    """Whether a table is only printed or displayed, in a way that works on any table."""
    statement = program.statement(load).node
    parent = program.parent(load)
    if not isinstance(statement, ast.Expr):
        return False
    shown = isinstance(parent, ast.Call) and last_name(parent) in ("print", "display", "len")
    looked_at = isinstance(parent, ast.Attribute) and parent.attr in ("shape", *_GLANCES)
    return parent is statement or shown or looked_at


def dropped_columns(program: Program, call: ast.Call) -> list[str] | None:
    """The columns that a `drop` takes out, if it takes out no rows."""
    by_axis = literal(argument(call, 1, "axis")) in (1, "columns")
    given = argument(call, 0, "labels") if by_axis else argument(call, None, "columns")
    return column_names(program, given) if given and not keyword(call, "index") else None


def selected_from(program: Program, node: ast.expr) -> ast.expr | None:
    """The table whose columns `node` hands on as they are: some or all, for some or all rows."""
    if isinstance(node, ast.Subscript) and not column_of(node):
        masks = isinstance(node.slice, ast.Compare | ast.BinOp | ast.UnaryOp)
        masks = masks and all(map(program.table, _first_names(program, node)))
        return node.value if masks or column_names(program, node.slice) else None
    if isinstance(node, ast.Call) and last_name(node) == "get_dummies":
        return argument(node, 0, "data")
    found = method_call(node, "drop", "copy", "dropna", "reset_index")
    if found is None or keyword(found[1], "inplace"):
        return None
    if last_name(node) == "dropna":
        return found[0] if _subset(program, found[1]) else None
    plain = last_name(node) in ("copy", "reset_index")
    return found[0] if plain or dropped_columns(program, found[1]) else None


def _first_names(program: Program, node: ast.Subscript) -> list[ast.expr]:
    """The table and the first operand of its mask; a sum of lists of names has no such table."""
    return [node.value, *program.free_names(node.slice)[:1]]


def _subset(program: Program, call: ast.Call) -> list[str] | None:
    given = argument(call, None, "subset", "columns")
    return column_names(program, given) if given else None


def hands_on(
    program: Program, selection: ast.expr, columns: Collection[str], numeric: bool
) -> bool:
    """Whether a selection treats these columns the same if they come to it raw."""
    if not isinstance(selection, ast.Call) or last_name(selection) not in ("dropna", "get_dummies"):
        return True
    if keyword(selection, "subset", "columns") is None:
        return numeric
    named = _subset(program, selection)
    return named is not None and set(named).isdisjoint(columns)


def describe(reader: Mention) -> str:
    cell, line = reader.statement.cell.number, reader.statement.node.lineno
    return f"line {line}" if cell is None else f"line {line} of cell {cell}"
