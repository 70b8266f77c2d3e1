"""Evidence that the scored rows are ordered in time."""

from __future__ import annotations

from dataclasses import dataclass

from leaklint.api import (
    CutKind,
    PieceKind,
    ScoreKind,
    Site,
    Split,
    TimeKind,
    Timing,
    Trace,
    column_names,
    list_marks,
    source_columns,
)
from leaklint_rules.queries.evaluations import Evaluation, evaluations_and_lost_ones

# Plain, stratified and temporal folds may all be in earnest use on one table.
_MOST_SPLITTERS = 3
_FIRM = {
    TimeKind.LAG: "a lag makes each row depend on its neighbours in time",
    TimeKind.WINDOW: "a window makes each row depend on its neighbours in time",
    TimeKind.RESAMPLED: "the rows are resampled by time",
    TimeKind.INDEX: "the rows are indexed by time",
}
_WEAK = {
    TimeKind.SORTED: "the rows are sorted by date",
    TimeKind.DATE: "the rows are dated",
    TimeKind.CALENDAR: "the rows are dated",
}


@dataclass(frozen=True)
class TimeEvidence:
    """`column` is the time axis, where it is known; `site` is `None` if it is only configured."""

    firm: bool
    site: Site | None
    reason: str
    column: str | None
    windows: bool = False
    """Whether the rows are windows that a loop cut, perhaps from several recordings."""

    @property
    def related(self) -> tuple[tuple[Site, str], ...]:
        return ((self.site, self.reason),) if self.site else ()


def untimely_splits(trace: Trace) -> list[tuple[Split, Evaluation, TimeEvidence]]:
    """The splits that put later rows on the training side."""
    return [
        (split, evaluation, evidence)
        for evaluation in evaluations_and_lost_ones(trace)
        if (split := evaluation.split) and _ignores_time(split, evaluation)
        if (evidence := time_evidence(trace, evaluation))
    ]


def _ignores_time(split: Split, evaluation: Evaluation) -> bool:
    if split.opaque or _only_monitors(split, evaluation):
        return False
    if split.temporal:
        return split.data.shuffled
    return split.shuffled or split.cut.kind == CutKind.FOLDS


def _only_monitors(split: Split, evaluation: Evaluation) -> bool:
    """A validation part that is drawn from the earlier side of a cut reports no result."""
    watched = evaluation.score is not None and evaluation.score.kind == ScoreKind.MONITORED
    return watched and any(
        side.cut.kind in (CutKind.POSITION, CutKind.THRESHOLD) for side in split.data.rows.sides
    )


def time_evidence(trace: Trace, evaluation: Evaluation) -> TimeEvidence | None:
    held_out, target, split = evaluation.held_out, evaluation.target, evaluation.split
    marks = held_out.history | evaluation.marks | (target.marks if target else frozenset())
    timings = list_marks(Timing, marks)
    configured = trace.hints.time_columns
    if configured:
        timings = [t for t in timings if t.column is None or t.column in configured]
        seen = {name for block in held_out.rows.blocks for name in block.source.seen}
        if axis := min(configured & seen, default=None):
            site = next((t.site for t in timings if t.column == axis), None)
            return TimeEvidence(True, site, f"`{axis}` is a configured time column", axis)
    dates = _event_dates(timings)
    column = dates[0].column if dates else None
    kept = (
        source_columns(split.groups.marks)
        if split and split.groups and split.keeps_groups
        else frozenset()
    )
    for timing in timings:
        # Sequences that are kept whole, and have no dates, are independent recordings.
        if timing.kind in _FIRM and not (timing.by & kept and not dates):
            return TimeEvidence(True, timing.site, _FIRM[timing.kind], timing.column or column)
    windows = [] if kept else evaluation.pieces(PieceKind.WINDOWS)
    if windows:
        reason = "each row is a window that overlaps the next"
        return TimeEvidence(windows[0].sure, windows[0].site, reason, column, windows=True)
    others = [s for s in trace.all(Split) if s.data.rows.sources & held_out.rows.sources]
    for other in others if evaluation.score and not _tours_splitters(others) else ():
        if other.temporal:
            return TimeEvidence(True, other.site, "the same rows get temporal folds", column)
    return TimeEvidence(False, dates[0].site, _WEAK[dates[0].kind], column) if dates else None


def _tours_splitters(splits: list[Split]) -> bool:
    """Code that tries one kind of folds after another says nothing of the rows by using one."""
    return len({s.splitter for s in splits if s.cut.kind == CutKind.FOLDS}) > _MOST_SPLITTERS


def _event_dates(timings: list[Timing]) -> list[Timing]:
    """The signs of a date that says when each row was observed."""
    dated = [t for t in timings if t.kind in _WEAK and t.column]
    events = [t for t in dated if t.column and not column_names.is_attribute_date(t.column)]
    if ordering := [t for t in events if t.kind == TimeKind.SORTED]:
        return ordering
    # Of several dates, such as booked, arrived and left, none need be the time axis.
    if len({t.column for t in events}) > 1:
        return [
            t for t in events if t.column and t.column.lower() in ("date", "datetime", "timestamp")
        ]
    return [t for t in events if t.kind == TimeKind.DATE or column_names.is_date(t.column or "")]
