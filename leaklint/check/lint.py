"""From a parsed document to its diagnostics. Every way into leaklint comes through here."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from leaklint import paths
from leaklint.check.findings import Found, position, run_rules
from leaklint.check.fingerprint import fingerprint, local_part
from leaklint.check.tracing import trace_document
from leaklint.diagnostic import Diagnostic
from leaklint.interpreter.recording import Extent
from leaklint.ruleset import registry
from leaklint.ruleset.selection import UNUSED_SUPPRESSION
from leaklint.ruleset.suppression import Suppression, find_suppressions
from leaklint.ruleset.unused_suppression import report_unused
from leaklint.source.unit_tests import holds_only_tests

if TYPE_CHECKING:
    from leaklint.config import Settings
    from leaklint.source.document import Cell, Document
    from leaklint.source.project import Project, WordSearch


@dataclass(frozen=True)
class Outcome:
    """What linting one document gave.

    `errors` names the rules, rewrites and plugins that raised. `imports` maps each file that the
    result depends on to the SHA-256 of its bytes, or to None if it was looked for and absent.
    `cells` holds, by path and number, the document's cells and those that related locations are in.
    """

    diagnostics: tuple[Diagnostic, ...]
    untraced: bool
    errors: tuple[str, ...]
    imports: dict[str, str | None]
    cells: dict[tuple[str, int | None], Cell]
    searches: dict[WordSearch, tuple[str, ...]]


def lint_document(
    document: Document,
    settings: Settings,
    *,
    project: Project | None = None,
    fixes: bool = True,
    accepted: frozenset[str] = frozenset(),
    one_fix: bool = False,
    preview: bool = False,
) -> Outcome:
    """The selected findings that nothing suppresses, in order. Call it inside `run_deep`.

    Findings that a baseline has `accepted` are still returned, but no rewrite is sought for them.
    With `one_fix`, the search ends at the first rewrite that is applicable. With `preview`, the
    rewrites are only to be read, so the dependable ones are not analysed again.
    """
    errors: list[str] = []
    codes = settings.codes_for(Path(document.path))
    project = project or settings.project_of(document.path)
    if not project.check_tests and _holds_only_tests(document):
        document = replace(document, cells=())
    extent = Extent.HELD if fixes else Extent.FACTS
    trace = trace_document(document, settings.hints, errors, extent, project)
    everything = run_rules(trace, codes, errors)
    suppressions = find_suppressions(document)
    kept, used = _suppress(everything, suppressions)

    reports: list[tuple[Diagnostic, str, Found | None]] = [(f.diagnostic, f.shape, f) for f in kept]
    if UNUSED_SUPPRESSION in codes and not errors:
        reports += [(d, d.message, None) for d in _unused(suppressions, used, codes)]
    reports.sort(key=lambda report: position(report[0]))

    name = paths.below(document.path, settings.repository) or document.path
    seen: Counter[tuple[str, str]] = Counter()
    marked = []
    for diagnostic, shape, found in reports:
        mark = fingerprint(diagnostic.code, shape, seen[diagnostic.code, shape], name)
        seen[diagnostic.code, shape] += 1
        marked.append((replace(diagnostic, fingerprint=mark), found))

    wanted = [f for d, f in marked if f and local_part(d.fingerprint) not in accepted]
    if fixes and wanted:
        from leaklint.check.fix_trials import checked_fixes

        known = {code: [f for f in everything if f.rule.code == code] for code in codes}
        offered = checked_fixes(
            trace, project, wanted, errors, one=one_fix, preview=preview, known=known
        )
        marked = [(replace(d, fix=offered.get(f)) if f else d, f) for d, f in marked]

    return Outcome(
        diagnostics=tuple(diagnostic for diagnostic, _ in marked),
        untraced=trace.untraced,
        errors=tuple(dict.fromkeys(errors)),
        imports=dict(trace.imports),
        cells={(cell.path, cell.number): cell for cell in (*_cells(kept), *document.cells)},
        searches=dict(trace.searches),
    )


def _holds_only_tests(document: Document) -> bool:
    scripts = (cell.text for cell in document.cells if document.kind == "script")
    return any(holds_only_tests(document.path, text.encode(errors="replace")) for text in scripts)


def _suppress(
    everything: list[Found], suppressions: list[Suppression]
) -> tuple[list[Found], set[Suppression]]:
    kept, used = [], set()
    for found in everything:
        covering = [s for s in suppressions if s.covers(found.site) and _names(s, found.rule.code)]
        used.update(covering)
        if not covering:
            kept.append(found)
    return kept, used


def _names(suppression: Suppression, code: str) -> bool:
    selector = suppression.selector
    return selector is None or code in registry.rule_index().matching(selector)


def _unused(
    suppressions: list[Suppression], used: set[Suppression], ran: frozenset[str]
) -> Iterable[Diagnostic]:
    # Only a comment that names this rule can excuse another, or each would excuse itself.
    excuses = [s for s in suppressions if s.selector in (UNUSED_SUPPRESSION, "unused-suppression")]
    for idle in suppressions:
        if idle in used or any(s.scope == "file" or s.location == idle.location for s in excuses):
            continue
        if diagnostic := report_unused(idle, ran, registry.rule_index()):
            yield diagnostic


def _cells(kept: list[Found]) -> Iterable[Cell]:
    for found in kept:
        yield found.finding.site.cell
        yield from (site.cell for site, _ in found.finding.related)
