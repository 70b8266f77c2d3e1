"""nbconvert exports a `%%time` cell as one call with the cell's code in a string.

Such a script is rewritten with that code written out, and the edits are then put back into it.
"""

from __future__ import annotations

import ast
from collections.abc import Sequence
from dataclasses import dataclass, replace

from leaklint.diagnostic import Edit
from leaklint.source.document import Document, split_lines
from leaklint.source.edits import apply_edits, edit_document

_START = "get_ipython().run_cell_magic('time', '', "


@dataclass(frozen=True)
class _Timed:
    """The call on `line` holds `code`, which begins on line `first` once it is written out."""

    line: int
    first: int
    code: str

    @property
    def end(self) -> int:
        return self.first + len(split_lines(self.code))


def _timed(document: Document) -> list[_Timed]:
    found: list[_Timed] = []
    for number, line in enumerate(document.cells[0].lines if document.kind == "script" else (), 1):
        if line.startswith(_START):
            try:
                code = ast.literal_eval(line[len(_START) :].rstrip().removesuffix(")"))
            except (SyntaxError, ValueError):
                continue
            added = found[-1].end - found[-1].line - 1 if found else 0
            if isinstance(code, str) and code.strip():
                found.append(_Timed(number, number + added, code.removesuffix("\n") + "\n"))
    return found


def written_out(document: Document) -> Document | None:
    edits = [Edit(None, cell.line, 1, cell.line + 1, 1, cell.code) for cell in _timed(document)]
    return edit_document(document, edits) if edits else None


def edits_in_strings(document: Document, edits: Sequence[Edit]) -> tuple[Edit, ...] | None:
    """Edits of `written_out(document)` as edits of `document`. None if one spans a cell's end."""
    cells, found = _timed(document), []
    inside: dict[_Timed, list[Edit]] = {}
    for edit in edits:
        start, end = (edit.line, edit.column), (edit.end_line, edit.end_column)
        cell = next((c for c in cells if end > (c.first, 1) and start < (c.end, 1)), None)
        if cell is None:
            added = max((c.end - c.line - 1 for c in cells if c.end <= edit.line), default=0)
            found.append(_moved(edit, added))
        elif (cell.first, 1) <= start and end <= (cell.end, 1):
            inside.setdefault(cell, []).append(_moved(edit, cell.first - 1))
        else:
            return None
    for cell, own in inside.items():
        closing = len(document.cells[0].lines[cell.line - 1].rstrip())
        code = repr(apply_edits(cell.code, own))
        found.append(Edit(None, cell.line, len(_START) + 1, cell.line, closing, code))
    return tuple(found)


def _moved(edit: Edit, up: int) -> Edit:
    return replace(edit, line=edit.line - up, end_line=edit.end_line - up)
