"""A text notebook's cells without the prose, to be rewritten, and the way back for the edits."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from leaklint.diagnostic import Edit
from leaklint.source.document import Document, FencedCode, split_lines
from leaklint.source.edits import apply_edits
from leaklint.source.parsing.cell_parser import parse_cell


def as_notebook(document: Document) -> Document:
    """Each cell starts with blank lines, so that its code is on the same lines as in the file."""
    cells = (
        parse_cell("\n" * code.lines_above + code.text, document.path, number)
        for number, code in enumerate(document.fenced or (), 1)
    )
    return Document(document.path, "notebook", tuple(cells))


def edits_in_file(document: Document, edits: Sequence[Edit]) -> tuple[Edit, ...]:
    """Edits to the cells of `as_notebook`, as edits of whole lines between the fences."""
    return tuple(
        edit
        for number, code in enumerate(document.fenced or (), 1)
        if (own := [_without_blank_lines(e, code) for e in edits if e.cell == number])
        for edit in _changed_lines(code, apply_edits(code.text, own))
    )


def _without_blank_lines(edit: Edit, code: FencedCode) -> Edit:
    line, end_line = (max(n - code.lines_above, 1) for n in (edit.line, edit.end_line))
    return replace(edit, line=line, end_line=end_line)


def _changed_lines(code: FencedCode, edited: str) -> Iterator[Edit]:
    old, new = ([line.rstrip("\n") for line in split_lines(text)] for text in (code.text, edited))
    margin = next((own for own, line in zip(code.margins, old, strict=True) if line.strip()), "")
    for tag, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if tag != "equal":
            lines = (margin + line if line else margin.rstrip() for line in new[new_start:new_end])
            first, last = code.lines_above + start + 1, code.lines_above + end + 1
            yield Edit(None, first, 1, last, 1, "".join(line + "\n" for line in lines))
