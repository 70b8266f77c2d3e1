"""The steps that one trace may take. They are counted, not timed, so every run gives the same."""

from __future__ import annotations

import ast
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

from leaklint.interpreter.core import Call, Const, Scalar, Table, Tracked, Value
from leaklint.interpreter.dicts import Dict
from leaklint.interpreter.lists import Seq

# Code is followed in full until it has taken this many steps, and two for each statement it has.
FREE_STEPS, STEPS_PER_STATEMENT = 1500, 2
# With this many in place of the free ones, no function is followed a second time.
MAX_STEPS = 10_000
# A call that takes this many steps on tables, with no file, split or model, only computes.
LONG_COMPUTATION = 300


class Budget:
    """A step is one statement. A long program gets more steps, but one that repeats itself not."""

    def __init__(self) -> None:
        self.steps = 0
        self._limit = MAX_STEPS
        self.is_guessing = False
        self.seen: set[ast.stmt] = set()

    @contextmanager
    def guessing(self) -> Iterator[None]:
        """Functions that nothing calls are run on unknown arguments, which is worth fewer steps."""
        usual, self._limit = self._limit, min(self._limit, self.steps + FREE_STEPS)
        was_guessing, self.is_guessing = self.is_guessing, True
        yield
        self._limit, self.is_guessing = usual, was_guessing

    @property
    def is_low(self) -> bool:
        """Whether loops are cut short, and calls that were made before are not followed again."""
        return self.steps > FREE_STEPS + STEPS_PER_STATEMENT * len(self.seen)

    @property
    def is_spent(self) -> bool:
        return self.steps > self._limit + STEPS_PER_STATEMENT * len(self.seen)


def likeness(call: Call) -> Hashable:
    """Equal for calls that give a function the same rows, fits and words to work on."""
    return tuple(map(_likeness, call.values)), tuple(call.kwargs)


def _likeness(value: Value, depth: int = 1) -> Hashable:
    if isinstance(value, Table):
        if value.known:
            return value.data.rows, value.data.marks
        return value.fitted_facts(), getattr(value, "site", None), value.label
    if isinstance(value, Tracked):
        data = value.as_data()
        return data and data.rows, tuple(fact.site.node for fact in value.fitted_facts())
    if isinstance(value, Const):
        return value.value if isinstance(value.value, str | bool) else None
    if isinstance(value, Seq) and depth:
        return tuple(_likeness(item, depth - 1) for item in value.children())
    return None if isinstance(value, Scalar | Seq | Dict) else value
