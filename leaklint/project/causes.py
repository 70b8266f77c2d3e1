"""Turns the findings of several programs into one finding for each cause."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from leaklint.check.places import one_for_each_place, position, weight
from leaklint.diagnostic import Diagnostic
from leaklint.report.results import Entry, FileResult
from leaklint.ruleset.selection import UNUSED_SUPPRESSION

Accepts = Callable[[Diagnostic], bool]


@dataclass(frozen=True)
class Merged:
    """`baselined` counts the causes that only the baseline hides."""

    files: list[FileResult]
    baselined: int


def merge(
    results: Sequence[FileResult],
    codes_for: Callable[[str], frozenset[str]],
    accepts: Accepts,
    others: Iterable[FileResult] = (),
) -> Merged:
    """Moves each finding to its cause, if that is in one of the files and the rule runs there.

    `others` are programs that are not reported on, but may make use of an `ignore` comment.
    """
    checked = {os.path.realpath(result.path): result.path for result in results}
    excused = {_key(d) for result in (*results, *others) for d in result.excused}
    by_cause: defaultdict[object, list[Entry]] = defaultdict(list)
    for entry in (entry for result in results for entry in result.entries):
        by_cause[_key((entry.cause or entry).diagnostic)].append(entry)

    placed: defaultdict[str, list[Entry]] = defaultdict(list)
    hidden = 0
    for key, entries in by_cause.items():
        left = _unsilenced(entries, accepts, excused=key in excused)
        if not left:
            hidden += any(is_accepted(entry, accepts) for entry in entries)
            continue
        cause = (left[0].cause or left[0]).diagnostic
        home = checked.get(os.path.realpath(cause.path))
        if home is not None and cause.code in codes_for(home):
            placed[home].append(_at_cause(left, home))
        else:
            for entry in left:
                placed[entry.diagnostic.path].append(entry)
    files = [replace(result, entries=_in_order(placed, result.path)) for result in results]
    return Merged(files, hidden)


def is_accepted(entry: Entry, accepts: Accepts) -> bool:
    """Whether a baseline holds the finding at either of its places."""
    return any(accepts(place.diagnostic) for place in (entry, entry.cause) if place)


def _key(d: Diagnostic) -> object:
    # One comment may name several rules, and only the message tells those apart.
    return os.path.realpath(d.path), position(d), d.code == UNUSED_SUPPRESSION and d.message


def _unsilenced(entries: list[Entry], accepts: Accepts, *, excused: bool) -> list[Entry]:
    """Of the entries for one cause. What one caller has silenced still counts for the next."""
    own = [entry for entry in entries if entry.cause is None]
    if any(accepts(entry.diagnostic) for entry in own):
        return []
    if excused and entries[0].diagnostic.code == UNUSED_SUPPRESSION:
        return []
    callers = [entry for entry in entries if entry.cause and not is_accepted(entry, accepts)]
    if not callers and (excused or len(own) < len(entries)):
        # The writer of a file sees the same leak as its readers, which have all silenced it.
        own = [entry for entry in own if not entry.borrowed]
    return own + callers


def _at_cause(entries: list[Entry], path: str) -> Entry:
    """A file's own finding comes first among equals, since only that has a rewrite for the file."""
    lead = max(entries, key=lambda entry: weight(entry.diagnostic))
    shown = lead.cause or lead
    reaches = [entry.cause.excerpts[-1] for entry in entries if entry.cause]
    excerpts = tuple(dict.fromkeys([*shown.excerpts, *reaches]))
    first = entries[0].cause or entries[0]
    fix, no_fix = entries[0].diagnostic.fix, entries[0].diagnostic.no_fix
    diff = entries[0].diff
    if fix and fix.edits and entries[0].cause:
        diff = f"+++ {entries[0].diagnostic.path}\n{diff}"
        elsewhere = f"it edits {entries[0].diagnostic.path}; `--fix` applies it there"
        no_fix = no_fix or elsewhere
        fix = replace(fix, applicable=False, reason=no_fix, edits=())
    diagnostic = replace(
        shown.diagnostic,
        path=path,
        related=tuple(excerpt.location for excerpt in excerpts[1:]),
        fix=fix,
        no_fix=no_fix,
        fingerprint=first.diagnostic.fingerprint,
    )
    # Callers may know it by another fingerprint, which a baseline has to hold too.
    cause = next((entry.cause for entry in entries if entry.cause), None)
    return replace(first, diagnostic=diagnostic, excerpts=excerpts, diff=diff, cause=cause)


def _in_order(placed: Mapping[str, list[Entry]], path: str) -> tuple[Entry, ...]:
    entries = {entry.diagnostic: entry for entry in placed.get(path, ())}
    return tuple(entries[d] for d in one_for_each_place(entries))
