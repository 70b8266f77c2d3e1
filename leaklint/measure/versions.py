"""A program as it is written and as `--fix` would leave it, each ready to be run."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from functools import reduce

from leaklint.check.findings import run_rules
from leaklint.check.fix_plan import plan_fixes
from leaklint.check.lint import lint_document
from leaklint.check.places import position
from leaklint.check.tracing import trace_document
from leaklint.config import Settings
from leaklint.diagnostic import Diagnostic
from leaklint.interpreter.recording import Extent
from leaklint.measure.figures import Probe, probes
from leaklint.report.picture.drawing import scores_reached
from leaklint.source import Document, edit_document
from leaklint.source.project import Project
from leaklint.trace.facts import Score
from leaklint.trace.trace import Trace


@dataclass(frozen=True)
class Variant:
    name: str
    trace: Trace
    probes: list[Probe]


@dataclass(frozen=True)
class Experiment:
    """`mended` lists, for each score as written, the `rewritten` findings that reach it.

    `left` holds the findings that have no applicable rewrite.
    """

    before: Variant
    after: Variant
    mended: dict[Score, list[Diagnostic]]
    rewritten: list[Diagnostic]
    left: list[Diagnostic]


def prepare(
    document: Document, settings: Settings, project: Project, errors: list[str]
) -> Experiment:
    """Runs none of the code. Call it inside `run_deep`."""
    outcome = lint_document(document, settings, project=project)
    errors += outcome.errors
    plan = plan_fixes(document, outcome, settings, project, frozenset(), errors)
    fixed = reduce(edit_document, plan.rounds if plan else (), document)
    before, after = (
        trace_document(d, settings.hints, [], Extent.FIGURES, project) for d in (document, fixed)
    )
    codes = frozenset(d.code for d in outcome.diagnostics)
    remaining = {found.identity for found in run_rules(after, codes, [])}
    reported = {position(d): d for d in outcome.diagnostics}
    findings = [f for f in run_rules(before, codes, []) if position(f.diagnostic) in reported]
    gone = [found for found in findings if found.identity not in remaining]
    mended = defaultdict(list)
    for found, scores in zip(gone, scores_reached(before, [f.finding for f in gone]), strict=True):
        for score in scores:
            mended[score].append(found.diagnostic)
    return Experiment(
        Variant("as written", before, probes(before)),
        Variant("as rewritten", after, probes(after)),
        dict(mended),
        [found.diagnostic for found in gone],
        [reported[position(found.diagnostic)] for found in findings if found not in gone],
    )
