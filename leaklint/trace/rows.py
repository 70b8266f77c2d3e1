"""Symbolic sets of rows, and the one question asked of them: do two sets overlap?

A set is a union of blocks. A block is the rows of one source that lie on given sides of some cuts.
"""

from __future__ import annotations

from collections.abc import Iterable, Set
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from leaklint.trace.kinds import CutKind
from leaklint.trace.node import Node
from leaklint.trace.site import Site

# Past these sizes a set stops growing, which keeps every comparison cheap.
MAX_BLOCKS = 32
MAX_SIDES = 24

UNKNOWN_SEED = "unknown seed"
"""The `bound` of a draw whose seed may equal any other, as one from a settings file may."""


class Overlap(Enum):
    YES = "yes"
    NO = "no"
    UNKNOWN = "unknown"


@dataclass(eq=False)
class Source(Node):
    """Rows that come from nowhere else: a read, a generator, an aggregate, an unknown value."""

    site: Site | None
    description: str
    aggregate: bool = False
    """Whether each row sums up a group of another table's rows."""
    seen: Set[str] = field(default_factory=set)
    """The column names that the code uses on these rows."""
    added: Set[str] = field(default_factory=set)
    """Those of them that the code made itself, and that only some tables of these rows have."""
    assumed: bool = False
    """Whether nothing shows that there are such rows, as for an argument that may be `None`."""
    twin: Source | None = None
    """Another source that turned out to hold the same rows, as labels do for their features."""
    opaque: bool = False
    """Whether this is an unknown value, which may be no table at all."""
    blank: bool = False
    """Whether the table was made empty, and nothing that was put in told whose rows it holds."""

    @property
    def root(self) -> Source:
        source = self
        while source.twin is not None:
            source = source.twin
        return source

    def note_columns(self, names: Iterable[str]) -> None:
        if isinstance(self.seen, set):
            self.seen.update(names)

    def note_added(self, name: str) -> None:
        if isinstance(self.added, set) and name not in self.seen:
            self.added.add(name)
        self.note_columns([name])

    def seal(self) -> None:
        self.__dict__.update(seen=frozenset(self.seen), added=frozenset(self.added), _sealed=True)


@dataclass(eq=False)
class Cut(Node):
    """One way of parting rows in two.

    Side 0 is the training side, the part below a bound, or the rows that fail a condition. Cuts
    with one `axis` depend on each other: they compare the same column, or use the same seed.
    `key` tells what they compare it with. Both are only numbers that are equal for equal things.
    """

    kind: CutKind
    axis: int | None = None
    bound: object = None
    key: int | None = None
    taken: Set[int] = field(default_factory=set)
    """The sides that the code selects."""
    in_turn: bool = False
    """Whether a loop makes this cut for one value of a column after another."""
    share: float | None = None
    """For a cut at a share of the rows, the share on side 0."""
    plotted: bool = False
    """Whether one of its sides is drawn."""

    def note_taken(self, number: int) -> None:
        if isinstance(self.taken, set):
            self.taken.add(number)

    def seal(self) -> None:
        self.__dict__.update(taken=frozenset(self.taken), _sealed=True)

    @property
    def drawn(self) -> bool:
        return self.kind in (CutKind.RANDOM, CutKind.SAMPLE, CutKind.FOLDS)

    @property
    def scatters(self) -> bool:
        """Whether rows that lie next to each other go to different sides."""
        return self.drawn or self.kind == CutKind.DEALT


class Side(NamedTuple):
    cut: Cut
    number: int

    @property
    def other(self) -> Side:
        return Side(self.cut, 1 - self.number)


class Block(NamedTuple):
    source: Source
    sides: frozenset[Side]


@dataclass(frozen=True, slots=True)
class Rows:
    """`parts` remembers what was concatenated, so that slicing apart gives the parts back."""

    blocks: tuple[Block, ...]
    parts: tuple[Rows, ...] = field(default=(), compare=False)

    @staticmethod
    def of(source: Source) -> Rows:
        return Rows((Block(source, frozenset()),))

    @property
    def source(self) -> Source:
        return self.blocks[0].source

    @property
    def sources(self) -> set[Source]:
        return {block.source.root for block in self.blocks}

    @property
    def sides(self) -> frozenset[Side]:
        """The sides that all of these rows lie on."""
        if len(self.blocks) == 1:
            return self.blocks[0].sides
        return frozenset.intersection(*(block.sides for block in self.blocks))

    def on(self, *sides: Side) -> Rows:
        for side in sides:
            side.cut.note_taken(side.number)
        kept = [b for b in self.blocks if not any(side.other in b.sides for side in sides)]
        blocks = (
            Block(b.source, b.sides.union(sides)) if len(b.sides) < MAX_SIDES else b
            for b in kept or self.blocks
        )
        return Rows(tuple(dict.fromkeys(blocks)))

    def across(self, cut: Cut) -> Rows:
        """These rows on either side of `cut`: what all folds of a cross-validation add up to."""
        both = (Side(cut, 0), Side(cut, 1))
        return Rows(tuple(Block(b.source, b.sides.difference(both)) for b in self.blocks))

    def over_all_folds(self) -> Rows:
        """What the held-out parts of all folds add up to."""
        folds = (side.cut for side in self.sides if side.cut.kind == CutKind.FOLDS and side.number)
        latest = max(folds, key=lambda cut: cut.order, default=None)
        return self.across(latest) if latest else self

    def over_all_turns(self) -> Rows:
        """What the parts that a loop takes one after another add up to."""
        rows = self
        for side in self.sides:
            if side.cut.in_turn and side.number:
                rows = rows.across(side.cut)
        return rows

    def at(self, positions: Rows) -> Rows:
        """The rows that an index array, which was cut from `positions`' source, picks."""
        if positions.sources < self.sources:
            return positions
        return union(self.on(*block.sides) for block in positions.blocks)

    def without(self, other: Rows) -> Rows | None:
        """What is left when `other` is taken out, if that can be told."""
        left = tuple(block for block in self.blocks if block not in other.blocks)
        if left and len(left) < len(self.blocks):
            return Rows(left)
        extra = other.sides - self.sides
        return union(self.on(side.other) for side in extra) if 0 < len(extra) <= 2 else None


def union(sets: Iterable[Rows]) -> Rows:
    parts = tuple(sets)
    if all(part == parts[0] for part in parts):
        return parts[0]
    blocks = dict.fromkeys(block for part in parts for block in part.blocks)
    return Rows(tuple(blocks)[:MAX_BLOCKS], parts)


def same_rows(features: Rows, labels: Rows) -> None:
    """Note that two separately loaded arrays line up row by row."""
    if len(features.blocks) == len(labels.blocks) == 1 and features.sides == labels.sides:
        first, second = features.source.root, labels.source.root
        if first is not second:
            second.twin = first


def overlap(a: Rows, b: Rows) -> Overlap:
    answer = Overlap.NO
    for x in a.blocks:
        for y in b.blocks:
            found = _blocks_overlap(x, y)
            if found is Overlap.YES:
                return found
            if found is Overlap.UNKNOWN:
                answer = found
    return answer


def shares(a: Rows, b: Rows) -> bool:
    """Whether the two sets are known to have rows in common."""
    return overlap(a, b) is Overlap.YES


def _blocks_overlap(a: Block, b: Block) -> Overlap:
    if a.source.root is not b.source.root:
        return Overlap.NO
    if a.sides <= b.sides or b.sides <= a.sides:
        return Overlap.YES
    pairs = [(x, y) for x in a.sides - b.sides for y in b.sides - a.sides]
    if any(excludes(x, y) for x, y in pairs):
        return Overlap.NO
    if all(_independent(x.cut, y.cut) or _cross(x, y) for x, y in pairs):
        return Overlap.YES
    return Overlap.UNKNOWN


def _independent(a: Cut, b: Cut) -> bool:
    if a.drawn and b.drawn and None not in (a.axis, b.axis) and UNKNOWN_SEED in (a.bound, b.bound):
        return False
    return (a.drawn or b.drawn) and (a.axis is None or a.axis != b.axis)


def _is_past(earlier: Side, period: Side) -> bool:
    """Whether one side ends before the other's value, as `month < 12` does for `month == 12`."""
    if (earlier.cut.kind, earlier.number, period.cut.kind, period.number) != (
        CutKind.THRESHOLD,
        0,
        CutKind.EQUALITY,
        1,
    ):
        return False
    end, value = earlier.cut.bound, period.cut.bound
    if isinstance(end, int | float) and isinstance(value, int | float):
        return end <= value
    return earlier.cut.key == period.cut.key


def _cross(a: Side, b: Side) -> bool:
    """Two ranges with known ends overlap, given that they do not exclude each other."""
    numbered = all(isinstance(side.cut.bound, int) and side.cut.bound > 0 for side in (a, b))
    numbered = numbered or None not in (a.cut.share, b.cut.share)
    ordered = a.cut.kind == b.cut.kind and a.cut.kind in (CutKind.POSITION, CutKind.RANDOM)
    return numbered and ordered and a.cut.axis == b.cut.axis


def excludes(a: Side, b: Side) -> bool:
    """Whether no row can lie on both sides."""
    if a.cut is b.cut:
        return a.number != b.number
    if a.cut.axis is None or a.cut.axis != b.cut.axis:
        return False
    if a.cut.kind != b.cut.kind:
        return _is_past(a, b) or _is_past(b, a)
    if a.cut.kind in (CutKind.EQUALITY, CutKind.DEALT):
        return a.number == b.number == 1 and None not in (a.cut.bound, b.cut.bound)
    if a.number == b.number:
        return False
    lower, upper = (a.cut, b.cut) if a.number == 0 else (b.cut, a.cut)
    if lower.share is not None and upper.share is not None:
        return lower.share <= upper.share
    below, above = lower.bound, upper.bound
    if isinstance(below, int | float) and isinstance(above, int | float):
        return below <= above and (a.cut.kind != CutKind.POSITION or (below < 0) == (above < 0))
    return isinstance(below, str) and isinstance(above, str) and below <= above
