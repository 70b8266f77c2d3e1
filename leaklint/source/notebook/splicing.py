"""Where a notebook's sources lie in its bytes, and putting new ones in their place."""

from __future__ import annotations

import json
from codecs import BOM_UTF8
from collections.abc import Mapping
from dataclasses import dataclass

from leaklint.source.document import split_lines
from leaklint.source.errors import SourceError
from leaklint.source.notebook import code_cells, raw_json


@dataclass(frozen=True)
class Place:
    """The bytes of a cell's source, or of the cell if it has none, and the line they start on."""

    start: int
    end: int
    line: int


def source_places(data: bytes) -> list[Place]:
    """One place for each cell of a notebook that has been read without error."""
    top = raw_json.members(data, 0)
    sheets = [top]
    if "cells" not in top:
        sheets = [
            raw_json.members(data, at) for at, _ in raw_json.items(data, top["worksheets"][0])
        ]
    places: list[Place] = []
    line, counted = 1, 0
    for sheet in sheets:
        for cell in raw_json.items(data, sheet["cells"][0]):
            members = raw_json.members(data, cell[0])
            start, end = members.get(code_cells.source_key(members), cell)
            line, counted = line + _line_ends(data, counted, start), start
            places.append(Place(start, end, line))
    return places


def raw_line(data: bytes, place: Place, line: int) -> int:
    """The line of the file on which a line of the source at `place` begins."""
    value = data[place.start : place.end]
    if not value.startswith(b"["):
        return place.line
    items = json.loads(value)
    bare = code_cells.lacks_line_ends(items)
    found, begun = 0, 1
    for item, (start, _) in zip(items, raw_json.items(value, 0), strict=True):
        if begun > line:
            break
        found = start
        ends = 1 if bare else sum(part.endswith(("\n", "\r")) for part in split_lines(item))
        if begun == line and item:
            break
        begun += ends
    return place.line + _line_ends(value, 0, found)


def splice(data: bytes, places: list[Place], texts: Mapping[int, str]) -> bytes:
    """The notebook with new sources in the cells numbered in `texts`, and no other byte changed."""
    escapes = raw_json.escapes_in(data[place.start : place.end] for place in places)
    ascii_only = data.removeprefix(BOM_UTF8).isascii()
    pieces: list[bytes] = []
    done = 0
    for number, text in sorted(texts.items()):
        place = places[number - 1]
        old = data[place.start : place.end]
        if not old.startswith((b"[", b'"')):
            raise SourceError(f"has no source in cell {number} to edit")
        pieces += data[done : place.start], _respell(old, text, escapes, ascii_only)
        done = place.end
    spliced = b"".join([*pieces, data[done:]])
    _verify(data, spliced, texts)
    return spliced


def _respell(old: bytes, text: str, escapes: Mapping[str, bytes], ascii_only: bool) -> bytes:
    if old.startswith(b'"'):
        return raw_json.spell(text, escapes, ascii_only)
    lines = split_lines(text)
    bare = text.split("\n")
    if code_cells.lacks_line_ends(json.loads(old)) and code_cells.lacks_line_ends(bare):
        lines = bare
    kept = raw_json.strings_in(old)
    return raw_json.array_like(
        old, [kept.get(line) or raw_json.spell(line, escapes, ascii_only) for line in lines]
    )


def _verify(old: bytes, new: bytes, texts: Mapping[int, str]) -> None:
    before = code_cells.load(old)
    expected = [
        (c.number, texts.get(c.number or 0, c.text)) for c in code_cells.cells_with_code(before)
    ]
    known = _schema_errors(before, texts)
    del before
    after = code_cells.load(new)
    if [(cell.number, cell.text) for cell in code_cells.cells_with_code(after)] != expected:
        raise SourceError("would not read back as it was edited, so it was not written")
    if _schema_errors(after, texts) - known:
        raise SourceError("would break the notebook schema, so it was not written")


def _schema_errors(loaded: code_cells.Json, texts: Mapping[int, str]) -> set[tuple[int, str, str]]:
    """Only the edited cells are validated, less their outputs, which can take many seconds."""
    from nbformat.validator import iter_validate

    cells = code_cells.all_cells(loaded)
    version, minor = (4, 5) if "cells" in loaded else (3, 0)
    return {
        (number, str(list(error.path)), str(error.validator))
        for number in texts
        for error in iter_validate(  # type: ignore[no-untyped-call]
            {**cells[number - 1], "outputs": []},
            ref="code_cell",
            version=version,
            version_minor=minor,
        )
    }


def _line_ends(data: bytes, start: int, end: int) -> int:
    return (
        data.count(b"\n", start, end)
        + data.count(b"\r", start, end)
        - data.count(b"\r\n", start, end)
    )
