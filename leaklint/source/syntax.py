"""What the two parsers have in common, and small helpers for building and moving nodes."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from typing import TypeVar

N = TypeVar("N", bound=ast.AST)

Position = tuple[int, int]
"""A line from 1 and a column from 0, as in `ast`."""

Parser = Callable[[str, int], list[ast.stmt]]
"""Parses plain Python with bare newlines, given the number of its first line."""


class NotPython(Exception):
    """The parser rejected the code; the message says why."""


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
    return (node for node in ast.walk(root) if hasattr(node, "end_col_offset"))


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
