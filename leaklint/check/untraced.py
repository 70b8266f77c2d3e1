"""Tells whether a program's evaluation was followed and, if not, what was lost and what would help.

Silence must not look like a clean bill, and the admission is of use only if it is rare. So a
module that only defines things, and a script that only trains, have lost nothing.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeVar

from leaklint.report.results import Untraced
from leaklint.trace.data import Data
from leaklint.trace.facts import Learn, Lost, Read, Score, Show, Sign, Split, Train, UnknownCall
from leaklint.trace.kinds import LearnKind, SignKind
from leaklint.trace.marks import NOISE, list_marks
from leaklint.trace.node import Fact
from leaklint.trace.site import Site
from leaklint.trace.trace import Trace

SomeFact = TypeVar("SomeFact", bound=Fact)

_PLUGIN = "no hint describes this, but a plugin can"
_HELD_OUT = re.compile(r"(?<![a-z])(test|val|valid|validation)(?![a-z])", re.IGNORECASE)


class _Gap(NamedTuple):
    site: Site
    message: str


def followed_scores(trace: Trace) -> int:
    """How many places in the program score a model on held-out rows."""
    return len({score.site.node for score in _own(trace, Score) if score.held_out})


def what_was_lost(trace: Trace) -> Untraced | None:
    gap = next(_GapSearch(trace).gaps(), None)
    if gap is None:
        return None
    at = gap.site.within(trace.document.path).location()
    return Untraced(at.cell, at.line, gap.message)


def _own(trace: Trace, kind: type[SomeFact]) -> list[SomeFact]:
    return [fact for fact in trace.all(kind) if trace.is_own(fact.site)]


def _is_called(site: Site) -> bool:
    """A function that nothing calls is given rows of which nothing can be known."""
    return not isinstance((site, *site.callers)[-1].node, ast.FunctionDef)


class _GapSearch:
    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self._calls = {call.site.node: call for call in trace.all(UnknownCall)}
        self._signs = _own(trace, Sign)

    def gaps(self) -> Iterator[_Gap]:
        """Those that name a cause come first."""
        yield from self._skipped_cells()
        # A metric may be followed though the model behind its predictions is not.
        with_model = (
            s for s in _own(self._trace, Score) if s.train.estimator or not s.train.stored
        )
        if scores := [score for score in with_model if score.held_out]:
            for score in scores:
                yield from self._hidden_steps(score.train.features)
                yield from self._hidden_split(score)
            yield from self._prepared_rows_lost(scores)
            yield from self._rows_from_nowhere(scores)
            yield from self._other_scores_lost()
        elif sign := self._unanswered():
            yield from self._hidden_model(sign)
            for train in _own(self._trace, Train):
                yield from self._hidden_steps(train.features)
            for lost in _own(self._trace, Lost):
                if lost.hides_code:
                    yield _Gap(lost.site, f"{lost.reason}, and no held-out score was found")
            yield _Gap(sign.site, f"{_UNANSWERED[sign.kind].format(sign.words)}; {_PLUGIN}")
        else:
            yield from self._parts_not_told_apart()

    def _parts_not_told_apart(self) -> Iterator[_Gap]:
        """A figure is printed as a test's, but its rows were taken for the training rows."""
        for show in _own(self._trace, Show):
            nodes = ast.walk(show.site.node)
            texts = (n.value for n in nodes if isinstance(n, ast.Constant) and type(n.value) is str)
            scores = list_marks(Score, show.marks)
            unsplit = (s for s in scores if not any(side.cut.drawn for side in s.rows.sides))
            lost = any(not s.certain or s.rows.source.opaque for s in unsplit)
            if lost and _is_called(show.site) and any(map(_HELD_OUT.search, texts)):
                yield _Gap(
                    show.site,
                    f"these scored rows were not told apart from the training rows; {_PLUGIN}",
                )

    def _prepared_rows_lost(self, scores: list[Score]) -> Iterator[_Gap]:
        """Rows are prepared, but no model's training rows were traced back to any that are read."""
        trace = self._trace
        trained = {source for score in scores for source in score.train.rows.sources}
        reads = {read.site.node for read in trace.all(Read)}
        if any(s in trace.sources or (s.site and s.site.node in reads) for s in trained):
            return
        learns = (learn for learn in trace.all(Learn) if learn.step or learn.applied)
        for learn in learns:
            if learn.kind != LearnKind.CATEGORIES and trained.isdisjoint(learn.rows.sources):
                yield _Gap(
                    learn.site,
                    f"the rows that are prepared here were not followed to the model; {_PLUGIN}",
                )

    def _rows_from_nowhere(self, scores: list[Score]) -> Iterator[_Gap]:
        """The split was followed, but not what was done to the rows before it."""
        # A program that reads nothing fills its empty tables with numbers of its own.
        reads = self._trace.count(Read) > 0
        for score in scores:
            split, features = score.split, score.train.features
            if split is None or not _is_called(split.site) or NOISE in features.marks:
                continue
            if all(s.assumed or (s.blank and reads) for s in features.rows.sources):
                yield _Gap(
                    split.site,
                    "the rows that are split here were not traced back to where they are read; "
                    + _PLUGIN,
                )

    def _other_scores_lost(self) -> Iterator[_Gap]:
        """One score that was followed says nothing of another, whose model is not understood."""
        for sign in self._signs:
            if sign.kind == SignKind.SCORING and sign.unknown and sign.tables:
                yield from self._hidden_model(sign)
                yield _Gap(sign.site, f"{_UNANSWERED[sign.kind].format(sign.words)}; {_PLUGIN}")

    def _skipped_cells(self) -> Iterator[_Gap]:
        for lost in _own(self._trace, Lost):
            if lost.hides_code and lost.fit:
                yield _Gap(lost.site, lost.reason)

    def _unanswered(self) -> Sign | None:
        """The sign that promises a held-out score, in a program where none was found."""
        first = {sign.kind: sign for sign in reversed(self._signs)}
        fitted = bool(_own(self._trace, Train))
        trains = fitted or SignKind.TRAINING in first or SignKind.UPDATE in first
        scored = bool(_own(self._trace, Score))
        if SignKind.SCORING in first and (trains or SignKind.PREDICTING in first):
            return first[SignKind.SCORING]
        if SignKind.TESTING in first and trains:
            return first[SignKind.TESTING]
        splits = any(split.splitter for split in _own(self._trace, Split))
        if SignKind.PREDICTING in first and trains and splits and not scored:
            return first[SignKind.PREDICTING]
        if fitted or SignKind.UPDATE in first:
            return None
        # A trainer that is not understood may well evaluate too.
        learned = {learn.site.node for learn in self._trace.all(Learn)}
        unknown = (s for s in self._signs if s.unknown and s.site.node not in learned)
        return next((sign for sign in unknown if sign.kind == SignKind.TRAINING), None)

    def _unknown_calls(self, sites: Iterable[Site | None]) -> list[UnknownCall]:
        found = {self._calls.get(site.node) for site in sites if site}
        return sorted(filter(None, found), key=lambda call: call.order)

    def _hidden_steps(self, data: Data) -> Iterator[_Gap]:
        for call in self._unknown_calls(guess.site for guess in data.guesses):
            yield _Gap(
                call.site,
                f"the rows go through `{call.callee}`, which is not understood; list it under "
                "`learned-steps` or `stateless-steps`, or under `splitters` if it splits them",
            )

    def _hidden_split(self, score: Score) -> Iterator[_Gap]:
        """The two parts come from a call that is not understood, so how they were cut is not."""
        if score.split or score.rows.sources & score.train.rows.sources:
            return
        for call in self._unknown_calls(source.site for source in score.rows.sources):
            advice = (
                "list it under `splitters` if it splits rows, or under `stateless-steps`"
                if call.given_rows
                else "list it under `readers` if it only reads them"
            )
            yield _Gap(
                call.site,
                f"the scored rows come from `{call.callee}`, which is not understood; {advice}",
            )

    def _hidden_model(self, sign: Sign) -> Iterator[_Gap]:
        steps = (learn.step for learn in list_marks(Learn, sign.marks) if learn.step)
        sites = [
            *(step.site for step in steps if step.guessed),
            *sign.unknown,
            *(guess.site for data in sign.tables for guess in data.guesses),
        ]
        # A method with a name of its own, as in `taster.guess(X)`, is told by the other signs.
        sites += (site for other in self._signs for site in other.unknown)
        for call in self._unknown_calls(sites):
            yield _Gap(
                call.site,
                f"`{sign.words}` was not traced to a fitted model, since `{call.callee}` is not "
                "understood; list it under `models` if it is one, or fits one",
            )


_UNANSWERED = {
    SignKind.SCORING: "`{}` scores predictions that were not traced to a fitted model",
    SignKind.TESTING: "a network is trained, and run under `{}`, but no held-out score was found",
    SignKind.PREDICTING: "the rows are split, but what `{}` gives was not traced to a score",
    SignKind.TRAINING: "`{}` was not traced to the rows that it trains on",
}
