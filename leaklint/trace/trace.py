"""Everything that the interpreter understood of one file."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

from leaklint.source.document import Document
from leaklint.trace.facts import Fact, Lost, Score, Show
from leaklint.trace.hints import Hints
from leaklint.trace.rows import Source

SomeFact = TypeVar("SomeFact", bound=Fact)
Answer = TypeVar("Answer")


@dataclass(eq=False)
class Trace:
    """`trace.all(Score)` lists one kind of fact, in the order in which the code would run."""

    document: Document
    hints: Hints
    sources: list[Source] = field(default_factory=list)
    imports: dict[str, str | None] = field(default_factory=dict)
    """Every file that an import might have meant, with the SHA-256 of those that exist."""
    undefined: set[str] = field(default_factory=set)
    held: defaultdict[ast.Name, list[object]] = field(default_factory=lambda: defaultdict(list))
    """What a name held each time that it was read: a table's `Data` just then, or a `Value`."""
    _facts: defaultdict[type, list[Any]] = field(default_factory=lambda: defaultdict(list))
    _shown: dict[Score, Show] = field(default_factory=dict)
    _answers: dict[object, object] = field(default_factory=dict)

    def remember(self, query: Callable[[Trace], Answer]) -> Answer:
        """The answer to a query that several rules share, worked out once."""
        if query not in self._answers:
            self._answers[query] = query(self)
        return cast("Answer", self._answers[query])

    def add(self, fact: SomeFact) -> SomeFact:
        self._facts[type(fact)].append(fact)
        if isinstance(fact, Show):
            for mark in fact.marks:
                if isinstance(mark, Score):
                    self._shown.setdefault(mark, fact)
        return fact

    def all(self, kind: type[SomeFact]) -> list[SomeFact]:
        return self._facts[kind]

    def shown(self, score: Score) -> Show | None:
        """Where a score is first shown."""
        return self._shown.get(score)

    @property
    def untraced(self) -> bool:
        """Whether something was fitted on rows that could not be followed."""
        return any(lost.fit for lost in self.all(Lost))
