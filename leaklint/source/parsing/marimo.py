"""marimo notebooks, whose cells are functions that run in the order of their dependencies."""

from __future__ import annotations

import ast
import heapq
from collections.abc import Sequence

from leaklint.source.syntax.walking import walk

CellFunction = ast.FunctionDef | ast.AsyncFunctionDef


def is_cell(function: CellFunction) -> bool:
    return _uses(function, "cell")


def flatten_marimo(body: list[ast.stmt]) -> list[ast.stmt]:
    """A marimo notebook as one program: its set-up and definitions, then its cells in order."""
    cells: list[ast.FunctionDef | ast.AsyncFunctionDef] = []
    program: list[ast.stmt] = []
    for statement in body:
        match statement:
            case ast.FunctionDef() | ast.AsyncFunctionDef() if is_cell(statement):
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
    for cell in _in_running_order(cells):
        program += cell.body[:-1] if isinstance(cell.body[-1], ast.Return) else cell.body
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
