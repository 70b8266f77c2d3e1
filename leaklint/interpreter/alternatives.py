"""Decides which branch to follow where branches leave tables with different rows.

The training part of one branch and the test part of another make no evaluation, so all names take
their tables from the same branch. It is picked by what it holds, never by where it is written.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from leaklint.interpreter.core import Table, Value
from leaklint.trace.data import Data
from leaklint.trace.facts import Learn, Resample, Split
from leaklint.trace.marks import NO_MARKS
from leaklint.trace.table_facts import Lead, Reorder, Timing

Item = TypeVar("Item")

_COULD_LEAK = (Learn, Resample, Reorder, Lead, Timing)
_MAX_NESTING = 3


def best_first(options: Sequence[Item], contents: Callable[[Item], object]) -> Sequence[Item]:
    if len(options) < 2:
        return options
    tables = [list(tables_in(contents(option))) for option in options]
    if sum(map(bool, tables)) < 2:
        return options
    return [options[n] for n in sorted(range(len(options)), key=lambda n: _rank(tables[n]))]


def tables_in(held: Any, depth: int = _MAX_NESTING) -> Iterator[Data]:
    if type(held) is Data:
        yield held
    elif isinstance(held, Table):
        yield from [held.data] if held.known else ()
    elif depth and isinstance(held, Value | dict | list | tuple):
        inner = held.children() if isinstance(held, Value) else held
        for each in inner.values() if isinstance(inner, dict) else inner:
            yield from tables_in(each, depth - 1)


def _rank(tables: list[Data]) -> tuple[object, ...]:
    """First the branch with most parts, then with most that could leak, then with most rows."""
    rows = {table.rows for table in tables}
    marks = NO_MARKS.union(*(table.marks | table.history for table in tables))
    facts = [mark for mark in marks if isinstance(mark, _COULD_LEAK)]
    places = (source.site for each in rows for source in each.sources if source.site)
    splits = {mark.site for mark in marks if isinstance(mark, Split)}
    return (
        -len(rows),
        -len({fact.site.node for fact in facts if fact.site not in splits}),
        sum(len(each.sides) - len(each.blocks) for each in rows),
        sorted(site.code for site in (*places, *splits)),
    )
