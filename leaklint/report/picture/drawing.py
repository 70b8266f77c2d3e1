"""From a trace and its findings to pictures. Evaluations with the same columns share one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain, islice, starmap

from leaklint import paths
from leaklint.report.picture.columns import Layout
from leaklint.report.picture.evaluations import Subject, subjects
from leaklint.report.picture.model import Column, Picture, PictureLine, Unit, Verb
from leaklint.report.picture.steps import DrawnStep, steps
from leaklint.ruleset.rule import Finding
from leaklint.trace.data import Data
from leaklint.trace.facts import Score
from leaklint.trace.rows import Rows
from leaklint.trace.site import Site
from leaklint.trace.trace import Trace

_MOST_ALIKE = {Verb.LEARN: 6, Verb.READ: 6}
_MOST_ALIKE_OTHERS = 2
_NAMED = 3
_CAUSES = (Verb.LEARN, Verb.COPY, Verb.DROP, Verb.PEEK, Verb.CHOOSE)


@dataclass
class _Sheet:
    """The steps of all the evaluations that share a picture, each with its findings' codes."""

    columns: tuple[Column, ...]
    borrowed: bool = True
    steps: dict[DrawnStep, set[str]] = field(default_factory=dict)
    findings: set[int] = field(default_factory=set)


class _Sketch:
    """The steps of one evaluation, while findings are pinned to them."""

    def __init__(self, subject: Subject, layout: Layout, columns: tuple[Column, ...]) -> None:
        self.subject, self.columns, self.key = subject, columns, (columns, *layout.sources)
        self.codes: dict[DrawnStep, set[str]] = {step: set() for step in steps(subject, layout)}
        self._at: defaultdict[object, list[DrawnStep]] = defaultdict(list)
        for step in self.codes:
            self._at[step.site and step.site.node].append(step)
        self._scored = [layout.bar(data.rows) for data in subject.tables[1:]]

    def blamed(self, finding: Finding) -> list[DrawnStep]:
        own = self._steps_at([finding.site])
        related = self._steps_at(site for site, _ in finding.related)
        # One call may split, choose, fit and score, so the likeliest culprit is looked for first.
        fits = [s for s in (*own, *related) if s.verb == Verb.FIT and self._leaked(s) != s]
        causes = fits or [step for step in (*own, *related) if step.verb in _CAUSES]
        # A step may leak into another evaluation, and be harmless in this one.
        return [s for s in causes if not s.bars or self._leaked(s) != s] if causes else own[:1]

    def line_for(self, finding: Finding) -> Iterator[DrawnStep]:
        """A line of its own, for a finding that is no step's doing."""
        if related := self._steps_at(site for site, _ in finding.related):
            before = (self.subject.train or related[0]).order - 0.25
            yield DrawnStep(before, finding.site, Verb.LEAK, finding.message, ())

    def marked(self) -> Iterator[tuple[DrawnStep, set[str]]]:
        for step, codes in self.codes.items():
            if codes or not step.minor:
                yield (
                    self._leaked(step) if codes and step.verb in (Verb.FIT, *_CAUSES) else step,
                    codes,
                )

    def _steps_at(self, sites: Iterable[Site]) -> list[DrawnStep]:
        return [step for site in sites for step in self._at.get(site.node, ())]

    def _leaked(self, step: DrawnStep) -> DrawnStep:
        """The step, with the part of its bar marked that reaches into the scored rows."""

        def mark(column: int, units: str) -> str:
            reaches = units.strip() and any(bar[column].strip() for bar in self._scored)
            return Unit.LEAKED * len(units) if reaches else units

        return step._replace(bars=tuple(tuple(starmap(mark, enumerate(bar))) for bar in step.bars))


def draw(trace: Trace, findings: Sequence[tuple[str, Finding]]) -> list[tuple[Picture, set[int]]]:
    """Each picture, with the positions in `findings` of those that it shows."""
    sketches = _sketches(trace, [finding for _, finding in findings])
    sheets: dict[Hashable, _Sheet] = {}
    for sketch in sketches:
        sheet = sheets.setdefault(sketch.key, _Sheet(sketch.columns))
        scores = sketch.subject.scores
        sheet.borrowed &= bool(scores) and not any(trace.is_own(score.site) for score in scores)
    for number, (code, finding) in enumerate(findings):
        blamed = [(sketch, step) for sketch in sketches for step in sketch.blamed(finding)]
        beside = ((sketch, step) for sketch in sketches for step in sketch.line_for(finding))
        for sketch, step in blamed or islice(beside, 1):
            sketch.codes.setdefault(step, set()).add(code)
            sheets[sketch.key].findings.add(number)
    for sketch in sketches:
        for step, codes in sketch.marked():
            sheets[sketch.key].steps.setdefault(step, set()).update(codes)
    return [
        (Picture(sheet.columns, tuple(_lines(sheet)), sheet.borrowed), sheet.findings)
        for sheet in sheets.values()
    ]


def scores_reached(trace: Trace, findings: Sequence[Finding]) -> list[list[Score]]:
    """For each finding, the scores of all the evaluations that it is drawn in."""
    sketches = _sketches(trace, findings)

    def reached(finding: Finding) -> list[Score]:
        blamed = [sketch.subject for sketch in sketches if sketch.blamed(finding)]
        found = blamed or [sketch.subject for sketch in sketches if any(sketch.line_for(finding))]
        choices = (choose for subject in found for choose in subject.choices)
        return [*chain(*(subject.scores for subject in found), *(c.scores for c in choices))]

    return list(map(reached, findings))


def _sketches(trace: Trace, findings: Sequence[Finding]) -> list[_Sketch]:
    flagged = {site.node for f in findings for site in (f.site, *(site for site, _ in f.related))}
    names = _names(trace)

    @cache
    def laid_out(anchors: tuple[Rows, ...]) -> tuple[Layout, tuple[Column, ...]]:
        layout = Layout(anchors)
        return layout, layout.columns(names)

    return [_Sketch(subject, *laid_out(subject.anchors)) for subject in subjects(trace, flagged)]


def _names(trace: Trace) -> dict[Rows, str]:
    names: dict[Rows, str] = {}
    for version in trace.versions:
        data = version.value
        # An index array or a mask tells the rows less well than the table that it picks.
        if (
            isinstance(data, Data)
            and version.name.strip("_")
            and not (data.positions or data.test or data.single)
        ):
            names.setdefault(data.rows, version.name)
    return names


def _lines(sheet: _Sheet) -> Iterator[PictureLine]:
    """Steps that look alike become one line once there are many, as for fifty models."""
    alike: defaultdict[Hashable, dict[PictureLine, float]] = defaultdict(dict)
    for step, codes in sorted(sheet.steps.items(), key=lambda item: item[0].order):
        place = step.site and replace(step.site.location(), path=paths.shown(step.site.cell.path))
        line = PictureLine(place, step.verb, step.words, step.bars, tuple(sorted(codes)))
        alike[line.verb, line.bars, line.codes].setdefault(line, step.order)
    ordered: dict[PictureLine, float] = {}
    for group in alike.values():
        first, *others = group
        if len(group) <= _MOST_ALIKE.get(first.verb, _MOST_ALIKE_OTHERS):
            ordered |= group
            continue
        words = list(dict.fromkeys(line.words for line in group))
        listed = ", ".join(words[:_NAMED]) + ", ..." * (len(words) > _NAMED)
        # What leads up to a fit must stand above it, for the last model too.
        late = first.verb in (Verb.FIT, Verb.WATCH, Verb.SCORE)
        ordered[replace(first, words=f"{len(group)} times: {listed}")] = group[
            others[-1] if late else first
        ]
    yield from sorted(ordered, key=ordered.__getitem__)
