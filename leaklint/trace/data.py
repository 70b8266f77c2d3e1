"""A table as the analysis knows it: its rows, its named columns, and one entry for the rest."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

from leaklint.trace.facts import Fact, Prediction, Reorder, Score, Stored, Timing
from leaklint.trace.kinds import Content, Order
from leaklint.trace.marks import (
    ANY,
    NO_MARKS,
    NOISE,
    ONE_OF_SEVERAL,
    Flag,
    Marks,
    Origin,
    UnknownColumn,
    Varies,
    capped,
    has_mark,
    outside_row,
    remove_marks,
    select_marks,
    source_columns,
)
from leaklint.trace.rows import Rows, Side, Source, union
from leaklint.trace.site import Site

# Past this many, further columns are no longer told apart.
MAX_COLUMNS = 300
_FURTHER_COLUMNS = UnknownColumn(f"{ANY}#more")


class Data(NamedTuple):
    """An immutable snapshot of a table, an array or a single column.

    A tuple rather than a frozen dataclass, because nearly every operation copies one.
    """

    rows: Rows
    columns: Mapping[str, Marks]
    rest: Marks | None
    """The marks of the columns that are not known by name; `None` if there are none."""
    history: Marks = NO_MARKS
    """What happened to the rows as a whole: splits, resampling, order, signs of time."""
    dropped: frozenset[str] = frozenset()
    exact: bool = True
    """Whether the named columns are surely present; an unknown selection may have left them out."""
    complete: bool = True
    """Whether every source column that was not dropped is surely present."""
    series: bool = False
    name: str | None = None
    frame: bool | None = None
    """True for a labelled table or series, False for an array, `None` if not known."""
    test: tuple[Side, ...] | None = None
    """For a boolean mask, the sides on which it is true."""
    positions: bool = False
    """Whether this is an index array, which picks `rows` from any table that lines up with them."""
    inverse: bool = False
    """Whether an index array picks all rows but its own."""
    transposed: bool = False
    """Whether the rows that were read now run across."""
    single: bool = False
    """Whether this is one row, or one window, at a time. A statistic of it pools no rows."""
    turn: Varies | None = None
    """The loop that takes the rows one at a time. Once it ends, a list of them is a table again."""
    chosen_at: Site | None = None
    """Where columns were last picked or dropped."""
    by: frozenset[str] | None = None
    """The keys, where this is one group at a time."""
    certain: bool = True
    """False once the value has passed through code that was not understood."""
    content: Content = Content.VALUES

    @staticmethod
    def of(source: Source, frame: bool | None = None) -> Data:
        return Data(Rows.of(source), {}, frozenset([Origin(source, ANY)]), frame=frame)

    @property
    def marks(self) -> Marks:
        rest = self.rest or NO_MARKS
        return rest.union(*self.columns.values()) if self.columns else rest

    @property
    def shuffled(self) -> bool:
        return any(type(mark) is Reorder and mark.how == Order.SHUFFLED for mark in self.history)

    def vector(self, marks: Marks, name: str | None = None) -> Data:
        """One column over the same rows."""
        return Data(
            self.rows,
            {},
            marks,
            self.history,
            exact=self.exact,
            complete=False,
            series=True,
            name=name,
            frame=self.frame,
            transposed=self.transposed,
            single=self.single,
            turn=self.turn,
            by=self.by,
            certain=self.certain,
        )

    def one_at_a_time(self, turn: Varies | None = None) -> Data:
        """One row or window. A part of one stays in the turn of the row that it came from."""
        return self if self.single else self._replace(single=True, turn=turn, test=None)

    def collected(self) -> Data:
        """A list of what a loop took one at a time."""
        inside = self.single and self.turn is not None and self.turn.running
        return self._replace(single=inside, frame=False)

    def marks_of(self, name: str) -> Marks:
        if name in self.columns:
            return self.columns[name]
        if self.series:
            return self.rest or NO_MARKS
        similar = [m for key, m in self.columns.items() if ANY in key and _matches(key, name)]
        if similar:
            return NO_MARKS.union(*similar)
        others: list[Hashable] = []
        named: list[Hashable] = []
        for mark in self.rest or ():
            if type(mark) is not Origin:
                others.append(mark)
            elif mark.name == ANY:
                named.append(tuple.__new__(Origin, (mark.source, name, *mark[2:])))
        return frozenset(others + (named or [Origin(self.rows.source, name)]))

    def column(self, name: str) -> Data:
        self.rows.source.seen.add(name)
        column = self.vector(self.marks_of(name), name)
        return column if column.exact else column._replace(exact=True)

    def some_column(self) -> Data:
        """A column whose name is not known."""
        marks = self.rest if self.rest is not None else self.marks
        return self.vector(marks if self.series else outside_row(marks))

    def select(self, chosen: Iterable[str]) -> Data:
        columns = {name: self.marks_of(name) for name in chosen}
        self.rows.source.seen.update(columns)
        return self._replace(columns=columns, rest=None, exact=True, complete=False, series=False)

    def blurred(self) -> Data:
        """Some of the columns. Stored predictions and scores are taken to be left out."""
        columns = {n: m for n, m in self.columns.items() if not has_mark((Prediction, Score), m)}
        return self._replace(columns=columns or self.columns, exact=False, complete=False)

    def drop(self, gone: Iterable[str]) -> Data:
        gone = frozenset(gone)
        self.rows.source.seen.update(gone)
        rest = self.rest
        if rest and not gone <= self.columns.keys():
            # The dropped column may be one that was merged into the rest.
            rest = frozenset(m for m in rest if type(m) is not Origin or m.name == ANY or m.via)
        columns = {name: marks for name, marks in self.columns.items() if name not in gone}
        return self._replace(columns=columns, rest=rest, dropped=self.dropped | gone)

    def assign(self, name: str, marks: Marks) -> Data:
        if len(self.columns) >= MAX_COLUMNS and name not in self.columns:
            name, marks = _FURTHER_COLUMNS, outside_row(marks)
        if ANY in name:
            marks |= self.columns.get(name, NO_MARKS)
        table, marks = self.as_table(), capped(marks)
        if NOISE in marks or not (
            source_columns(marks) or has_mark((Fact, Flag), marks - select_marks(Stored, marks))
        ):
            # Made-up values are a source column of their own.
            marks = outside_row(marks) - {NOISE} | {Origin(self.rows.source, name)}
        history = self.history | select_marks(Timing, marks)
        return table._replace(columns={**table.columns, name: marks}, history=history)

    def as_table(self) -> Data:
        if not self.series:
            return self
        if self.name is None:
            return self._replace(series=False, test=None, positions=False, content=Content.VALUES)
        columns = {self.name: self.rest or NO_MARKS}
        return self._replace(columns=columns, rest=None, series=False, name=None, test=None)

    def each(self, change: Callable[[Marks], Marks]) -> Data:
        columns = {name: change(marks) for name, marks in self.columns.items()}
        rest = None if self.rest is None else change(self.rest)
        return self._replace(columns=columns, rest=rest, test=None, positions=False)

    def plus(self, marks: Marks) -> Data:
        """The same table after `marks` flowed into every column."""
        return self.each(marks.union) if marks else self

    def mixed(self) -> Data:
        """The table after a step that makes each new column from all the old ones."""
        return self._replace(
            columns={},
            rest=self.marks,
            dropped=self.dropped.union(self.columns),
            series=False,
            name=None,
            content=Content.VALUES,
            test=None,
            positions=False,
        )

    def on(self, rows: Rows, history: Iterable[object] = ()) -> Data:
        return self._replace(rows=rows, history=self.history.union(history), test=None)

    def reordered(self, order: Reorder) -> Data:
        history = remove_marks(Reorder, self.history) | {order}
        return self._replace(rows=Rows(self.rows.blocks), history=history)

    def doubtful(self) -> Data:
        return self.blurred()._replace(certain=False, frame=None, test=None, positions=False)


_POSITIONS = {name: position for position, name in enumerate(Data._fields)}


def _replace(data: Data, /, **changes: object) -> Data:
    fields: list[object] = list(data)
    for name in changes:
        fields[_POSITIONS[name]] = changes[name]
    return tuple.__new__(Data, fields)


# The standard method looks up all nineteen fields by name, and a class body may not override it.
Data._replace = _replace  # type: ignore[assignment]


def _matches(pattern: str, name: str) -> bool:
    return re.fullmatch(".*".join(map(re.escape, pattern.split(ANY)[:4])), name) is not None


def stacked(parts: Sequence[Data]) -> Data:
    """Tables put under each other."""
    first = parts[0]
    rows = union(part.rows for part in parts)
    history = NO_MARKS.union(*(part.history for part in parts))
    certain = all(part.certain for part in parts)
    if all(part.series for part in parts):
        marks = NO_MARKS.union(*(part.marks for part in parts))
        return first._replace(rows=rows, rest=marks, history=history, test=None, certain=certain)
    tables = [part.as_table() for part in parts]
    listed = [name for table in tables for name in table.columns]
    if len(rows.sources) == 1:
        # A column that was taken out of some parts is blank on their rows.
        lacking = [table.dropped for table in tables if table.rest is not None] or [frozenset()]
        listed += sorted(frozenset.union(*lacking) - frozenset.intersection(*lacking))
    columns = {
        name: NO_MARKS.union(*(_share(table, name) for table in tables))
        for name in [*dict.fromkeys(listed)][: 2 * MAX_COLUMNS]
    }
    rests = [table.rest for table in tables if table.rest is not None]
    return tables[0]._replace(
        rows=rows,
        columns=columns,
        rest=NO_MARKS.union(*rests) if rests else None,
        history=history,
        dropped=frozenset().union(*(table.dropped for table in tables)),
        exact=all(table.exact for table in tables),
        complete=all(table.complete for table in tables),
        certain=certain,
    )


def _share(table: Data, name: str) -> Marks:
    if name not in table.columns and (table.rest is None or name in table.dropped):
        return frozenset([Flag(table.rows, None)])
    return table.marks_of(name)


def side_by_side(parts: Sequence[Data]) -> Data:
    """Tables put next to each other. The first that is not just a lookup gives the rows."""
    tables = [part.as_table() for part in parts]
    columns: dict[str, Marks] = {}
    for table in tables:
        for name, marks in table.columns.items():
            if len(columns) >= MAX_COLUMNS and name not in columns:
                name, marks = _FURTHER_COLUMNS, outside_row(marks)
            columns[name] = columns.get(name, NO_MARKS) | marks
    open_tables = [table for table in tables if table.rest is not None]
    dropped = frozenset().union(*(table.dropped for table in open_tables))
    return tables[0]._replace(
        columns=columns,
        rest=NO_MARKS.union(*(t.rest or NO_MARKS for t in open_tables)) if open_tables else None,
        history=tables[0].history.union(*(select_marks(Timing, table.history) for table in tables)),
        dropped=dropped.difference(columns),
        exact=all(table.exact for table in tables),
        complete=all(table.complete for table in open_tables),
        certain=all(table.certain for table in tables),
    )


def either(a: Data, b: Data) -> Data:
    """What a name holds after two branches gave it different tables."""
    if a.rows != b.rows:
        certain = a.certain and a.rows.sources == b.rows.sources
        return a._replace(certain=certain, exact=False, history=a.history | {ONE_OF_SEVERAL})
    both = stacked([a, b])
    return both._replace(exact=both.exact and a.columns.keys() == b.columns.keys())
