"""Marks: what a value was made from. They travel with values, and a result has its inputs'."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from operator import attrgetter
from typing import NamedTuple, TypeVar

from leaklint.trace.node import Fact
from leaklint.trace.rows import Cut, Rows, Source

Marks = frozenset[Hashable]
NO_MARKS: Marks = frozenset()

# Features made from whole tables, again and again, multiply their marks without this limit.
MAX_MARKS = 400

ANY = "\0"
"""Stands for text that is not known: all of a column's name, or a hole in it."""


class ColumnPosition(str):
    """Stands in for the name of a column that the code picks by number, as in `X[:, 0]`."""

    __slots__ = ()


class UnknownColumn(str):
    """Stands in for a name that the code holds in a variable. Equal ones are the same column."""

    __slots__ = ()


def is_named(column: str) -> bool:
    """Whether the code spells a column's name out, or at least how it starts."""
    return not (isinstance(column, ColumnPosition) or column.startswith(ANY))


ONE_OF_SEVERAL = "one of several"
"""In the history of a table that has other rows on another branch."""

UNSURE = "unsure"
"""On a column that came out of unknown code or a lookup, which may have read other rows."""

NOISE = "noise"
"""On random numbers, and on what they are mixed into."""


class Origin(NamedTuple):
    """A source column that flowed into a value.

    `first` and `last` say from which rows, counted from the value's own: a lag is negative. With
    `via`, the column was pooled over many rows by that statistic.
    """

    source: Source
    name: str
    first: int = 0
    last: int = 0
    via: Fact | None = None


class Flag(NamedTuple):
    """A constant that fills a column on some rows. It can part those rows from others later."""

    rows: Rows
    value: object


class FoldNumber(NamedTuple):
    """On a column that says in which fold each row is held out."""

    cut: Cut
    history: Marks


Kind = TypeVar("Kind")


def list_marks(kind: type[Kind], marks: Iterable[Hashable]) -> list[Kind]:
    """The marks of one kind; facts come in the order in which they were recorded."""
    found = [mark for mark in marks if isinstance(mark, kind)] if marks else []
    if len(found) > 1:
        found.sort(key=lambda mark: getattr(mark, "id", 0))
    return found


def has_mark(kind: type | tuple[type, ...], marks: Marks) -> bool:
    # A plain loop, because this is the interpreter's commonest call and a generator is slower.
    for mark in marks:  # noqa: SIM110
        if isinstance(mark, kind):
            return True
    return False


def select_marks(kind: type | tuple[type, ...], marks: Marks) -> Marks:
    found = [mark for mark in marks if isinstance(mark, kind)] if marks else None
    return frozenset(found) if found else NO_MARKS


def remove_marks(kind: type | tuple[type, ...], marks: Marks) -> Marks:
    return (
        frozenset([m for m in marks if not isinstance(m, kind)]) if has_mark(kind, marks) else marks
    )


def outside_row(marks: Marks) -> Marks:
    """The marks that are left when a value is used for other rows than its own.

    In `df["a"] / other["b"].iloc[0]`, column `b` no longer flows in row by row.
    """
    if not marks:
        return marks
    return frozenset(
        [m for m in marks if not (type(m) is Flag or (type(m) is Origin and m.via is None))]
    )


def capped(marks: Marks) -> Marks:
    """The marks or, if they are too many, the earliest facts among them."""
    if len(marks) <= MAX_MARKS:
        return marks
    facts = sorted((m for m in marks if isinstance(m, Fact)), key=attrgetter("id"))
    return frozenset(facts[: MAX_MARKS // 4])


def source_columns(marks: Marks) -> frozenset[str]:
    """The named source columns that flowed in row by row."""
    return frozenset([m.name for m in marks if type(m) is Origin and not m.via and m.name != ANY])


def shift_origins(marks: Marks, first: int, last: int) -> Marks:
    """The marks of a value that reads the rows from `first` to `last` away from its own."""
    marks = capped(marks)
    return frozenset(
        Origin(m.source, m.name, m.first + first, m.last + last, m.via) if type(m) is Origin else m
        for m in marks
    )


def pooled_by(marks: Marks, learn: Fact) -> Marks:
    """The marks of a statistic of a column."""
    moved = (
        Origin(m.source, m.name, m.first, m.last, learn) if type(m) is Origin and not m.via else m
        for m in marks
        if type(m) is not Flag
    )
    return frozenset([*moved, learn])
