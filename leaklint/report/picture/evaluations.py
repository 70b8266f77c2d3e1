"""Gathers what belongs in one picture: a fit, its scores, and the choices that led to it."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator, Set
from dataclasses import dataclass
from functools import cached_property

from leaklint.trace.data import Data
from leaklint.trace.facts import Choose, Score, Split, Train
from leaklint.trace.marks import list_marks
from leaklint.trace.rows import Rows, Side
from leaklint.trace.trace import Trace


@dataclass(frozen=True)
class Subject:
    """Without a `train`, the program stops at a split: `tables` are then its two sides."""

    tables: tuple[Data, ...]
    train: Train | None = None
    scores: tuple[Score, ...] = ()
    choices: tuple[Choose, ...] = ()

    @cached_property
    def steering(self) -> list[Score]:
        """One score of each choice that was made on other fits, as a search's are."""
        return [c.scores[0] for c in self.choices if c.scores and not {*c.scores} & {*self.scores}]

    @cached_property
    def all_tables(self) -> list[Data]:
        inner = (data for s in self.steering for data in (s.train.features, s.features))
        return [*self.tables, *inner]

    @property
    def anchors(self) -> tuple[Rows, ...]:
        return tuple(dict.fromkeys(data.rows for data in self.all_tables))


def subjects(trace: Trace, flagged: Set[ast.AST]) -> list[Subject]:
    """`flagged` holds the places of findings, where even a training score is worth drawing."""
    by_fit: defaultdict[Train, list[Score]] = defaultdict(list)
    for score in trace.all(Score):
        if score.held_out or score.site.node in flagged:
            by_fit[score.train].append(score)
    judged: defaultdict[Score, list[Choose]] = defaultdict(list)
    for choose in trace.all(Choose):
        for score in choose.scores:
            judged[score].append(choose)
    found = []
    for train, scores in by_fit.items():
        choices = list_marks(Choose, train.settings.union(*(score.settings for score in scores)))
        choices += (choose for score in scores for choose in judged[score])
        tables = (train.features, *(score.features for score in scores))
        found.append(Subject(tables, train, tuple(scores), tuple(dict.fromkeys(choices))))
    inner = {
        score
        for subject in found
        for choose in subject.choices
        if not {*choose.scores} & {*subject.scores}
        for score in choose.scores
    }
    outer = [subject for subject in found if not inner.issuperset(subject.scores)]
    return [*outer, *_unscored(trace, found, flagged)]


def _unscored(trace: Trace, scored: list[Subject], flagged: Set[ast.AST]) -> Iterator[Subject]:
    blocks = (block for subject in scored for rows in subject.anchors for block in rows.blocks)
    drawn = {side.cut for block in blocks for side in block.sides}
    for split in trace.all(Split):
        if split.cut not in drawn and (
            split.site.node in flagged or (split.splitter and not scored)
        ):
            drawn.add(split.cut)
            sides = (split.data.rows.on(Side(split.cut, number)) for number in (0, 1))
            yield Subject(tuple(split.data.on(rows, [split]) for rows in sides))
