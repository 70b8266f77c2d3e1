"""Parses a buffer again after an edit, and bridges the lines that are only half typed."""

from __future__ import annotations

from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from leaklint.editor.buffers import Buffer
from leaklint.source import Cell, parse_cell, split_lines
from leaklint.source.parsing import reparse_cell


@dataclass(frozen=True)
class Draft:
    """`cell` is what gets analysed: `buffer`, but with the `mended` lines as they last parsed.

    A split that is being retyped would otherwise take every finding that depends on it away.
    """

    buffer: Buffer
    cell: Cell
    mended: frozenset[int] = frozenset()


def draft_of(buffer: Buffer, path: str, previous: Draft | None) -> Draft:
    text = buffer.text
    if previous is None:
        return Draft(buffer, parse_cell(text, path, buffer.number, buffer.tags))
    cell = previous.cell
    if (cell.number, cell.tags) != (buffer.number, buffer.tags):
        cell = replace(cell, number=buffer.number, tags=buffer.tags)
    if text == previous.buffer.text:
        return Draft(buffer, cell, previous.mended)
    typed = reparse_cell(cell, text)
    if typed.unparsed:
        mended_text, lines = _mend(cell, typed)
        if lines and _broken(mended := reparse_cell(cell, mended_text)) < _broken(typed):
            return Draft(buffer, mended, lines)
    return Draft(buffer, typed)


def _broken(cell: Cell) -> int:
    return sum(part.end_line - part.line + 1 for part in cell.unparsed)


def _mend(before: Cell, typed: Cell) -> tuple[str, frozenset[int]]:
    """Undoes the changes in and beside what does not parse. Every other line keeps its number."""
    old, new = ([line.rstrip("\r\n") for line in split_lines(c.text)] for c in (before, typed))
    lines = list(new)
    mended: set[int] = set()
    for tag, old_start, old_end, start, end in SequenceMatcher(None, old, new).get_opcodes():
        if tag == "equal" or not any(u.line <= end and start <= u.end_line for u in typed.unparsed):
            continue
        restored = old[old_start:old_end]
        if start == end:
            start -= 1
            restored.insert(0, lines[start])
        room = end - start
        # Lines that have gone share the last one that is left, which brackets allow.
        restored[room - 1 :] = [" ".join(restored[room - 1 :])]
        lines[start:end] = restored + [""] * (room - len(restored))
        mended.update(range(start + 1, end + 1))
    return "".join(line + "\n" for line in lines), frozenset(mended)
