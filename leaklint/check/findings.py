"""Runs rules on a trace and places their findings. A rule that fails does not stop the rest."""

from __future__ import annotations

import ast
import os
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from leaklint.check.fingerprint import shape_of
from leaklint.check.places import position, weight
from leaklint.diagnostic import Diagnostic, Location, Severity
from leaklint.ruleset import registry
from leaklint.ruleset.registry import PLUGIN_FAILURES, explain
from leaklint.trace.kinds import GuessKind

if TYPE_CHECKING:
    from leaklint.ruleset.rule import Finding, Rule
    from leaklint.trace.site import Site
    from leaklint.trace.trace import Trace

_SETTLED_BY = {
    GuessKind.LEARNS: "list {} under `learned-steps` if it does, or else under `stateless-steps`",
    GuessKind.FEATURES_FIRST: "list {} under `models` if it does",
}


@dataclass(frozen=True, eq=False)
class Found:
    """A rule's finding. `site` is its place in the document itself.

    `at_cause` is the same finding as it stands in another file, if the cause is there.
    """

    rule: Rule
    finding: Finding
    site: Site
    shape: str
    diagnostic: Diagnostic
    at_cause: Diagnostic | None = None

    @property
    def identity(self) -> tuple[str, str]:
        return self.rule.code, self.shape


def run_rules(trace: Trace, codes: frozenset[str], errors: list[str]) -> list[Found]:
    """The findings of the given rules, one for each rule, place and cause."""
    installed = registry.load()
    found: dict[tuple[object, ...], Found] = {}
    for rule in installed.rules:
        if rule.code not in codes:
            continue
        try:
            for finding in rule.check(trace):
                # The rest lies wholly in a program that shares a file with this one.
                if not any(map(trace.is_own, (finding.site, *(s for s, _ in finding.related)))):
                    continue
                item = _place(rule, finding, trace.document.path)
                cause = item.at_cause or item.diagnostic
                key = position(item.diagnostic), cause.path, position(cause)
                if key not in found or weight(item.diagnostic) > weight(found[key].diagnostic):
                    found[key] = item
        except PLUGIN_FAILURES as error:
            errors.append(f"rule {installed.blame(rule)} failed: {explain(error)}")
    return list(found.values())


def _outermost_call(site: Site) -> Site | None:
    """The call that leads into the function that holds `site`, if the file makes one."""
    call = None
    while site.caller is not None and isinstance(site.caller.node, ast.Call):
        call = site = site.caller
    return call


def _place(rule: Rule, finding: Finding, path: str) -> Found:
    site, label = finding.site.within(path), str(finding.label)
    related = [other.location(str(message)) for other, message in finding.related]
    at_cause = None
    if site is not finding.site:
        reach = site.location("this program reaches it here")
        at_cause = _diagnostic(rule, finding, finding.site.location(label), [*related, reach])
        related.insert(0, finding.site.location(label or "the cause is here"))
        label = "the leak comes in through this call"
    elif (call := _outermost_call(site)) and call.statement not in {
        site.statement,
        *(s.statement for s, _ in finding.related),
    }:
        related.append(call.location("reached through this call"))
    diagnostic = _diagnostic(rule, finding, replace(site.location(label), path=path), related)
    if at_cause:
        # The message's names are those of the other file.
        other = _visible(os.path.basename(at_cause.path))
        diagnostic = replace(diagnostic, message=f"in `{other}`, {diagnostic.message}")
    return Found(rule, finding, site, shape_of(site), diagnostic, at_cause)


def _visible(text: str) -> str:
    """A column's name may hold a byte-order mark. Line ends are left to each format to escape."""
    return "".join(c if c.isprintable() or c in "\r\n" else ascii(c)[1:-1] for c in text)


def _diagnostic(rule: Rule, finding: Finding, at: Location, related: list[Location]) -> Diagnostic:
    confidence = "medium" if finding.guesses else finding.confidence
    severity, advice = Severity(finding.severity or rule.severity), str(finding.help)
    # An error is certain, and a guess about an unknown object stops no commit.
    if guess := min((g for g in finding.guesses if g.kind in _SETTLED_BY), key=str, default=None):
        name = f"`{guess.imported_as}`" if guess.imported_as else "its class"
        hint = _SETTLED_BY[guess.kind].format(name)
        severity, advice = Severity.NOTE, f"{advice}. This assumes that {guess}: {hint}"
    elif confidence == "medium" and severity == Severity.ERROR:
        severity = Severity.WARNING
    return Diagnostic(
        path=at.path,
        code=rule.code,
        rule=rule.name,
        severity=severity,
        confidence=confidence,
        message=_visible(str(finding.message)),
        help=_visible(advice),
        cell=at.cell,
        line=at.line,
        column=at.column,
        end_line=at.end_line,
        end_column=at.end_column,
        label=at.message,
        related=tuple(dict.fromkeys(related)),
    )
