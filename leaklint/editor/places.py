"""Gives each place of a finding the address under which the editor knows it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from leaklint import paths
from leaklint.diagnostic import Diagnostic, Location
from leaklint.editor.review import Review
from leaklint.report.lsp import Json, to_diagnostic
from leaklint.report.text import in_cell


def for_editor(
    diagnostic: Diagnostic, review: Review, others: Iterable[Review], encoding: str
) -> Json:
    """`others` are the reviews of the files that are open.

    Only the editor can name a cell, and other notebooks are analysed as saved. So a place in one
    that is closed, or in a cell with unsaved edits, is the notebook's start and says which cell.
    """
    uris = {(review.path, number): draft.buffer.uri for number, draft in review.drafts.items()}
    open_files = {other.path: other for other in others}

    def addressed(at: Location) -> Location:
        if at.cell is None or (at.path, at.cell) in uris:
            return at
        notebook = open_files.get(str(paths.absolute(at.path)))
        draft = notebook.drafts.get(at.cell) if notebook else None
        if draft and draft.buffer.text == review.cells[at.path, at.cell].text:
            uris[at.path, at.cell] = draft.buffer.uri
            return at
        return Location(at.path, at.cell, 1, 1, 1, 1, in_cell(at, at.message))

    def uri_of(path: str, cell: int | None) -> str:
        return uris.get((path, cell)) or paths.absolute(path).as_uri()

    related = tuple(map(addressed, diagnostic.related))
    return to_diagnostic(replace(diagnostic, related=related), review.line_of, uri_of, encoding)
