"""From a cell's text to its statements."""

from __future__ import annotations

import re

from leaklint.source import cpython
from leaklint.source.document import Cell, Unparsed
from leaklint.source.syntax import NotPython

MERGE_CONFLICT = "merge-conflict marker"


def parse_cell(
    text: str, path: str, number: int | None, tags: frozenset[str] = frozenset()
) -> Cell:
    try:
        body = cpython.parse(re.sub(r"(?m)^([ \t]*)[%!].*", r"\1pass", text), 1)
    except NotPython as error:
        return Cell(path, number, text, (), (Unparsed(1, 1, 1, 2, str(error)),), tags)
    return Cell(path, number, text, tuple(body), (), tags)


def reparse_cell(cell: Cell, text: str) -> Cell:
    return parse_cell(text, cell.path, cell.number, cell.tags)
