"""What the two parsers have in common, and small helpers for building and moving nodes."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from typing import TypeVar

from leaklint.source.syntax.walking import walk

N = TypeVar("N", bound=ast.AST)

Position = tuple[int, int]
"""A line from 1 and a column from 0, as in `ast`."""

Parser = Callable[[str, int], list[ast.stmt]]
"""Parses plain Python with bare newlines, given the number of its first line."""

STRING = (
    r'''(?:"""(?:[^"\\]++|\\[\s\S]|"(?!""))*+(?:""")?|"(?:[^"\\\n]++|\\[\s\S])*+"?'''
    r"""|'''(?:[^'\\]++|\\[\s\S]|'(?!''))*+(?:''')?|'(?:[^'\\\n]++|\\[\s\S])*+'?)"""
)
"""A pattern for a string literal after its prefix. It matches one that is left open, too."""


class NotPython(Exception):
    """The parser rejected the code."""

    def __init__(self, reason: str, line: int) -> None:
        super().__init__(reason)
        self.reason = reason
        self.line = line


def placed(node: N, start: Position, end: Position) -> N:
    vars(node).update(
        lineno=start[0], col_offset=start[1], end_lineno=end[0], end_col_offset=end[1]
    )
    return node


def start_of(node: ast.AST) -> Position:
    fields = vars(node)
    return fields["lineno"], fields["col_offset"]


def end_of(node: ast.AST) -> Position:
    fields = vars(node)
    return fields["end_lineno"], fields["end_col_offset"]


def positioned(root: ast.AST) -> Iterator[ast.AST]:
    """The nodes in a tree that have a position."""
    return (node for node in walk(root) if hasattr(node, "end_col_offset"))


def blocks_of(statement: ast.stmt) -> Iterator[list[ast.stmt]]:
    """The lists of statements directly inside a statement, in source order."""
    fields = vars(statement)
    if "body" in fields:
        yield fields["body"]
    for clause in fields.get("handlers") or fields.get("cases") or ():
        yield clause.body
    for name in ("orelse", "finalbody"):
        if fields.get(name):
            yield fields[name]


def call(name: str, arguments: list[ast.expr], start: Position, end: Position) -> ast.Call:
    return placed(
        ast.Call(placed(ast.Name(name, ast.Load()), start, end), arguments, []), start, end
    )


def unknown(start: Position, end: Position) -> ast.expr:
    """A value that the code does not show."""
    return call("__leaklint_magic__", [], start, end)


def replace_statements(body: list[ast.stmt], replace: Callable[[ast.stmt], list[ast.stmt]]) -> None:
    """Swap each statement at any depth, in place and innermost first, for what `replace` gives."""
    for statement in body:
        blocks = list(blocks_of(statement))
        for block in blocks:
            replace_statements(block, replace)
        for handler in getattr(statement, "handlers", ()):
            placed(handler, start_of(handler), end_of(handler.body[-1]))
        if blocks:
            placed(statement, start_of(statement), end_of(blocks[-1][-1]))
    body[:] = [new for statement in body for new in replace(statement)]
