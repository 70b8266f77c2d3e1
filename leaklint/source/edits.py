"""Applying edits to text, and to a parsed document in memory."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import accumulate

from leaklint.diagnostic import Edit
from leaklint.source.document import Cell, Document, SourceCell, split_lines
from leaklint.source.errors import SourceError
from leaklint.source.parsing.cell_parser import reparse_cell

_LINE_END = re.compile(r"\r\n?|\n")


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """One cell's text after `edits`, whose line ends become those of the text.

    Insertions at one place keep their order. The line after the last may be addressed.
    """
    first_end = _LINE_END.search(text)
    line_end = first_end.group() if first_end else "\n"
    lines = split_lines(text)
    unterminated = bool(text) and not text.endswith(("\n", "\r"))
    starts = [0, *accumulate(map(len, lines))]

    def offset(line: int, column: int) -> int:
        if (line, column) == (len(lines) + 1, 1):
            return len(text)
        if 1 <= line <= len(lines) and 1 <= column <= len(lines[line - 1].rstrip("\r\n")) + 1:
            return starts[line - 1] + column - 1
        raise SourceError(f"has no line {line}, column {column} to edit")

    pieces: list[str] = []
    done = 0
    for edit in sorted(edits, key=lambda e: (e.line, e.column, e.end_line, e.end_column)):
        start, end = offset(edit.line, edit.column), offset(edit.end_line, edit.end_column)
        if not done <= start <= end:
            raise SourceError(f"has overlapping edits at line {edit.line}")
        pieces.append(text[done:start])
        if unterminated and edit.line > len(lines) and edit.text:
            unterminated = False
            written = "".join(pieces)
            if written and not written.endswith(("\n", "\r")):
                pieces.append(line_end)
        pieces.append(_LINE_END.sub(line_end, edit.text))
        done = end
    return "".join(pieces) + text[done:]


def edited_texts(
    cells: Sequence[Cell] | Sequence[SourceCell], edits: Iterable[Edit]
) -> dict[int | None, str]:
    """The new text of each cell that `edits` change, by cell number."""
    texts = {cell.number: cell.text for cell in cells}
    by_cell: dict[int | None, list[Edit]] = {}
    for edit in edits:
        if edit.cell not in texts:
            raise SourceError(f"has no code cell {edit.cell} to edit")
        by_cell.setdefault(edit.cell, []).append(edit)
    edited = {number: apply_edits(texts[number], own) for number, own in by_cell.items()}
    return {number: text for number, text in edited.items() if text != texts[number]}


def edit_document(document: Document, edits: Iterable[Edit]) -> Document:
    """The document after `edits`. Cells that they do not change are the same objects."""
    texts = edited_texts(document.cells, edits)
    cells = tuple(
        reparse_cell(cell, texts[cell.number]) if cell.number in texts else cell
        for cell in document.cells
    )
    return replace(document, cells=cells)
