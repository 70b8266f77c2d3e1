"""Lays the rows of an evaluation out side by side, so that any set of them is a bar."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, pairwise

from leaklint.report.picture.model import AGES, Bar, Column, Unit
from leaklint.trace.kinds import CutKind
from leaklint.trace.rows import Block, Cut, Rows, Side, Source, excludes, shares

_UNITS = 24
_MOST_COLUMNS = 6
_ROOMY_COLUMNS = 3


class Layout:
    """`anchors` are the rows that are fitted on or scored; the final fit's come first.

    Only cuts that tell anchors apart make columns. A filter that all of them pass makes none.
    """

    def __init__(self, anchors: Sequence[Rows]) -> None:
        self._fitted = anchors[0]
        self.sources = list(dict.fromkeys(b.source.root for rows in anchors for b in rows.blocks))
        parts = [part for source in self.sources for part in _parts(source, anchors)]
        if len(self.sources) > 1:
            # Stacked tables are split together, so their training rows belong side by side.
            parts.sort(key=lambda part: _unit(self._fitted, part) == Unit.NONE)
        self._parts = parts[-_MOST_COLUMNS:]
        narrow = _UNITS // (4 if len(self._parts) <= _ROOMY_COLUMNS else _MOST_COLUMNS)
        self._widths = [narrow] * len(self._parts)
        wide = next((n for n, part in enumerate(self._parts) if _unit(anchors[0], part) != " "), 0)
        self._widths[wide] += _UNITS - sum(self._widths)

    def bar(self, rows: Rows) -> Bar:
        return tuple(_unit(rows, p) * w for p, w in zip(self._parts, self._widths, strict=True))

    def is_parted_by(self, cut: Cut) -> bool:
        sides = (self._span(Side(cut, number)) for number in (0, 1))
        return all(sides)

    def split(self, cut: Cut, *, forward: bool) -> tuple[Bar, ...]:
        """A staircase for folds. If they go `forward` in time, none trains on later rows."""
        held, whole = self._span(Side(cut, 1)), self._span(Side(cut, 0), Side(cut, 1))
        if cut.kind != CutKind.FOLDS:
            return (self._spread(whole, Unit.PARTED * len(whole)),)
        after = Unit.NONE if forward else Unit.PARTED
        starts = range(len(whole) % len(held) + forward * len(held), len(whole), len(held))
        folds = (Unit.PARTED * start + Unit.HELD_OUT * len(held) for start in starts)
        return tuple(self._spread(whole, fold.ljust(len(whole), after)) for fold in folds)

    def ages(self, cut: Cut, *, shuffled: bool) -> Bar:
        """A ramp from old rows to new ones, or a jumble."""
        whole = self._span(Side(cut, 0), Side(cut, 1))
        levels = (
            n * 5 % len(AGES) if shuffled else n * len(AGES) // len(whole)
            for n in range(len(whole))
        )
        return self._spread(whole, "".join(AGES[level] for level in levels))

    def columns(self, names: Mapping[Rows, str]) -> tuple[Column, ...]:
        """`names` holds what the user first called each set of rows."""
        first: dict[tuple[str, ...], str] = {}
        for rows, name in names.items():
            first.setdefault(tuple(_unit(rows, part) for part in self._parts), name)
        # A name that is used for one part after another, as in a helper, tells none of them.
        uses = Counter(first.values())
        covered = {units: name for units, name in first.items() if uses[name] == 1}

        def name_of(sides: frozenset[Side], part: Block) -> str | None:
            inside = (p.source is part.source and sides <= p.sides for p in self._parts)
            return covered.get(tuple(Unit.SEEN if is_in else Unit.NONE for is_in in inside))

        def title(part: Block) -> str:
            fitted = _unit(self._fitted, part) != Unit.NONE
            last = max(part.sides, key=lambda side: side.cut.order, default=None)
            if name := name_of(part.sides, part):
                return name
            if last is None or last.cut.kind != CutKind.FOLDS:
                return "training" if fitted else "held out"
            if last.number:
                return "inner" if fitted else "test fold"
            whole = name_of(part.sides - {last}, part)
            return f"rest of {whole}" if whole else "other folds"

        return tuple(map(Column, map(title, self._parts), self._widths))

    def _span(self, *sides: Side) -> list[int]:
        """The units that lie on any of the sides."""
        ranges = zip(self._parts, self._ranges(), strict=True)
        return [n for part, units in ranges if not part.sides.isdisjoint(sides) for n in units]

    def _spread(self, span: list[int], units: str) -> Bar:
        placed = dict(zip(span, units, strict=True))
        return tuple("".join(placed.get(n, Unit.NONE) for n in each) for each in self._ranges())

    def _ranges(self) -> Iterator[range]:
        return (range(*ends) for ends in pairwise([0, *accumulate(self._widths)]))


def _parts(source: Source, anchors: Sequence[Rows]) -> list[Block]:
    """The pieces into which the anchors cut a source, leaving out those that none has."""
    blocks = [block for rows in anchors for block in rows.blocks if block.source.root is source]
    shared = frozenset.intersection(*(block.sides for block in blocks))

    def seen_by(part: Block) -> list[bool]:
        return [_unit(rows, part) != Unit.NONE for rows in anchors]

    def halves(part: Block, cut: Cut) -> list[Block]:
        sides = (Side(cut, 0), Side(cut, 1))
        cut_rows = Rows(tuple(block for block in blocks if not block.sides.isdisjoint(sides)))
        is_open = not any(excludes(side, own) for side in sides for own in part.sides)
        first, second = (Block(source, part.sides | {side}) for side in sides)
        is_cut = is_open and shares(cut_rows, Rows((part,))) and seen_by(first) != seen_by(second)
        return [first, second] if is_cut else [part]

    parts = [Block(source, shared)]
    cuts = {side.cut for block in blocks for side in block.sides - shared}
    for cut in sorted(cuts, key=lambda cut: cut.order):
        finer = [half for part in parts for half in halves(part, cut)]
        if len(finer) <= _MOST_COLUMNS:
            parts = finer
    return [part for part in parts if any(seen_by(part))] or parts


def _unit(rows: Rows, part: Block) -> str:
    for block in rows.blocks:
        implied = (any(excludes(s.other, own) for own in part.sides) for s in block.sides)
        if block.source.root is part.source and all(implied):
            return Unit.SEEN
    return Unit.SOME if shares(rows, Rows((part,))) else Unit.NONE
