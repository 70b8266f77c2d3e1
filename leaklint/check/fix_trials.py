"""Asks rules for their rewrites, and tries each one before calling it applicable."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import TYPE_CHECKING

from leaklint.check.findings import Found, run_rules
from leaklint.check.tracing import trace_document
from leaklint.diagnostic import Edit, Fix
from leaklint.interpreter.recording import Extent
from leaklint.ruleset import registry
from leaklint.ruleset.registry import PLUGIN_FAILURES, explain
from leaklint.ruleset.suppression import statement_lines
from leaklint.source import apply_edits
from leaklint.source.patchwork import patchwork

if TYPE_CHECKING:
    from leaklint.source.document import Document
    from leaklint.source.project import Project
    from leaklint.trace.trace import Trace

# A report looks for the rewrites of a file's first findings only, since each reads all of the file.
MAX_REWRITES = 100
# Each trial analyses the whole file again, so without a limit a report's cost would grow with the
# square of the file's length. `--fix` applies one fix at a time, and has no such limit.
MAX_TRIALS = 8
# The default report is waited for, so its trials after the first cover only so many lines in all.
_PREVIEW_LINES = 12_000
_UNPARSABLE = "the rewritten code would not parse"
_UNTRIED = "this file has too many rewrites to try for a report; `--fix` will try it"


def checked_fixes(
    trace: Trace,
    project: Project,
    wanted: Sequence[Found],
    errors: list[str],
    *,
    one: bool = False,
    preview: bool = False,
    known: Mapping[str, Sequence[Found]] | None = None,
) -> dict[Found, Fix | str]:
    """The fix for each of `wanted`, or why there is none. One that fails its trial is an idea.

    With `one`, the fixes that come after the first to pass are not tried, and are left out. With
    `preview`, a dependable one only has to parse. `known` holds the findings of the rules that
    have run already.
    """
    answers = {
        found: _rewrite(trace, found, errors) if one or number < MAX_REWRITES else _UNTRIED
        for number, found in enumerate(wanted)
    }
    offered = {found: fix for found, fix in answers.items() if isinstance(fix, Fix)}
    fixes = {f: fix for f, fix in answers.items() if isinstance(fix, str) or not fix.applicable}
    sharing: dict[tuple[Edit, ...], list[Found]] = {}
    for found, fix in offered.items():
        if fix.applicable:
            sharing.setdefault(fix.edits, []).append(found)
    if not sharing:
        return fixes
    codes = registry.rule_index().defaults | {found.rule.code for found in offered}
    known = known or {}
    # A rule that fails here has been reported already, or was not selected.
    before = run_rules(trace, codes.difference(known), [])
    before += [found for code in codes for found in known.get(code, ())]
    lines = sum(len(cell.lines) for cell in trace.document.cells)
    allowed = min(MAX_TRIALS, 1 + _PREVIEW_LINES // max(lines, 1)) if preview else MAX_TRIALS
    trials = count(1)
    for edits, targets in sharing.items():
        try:
            if preview and all(found.rule.dependable_rewrite for found in targets):
                parses = _edited(trace.document, edits)
                reasons = {} if parses else dict.fromkeys(targets, _UNPARSABLE)
            elif one or next(trials) <= allowed:
                reasons = _try(trace, project, codes, before, edits, targets)
            else:
                reasons = dict.fromkeys(targets, _UNTRIED)
        except PLUGIN_FAILURES as error:
            blamed = registry.load().blame(targets[0].rule)
            errors.append(f"the rewrite for {blamed} failed its trial: {explain(error)}")
            reasons = dict.fromkeys(targets, "the rewritten code could not be checked")
        for found in targets:
            fix, reason = offered[found], reasons.get(found)
            fixes[found] = replace(fix, applicable=False, reason=reason) if reason else fix
        if one and len(reasons) < len(targets):
            break
    return fixes


def _rewrite(trace: Trace, found: Found, errors: list[str]) -> Fix | str:
    if found.rule.rewrite is None:
        return f"{found.rule.code} has no rewrite"
    try:
        fix = found.rule.rewrite(trace, found.finding)
        if fix is None:
            return f"the rewrite of {found.rule.code} does not cover this code"
        # Even a suggestion is shown as a diff, so its edits must fit the text.
        texts = {cell.number: cell.text for cell in trace.document.cells}
        for number in {edit.cell for edit in fix.edits}:
            apply_edits(texts[number], [edit for edit in fix.edits if edit.cell == number])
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
    return {found: remains for found in targets if found.identity not in gone}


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
