"""Everything that the interpreter understood of one program."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar, cast

from leaklint.source.document import Cell, Document
from leaklint.source.project import WordSearch
from leaklint.trace.data import Data
from leaklint.trace.description import Description
from leaklint.trace.facts import FileLink, Lost, Score, Show
from leaklint.trace.hints import Hints
from leaklint.trace.node import Fact, FrozenDict, Node
from leaklint.trace.rows import Source
from leaklint.trace.site import Site
from leaklint.trace.versions import Version

SomeFact = TypeVar("SomeFact", bound=Fact)
Answer = TypeVar("Answer")


@dataclass(eq=False)
class Trace(Node):
    """`trace.all(Score)` lists one kind of fact, in the order in which the code would run."""

    document: Document
    hints: Hints
    sources: Sequence[Source] = ()
    imports: Mapping[str, str | None] = field(default_factory=FrozenDict)
    """Every other file that was read or looked for, with the SHA-256 of those that exist."""
    undefined: Set[str] = frozenset()
    held: Mapping[ast.Name, Sequence[Data | Description]] = field(default_factory=FrozenDict)
    """What a name held each time that it was read."""
    versions: Sequence[Version] = ()
    cells: Sequence[Cell] = ()
    """All the code that was followed: the document's cells, and those of what it imports."""
    searches: Mapping[WordSearch, tuple[str, ...]] = field(default_factory=FrozenDict)
    """What was looked for among the project's files, and where it was found."""
    facts: Sequence[Fact] = field(default_factory=list)

    def add(self, fact: SomeFact) -> SomeFact:
        if not isinstance(self.facts, list):
            raise TypeError("cannot add a fact: the trace is finished")
        self._by_kind[type(fact)].append(fact)
        self.facts.append(fact)
        return fact

    def seal(self) -> None:
        self.__dict__.update(facts=tuple(self.facts), _sealed=True)

    def all(self, kind: type[SomeFact]) -> list[SomeFact]:
        return list(self._by_kind[kind])

    def count(self, kind: type[Fact]) -> int:
        return len(self._by_kind[kind])

    def shown(self, score: Score) -> Show | None:
        """Where a score is first shown."""
        return self.remember(_first_shows).get(score)

    def is_own(self, site: Site) -> bool:
        """Whether this program gets to `site`, and not only one that shares a file with it."""
        links = {(link.site, link.program) for link in self._by_kind[FileLink]}
        while site.caller is not None:
            if (site.caller, site.cell.path) in links:
                return False
            site = site.caller
        return True

    @property
    def untraced(self) -> bool:
        """Whether something was fitted on rows that could not be followed."""
        return any(lost.fit and self.is_own(lost.site) for lost in self.all(Lost))

    def remember(self, query: Callable[[Trace], Answer]) -> Answer:
        """The answer to a query that several rules share, worked out once."""
        if query not in self._answers:
            self._answers[query] = query(self)
        return cast("Answer", self._answers[query])

    @cached_property
    def _answers(self) -> dict[object, object]:
        return {}

    @cached_property
    def _by_kind(self) -> defaultdict[type, list[Any]]:
        found = defaultdict(list)
        for fact in self.facts:
            found[type(fact)].append(fact)
        return found


def _first_shows(trace: Trace) -> dict[Score, Show]:
    shows = reversed(trace.all(Show))
    return {mark: show for show in shows for mark in show.marks if isinstance(mark, Score)}
