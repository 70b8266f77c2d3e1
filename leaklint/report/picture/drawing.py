"""From a trace and its findings to pictures. Evaluations with the same columns share one."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from leaklint import paths
from leaklint.report.picture.columns import Layout
from leaklint.report.picture.evaluations import Subject, subjects
from leaklint.report.picture.model import Bar, Column, Line, Picture, Unit, Verb
from leaklint.report.picture.steps import Step, steps
from leaklint.ruleset.rule import Finding
from leaklint.trace.data import Data
from leaklint.trace.rows import Rows
from leaklint.trace.trace import Trace

_MOST_ALIKE = {Verb.LEARN: 6, Verb.READ: 6}
_MOST_ALIKE_OTHERS = 2
_NAMED = 3
_CAUSES = (Verb.LEARN, Verb.COPY, Verb.DROP, Verb.PEEK, Verb.CHOOSE)
# One call may split, choose, fit and score. Its finding goes to the step that ranks highest.
_BLAME = {Verb.SCORE: 1, Verb.SPLIT: 2, **dict.fromkeys(_CAUSES, 3)}


@dataclass
class _Sheet:
    """The steps of all the evaluations that share a picture, each with its findings' codes."""

    columns: tuple[Column, ...]
    borrowed: bool
    steps: dict[Step, set[str]] = field(default_factory=dict)
    findings: set[int] = field(default_factory=set)


def draw(trace: Trace, findings: Sequence[tuple[str, Finding]]) -> list[tuple[Picture, set[int]]]:
    """Each picture, with the positions in `findings` of those that it shows."""
    places = ((f.site, *(site for site, _ in f.related)) for _, f in findings)
    flagged = {site.node for sites in places for site in sites}
    names = _names(trace)

    @cache
    def laid_out(anchors: tuple[Rows, ...]) -> tuple[Layout, tuple[Column, ...]]:
        layout = Layout(anchors)
        return layout, layout.columns(names)

    sheets: dict[Hashable, _Sheet] = {}
    for subject in subjects(trace, flagged):
        layout, columns = laid_out(subject.anchors)
        borrowed = bool(subject.scores) and not any(trace.is_own(s.site) for s in subject.scores)
        sheet = sheets.setdefault((columns, *layout.sources), _Sheet(columns, borrowed))
        sheet.borrowed &= borrowed
        _add(sheet, subject, layout, findings)
    return [
        (Picture(sheet.columns, tuple(_lines(sheet)), sheet.borrowed), sheet.findings)
        for sheet in sheets.values()
    ]


def _names(trace: Trace) -> dict[Rows, str]:
    names: dict[Rows, str] = {}
    for version in trace.versions:
        data = version.value
        # An index array or a mask tells the rows less well than the table that it picks.
        if isinstance(data, Data) and version.name.strip("_") and not (data.positions or data.test):
            names.setdefault(data.rows, version.name)
    return names


def _add(
    sheet: _Sheet, subject: Subject, layout: Layout, findings: Sequence[tuple[str, Finding]]
) -> None:
    own = list(steps(subject, layout))
    at = {
        step.site.node: step
        for step in sorted(own, key=lambda s: _BLAME.get(s.verb, 0))
        if step.site
    }
    scored = [layout.bar(data.rows) for data in subject.tables[1:]]
    codes: dict[Step, set[str]] = {step: set() for step in own}
    for number, (code, finding) in enumerate(findings):
        for step in _blamed(finding, at):
            # A step may leak into another evaluation, and be harmless in this one.
            if not step.bars or step.verb not in _CAUSES or _leaked(step, scored) != step:
                codes.setdefault(step, set()).add(code)
                sheet.findings.add(number)
    for step, found in codes.items():
        is_marked = found and step.verb in _CAUSES
        sheet.steps.setdefault(_leaked(step, scored) if is_marked else step, set()).update(found)


def _blamed(finding: Finding, at: Mapping[ast.AST, Step]) -> list[Step]:
    """The steps that carry a finding's code. One that is no step's doing gets a line of its own."""
    related = [at[site.node] for site, _ in finding.related if site.node in at]
    own = [at[finding.site.node]] if finding.site.node in at else []
    found = [step for step in (*own, *related) if step.verb in _CAUSES] or own
    if found or not related:
        return found
    before = min(step.order for step in related) - 0.5
    return [Step(before, finding.site, Verb.LEAK, finding.label or finding.message, ())]


def _leaked(step: Step, scored: list[Bar]) -> Step:
    """The step, with the part of its bar marked that reaches into the scored rows."""

    def mark(number: int, units: str) -> str:
        reaches = units.strip() and any(bar[number].strip() for bar in scored)
        return Unit.LEAKED * len(units) if reaches else units

    bars = (tuple(mark(number, units) for number, units in enumerate(bar)) for bar in step.bars)
    return step._replace(bars=tuple(bars))


def _lines(sheet: _Sheet) -> Iterator[Line]:
    """Steps that look alike become one line once there are many, as for fifty models."""
    alike: defaultdict[Hashable, dict[Line, float]] = defaultdict(dict)
    for step, codes in sorted(sheet.steps.items(), key=lambda item: item[0].order):
        place = step.site and replace(step.site.location(), path=paths.shown(step.site.cell.path))
        line = Line(place, step.verb, step.words, step.bars, tuple(sorted(codes)))
        alike[line.verb, line.bars, line.codes].setdefault(line, step.order)
    ordered: dict[Line, float] = {}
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
