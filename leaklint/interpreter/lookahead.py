"""The few things that the interpreter reads off the syntax ahead of running it."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from leaklint.source.document import Cell
from leaklint.source.syntax.walking import walk


def statements_in(body: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
    """The statements of a block and of the branches and loops in it."""
    waiting = list(body)
    while waiting:
        node = waiting.pop()
        yield node
        if isinstance(node, ast.If | ast.For | ast.While | ast.Try | ast.With):
            waiting += [*node.body, *getattr(node, "orelse", ())]


def rebound_names(body: Sequence[ast.stmt]) -> dict[str, ast.expr | None]:
    """The names that a block binds, and for a counter by how much it goes up."""
    found: dict[str, ast.expr | None] = {}
    for node in statements_in(body):
        match node:
            case ast.AugAssign(target=ast.Name(id=name), op=op, value=step):
                found[name] = step if isinstance(op, ast.Add) else None
            case ast.Assign(
                targets=[ast.Name(id=name)],
                value=ast.BinOp(left=ast.Name(id=old), op=ast.Add(), right=step),
            ) if old == name:
                found[name] = step
            case ast.Assign(targets=[ast.Name(id=name)]):
                found.setdefault(name, None)
    return found


@lru_cache(maxsize=1024)
def _bound_in(statement: ast.stmt) -> frozenset[str]:
    names = (node for node in walk(statement) if type(node) is ast.Name)
    return frozenset(name.id for name in names if type(name.ctx) is ast.Store)


def is_same_in_each_pass(expressions: Sequence[ast.expr], loop: ast.stmt) -> bool:
    """Whether the expressions use no name that the loop binds."""
    return not any(names_in(expression) & _bound_in(loop) for expression in expressions)


@lru_cache(maxsize=16)
def bounds_between_ranges(cells: tuple[Cell, ...]) -> frozenset[str]:
    """The code of each number at which one `range` stops and another starts."""
    statements = (statement for cell in cells for statement in cell.body)
    calls = (node for statement in statements for node in walk(statement) if type(node) is ast.Call)
    ranges = [call.args for call in calls if getattr(call.func, "id", "") == "range" and call.args]
    starts = {ast.dump(args[0]) for args in ranges if len(args) > 1}
    return frozenset(starts.intersection(ast.dump(args[len(args) > 1]) for args in ranges))


@lru_cache(maxsize=1024)
def leaves_one_out(loop: ast.stmt) -> bool:
    """Whether a loop's body asks if another number equals the loop's variable."""
    if not (isinstance(loop, ast.For) and isinstance(loop.target, ast.Name)):
        return False
    tests = (node for node in walk(loop) if type(node) is ast.Compare)
    pairs = ((t.left, t.comparators[0]) for t in tests if isinstance(t.ops[0], ast.Eq | ast.NotEq))
    names = ({a.id, b.id} for a, b in pairs if type(a) is ast.Name and type(b) is ast.Name)
    return any(loop.target.id in pair for pair in names)


def is_plain_number(expression: ast.expr) -> bool:
    """Whether working it out ahead of its turn does nothing else."""
    calls = (node.func for node in walk(expression) if type(node) is ast.Call)
    return all(getattr(callee, "id", "") in ("int", "round") for callee in calls)


@lru_cache(maxsize=4096)
def names_in(node: ast.AST) -> frozenset[str]:
    """The variables and attributes that some code uses."""
    named = (child for child in walk(node) if type(child) in (ast.Name, ast.Attribute))
    return frozenset(getattr(child, "id", None) or getattr(child, "attr", "") for child in named)


def adds_to_entry(statement: ast.stmt) -> bool:
    """`d[k] += x`, or `d[k] = d.get(k, 0) + x`."""
    match statement:
        case ast.AugAssign(op=ast.Add()):
            return True
        case ast.Assign(
            value=ast.BinOp(op=ast.Add(), left=ast.Call(func=ast.Attribute(attr="get")))
        ):
            return True
    return False


class NameUse(NamedTuple):
    """`carried` names are read before a pass binds them. `collecting` ones are only added to."""

    carried: frozenset[str]
    collecting: frozenset[str]


@lru_cache(maxsize=1024)
def name_use(loop: ast.For | ast.AsyncFor | ast.While) -> NameUse:
    """Which names can take something from one pass of a loop to the next."""
    header = loop.test if isinstance(loop, ast.While) else loop.target
    nodes = [node for part in (header, *loop.body) for node in walk(part)]
    filled = {base for node in nodes if (base := _filled_by(node))}
    first_read: dict[str, tuple[int, int]] = {}
    first_bound: dict[str, tuple[int, int]] = {}
    for node in nodes:
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and node not in filled:
            at = (node.lineno, node.col_offset)
            first_read[node.id] = min(at, first_read.get(node.id, at))
    # Only an assignment outside any branch is sure to hide what the pass before left.
    for statement in loop.body:
        for target in statement.targets if isinstance(statement, ast.Assign) else ():
            for name in target.elts if isinstance(target, ast.Tuple) else [target]:
                if isinstance(name, ast.Name):
                    end = (statement.end_lineno or 0, statement.end_col_offset or 0)
                    first_bound.setdefault(name.id, end)
    if not isinstance(loop, ast.While):
        first_bound |= {name.id: (0, 0) for name in walk(header) if isinstance(name, ast.Name)}
    carried = (n for n, at in first_read.items() if n not in first_bound or at < first_bound[n])
    return NameUse(frozenset(carried), frozenset({name.id for name in filled} - first_read.keys()))


def _filled_by(node: ast.AST) -> ast.Name | None:
    """The `found` of `found.append(...)` or `found[...] = ...`."""
    if isinstance(node, ast.Attribute) and node.attr in ("append", "extend", "add"):
        return node.value if isinstance(node.value, ast.Name) else None
    if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
        return node.value if isinstance(node.value, ast.Name) else None
    return None
