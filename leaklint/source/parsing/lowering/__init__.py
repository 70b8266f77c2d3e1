"""Parsing with libcst, and lowering its tree to the `ast` classes with exact positions.

libcst knows newer syntax than the running Python, but its visitors and position provider cost
several times its parse. So the tree is walked by hand, with a cursor that keeps pace in the text.
Importing this package imports libcst.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import libcst as cst

from leaklint.source.parsing import cpython
from leaklint.source.parsing.lowering.cursor import Cursor
from leaklint.source.parsing.lowering.statements import statements
from leaklint.source.syntax.nodes import NotPython

_VALIDATION = cst.CSTNode.__post_init__
_set_validation = partial(setattr, cst.CSTNode, "__post_init__")


def parse(code: str, first_line: int) -> list[ast.stmt]:
    """CPython reads the few valid forms that libcst has no tree for, such as `(x): int`."""
    try:
        with _unvalidated():
            module = cst.parse_module(code)
    except cst.ParserSyntaxError as error:
        if error.message.startswith("unsupported syntax"):
            return cpython.parse(code, first_line)
        raise NotPython(_reason(error.message), first_line + error.raw_line - 1) from None
    except (cst.CSTValidationError, cst.CSTLogicError):
        return cpython.parse(code, first_line)
    return statements(Cursor(code, first_line), module.body)


@contextmanager
def _unvalidated() -> Iterator[None]:
    """Each node checks that it would print as valid code, which takes a sixth of the parse.

    These trees are never printed. The check comes back at once, for other users of libcst.
    """
    # A class is the cheapest thing to call, and is not bound as a method.
    _set_validation(tuple)
    try:
        yield
    finally:
        _set_validation(_VALIDATION)


def _reason(message: str) -> str:
    """libcst counts places in the fragment that it was given, so they would mislead."""
    reason = message.partition(": ")[2] or message
    reason = reason.partition(" at byte range")[0].partition("\n")[0].rstrip(".")
    return reason[:1].lower() + reason[1:]
