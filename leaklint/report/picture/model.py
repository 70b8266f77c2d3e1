"""A picture as plain data, which the terminal, the page and a notebook each draw in their way."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum

from leaklint.diagnostic import Location

AGES = "12345678"
"""The units of a bar that shows time, from the oldest rows to the newest."""

Bar = tuple[str, ...]
"""A string of `Unit`s or `AGES` for each column."""


class Unit(StrEnum):
    NONE = " "
    SEEN = "#"
    SOME = "+"
    """Only some of the column's rows were seen."""
    LEAKED = "!"
    """Scored rows were seen by a step that has a finding."""
    PARTED = "."
    HELD_OUT = "o"


class Verb(StrEnum):
    READ = "read"
    LEARN = "learn"
    COPY = "copy"
    DROP = "drop"
    PEEK = "peek"
    LOST = "lost"
    SPLIT = "split"
    TIME = "time"
    CHOOSE = "choose"
    FIT = "fit"
    WATCH = "watch"
    SCORE = "score"
    LEAK = "leak"


@dataclass(frozen=True)
class Column:
    """A part of the rows that every step takes whole or leaves alone."""

    name: str
    width: int


@dataclass(frozen=True)
class PictureLine:
    """One step. A cross-validation has a bar for each fold, and later lines show the last fold."""

    place: Location | None
    verb: Verb
    words: str
    bars: tuple[Bar, ...]
    codes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Picture:
    """It is `borrowed` if the score is that of another program, which shares a file with this."""

    columns: tuple[Column, ...]
    lines: tuple[PictureLine, ...]
    borrowed: bool = False
