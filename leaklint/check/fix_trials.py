"""Asks rules for their rewrites, and tries each one before calling it applicable."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

from leaklint.check.findings import Found, run_rules
from leaklint.check.fix_batches import Edits, apart, joined
from leaklint.check.tracing import trace_document
from leaklint.diagnostic import Edit, Fix
from leaklint.interpreter.recording import Extent
from leaklint.ruleset import registry
from leaklint.ruleset.registry import PLUGIN_FAILURES, explain
from leaklint.ruleset.suppression import statement_lines
from leaklint.source.edits import edited_texts
from leaklint.source.patchwork import patchwork

if TYPE_CHECKING:
    from leaklint.source.document import Document
    from leaklint.source.project import Project
    from leaklint.trace.trace import Trace

# Each trial analyses the whole file again, so without a limit a report's cost would grow with the
# square of the file's length. Fixes that lie apart share a trial, and `--fix` has no such limit.
MAX_TRIALS = 8
_UNPARSABLE = "the rewritten code would not parse"
_UNTRIED = "this file has too many rewrites to try for a report; `--fix` will try it"


class Offers(NamedTuple):
    """The fix for each finding, or why there is none. Those `together` passed one trial."""

    fixes: dict[Found, Fix | str]
    together: list[Edits]


def checked_fixes(
    trace: Trace,
    project: Project,
    wanted: Sequence[Found],
    errors: list[str],
    *,
    one: bool = False,
    known: Mapping[str, Sequence[Found]] | None = None,
) -> Offers:
    """A fix that fails its trial stays as an idea, with the reason.

    With `one`, the fixes that come after the first to pass are not tried, and are left out.
    `known` holds the findings of the rules that have run already.
    """
    answers = {found: _rewrite(trace, found, errors) for found in wanted}
    offered = {f: fix for f, fix in answers.items() if isinstance(fix, Fix) and fix.applicable}
    offers = Offers({f: answer for f, answer in answers.items() if f not in offered}, [])
    waiting: dict[Edits, list[Found]] = {}
    for found, fix in offered.items():
        waiting.setdefault(fix.edits, []).append(found)
    if not waiting:
        return offers
    codes = registry.rule_index().defaults | {found.rule.code for found in offered}
    known = known or {}
    # A rule that fails here has been reported already, or was not selected.
    before = run_rules(trace, codes.difference(known), [])
    before += [found for code in codes for found in known.get(code, ())]
    trials, alone = count(1), False
    while waiting and not (one and offers.together):
        batch = [next(iter(waiting))] if alone else apart(trace.document, waiting)
        targets = [found for edits in batch for found in waiting[edits]]
        reasons = dict.fromkeys(targets, _UNTRIED)
        try:
            if one or next(trials) <= MAX_TRIALS:
                reasons = _try(trace, project, codes, before, joined(batch), targets)
        except PLUGIN_FAILURES as error:
            blamed = registry.load().blame(targets[0].rule)
            errors.append(f"the rewrite for {blamed} failed its trial: {explain(error)}")
            reasons = dict.fromkeys(targets, "the rewritten code could not be checked")
        if reasons and batch[1:] and _UNTRIED not in reasons.values():
            alone = True
            continue
        for found in (found for edits in batch for found in waiting.pop(edits)):
            fix, reason = offered[found], reasons.get(found)
            offers.fixes[found] = replace(fix, applicable=False, reason=reason) if reason else fix
        if len(reasons) < len(targets) and not offers.together:
            offers.together.extend(batch)
    return offers


def _rewrite(trace: Trace, found: Found, errors: list[str]) -> Fix | str:
    if found.rule.rewrite is None:
        return f"{found.rule.code} has no rewrite"
    try:
        fix = found.rule.rewrite(trace, found.finding)
        if fix is None:
            return f"the rewrite of {found.rule.code} does not cover this code"
        # Even a suggestion is shown as a diff, so its edits must fit the text.
        if not (fix.applicable and found.rule.dependable_rewrite):
            edited_texts(trace.document.cells, fix.edits)
        return replace(fix, edits=tuple(fix.edits))
    except PLUGIN_FAILURES as error:
        blamed = registry.load().blame(found.rule)
        errors.append(f"the rewrite for {blamed} failed: {explain(error)}")
        return "its rewrite failed"


def _try(
    trace: Trace,
    project: Project,
    codes: frozenset[str],
    before: Sequence[Found],
    edits: tuple[Edit, ...],
    targets: Sequence[Found],
) -> dict[Found, str]:
    """Why the edits do not do for each of `targets`; empty if they do."""
    document = _edited(trace.document, edits)
    if document is None:
        return dict.fromkeys(targets, _UNPARSABLE)
    edited = trace_document(document, trace.hints, [], Extent.FACTS, project)
    if names := edited.undefined - trace.undefined:
        return dict.fromkeys(targets, f"it would leave `{min(names)}` undefined")
    if edited.untraced and not trace.untraced:
        return dict.fromkeys(targets, "the rewritten code could not be traced, so it is unchecked")
    for proof in dict.fromkeys(found.rule.proof for found in targets):
        if proof and (fault := proof(trace, edited)):
            return dict.fromkeys(targets, fault)
    after = run_rules(edited, codes, [])
    old, new = (Counter(found.identity for found in side) for side in (before, after))
    gone, appeared = old - new, new - old
    # Another finding whose statement was edited is still the same finding.
    aimed_at = {found.diagnostic for found in targets}
    reworded = Counter(
        found.rule.code
        for found in before
        if found.identity in gone and found.diagnostic not in aimed_at and _touches(edits, found)
    )
    extra = Counter(code for code, _ in appeared.elements()) - reworded
    remains = "the finding would remain after it"
    if extra:
        return {
            found: remains
            if found.rule.code in extra
            else f"it would bring in a new {min(extra)} finding"
            for found in targets
        }
    left = Counter(found.identity for found in targets) - gone
    return {found: remains for found in targets if found.identity in left}


def _edited(document: Document, edits: Sequence[Edit]) -> Document | None:
    """The code after `edits`, unless more of it is broken than before."""
    edited = patchwork(document, edits)
    return None if _unparsed(edited) - _unparsed(document) else edited


def _touches(edits: Sequence[Edit], found: Found) -> bool:
    first, last = statement_lines(found.site)
    return any(
        edit.cell == found.site.cell.number and edit.line <= last and first <= edit.end_line
        for edit in edits
    )


def _unparsed(document: Document) -> Counter[tuple[int | None, str]]:
    return Counter(
        (cell.number, "".join(cell.lines[part.line - 1 : part.end_line]).strip())
        for cell in document.cells
        for part in cell.unparsed
    )
