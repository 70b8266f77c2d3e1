"""Cells inside scripts, and the values that cells display."""

from __future__ import annotations

import ast
import heapq
import re
from bisect import bisect_right
from collections.abc import Sequence

from leaklint.source.syntax import end_of
from leaklint.walking import walk

CELL_MARKER = re.compile(
    r"^#[ \t]*(?:In ?\[[^\]\n]*\]|%%(?![a-zA-Z])|COMMAND -{3}|<(?:code|markdown)cell>)",
    re.MULTILINE,
)


def mark_last_displayed(body: Sequence[ast.stmt], lines: Sequence[str]) -> None:
    """IPython shows the value of a cell's last statement, unless a semicolon follows it."""
    if body and isinstance(body[-1], ast.Expr):
        line, column = end_of(body[-1])
        if not lines[line - 1][column:].lstrip().startswith(";"):
            vars(body[-1])["displayed"] = True


def mark_script_cells(body: Sequence[ast.stmt], code: str) -> None:
    """Mark what each cell displays, if comments divide the script into cells."""
    lines = code.split("\n")
    markers = [n for n, line in enumerate(lines, 1) if line[:1] == "#" and CELL_MARKER.match(line)]
    if not markers:
        return
    last_by_cell = {bisect_right(markers, statement.lineno): statement for statement in body}
    for last in last_by_cell.values():
        mark_last_displayed([last], lines)


def flatten_marimo(body: list[ast.stmt], code: str) -> list[ast.stmt]:
    """A marimo notebook as one program: its set-up and definitions, then its cells in order."""
    cells: list[ast.FunctionDef | ast.AsyncFunctionDef] = []
    program: list[ast.stmt] = []
    for statement in body:
        match statement:
            case ast.FunctionDef() | ast.AsyncFunctionDef() if _uses(statement, "cell"):
                cells.append(statement)
            case ast.With([item]) if _app_attribute(item.context_expr) == "setup":
                program += statement.body
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef() if _uses(
                statement, "function", "class_definition"
            ):
                del statement.decorator_list[0]
                program.append(statement)
            case _:
                program.append(statement)
    lines = code.split("\n")
    for cell in _in_running_order(cells):
        statements = cell.body[:-1] if isinstance(cell.body[-1], ast.Return) else cell.body
        mark_last_displayed(statements, lines)
        program += statements
    return program


def _uses(definition: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef, *names: str) -> bool:
    return any(_app_attribute(decorator) in names for decorator in definition.decorator_list[:1])


def _app_attribute(node: ast.expr) -> str | None:
    match node:
        case ast.Attribute(ast.Name("app"), name) | ast.Call(ast.Attribute(ast.Name("app"), name)):
            return name
    return None


def _in_running_order(
    cells: Sequence[ast.FunctionDef | ast.AsyncFunctionDef],
) -> list[ast.FunctionDef | ast.AsyncFunctionDef]:
    """Each cell after those that return its parameters; ties and cycles keep the file's order."""
    makers = {
        node.id: index
        for index, cell in enumerate(cells)
        if isinstance(cell.body[-1], ast.Return)
        for node in walk(cell.body[-1])
        if isinstance(node, ast.Name)
    }
    waiting = {
        index: {makers.get(parameter.arg, index) for parameter in cell.args.args} - {index}
        for index, cell in enumerate(cells)
    }
    users: dict[int, list[int]] = {}
    for index, needs in waiting.items():
        for need in needs:
            users.setdefault(need, []).append(index)
    ready = [index for index, needs in waiting.items() if not needs]
    order = []
    while ready:
        order.append(index := heapq.heappop(ready))
        del waiting[index]
        for user in users.get(index, ()):
            waiting[user].remove(index)
            if not waiting[user]:
                heapq.heappush(ready, user)
    return [cells[index] for index in (*order, *waiting)]
