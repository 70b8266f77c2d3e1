"""Scores that are put forward as tests, though their rows were trained on."""

from __future__ import annotations

import ast
from collections.abc import Hashable, Iterator

from leaklint.api import (
    ONE_OF_SEVERAL,
    CutKind,
    Data,
    Order,
    Origin,
    Prediction,
    Read,
    Reorder,
    Score,
    ScoreKind,
    Show,
    Site,
    Split,
    Trace,
    Train,
    list_marks,
    shares,
    source_columns,
)
from leaklint_rules.queries import parts


def called_tests(trace: Trace) -> Iterator[tuple[Score, Site]]:
    """Training scores that the code calls test or validation scores, and where it does so.

    A model that meets any other rows has a test of its own, and is left alone.
    """
    tested = _meet_other_rows(trace)
    own = (s for s in trace.all(Score) if trace.is_own(s.site) and not _model_of(s.train) & tested)
    reads: set[ast.AST] = {read.site.node for read in trace.all(Read)}
    scores = [score for score in own if is_evaluation(score) and _is_sure(score, reads)]
    shows = trace.all(Show) if scores else ()
    true_tests = {
        show.site.node for show in shows if any(s.held_out for s in list_marks(Score, show.marks))
    }
    for show in (show for show in shows if show.site.node not in true_tests):
        shown = list_marks(Score, show.marks.intersection(scores))
        # In "train 0.9, test 0.9" the second figure may be one that was not followed.
        several = len({s.site for s in shown if s.beside is None}) > 1
        if shown and parts.calls_it_held_out(show, beside_training=several):
            yield shown[-1], parts.shown_at(show)
    for score in scores:
        # A last fit on the validation rows too follows a test of some other model.
        if not tested and (site := _joined_test_file(score)):
            yield score, site


def _model_of(train: Train) -> set[Hashable]:
    """A copy of a model has the same key. A network's parts share the line that trains them."""
    return {train.model.key, train.site.node}


def _meet_other_rows(trace: Trace) -> set[Hashable]:
    found: set[Hashable] = set()
    for output in (*trace.all(Prediction), *trace.all(Score)):
        assert isinstance(output, Prediction | Score)
        if output.train and not shares(output.train.rows, output.features.rows):
            found |= _model_of(output.train)
    return found


def is_evaluation(score: Score) -> bool:
    """Whether it is more than the running loss or accuracy of the batches that are trained on."""
    train = score.train
    in_step = (
        train.stepwise and score.loops and score.loops[-1].over and score.loops[-1] in train.rounds
    )
    return score.kind == ScoreKind.PLAIN and not in_step and score.site != train.site


def _is_sure(score: Score, reads: set[ast.AST]) -> bool:
    """Two entries of one unknown object, or two branches, only look like the same rows."""
    scored, trained = score.features, score.train.features
    if not score.certain or score.guesses or ONE_OF_SEVERAL in scored.history | trained.history:
        return False
    if any(source.assumed or source.site is None for source in scored.rows.sources):
        return False
    if any(
        source.opaque and source.site.node not in reads
        for source in scored.rows.sources
        if source.site
    ):
        return False
    # Of `net(adjacency, rows)`, only a loader tells which argument holds the rows.
    if score.train.stepwise and not any(loop.over for loop in score.loops):
        return False
    # `x[:, :, :cut]` is taken for some columns, but may be a period.
    if scored.chosen_at != trained.chosen_at and not (scored.exact and trained.exact):
        return False
    # Rows that were gathered one by one may have been only some, as with `range(cut, len(x))`.
    moved = any(o.first or o.last for o in list_marks(Origin, scored.marks | trained.marks))
    if moved or scored.turn or trained.turn:
        return False
    return source_columns(scored.marks) == source_columns(trained.marks)


def _joined_test_file(score: Score) -> Site | None:
    """Where rows with a test's name are read, if the model learned their labels beside others."""
    train, own = score.train, score.rows.sources
    others = {source for fit in (train, *train.earlier) for source in fit.rows.sources} - own
    if len(own) > 1 or not others or train.target is None:
        return None
    (source,) = own
    named = parts.names_held_out(source.description)
    return (
        source.site
        if named and not any(parts.names_held_out(s.description) for s in others)
        else None
    )


def shuffled_twice(score: Score) -> tuple[Reorder, Reorder] | None:
    """The two shuffles, where each part was sliced from another order of the same rows."""
    split = score.split
    if split is None or split.splitter or not score.certain:
        return None
    if split.cut.kind != CutKind.POSITION or ONE_OF_SEVERAL in score.features.history:
        return None
    earlier = list_marks(Split, score.train.features.history)
    other = next((s for s in earlier if s.cut is split.cut), None)
    if other is None or other.data.rows != split.data.rows:
        return None
    first, second = _free_shuffle(other.data), _free_shuffle(split.data)
    if not (first and second) or first is second or first.seedings != second.seedings:
        return None
    return first, second


def _free_shuffle(data: Data) -> Reorder | None:
    orders = (order for order in list_marks(Reorder, data.history) if order.how == Order.SHUFFLED)
    return next((order for order in orders if order.seedings is not None), None)
