"""The patterns of `match` statements."""

from __future__ import annotations

import ast
from collections.abc import Sequence

import libcst as cst

from leaklint.source.parsing.lowering.cursor import Cursor
from leaklint.source.parsing.lowering.expressions import expression, identifier
from leaklint.source.syntax.nodes import end_of, placed, start_of


def pattern(cursor: Cursor, node: cst.MatchPattern | cst.MatchStar) -> ast.pattern:
    if isinstance(node, cst.MatchStar):
        start = cursor.enter("*")
        return cursor.close(ast.MatchStar(_capture(cursor, node.name)), start)
    if isinstance(node, cst.MatchValue | cst.MatchSingleton):
        # libcst hangs the parentheses of these two on the value.
        value = expression(cursor, node.value)
        leaf: ast.pattern = ast.MatchValue(value)
        match value:
            case ast.Constant(bool() | None as singleton):
                leaf = ast.MatchSingleton(singleton)
        return placed(leaf, start_of(value), end_of(value))
    owned = isinstance(node, cst.MatchTuple)
    for _ in node.lpar[owned:]:
        cursor.past("(")
    start = cursor.start()
    lowered = cursor.close(_compound(cursor, node), start)
    for _ in node.lpar[owned:]:
        cursor.past(")")
    return lowered


def _compound(cursor: Cursor, node: cst.MatchPattern) -> ast.pattern:
    match node:
        case cst.MatchAs(pattern=None):
            return ast.MatchAs(None, _capture(cursor, node.name))
        case cst.MatchAs(pattern=cst.MatchPattern() as inner):
            lowered = pattern(cursor, inner)
            cursor.past("as")
            return ast.MatchAs(lowered, _capture(cursor, node.name))
        case cst.MatchOr():
            choices: list[ast.pattern] = []
            for choice in node.patterns:
                if choices:
                    cursor.past("|")
                choices.append(pattern(cursor, choice.pattern))
            return ast.MatchOr(choices)
        case cst.MatchTuple():
            return _sequence(cursor, node.patterns, "()")
        case cst.MatchList():
            return _sequence(cursor, node.patterns, "[]" if node.lbracket else "")
        case cst.MatchMapping():
            return _mapping(cursor, node)
    assert isinstance(node, cst.MatchClass)
    return _instance(cursor, node)


def _capture(cursor: Cursor, name: cst.Name | None) -> str | None:
    if name is None:
        cursor.past("_")
        return None
    captured = identifier(cursor, name)
    return None if captured == "_" else captured


def _sequence(
    cursor: Cursor, elements: Sequence[cst.MatchSequenceElement | cst.MatchStar], brackets: str
) -> ast.pattern:
    if brackets:
        cursor.past(brackets[0])
    items = [pattern(cursor, e if isinstance(e, cst.MatchStar) else e.value) for e in elements]
    if brackets:
        cursor.past(brackets[1])
    elif isinstance(elements[-1].comma, cst.Comma):
        cursor.past(",")
    return ast.MatchSequence(items)


def _mapping(cursor: Cursor, node: cst.MatchMapping) -> ast.pattern:
    cursor.past("{")
    pairs = [(expression(cursor, e.key), pattern(cursor, e.pattern)) for e in node.elements]
    rest = identifier(cursor, node.rest) if node.rest else None
    cursor.past("}")
    return ast.MatchMapping([key for key, _ in pairs], [value for _, value in pairs], rest)


def _instance(cursor: Cursor, node: cst.MatchClass) -> ast.pattern:
    kind = expression(cursor, node.cls)
    cursor.past("(")
    items = [pattern(cursor, element.value) for element in node.patterns]
    pairs = [(identifier(cursor, e.key), pattern(cursor, e.pattern)) for e in node.kwds]
    cursor.past(")")
    return ast.MatchClass(kind, items, [key for key, _ in pairs], [value for _, value in pairs])
