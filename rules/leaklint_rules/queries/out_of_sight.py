"""Evaluations that the analysis does not see, where prepared parts leave for other code."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from itertools import combinations, pairwise

from leaklint.api import (
    CutKind,
    Data,
    Handover,
    Learn,
    Origin,
    Part,
    Prediction,
    Score,
    Side,
    Split,
    Timing,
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
    if trace.count(Learn):
        yield from _parts_of_a_cut(trace)
        yield from _labelled_files(trace)
        yield from _prepared_last(trace)


def _parts_of_a_cut(trace: Trace) -> Iterator[Evaluation]:
    scores = (score for score in trace.all(Score) if score.held_out)
    scored = {side.cut for score in scores for block in score.rows.blocks for side in block.sides}
    handed = [(handover.data, None, handover.trains) for handover in trace.all(Handover)]
    fitted = [(train.features, train.target, True) for train in trace.all(Train)]
    predicted = (prediction.features for prediction in trace.all(Prediction))
    others = first_of_each([*(data for data, _, _ in handed), *predicted], _contents)[:_MAX_TABLES]
    has_steps = any(learn.step for learn in trace.all(Learn))
    firsts = first_of_each([*fitted, *handed], lambda given: (_contents(given[0]), given[2]))
    for training, target, trained in firsts[:_MAX_TABLES]:
        for split in list_marks(Split, training.history):
            # A slice alone is no sign that anything is held out.
            is_split = trained or has_steps or split.splitter or split.shuffled
            if split.inside or split.cut in scored or not is_split:
                continue
            parts = [part for part in others if _is_held_out(part, training, split, trained)]
            if trained and target is None and not parts:
                parts = _named_rest(trace, training, split)
            for part in parts:
                yield Evaluation(training, part, target or split.target, split, None)


def _contents(data: Data) -> Hashable:
    return data.rows, data.marks


def _labelled_files(trace: Trace) -> Iterator[Evaluation]:
    """Two whole tables that leave together, each with its labels. The first is for training."""
    if any(score.held_out for score in trace.all(Score)):
        # The program's evaluation is in sight, so this is a helper that it does not use.
        return
    labelled = [handover for handover in trace.all(Handover) if handover.labels]
    for first, second in pairwise(labelled[:_MAX_TABLES]):
        if first.site == second.site and not shares(first.data.rows, second.data.rows):
            yield Evaluation(first.data, second.data, first.labels, None, None)


def _prepared_last(trace: Trace) -> Iterator[Evaluation]:
    """One step is fitted on each part of a library's split, and no model follows."""
    last_fit = max((train.order for train in trace.all(Train)), default=-1)
    steps = [learn for learn in trace.all(Learn) if learn.step and learn.order > last_fit]
    for first, second in combinations(steps[:_MAX_TABLES], 2):
        if (first.name, first.what) != (second.name, second.what):
            continue
        for split in list_marks(Split, first.data.history):
            if split.splitter and _is_held_out(second.data, first.data, split, trained=False):
                training, held_out = (s.data.plus(frozenset([s])) for s in (first, second))
                yield Evaluation(training, held_out, split.target, split, None)


def _is_held_out(part: Data, training: Data, split: Split, trained: bool) -> bool:
    if shares(part.rows, training.rows) or part.rows.sources != training.rows.sources:
        return False
    if split.target and _origins(part) == _origins(split.target) != _origins(split.data):
        # The labels, which go along with the features.
        return False
    if _picks_by_list(split):
        others = filter(_picks_by_list, list_marks(Split, part.history - training.history))
        table = split.data.rows, split.data.marks
        return trained and any((s.data.rows, s.data.marks) == table for s in others)
    # Where each class is cut by itself, a part has rows from several cuts.
    return _may_hold_out(split) and all(
        any(Side(split.cut, number) in block.sides for block in data.rows.blocks)
        for number, data in enumerate((training, part))
    )


def _origins(data: Data) -> set[Origin]:
    return set(list_marks(Origin, data.marks))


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
    if cut.kind == CutKind.THRESHOLD:
        return bool(list_marks(Timing, split.settings))
    is_slice = cut.kind == CutKind.POSITION
    return cut.drawn or (is_slice and (not isinstance(cut.bound, int) or is_sizeable(cut)))


def _named_rest(trace: Trace, training: Data, split: Split) -> list[Data]:
    """What was sliced off the rows that an unknown model is trained on, and given a name."""
    if split.splitter or Side(split.cut, 0) not in training.rows.sides or not _may_hold_out(split):
        return []
    named = (part.split for part in trace.all(Part) if part.side and part.split.cut is split.cut)
    return [s.data.on(s.data.rows.on(Side(s.cut, 1)), [s]) for s in named][:1]
