"""The few things that the interpreter reads off the syntax ahead of running it."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from typing import Literal

from leaklint.source.syntax.walking import walk

Step = Literal["one", "more"]


def statements_in(body: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
    """The statements of a block and of the branches and loops in it."""
    waiting = list(body)
    while waiting:
        node = waiting.pop()
        yield node
        if isinstance(node, ast.If | ast.For | ast.While | ast.Try | ast.With):
            waiting += [*node.body, *getattr(node, "orelse", ())]


def rebound_names(body: Sequence[ast.stmt]) -> dict[str, Step | None]:
    """The names that a block binds, and for a counter by how much it goes up."""
    found: dict[str, Step | None] = {}
    for node in statements_in(body):
        match node:
            case ast.AugAssign(target=ast.Name(id=name), op=op, value=value):
                by_one = isinstance(value, ast.Constant) and value.value == 1
                found[name] = ("one" if by_one else "more") if isinstance(op, ast.Add) else None
            case ast.Assign(targets=[ast.Name(id=name)]):
                found.setdefault(name, None)
    return found


def called_names(node: ast.AST) -> Iterator[str]:
    for child in walk(node):
        if isinstance(child, ast.Call) and isinstance(child.func, ast.Name | ast.Attribute):
            yield child.func.id if isinstance(child.func, ast.Name) else child.func.attr


def weighs_candidates(test: ast.expr, body: Sequence[ast.stmt]) -> bool:
    """Whether a test sets a score against another, rather than against a fixed bar."""
    compared = [
        operand
        for node in walk(test)
        if isinstance(node, ast.Compare)
        and isinstance(node.ops[0], ast.Lt | ast.LtE | ast.Gt | ast.GtE)
        for operand in (node.left, *node.comparators)
    ]
    if not compared or any(isinstance(operand, ast.Constant) for operand in compared):
        return False
    if not body:
        return all(isinstance(operand, ast.Name) for operand in compared)
    return any(
        isinstance(node, ast.Assign | ast.AugAssign | ast.Return | ast.Break)
        for node in statements_in(body)
    )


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


def first_time_checks(node: ast.If) -> list[ast.expr]:
    """What `if best is None: best = ...` tests, which is `None` on a loop's first pass only."""
    tests = node.test.values if isinstance(node.test, ast.BoolOp) else [node.test]
    checked = [t.left for t in tests if isinstance(t, ast.Compare) and isinstance(t.ops[0], ast.Is)]
    if not checked:
        return []
    assigned = {
        ast.unparse(target)
        for line in node.body
        if isinstance(line, ast.Assign)
        for whole in line.targets
        for target in (whole.elts if isinstance(whole, ast.Tuple) else [whole])
    }
    return [each for each in checked if ast.unparse(each) in assigned]


def is_assigned(node: ast.AST, statement: ast.stmt) -> bool:
    """Whether `node` is all that an assignment gives to one of its targets."""
    if type(statement) is not ast.Assign:
        return False
    value = statement.value
    return node is value or (type(value) is ast.Tuple and node in value.elts)
