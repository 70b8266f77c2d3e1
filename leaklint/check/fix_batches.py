"""Which fixes lie so far apart that they can be tried, and applied, in one go."""

from __future__ import annotations

import ast
import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from leaklint.diagnostic import Edit

if TYPE_CHECKING:
    from leaklint.check.findings import Found
    from leaklint.source.document import Document

Edits = tuple[Edit, ...]
Place = tuple[int, int]

_IMPORT = re.compile(r"\s*(from \S+ )?import ")


def apart(document: Document, sharing: Mapping[Edits, Sequence[Found]]) -> list[Edits]:
    """The first fix, and those of its rule that each begin below all that came before.

    A fix reaches from its first edit or related place to its last. Two may bring in the same name.
    """
    layout, (first, *others) = _StatementLines(document), sharing
    chosen, code = [first], sharing[first][0].rule.code
    if not layout.is_local(first):
        return chosen
    imports = set(filter(layout.is_import, first))
    end = max(layout.places(first, sharing[first]))
    for edits in others:
        if sharing[edits][0].rule.code != code or not layout.is_local(edits):
            continue
        places, own = layout.places(edits, sharing[edits]), set(filter(layout.is_import, edits))
        if min(places) > end and not any(_clash(a, b) for a in own - imports for b in imports):
            chosen.append(edits)
            imports, end = imports | own, max(places)
    return chosen


def joined(fixes: Sequence[Edits]) -> Edits:
    return tuple(dict.fromkeys(edit for edits in fixes for edit in edits))


def _clash(a: Edit, b: Edit) -> bool:
    return a.cell == b.cell and a.line <= b.end_line and b.line <= a.end_line


class _StatementLines:
    def __init__(self, document: Document) -> None:
        self._path = document.path
        self._cells = {cell.number: cell for cell in document.cells}
        # The cells of a marimo notebook do not run in the order of the file.
        self._in_order = not any("marimo.App(" in cell.text for cell in document.cells)

    def _statement(self, edit: Edit) -> ast.stmt | None:
        """The outermost statement that an edit lies in."""
        body = self._cells[edit.cell].body
        number = bisect_right(body, edit.line, key=lambda statement: statement.lineno) - 1
        if number < 0 or edit.line > (body[number].end_lineno or 0):
            return None
        above = (edit.end_line, edit.end_column) == (body[number].lineno, 1)
        return None if above else body[number]

    def is_import(self, edit: Edit) -> bool:
        inserted = all(map(_IMPORT.match, edit.text.splitlines() or [""]))
        return inserted or isinstance(self._statement(edit), ast.Import | ast.ImportFrom)

    def is_local(self, edits: Edits) -> bool:
        """Whether no function, which may be called from anywhere, reads what the fix brings in."""
        around = {self._statement(edit) for edit in edits if not self.is_import(edit)}
        definitions = [s for s in around if isinstance(s, ast.FunctionDef | ast.ClassDef)]
        return self._in_order and (not definitions or len(around) == 1)

    def places(self, edits: Edits, targets: Sequence[Found]) -> list[Place]:
        spans = [edit for edit in edits if not self.is_import(edit)]
        # An edit of whole lines ends at the start of the next one.
        ends = [(e.cell or 0, max(e.line, e.end_line - (e.end_column == 1))) for e in spans]
        found = [(edit.cell or 0, edit.line) for edit in spans] + ends
        for d in (each.diagnostic for each in targets):
            related = (at for at in d.related if at.path == self._path)
            found += [(at.cell or 0, at.line) for at in related] + [(d.cell or 0, d.line)]
        return found
