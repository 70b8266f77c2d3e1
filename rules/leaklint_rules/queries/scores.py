"""Indexes of a file's scores, so that a query does not compare each fact with all the others.

A loop over many candidates yields thousands of facts, but few distinct sets of rows.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from leaklint.api import (
    Choose,
    Extreme,
    Prediction,
    Rows,
    Score,
    ScoreKind,
    Show,
    Trace,
    list_marks,
    shares,
)


class Scores:
    """Get it with `trace.remember(Scores)`."""

    def __init__(self, trace: Trace) -> None:
        self._trace = trace

    def apart_from(self, rows: Rows) -> Iterator[Score]:
        """The held-out scores that a user asked for, on rows not known to be among `rows`."""
        for scored, scores in self._reports.items():
            if not shares(scored, rows):
                yield from scores

    @cached_property
    def _reports(self) -> dict[Rows, list[Score]]:
        found = defaultdict(list)
        for score in self._trace.all(Score):
            if score.kind in (ScoreKind.PLAIN, ScoreKind.FOLDS) and score.held_out:
                found[score.rows].append(score)
        return found

    @cached_property
    def spent(self) -> set[Score]:
        """The scores that some choice was made by."""
        return {score for choose in self._trace.all(Choose) for score in choose.scores}

    @cached_property
    def choices_by(self) -> defaultdict[Rows, list[Choose]]:
        """The choices that were made by scores on some rows."""
        found = defaultdict(list)
        for choose in self._trace.all(Choose):
            for rows in {score.rows for score in choose.scores}:
                found[rows].append(choose)
        return found

    @cached_property
    def rows_chosen_by_at(self) -> defaultdict[object, set[Rows]]:
        """For each place that chooses, all the rows that it ever chooses by."""
        found: defaultdict[object, set[Rows]] = defaultdict(set)
        for choose in self._trace.all(Choose):
            found[choose.site.node].add(choose.rows)
        return found

    @cached_property
    def extremes(self) -> dict[tuple[Score, ...], set[Extreme | None]]:
        """The ends that are taken of each set of scores."""
        found = defaultdict(set)
        for choose in self._trace.all(Choose):
            found[choose.scores].add(choose.extreme)
        return found

    @cached_property
    def shows(self) -> defaultdict[Choose, list[Show]]:
        """Where a choice's winner is shown, or a score that depends on the choice."""
        found = defaultdict(list)
        for show in self._trace.all(Show):
            settings = (s.settings | s.train.settings for s in show.marks if isinstance(s, Score))
            for choose in list_marks(Choose, show.marks.union(*settings)):
                found[choose].append(show)
        return found

    @cached_property
    def predictions(self) -> dict[tuple[Rows, Rows], list[Prediction]]:
        """By the rows that the model was trained on, and those that it predicts."""
        found = defaultdict(list)
        for prediction in self._trace.all(Prediction):
            if prediction.train:
                found[prediction.train.rows, prediction.features.rows].append(prediction)
        return found
