"""Evaluations that the analysis does not see, where prepared parts leave for other code."""

from __future__ import annotations

from collections.abc import Iterator

from leaklint.api import (
    CutKind,
    Data,
    Handover,
    Learn,
    Part,
    Score,
    Side,
    Split,
    Trace,
    Train,
    list_marks,
    shares,
)
from leaklint_rules.queries.evaluations import Evaluation, first_of_each, is_sizeable

# Each is compared with each, and a helper may be called thousands of times.
_MAX_TABLES = 64


def likely_evaluations(trace: Trace) -> Iterator[Evaluation]:
    """A training part and a held-out part that both go on, with no score that could be traced."""
    handed = first_of_each(trace.all(Handover), lambda h: (h.data.rows, h.data.marks, h.trains))
    handed = handed[:_MAX_TABLES]
    if not handed:
        return
    scored = {
        side.cut
        for score in trace.all(Score)
        if score.held_out
        for block in score.rows.blocks
        for side in block.sides
    }
    trains = first_of_each(trace.all(Train), lambda train: (train.rows, train.features.marks))
    fitted = [(train.features, train.target, True) for train in trains[:_MAX_TABLES]]
    has_steps = any(learn.step for learn in trace.all(Learn))
    for training, target, trained in (*fitted, *((h.data, None, h.trains) for h in handed)):
        for split in list_marks(Split, training.history):
            if split.cut in scored or not (trained or split.splitter or has_steps):
                continue
            parts = [h.data for h in handed if _is_held_out(h.data, training, split, trained)]
            if trained and target is None and not parts:
                parts = _named_rest(trace, training, split)
            for part in parts:
                yield Evaluation(training, part, target or split.target, split, None)


def _is_held_out(part: Data, training: Data, split: Split, trained: bool) -> bool:
    if shares(part.rows, training.rows) or part.rows.sources != training.rows.sources:
        return False
    if _picks_by_list(split):
        others = filter(_picks_by_list, list_marks(Split, part.history - training.history))
        table = split.data.rows, split.data.marks
        return trained and any((s.data.rows, s.data.marks) == table for s in others)
    return (
        _may_hold_out(split)
        and Side(split.cut, 0) in training.rows.sides
        and Side(split.cut, 1) in part.rows.sides
    )


def _picks_by_list(split: Split) -> bool:
    """Row numbers from elsewhere, such as a benchmark's own split. A mask reads the table."""
    return split.cut.kind == CutKind.CONDITION and not split.settings


def _may_hold_out(split: Split) -> bool:
    cut = split.cut
    if split.splitter:
        return True
    # Of files that were stacked, the second may have no labels.
    if len(split.data.rows.sources) > 1 or not split.data.certain:
        return False
    is_slice = cut.kind == CutKind.POSITION
    return cut.drawn or (is_slice and (not isinstance(cut.bound, int) or is_sizeable(cut)))


def _named_rest(trace: Trace, training: Data, split: Split) -> list[Data]:
    """What was sliced off the rows that an unknown model is trained on, and given a name."""
    if split.splitter or Side(split.cut, 0) not in training.rows.sides or not _may_hold_out(split):
        return []
    named = (part.split for part in trace.all(Part) if part.side and part.split.cut is split.cut)
    return [s.data.on(s.data.rows.on(Side(s.cut, 1)), [s]) for s in named][:1]
