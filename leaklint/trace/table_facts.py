"""The facts that a table keeps about itself: signs of time, order, groups and guesses."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from leaklint.trace.kinds import GuessKind, LeadKind, Order, PieceKind, RowEffect, TimeKind
from leaklint.trace.marks import Marks
from leaklint.trace.node import Fact
from leaklint.trace.rows import Rows
from leaklint.trace.site import Site


class Guess(NamedTuple):
    """Something that the analysis assumed of `subject`, because the code does not show it."""

    kind: GuessKind
    site: Site | None
    subject: str
    imported_as: str = ""
    """The dotted name by which a hint can settle it, if that is known."""

    def __str__(self) -> str:
        return f"{self.subject} {self.kind}"


NO_GUESSES: frozenset[Guess] = frozenset()


@dataclass(eq=False, repr=False)
class ModelOutput(Fact):
    """A prediction or a score."""


@dataclass(eq=False, repr=False)
class Timing(Fact):
    """A sign that rows are ordered in time. `by` names the groups that a lag stays within."""

    kind: TimeKind
    column: str | None = None
    by: frozenset[str] = frozenset()
    guessed: bool = False
    """Whether the column may hold no dates at all, as with `parse_dates=True`."""


@dataclass(eq=False, repr=False)
class Pieces(Fact):
    """Several rows were made from one record or series.

    Windows are `sure` to overlap, and a label is `sure` if it was read with its record.
    """

    kind: PieceKind
    sure: bool = True


@dataclass(eq=False, repr=False)
class Lead(Fact):
    """A value was taken from later rows: up to `steps` of them, if that is known."""

    how: LeadKind
    steps: int | None
    reads: Marks
    by: frozenset[str] = frozenset()


@dataclass(eq=False, repr=False)
class Reorder(Fact):
    """The latest change to the order of a table's rows."""

    how: Order
    column: str | None = None
    seedings: int | None = None
    """For a shuffle without a seed of its own, how often the program had set any seed before."""
    unparsed: bool = False
    """Whether the dates were sorted as they were read, or as text that was made from them."""


@dataclass(eq=False, repr=False)
class Grouping(Fact):
    """Rows were grouped by `keys`.

    It is `unique` if no group can be on two sides: each was cut down to one row, or taken whole.
    """

    rows: Rows
    keys: frozenset[str]
    unique: bool = False


@dataclass(eq=False, repr=False)
class Stored(Fact):
    """A column was assigned here, or `partly`: in some of its rows."""

    column: str
    partly: bool = False


class RowChange(NamedTuple):
    site: Site
    effect: RowEffect


class SortKey(NamedTuple):
    column: str
    ascending: bool = True


class RowOrder(NamedTuple):
    """What `Rows` does not tell: whether two tables have the very same rows in the same order.

    They do if their `rows` and `changes` are equal. `dated_index` is set while the index is a date.
    """

    changes: frozenset[RowChange] = frozenset()
    sorted_by: tuple[SortKey, ...] = ()
    dated_index: Timing | None = None
    numbered: Rows | None = None
    """The rows that the index, or an array of positions, counts through from 0."""

    def after(self, site: Site, effect: RowEffect) -> RowOrder:
        narrowed = effect in (RowEffect.FILTERED, RowEffect.UNSTACKED)
        return RowOrder(
            self.changes | {RowChange(site, effect)},
            self.sorted_by if narrowed else (),
            self.dated_index if narrowed or effect == RowEffect.REORDERED else None,
            self.numbered if effect not in (RowEffect.MERGED, RowEffect.STACKED) else None,
        )

    def common(self, other: RowOrder) -> RowOrder:
        """What holds of a table that may be either."""
        return RowOrder(
            self.changes | other.changes,
            self.sorted_by if self.sorted_by == other.sorted_by else (),
            self.dated_index if self.dated_index is other.dated_index else None,
            self.numbered if self.numbered == other.numbered else None,
        )
