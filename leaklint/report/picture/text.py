"""Draws a picture in 80 columns of a terminal, with or without colour and Unicode."""

from __future__ import annotations

import os
import textwrap
from collections.abc import Callable, Iterator
from itertools import accumulate, groupby, zip_longest

from leaklint.diagnostic import Location
from leaklint.report.picture.model import AGES, Bar, Picture, Unit
from leaklint.report.style import Paint
from leaklint.report.text import inert, text_width

Naming = Callable[[Location], str]

BLOCKS = dict(zip([*Unit, *AGES], " █▒█·░▁▂▃▄▅▆▇█", strict=True))
ASCII = dict(zip([*Unit, *AGES], " #+#.o" + AGES, strict=True))

_COLUMNS = 80
_LONGEST_PLACE = 20
_LONGEST_NAME = 24
_VERB = len("choose ")
_CODE = len(" LL101")
_MOST_WORD_LINES = 2
_COLOURS: dict[str, str] = {
    Unit.LEAKED: "red",
    Unit.HELD_OUT: "cyan",
    Unit.SEEN: "blue",
    Unit.SOME: "blue",
}


def short_place(at: Location, home: str) -> str:
    """`train.py:7`, or `cell 4:2` in the notebook that is drawn."""
    if at.cell is None:
        return f"{os.path.basename(at.path)}:{at.line}"
    return f"{'' if at.path == home else os.path.basename(at.path) + ':'}cell {at.cell}:{at.line}"


def render(picture: Picture, name: Naming, paint: Paint, units: dict[str, str] = BLOCKS) -> str:
    places = [_tail(inert(name(line.place))) if line.place else "" for line in picture.lines]
    left = max(map(text_width, places)) + 1
    bar_width = sum(column.width + 1 for column in picture.columns) - 1
    room = _COLUMNS - left - _VERB - 1 - bar_width - _CODE
    rows = list(_header(picture, _COLUMNS - _CODE - bar_width, paint))
    for place, line in zip(places, picture.lines, strict=True):
        # A line with no bar has that room for its words.
        own_room = room if line.bars else room + 1 + bar_width
        words = _wrapped(inert(line.words), own_room, max(_MOST_WORD_LINES, len(line.bars)))
        heads = [_padded(place, left) + line.verb.ljust(_VERB)]
        bars = [" " + _bar(bar, units, paint) for bar in line.bars]
        codes = [" " + paint(inert(code), "red", bold=True) for code in line.codes]
        for head, text, bar, code in zip_longest(heads, words, bars, codes, fillvalue=""):
            start = _padded(head, left + _VERB) + _padded(text, own_room)
            rows.append(start + (bar or " " * (bar_width + 1) * bool(line.bars)) + code)
    return "".join(row.rstrip(" ") + "\n" for row in rows)


def legend(pictures: list[Picture], units: dict[str, str]) -> str:
    used = {u for p in pictures for line in p.lines for bar in line.bars for u in "".join(bar)}
    meanings = {
        Unit.SEEN: "rows seen",
        Unit.SOME: "some of them",
        Unit.HELD_OUT: "a fold's test rows",
    }
    parts = [f"{units[unit]} {meaning}" for unit, meaning in meanings.items() if unit in used]
    parts += [f"{units[AGES[0]]}{units[AGES[-1]]} old, new"] * (AGES[0] in used)
    return "   ".join(parts)


def paragraph(line: str) -> str:
    return textwrap.fill(line, _COLUMNS, subsequent_indent="  ", break_on_hyphens=False) + "\n"


def _header(picture: Picture, left: int, paint: Paint) -> Iterator[str]:
    """Each name starts above its column. If the one before is in its way, it starts a new row."""
    starts = accumulate((column.width + 1 for column in picture.columns), initial=left)
    rows: list[list[tuple[int, str]]] = []
    for start, column in zip(starts, picture.columns, strict=False):
        name = _head(inert(column.name), min(_LONGEST_NAME, _COLUMNS - start))
        if not rows or rows[-1][-1][0] + text_width(rows[-1][-1][1]) >= start:
            rows.append([])
        rows[-1].append((start, name))
    for row in rows:
        text = ""
        for start, name in row:
            text = _padded(text, start) + name
        yield paint(text, bold=True)


def _bar(bar: Bar, units: dict[str, str], paint: Paint) -> str:
    runs = groupby(" ".join(bar))
    return "".join(paint(units[unit] * len(list(run)), _COLOURS.get(unit)) for unit, run in runs)


def _wrapped(words: str, room: int, most: int) -> list[str]:
    # `textwrap` counts characters, and a wide one takes two columns.
    letters = room if text_width(words) <= len(words) else room // 2
    lines = textwrap.wrap(words, letters, break_on_hyphens=False)
    if len(lines) > most:
        lines[most - 1 :] = [_head(" ".join(lines[most - 1 :]), room)]
    return lines


def _padded(text: str, columns: int) -> str:
    return text + " " * (columns - text_width(text))


def _head(text: str, columns: int) -> str:
    if text_width(text) <= columns:
        return text
    fitting = sum(
        total <= columns - len("..") for total in accumulate(map(text_width, text[:columns]))
    )
    return text[:fitting] + ".."


def _tail(text: str) -> str:
    return _head(text[::-1], _LONGEST_PLACE)[::-1]
