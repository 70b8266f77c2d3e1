"""What a team knows about its data and helpers, and its code cannot show."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Hints:
    """Columns are given by name; functions and classes by dotted name."""

    time_columns: frozenset[str] = frozenset()
    group_columns: frozenset[str] = frozenset()
    known_in_advance_columns: frozenset[str] = frozenset()
    learned_steps: frozenset[str] = frozenset()
    stateless_steps: frozenset[str] = frozenset()
    splitters: frozenset[str] = frozenset()
    models: frozenset[str] = frozenset()
    readers: frozenset[str] = frozenset()
