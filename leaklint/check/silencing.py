"""Applies `ignore` comments, which stand at a finding's cause or at the call that reaches it."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from leaklint.ruleset import registry
from leaklint.ruleset.selection import UNUSED_SUPPRESSION
from leaklint.ruleset.suppression import Suppression, find_suppressions
from leaklint.ruleset.unused_suppression import report_unused
from leaklint.source.document import Document

if TYPE_CHECKING:
    from leaklint.check.findings import Found
    from leaklint.config import Settings
    from leaklint.diagnostic import Diagnostic
    from leaklint.trace.site import Site
    from leaklint.trace.trace import Trace


class Silencer:
    """Remembers which comments it has used."""

    def __init__(self, trace: Trace, settings: Settings) -> None:
        self._trace, self._settings = trace, settings
        self._own = find_suppressions(trace.document)
        self._by_file = {trace.document.path: self._own}
        self._used: dict[Suppression, None] = {}

    def silences(self, found: Found) -> bool:
        code, cause = found.rule.code, found.finding.site
        covering = [*self._covering(found.site, code), *self._covering(cause, code)]
        self._used.update(dict.fromkeys(covering))
        if covering or found.at_cause is None:
            return bool(covering)
        return code not in self._settings.codes_for(Path(cause.cell.path))

    def unused(self, ran: frozenset[str]) -> Iterator[Diagnostic]:
        # Only a comment that names this rule can excuse another, or each would excuse itself.
        excuses = [s for s in self._own if s.selector in (UNUSED_SUPPRESSION, "unused-suppression")]
        for idle in (s for s in self._own if s not in self._used):
            excused = any(s.scope == "file" or s.location == idle.location for s in excuses)
            if not excused and (diagnostic := report_unused(idle, ran, registry.rule_index())):
                yield diagnostic

    def used_elsewhere(self) -> Iterator[Diagnostic]:
        """What a check of the other files alone would wrongly report as unused."""
        index = registry.rule_index()
        every_rule = frozenset(rule.code for rule in index.rules)
        for used in (s for s in self._used if s not in self._own):
            if diagnostic := report_unused(used, every_rule, index):
                yield diagnostic

    def _covering(self, site: Site, code: str) -> Iterator[Suppression]:
        path = site.cell.path
        if path not in self._by_file:
            cells = tuple(cell for cell in self._trace.cells if cell.path == path)
            self._by_file[path] = find_suppressions(Document(path, "script", cells))
        for suppression in self._by_file[path]:
            selector = suppression.selector
            named = selector is None or code in registry.rule_index().matching(selector)
            if named and suppression.covers(site):
                yield suppression
