"""From a parsed document to its diagnostics. Every way into leaklint comes through here."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from leaklint import paths
from leaklint.check.findings import Found, run_rules
from leaklint.check.fingerprint import copies_before, fingerprint, local_part, shape_of
from leaklint.check.places import one_for_each_place, position
from leaklint.check.silencing import Silencer
from leaklint.check.tracing import trace_document
from leaklint.check.untraced import followed_scores, what_was_lost
from leaklint.diagnostic import Diagnostic, Edit, Fix, Location
from leaklint.interpreter.recording import Extent
from leaklint.report.results import Reach
from leaklint.report.trace_listing import describe
from leaklint.ruleset.selection import UNUSED_SUPPRESSION
from leaklint.ruleset.suppression import statement_lines
from leaklint.source.ipython.timed_cells import edits_in_strings, written_out
from leaklint.source.markdown.as_notebook import as_notebook, edits_in_file
from leaklint.source.unit_tests import holds_only_tests
from leaklint.trace.facts import Read, Write

if TYPE_CHECKING:
    from leaklint.config import Settings
    from leaklint.report.picture.model import Picture
    from leaklint.report.results import Untraced
    from leaklint.source.document import Cell, Document
    from leaklint.source.project import Project, WordSearch
    from leaklint.trace.site import Site
    from leaklint.trace.trace import Trace

_LONGEST_STATEMENT = 200
_BY_HAND = "leaklint does not edit suppression comments"


@dataclass(frozen=True)
class Placed:
    """A diagnostic and its statement. `cause` is the same finding, placed in another file.

    A `borrowed` finding rests on what another program does with a file that the two share.
    """

    diagnostic: Diagnostic
    statement: str = ""
    cause: Placed | None = None
    borrowed: bool = False
    picture: Picture | None = None


@dataclass(frozen=True)
class Outcome:
    """What linting one document gave.

    `errors` names the rules, rewrites and plugins that raised. `imports` maps each file that the
    result depends on to the SHA-256 of its bytes, or to None if it was looked for and absent.
    `cells` holds, by path and number, the document's cells and those that related locations are in.
    `excused` holds diagnostics of other files that this program's silenced findings make void.
    """

    placed: tuple[Placed, ...]
    untraced: Untraced | None
    scores: int
    pictures: tuple[Picture, ...]
    facts: tuple[tuple[Location | None, str], ...]
    errors: tuple[str, ...]
    imports: dict[str, str | None]
    cells: dict[tuple[str, int | None], Cell]
    searches: dict[WordSearch, tuple[str, ...]]
    excused: tuple[Diagnostic, ...]
    reach: Reach
    together: tuple[tuple[Edit, ...], ...] = ()
    """The edits of the first applicable fix, and of those that can be applied along with it."""

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        """The findings of the document when it is checked alone."""
        return tuple(one_for_each_place(placed.diagnostic for placed in self.placed))


def lint_document(
    document: Document,
    settings: Settings,
    *,
    project: Project | None = None,
    fixes: bool = True,
    accepted: frozenset[str] = frozenset(),
    one_fix: bool = False,
    first: frozenset[str] = frozenset(),
    pictures: bool = False,
    facts: bool = False,
) -> Outcome:
    """The selected findings that nothing suppresses, in order. Call it inside `run_deep`.

    Findings that a baseline has `accepted` are still returned, but no rewrite is sought for them.
    With `one_fix`, the search ends at the first rewrite that is applicable, and the rules in
    `first` come before the others. `pictures` and `facts` ask for the trace to be drawn, or put in
    words.
    """
    if fixes and (editable := as_notebook(document) if document.fenced else written_out(document)):
        lint = partial(lint_document, settings=settings, project=project, accepted=accepted)
        outcome = lint(document, fixes=False, pictures=pictures, facts=facts)
        if not outcome.placed:
            return outcome
        in_file = partial(edits_in_file if document.fenced else edits_in_strings, document)
        return _with_fixes_of(lint(editable, one_fix=one_fix, first=first), outcome, in_file)
    errors: list[str] = []
    codes = settings.codes_for(Path(document.path))
    project = project or settings.project_of(document.path)
    if not project.check_tests and _holds_only_tests(document):
        document = replace(document, cells=())
    extent = Extent.EDGES if pictures else Extent.HELD if fixes else Extent.FACTS
    trace = trace_document(document, settings.hints, errors, extent, project)
    everything = run_rules(trace, codes, errors)
    silencer = Silencer(trace, settings)
    silenced = {found: None for found in everything if silencer.silences(found)}
    kept = [found for found in everything if found not in silenced]

    reports: list[tuple[Diagnostic, str, Found | None]] = [(f.diagnostic, f.shape, f) for f in kept]
    if UNUSED_SUPPRESSION in codes and not errors:
        reports += [(d, d.message, None) for d in silencer.unused(codes)]
    reports.sort(key=lambda report: position(report[0]))

    seen: Counter[tuple[str, str]] = Counter()
    marks: dict[object, str] = {}
    marked = []
    for diagnostic, shape, found in reports:
        if (place := (position(diagnostic), shape)) not in marks:
            marks[place] = _fingerprint(diagnostic, shape, seen[diagnostic.code, shape], settings)
            seen[diagnostic.code, shape] += 1
        marked.append((replace(diagnostic, fingerprint=marks[place]), found))

    wanted = [f for d, f in marked if f and local_part(d.fingerprint) not in accepted]
    wanted.sort(key=lambda found: found.rule.code not in first)
    read: dict[str, str | None] = {}
    together: list[tuple[Edit, ...]] = []
    if fixes and wanted:
        from leaklint.check.fix_trials import checked_fixes
        from leaklint.rewrite.request import Request
        from leaklint.source.pins import scikit_learn_pin

        pin = scikit_learn_pin(document, project)
        read |= pin.read
        request = trace.remember(Request)
        request.scikit_learn = pin.newest
        request.sites = frozenset(found.finding.site.node for found in wanted)
        known = {code: [f for f in everything if f.rule.code == code] for code in codes}
        offered, together = checked_fixes(trace, project, wanted, errors, one=one_fix, known=known)
        marked = [(_with_fix(d, offered[f]) if f in offered else d, f) for d, f in marked]
    if fixes:
        marked = [(d if f else replace(d, no_fix=_BY_HAND), f) for d, f in marked]

    drawn = _draw(trace, kept) if pictures else {}
    shown_in = {found: picture for picture in reversed(drawn) for found in drawn[picture]}
    return Outcome(
        placed=tuple(
            _placed(d, f, trace, settings, shown_in.get(f)) if f else Placed(d) for d, f in marked
        ),
        together=tuple(together),
        pictures=tuple(drawn),
        facts=tuple(describe(trace)) if facts else (),
        untraced=what_was_lost(trace),
        scores=followed_scores(trace),
        errors=tuple(dict.fromkeys(errors)),
        imports={**read, **trace.imports},
        cells={(cell.path, cell.number): cell for cell in (*_cells(kept), *document.cells)},
        searches=dict(trace.searches),
        excused=(*silencer.used_elsewhere(), *(f.at_cause for f in silenced if f.at_cause)),
        reach=Reach(
            sorted({cell.path for cell in trace.cells}),
            sorted({read.path for read in trace.all(Read)}),
            sorted({write.path for write in trace.all(Write)}),
        ),
    )


def _with_fix(diagnostic: Diagnostic, offer: Fix | str) -> Diagnostic:
    if isinstance(offer, str):
        return replace(diagnostic, no_fix=offer)
    why = None if offer.applicable else offer.reason or "the rule offers it only as an idea"
    return replace(diagnostic, fix=offer, no_fix=why)


def _with_fixes_of(
    rewritten: Outcome,
    outcome: Outcome,
    in_file: Callable[[Sequence[Edit]], tuple[Edit, ...] | None],
) -> Outcome:
    """The fixes were made for another form of the code, such as a text notebook's cells alone."""
    offers = {d.fingerprint: d for d in rewritten.diagnostics}

    def with_fix(d: Diagnostic) -> Diagnostic:
        offer = offers.get(d.fingerprint)
        edits = in_file(offer.fix.edits) if offer and offer.fix else ()
        if offer is None or edits is None:
            return replace(d, no_fix="its edit would not lie within the code of one cell")
        return replace(d, fix=offer.fix and replace(offer.fix, edits=edits), no_fix=offer.no_fix)

    # Two fixes may have to write the same string anew, so they come one at a time.
    return replace(
        outcome,
        placed=tuple(replace(p, diagnostic=with_fix(p.diagnostic)) for p in outcome.placed),
        errors=tuple(dict.fromkeys(outcome.errors + rewritten.errors)),
        imports=outcome.imports | rewritten.imports,
        together=tuple(filter(None, map(in_file, rewritten.together[:1]))),
    )


def _draw(trace: Trace, kept: list[Found]) -> dict[Picture, list[Found]]:
    from leaklint.report.picture.drawing import draw

    drawn = draw(trace, [(found.rule.code, found.finding) for found in kept])
    return {picture: [kept[number] for number in numbers] for picture, numbers in drawn}


def _holds_only_tests(document: Document) -> bool:
    scripts = (cell.text for cell in document.cells if document.kind == "script")
    return any(holds_only_tests(document.path, text.encode(errors="replace")) for text in scripts)


def _fingerprint(d: Diagnostic, shape: str, occurrence: int, settings: Settings) -> str:
    name = paths.below(d.path, settings.repository) or d.path
    return fingerprint(d.code, shape, occurrence, name)


def _placed(
    diagnostic: Diagnostic, found: Found, trace: Trace, settings: Settings, picture: Picture | None
) -> Placed:
    site, cause = found.finding.site, None
    if found.at_cause:
        occurrence = copies_before(site, trace.cells)
        mark = _fingerprint(found.at_cause, shape_of(site), occurrence, settings)
        cause = Placed(replace(found.at_cause, fingerprint=mark), _statement(site), picture=picture)
    borrowed = not all(trace.is_own(other) for other, _ in found.finding.related)
    return Placed(diagnostic, _statement(found.site), cause, borrowed, picture)


def _statement(site: Site) -> str:
    first, last = statement_lines(site)
    text = " ".join("".join(site.cell.lines[first - 1 : last]).split())
    return text if len(text) <= _LONGEST_STATEMENT else text[:_LONGEST_STATEMENT] + "..."


def _cells(kept: list[Found]) -> Iterable[Cell]:
    for found in kept:
        yield found.finding.site.cell
        yield from (site.cell for site, _ in found.finding.related)
