"""Keeps prints and plots true once their scores come from a validation part."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator
from itertools import takewhile

from leaklint.rewrite import Patch, Program, Statement, last_name, literal, walk

_CAPTIONS = ("title", "set_title", "ylabel", "set_ylabel", "legend")
_TEST = re.compile(r"\{[^{}]*\}|(?<![A-Za-z_])(test|Test|TEST)(?:ing)?(?![A-Za-z_])")
_VALIDATION = {"test": "validation", "Test": "Validation", "TEST": "VALIDATION"}


def relabel(patch: Patch, statements: Iterable[Statement]) -> None:
    """Say "validation" where these statements, or the titles of their plots, said "test"."""
    program = patch.program
    shown = (each for statement in statements for each in _with_captions(program, statement))
    for statement in dict.fromkeys(shown):
        for node in walk(statement.node):
            is_text = isinstance(node, ast.JoinedStr) or isinstance(literal(node), str)
            inner = (ast.JoinedStr, ast.Subscript)
            if not is_text or any(isinstance(outer, inner) for outer in program.ancestors(node)):
                continue
            assert isinstance(node, ast.expr)
            text = patch.code(node)
            for found in _TEST.finditer(text if "\n" not in text else ""):
                if found[1]:
                    patch.replace_within(node, *found.span(), _VALIDATION[found[1]])


def _with_captions(program: Program, at: Statement) -> Iterator[Statement]:
    if _called(at.node) in ("print", "info", "plot"):
        yield at
    if _called(at.node) == "plot":
        later = at.block[at.block.index(at.node) + 1 :]
        same = takewhile(lambda node: _called(node) not in ("", "show", "figure", "subplot"), later)
        yield from (program.statement(node) for node in same if _called(node) in _CAPTIONS)


def _called(node: ast.stmt) -> str:
    return last_name(node.value) if isinstance(node, ast.Expr) else ""
