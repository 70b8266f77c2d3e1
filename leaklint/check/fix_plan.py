"""`--fix` and `--diff`: rewrite in memory until nothing changes, then touch the file once."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from leaklint.check.places import one_for_each_place
from leaklint.diagnostic import Diagnostic, Edit, Fix
from leaklint.report.results import Plan
from leaklint.source import SourceError, edit_document, read_source

if TYPE_CHECKING:
    from leaklint.check.lint import Outcome
    from leaklint.config import Settings
    from leaklint.source import Document
    from leaklint.source.project import Project

# Each fix removes a finding and adds none to the default rules, so only rewrites of other rules
# that undo each other can use up the spare rounds.
_SPARE_ROUNDS = 20


def plan_fixes(
    original: Document,
    outcome: Outcome,
    settings: Settings,
    project: Project,
    accepted: frozenset[str],
    errors: list[str],
) -> Plan | None:
    """One fix can stand in the way of another. If one that was offered is left, it goes first."""
    from leaklint.check.fix_trials import MAX_TRIALS
    from leaklint.check.lint import lint_document

    lint = partial(
        lint_document, settings=settings, project=project, accepted=accepted, one_fix=True
    )
    # A report gives up after some findings, and the first that can be fixed may come later.
    gave_up = not outcome.together and len(outcome.diagnostics) > MAX_TRIALS
    plan, left = _plan(original, lint(original) if gave_up else outcome, lint, errors)
    stubborn = Counter(d.code for d in outcome.diagnostics if d.no_fix)
    if plan and (spoiled := left - stubborn):
        lint = partial(lint, first=frozenset(spoiled))
        other, still = _plan(original, lint(original), lint, [])
        return other if other and still.total() < left.total() else plan
    return plan


def _plan(
    original: Document, outcome: Outcome, lint: Callable[[Document], Outcome], errors: list[str]
) -> tuple[Plan | None, Counter[str]]:
    """Fix in rounds, since a fix may change what those near it should be. Counts what is left."""
    from leaklint.check.fix_batches import joined
    from leaklint.report.diff import document_diff

    document = original
    rounds: list[tuple[Edit, ...]] = []
    fixed: list[tuple[Fix, tuple[Diagnostic, ...]]] = []
    most = len(outcome.diagnostics) + _SPARE_ROUNDS
    while outcome.together:
        ready: dict[tuple[Edit, ...], list[tuple[Fix, Diagnostic]]] = {}
        for d in (placed.diagnostic for placed in outcome.placed):
            if d.fix and d.fix.applicable:
                ready.setdefault(d.fix.edits, []).append((d.fix, d))
        for own in map(ready.__getitem__, outcome.together):
            fixed.append((own[0][0], tuple(one_for_each_place(d for _, d in own))))
        if len(rounds) == most:
            errors.append(f"was not fixed: the rewrites for {fixed[-1][1][0].code} never settle")
            return None, Counter()
        rounds.append(joined(outcome.together))
        document = edit_document(document, rounds[-1])
        outcome = lint(document)
        errors += outcome.errors
    plan = Plan(tuple(rounds), tuple(fixed), document_diff(original, document)) if rounds else None
    return plan, Counter(d.code for d in outcome.diagnostics if d.no_fix)


def carry_out(plan: Plan, path: str, data: bytes, digest: str | None) -> bytes:
    """`data` after the plan, which was made for the bytes that have `digest`."""
    if hashlib.sha256(data).hexdigest() != digest:
        raise SourceError("has changed since it was read, so it was not written")
    for edits in plan.rounds:
        data = read_source(path, data).edited(edits)
    return data
