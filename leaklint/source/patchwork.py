"""An edited script for analysis alone, in which only the edited stretches are parsed again.

An edit moves every line below it, and moving a tree costs more than parsing it. So the script is
cut into cells instead: those that no edit touches keep their trees, on their old lines.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise

from leaklint.diagnostic import Edit
from leaklint.source.document import Cell, Document
from leaklint.source.edits import apply_edits, edit_document
from leaklint.source.parsing.cell_parser import parse_cell


@dataclass
class _Stretch:
    """The text from one seam up to another, both given by their index."""

    start: int
    stop: int
    edits: list[Edit]


def patchwork(document: Document, edits: Sequence[Edit]) -> Document:
    """Runs as `edit_document`'s result does, but its places are not those of the edited file."""
    if document.kind == "script" and _runs_as_written(script := document.cells[0]):
        pieces = [replace(cell, number=n) for n, cell in enumerate(_pieces(script, edits), 1)]
        # What is broken on its own may not be in its context, which has the last word.
        if not any(piece.unparsed for piece in pieces):
            return replace(document, cells=tuple(pieces))
    return edit_document(document, edits)


def _runs_as_written(script: Cell) -> bool:
    return not script.unparsed and "marimo.App(" not in script.text


def _pieces(script: Cell, edits: Sequence[Edit]) -> Iterator[Cell]:
    seams = _seams(script)
    for stretch in _stretches([line for line, _ in seams], edits):
        (line, first), (end_line, last) = seams[stretch.start], seams[stretch.stop]
        above = line - 1
        text = "".join(script.lines[above : end_line - 1])
        if stretch.edits:
            own = [
                replace(edit, line=edit.line - above, end_line=edit.end_line - above)
                for edit in stretch.edits
            ]
            yield parse_cell(apply_edits(text, own), script.path, None)
        else:
            yield Cell(script.path, None, "\n" * above + text, script.body[first:last])


@lru_cache(maxsize=1)
def _seams(script: Cell) -> list[tuple[int, int]]:
    """The line and index of each statement before which the text can be cut, and of its end."""
    found = [(1, 0)]
    for index, (previous, statement) in enumerate(pairwise(script.body), 1):
        fields = vars(statement)
        plain = not ("embedded" in fields or fields.get("decorator_list") or statement.col_offset)
        if plain and statement.lineno > (previous.end_lineno or 0):
            found.append((statement.lineno, index))
    return [*found, (len(script.lines) + 1, len(script.body))]


def _stretches(seams: list[int], edits: Sequence[Edit]) -> Iterator[_Stretch]:
    """The whole text, in order. What is put in at a seam may continue the statement above."""
    end = len(seams) - 1
    current = _Stretch(0, 0, [])
    for edit in sorted(edits, key=lambda edit: edit.line):
        start = max(bisect_left(seams, edit.line) - 1, 0)
        if start > current.stop:
            yield current
            yield _Stretch(current.stop, start, [])
            current = _Stretch(start, start, [])
        current.stop = max(current.stop, min(bisect_right(seams, edit.end_line), end))
        current.edits.append(edit)
    yield current
    yield _Stretch(current.stop, end, [])
