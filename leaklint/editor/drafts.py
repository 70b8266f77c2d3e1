"""Parses a buffer again after an edit, and bridges the lines that are only half typed."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from leaklint.editor.buffers import Buffer
from leaklint.source import Cell, parse_cell
from leaklint.source.parsing.cell_parser import reparse_cell

# A larger change was pasted, not typed.
_MOST_LINES = 20
_MOST_GUESSES = 2


@dataclass(frozen=True)
class Draft:
    """`cell` is what gets analysed: `buffer`, but with the `mended` lines as they last parsed.

    A split that is being retyped would otherwise take every finding that depends on it away.
    """

    buffer: Buffer
    cell: Cell
    mended: frozenset[int] = frozenset()


@dataclass(frozen=True)
class _Change:
    """The lines from index `start` up to `end` stand where `old` stood."""

    start: int
    end: int
    old: list[str]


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
    for changes in _suspects(cell, typed) if typed.unparsed else ():
        mended_text, lines = _undone(typed, changes)
        if lines and len(_broken(mended := reparse_cell(cell, mended_text))) < len(_broken(typed)):
            return Draft(buffer, mended, lines)
    return Draft(buffer, typed)


def _suspects(before: Cell, typed: Cell) -> Iterator[list[_Change]]:
    """Guesses at which changes broke the code, the likeliest first."""
    old, new, broken = _lines(before), _lines(typed), _broken(typed)
    changes = [
        _Change(start, end, old[old_start:old_end])
        for tag, old_start, old_end, start, end in SequenceMatcher(None, old, new).get_opcodes()
        if tag != "equal" and max(old_end - old_start, end - start) <= _MOST_LINES
    ]
    yield [part for change in changes if (part := _broken_part(change, new, broken))]
    # A bracket that has gone is blamed on its partner, which may be lines away.
    changes.sort(key=lambda change: min(abs(change.start - index) for index in broken))
    yield from ([change] for change in changes[:_MOST_GUESSES])


def _broken_part(change: _Change, lines: list[str], broken: set[int]) -> _Change | None:
    """Leaves out the lines beside the broken ones, whose edits stand."""
    inside = broken.intersection(range(change.start, change.end))
    if not inside:
        return None
    start, end = min(inside), max(inside) + 1
    changed = lines[change.start : change.end]
    old = [line for line in change.old if _closest(line, changed) in lines[start:end]]
    return _Change(start, end, old)


def _undone(typed: Cell, changes: list[_Change]) -> tuple[str, frozenset[int]]:
    """The text without `changes`, and the lines that differ. All others keep their numbers."""
    lines = _lines(typed)
    mended: set[int] = set()
    for change in changes:
        start, end, old = change.start, change.end, change.old
        if start == end == 0:
            end, old = 1, [*old, lines[0]]
        elif start == end:
            start, old = start - 1, [lines[start - 1], *old]
        room = end - start
        # Lines that have gone share the last one that is left, which brackets allow.
        fitted = [*old[: room - 1], " ".join(old[room - 1 :])]
        lines[start:end] = fitted + [""] * (room - len(fitted))
        mended.update(range(start + 1, end + 1))
    return "".join(line + "\n" for line in lines), frozenset(mended)


def _lines(cell: Cell) -> list[str]:
    return [line.rstrip("\r\n") for line in cell.lines]


def _broken(cell: Cell) -> set[int]:
    return {index for part in cell.unparsed for index in range(part.line - 1, part.end_line)}


def _closest(line: str, others: list[str]) -> str:
    return max(others, key=lambda other: SequenceMatcher(None, line[:200], other[:200]).ratio())
