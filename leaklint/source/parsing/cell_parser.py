"""From a cell's text to its statements: as Python first, and as IPython only if that fails."""

from __future__ import annotations

import ast
import gc
import heapq
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

from leaklint.source.deep_stack import run_deep
from leaklint.source.document import Cell, FencedCode, Unparsed
from leaklint.source.errors import SourceError
from leaklint.source.ipython.magics import Expansion, databricks_runs
from leaklint.source.ipython.masking import Magic, mask
from leaklint.source.limits import MAX_MAGIC_NESTING, check_code_size, check_nesting
from leaklint.source.markdown.fences import fenced_code
from leaklint.source.markdown.front_matter import is_markdown
from leaklint.source.parsing import cpython, marimo
from leaklint.source.parsing.recovery import recover
from leaklint.source.syntax import python2
from leaklint.source.syntax.nodes import (
    NotPython,
    Parser,
    Position,
    end_of,
    placed,
    positioned,
    replace_statements,
    start_of,
)

# Half of a surrogate pair is valid in JSON, but no parser can be handed one.
_UNPARSABLE = re.compile("[\0\ud800-\udfff]")
# libcst takes up to a kilobyte for each character, and aborts when memory runs out. If CPython
# rejects a longer text, recovery hands libcst one statement at a time.
_LARGEST_FOR_LIBCST = 300_000


def parse_cell(
    text: str, path: str, number: int | None, tags: frozenset[str] = frozenset()
) -> Cell:
    """Parse a cell, or a script if `number` is `None`. Raises `SourceError` only past a limit."""
    check_code_size([text])
    if number is None and is_markdown(path):
        return run_deep(lambda: _text_notebook(text, path))

    def parse() -> Cell:
        code = _normalized(text)
        with _collector_paused():
            body, unparsed = _statements(code, _cpython, number is None)
            # libcst takes longer to import than CPython does to parse a hundred notebooks.
            if unparsed:
                body, unparsed = _statements(code, _libcst, number is None)
        if number is None:
            body = _as_script(body, code, unparsed)
        unparsed.sort(key=lambda each: (each.line, each.column))
        return Cell(path, number, text, tuple(body), tuple(unparsed), tags)

    return run_deep(parse)


def reparse_cell(cell: Cell, text: str) -> Cell:
    """`cell` with another text."""
    return parse_cell(text, cell.path, cell.number, cell.tags)


def _text_notebook(text: str, path: str) -> Cell:
    """Each fence is parsed alone, as a notebook's cell is, and then put in its place."""
    fenced, unparsed = fenced_code(text, path)
    body: list[ast.stmt] = []
    for number, code in enumerate(fenced, 1):
        cell = parse_cell(code.text, path, number)
        for node in {node for statement in cell.body for node in positioned(statement)}:
            placed(node, _in_file(code, *start_of(node)), _in_file(code, *end_of(node)))
        body += cell.body
        # An open fence holds prose, and has been reported.
        for gap in cell.unparsed if code.closed else ():
            line, column = _in_file(code, gap.line, gap.column)
            end_line, end = _in_file(code, gap.end_line, gap.end_column)
            unparsed.append(Unparsed(line, column, end_line, end, gap.reason))
    unparsed.sort(key=lambda each: (each.line, each.column))
    return Cell(path, None, text, tuple(body), tuple(unparsed), fenced=tuple(fenced))


def _in_file(code: FencedCode, line: int, column: int) -> Position:
    return code.lines_above + line, column + len("".join(code.margins[line - 1 : line]))


def _cpython(code: str, first_line: int) -> list[ast.stmt]:
    check_nesting(code)
    return cpython.parse(code, first_line)


def _libcst(code: str, first_line: int) -> list[ast.stmt]:
    """Reads syntax of any version, and has the last word on why something is not Python."""
    try:
        return _cpython(code, first_line)
    except NotPython:
        if len(code) > _LARGEST_FOR_LIBCST:
            raise
    from leaklint.source.parsing import lowering

    return lowering.parse(code, first_line)


def _normalized(text: str) -> str:
    """The text with bare newlines, and with each character still on its line and column."""
    code = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in code or not code.isascii():
        code = _UNPARSABLE.sub("\ufffd", code)
    return " " + code[1:] if code.startswith("\ufeff") else code


def _statements(
    text: str, parser: Parser, is_script: bool = False, depth: int = 0
) -> tuple[list[ast.stmt], list[Unparsed]]:
    if depth > MAX_MAGIC_NESTING:
        raise SourceError(f"holds magics nested more than {MAX_MAGIC_NESTING} deep")
    code = _normalized(text) if depth else text
    body: list[ast.stmt] | None = None
    unparsed: list[Unparsed] = []
    magics: dict[Position, Magic] = {}
    # The body of a cell magic may be any data, which the limit on nesting is not meant for.
    if not code.lstrip().startswith("%"):
        with suppress(NotPython):
            body = parser(code, 1)
    if body is None:
        lines, magics = mask(code, is_script)
        body, unparsed = recover(lines, parser)
    elif "get_ipython" not in code and not python2.needs_restoring(code):
        return body, unparsed
    expansion = Expansion(code, magics, partial(_statements, parser=parser, depth=depth + 1))

    def interpret(statement: ast.stmt) -> list[ast.stmt]:
        python2.restore(statement)
        return expansion.expand(statement)

    replace_statements(body, interpret)
    return body, unparsed + expansion.unparsed


def _as_script(body: list[ast.stmt], code: str, unparsed: list[Unparsed]) -> list[ast.stmt]:
    """Adds the magics that notebook services export as comments."""
    colab = Expansion(code, {}, partial(_statements, parser=_libcst, depth=1), unparsed)
    databricks = databricks_runs(code) if "# MAGIC" in code else []
    body = list(heapq.merge(body, databricks, colab.commented_out(), key=lambda node: node.lineno))
    return marimo.flatten_marimo(body) if "marimo.App(" in code else body


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Parsing makes many objects and no cycles, so collecting meanwhile only costs time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()
