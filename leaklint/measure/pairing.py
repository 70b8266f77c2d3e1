"""Pairs the scores that the two versions recorded, by where the rewrite has put their code."""

from __future__ import annotations

import difflib
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from statistics import fmean

from leaklint.diagnostic import Diagnostic, Location
from leaklint.libraries.metrics import Metric, metric_of
from leaklint.measure.figures import Probe
from leaklint.measure.running import Values
from leaklint.measure.versions import Experiment, Variant
from leaklint.source import Cell
from leaklint.trace.facts import Score

# A figure that is shown more often is a training log, whose result is its last.
_MOST_TIMES = 10


@dataclass(frozen=True)
class Measured:
    """A score with one number for each repeat. `time` counts where one line shows several."""

    place: Location
    shown_at: Location
    metric: Metric
    findings: tuple[Diagnostic, ...]
    before: tuple[float, ...]
    after: tuple[float, ...]
    time: tuple[int, int] = (1, 1)


class _Recording:
    """What the probes of one version recorded in all of its runs."""

    def __init__(self, variant: Variant, runs: Sequence[Values]) -> None:
        self.values = {
            probe: [run[number] for run in runs]
            for number, probe in enumerate(variant.probes)
            if all(number in run for run in runs)
        }

    def figures(self, *, shown: bool) -> list[Probe]:
        """Of `round(scores.mean(), 2)`, the outermost number is the one that the user sees."""
        numbers = (probe for probe in self.values if probe.shown == shown)
        return [probe for probe in numbers if self.values.keys().isdisjoint(probe.parents)]


def pair(
    experiment: Experiment, before: Sequence[Values], after: Sequence[Values]
) -> list[Measured]:
    """The figures that the program shows, and then the scores that are in none of those."""
    old, new = _Recording(experiment.before, before), _Recording(experiment.after, after)
    found: dict[object, Measured] = {}
    covered: set[Score] = set()
    for shown in (True, False):
        for first, second in _matches(old.figures(shown=shown), new.figures(shown=shown)):
            scores = [score for score in first.scores if score in experiment.mended]
            if scores and (shown or covered.isdisjoint(scores)):
                covered.update(scores)
                findings = tuple(dict.fromkeys(d for s in scores for d in experiment.mended[s]))
                at, metric = scores[0].site.location(), _metric(first, scores[0], old)
                for time, sides in _times(old.values[first], new.values[second], shown=shown):
                    measured = Measured(at, first.site.location(), metric, findings, *sides, time)
                    # A helper may print the score that its caller prints again.
                    found.pop((at, sides), None)
                    found[at, sides] = measured
    return list(found.values())


def _times(
    old: list[list[float]], new: list[list[float]], *, shown: bool
) -> Iterator[tuple[tuple[int, int], tuple[tuple[float, ...], tuple[float, ...]]]]:
    """Scores that are not shown, as those of a loop over folds, count as their mean."""
    counts = {len(run) for run in (*old, *new)}
    if not shown:
        yield (1, 1), (tuple(map(fmean, old)), tuple(map(fmean, new)))
        return
    total = max(counts) if len(counts) == 1 and max(counts) <= _MOST_TIMES else 1
    for back in range(-total, 0):
        sides = tuple(run[back] for run in old), tuple(run[back] for run in new)
        yield (total + back + 1, total), sides


def _matches(old: list[Probe], new: list[Probe]) -> Iterator[tuple[Probe, Probe]]:
    """Code that the edits left alone, then code that they moved, then code that they replaced."""

    def by_line(first: Probe, second: Probe) -> bool:
        before, after = first.site.cell, second.site.cell
        is_same = (before.path, before.number) == (after.path, after.number)
        return (
            is_same
            and second.site.statement.lineno in _became(before, after)[first.site.statement.lineno]
        )

    def by_code(first: Probe, second: Probe) -> bool:
        return first.site.code == second.site.code

    left, paired = list(new), {}
    for tests in ((by_line, by_code), (by_code,), (by_line,)):
        for first in (probe for probe in old if probe not in paired):
            if second := next((p for p in left if all(test(first, p) for test in tests)), None):
                paired[first] = second
                left.remove(second)
    return ((first, paired[first]) for first in old if first in paired)


@cache
def _became(before: Cell, after: Cell) -> defaultdict[int, range]:
    """For each line, the lines that stand in its place after the edits."""
    lines: defaultdict[int, range] = defaultdict(lambda: range(0))
    changes = difflib.SequenceMatcher(None, before.lines, after.lines, autojunk=False)
    for tag, start, end, new_start, new_end in changes.get_opcodes():
        for offset in range(end - start):
            kept = range(new_start + offset + 1, new_start + offset + 2)
            lines[start + offset + 1] = (
                kept if tag == "equal" else range(new_start + 1, new_end + 1)
            )
    return lines


def _metric(probe: Probe, score: Score, recording: _Recording) -> Metric:
    """Arithmetic on the way to `print` may turn a score around, as `1 - accuracy` does."""
    metric = metric_of(score)
    made = (runs[0] for p, runs in recording.values.items() if not p.shown and score in p.scores)
    raw, figure = next(made, None), recording.values[probe][0][-1]
    if metric.negated and figure > 0:
        return metric._replace(higher_is_better=False)
    forms = (
        (scale * value for value in (*raw, fmean(raw)) for scale in (1, 100)) if raw else [figure]
    )
    is_kept = any(math.isclose(figure, form, rel_tol=0.01, abs_tol=0.005) for form in forms)
    return metric if is_kept else metric._replace(higher_is_better=None)
