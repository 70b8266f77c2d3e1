"""`--fix` and `--diff`: rewrite in memory until nothing changes, then touch the file once."""

from __future__ import annotations

import hashlib
from typing import TYPE_CHECKING

from leaklint.diagnostic import Diagnostic, Fix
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
    """One fix at a time, since each was tried alone and may change what the next should be."""
    from leaklint.check.fix_trials import MAX_TRIALS
    from leaklint.check.lint import lint_document
    from leaklint.report.diff import document_diff

    document = original
    fixes: list[Fix] = []
    removed: list[tuple[Diagnostic, ...]] = []
    # A report gives up after some findings, and the first that can be fixed may come later.
    offered = any(d.fix and d.fix.applicable for d in outcome.diagnostics)
    if not offered and len(outcome.diagnostics) > MAX_TRIALS:
        outcome = lint_document(
            document, settings, project=project, accepted=accepted, one_fix=True
        )
    rounds = len(outcome.diagnostics) + _SPARE_ROUNDS
    while ready := [(d, d.fix) for d in outcome.diagnostics if d.fix and d.fix.applicable]:
        fix = ready[0][1]
        if len(fixes) == rounds:
            errors.append(f"was not fixed: the rewrites for {ready[0][0].code} never settle")
            return None
        fixes.append(fix)
        removed.append(tuple(d for d, own in ready if own.edits == fix.edits))
        document = edit_document(document, fix.edits)
        outcome = lint_document(
            document, settings, project=project, accepted=accepted, one_fix=True
        )
        errors += outcome.errors
    return Plan(tuple(fixes), tuple(removed), document_diff(original, document)) if fixes else None


def carry_out(plan: Plan, path: str, data: bytes, digest: str | None) -> bytes:
    """`data` after the plan, which was made for the bytes that have `digest`."""
    if hashlib.sha256(data).hexdigest() != digest:
        raise SourceError("has changed since it was read, so it was not written")
    for fix in plan.fixes:
        data = read_source(path, data).edited(fix.edits)
    return data
