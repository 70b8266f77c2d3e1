"""A table as the analysis knows it: its rows, its named columns, and one entry for the rest."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from leaklint.trace.kinds import Container, Content, Order, RowEffect
from leaklint.trace.marks import (
    ANY,
    NO_MARKS,
    NOISE,
    Flag,
    Marks,
    Origin,
    UnknownColumn,
    capped,
    has_mark,
    list_marks,
    outside_row,
    remove_marks,
    select_marks,
    source_columns,
)
from leaklint.trace.node import EMPTY, Fact, FrozenDict, Node
from leaklint.trace.rows import Cut, Rows, Side, Source
from leaklint.trace.site import Site
from leaklint.trace.table_facts import (
    NO_GUESSES,
    Guess,
    ModelOutput,
    Reorder,
    RowOrder,
    SortKey,
    Stored,
    Timing,
)

# Past this many, further columns are no longer told apart.
MAX_COLUMNS = 300
FURTHER_COLUMNS = UnknownColumn(f"{ANY}#more")


class TableType(NamedTuple):
    """The package whose methods a table has, and how it holds its cells."""

    library: str = ""
    container: Container = Container.UNKNOWN


UNKNOWN_TYPE = TableType()


@dataclass(eq=False)
class Varies(Node):
    """A mark on whatever depends on a loop's variable, or on a tuner's suggestion."""

    site: Site
    running: bool = True
    options: tuple[object, ...] | None = None
    row: Data | None = None
    """The table whose rows the loop goes through."""
    counts: bool = False
    """Whether the loop only counts, as over a `range`."""
    over: Data | None = None
    """The table that the loop takes its elements from, in rows or in batches."""
    folds: frozenset[Cut] = frozenset()
    """The cuts that fall elsewhere in each pass, as a splitter's folds do."""
    leaves_out: Cut | None = None
    """Parts the element that its variable numbers, such as one subject, from all the others."""
    resets_weights: bool = False
    picks: bool = False
    """Whether its variable is used in brackets, to take something else in each pass."""
    opens_files: bool = False
    history: Marks = NO_MARKS
    """What holds of the rows of a list that gets one element in each pass."""


def moves_with(marks: Marks, *cuts: Cut) -> None:
    """Note cuts in the loops whose variables they depend on."""
    for loop in list_marks(Varies, marks):
        loop.folds = loop.folds.union(cuts)


@dataclass(eq=False)
class Opened(Node):
    """A mark on what was read from a file in one pass of `loop`."""

    site: Site
    loop: Varies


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
    """Whether brackets are taken to pick columns (True) or rows (False). `container` is surer."""
    test: tuple[Side, ...] | None = None
    """For a boolean mask, the sides on which it is true."""
    positions: bool = False
    """Whether this is an index array, which picks `rows` from any table that lines up with them."""
    inverse: bool = False
    """Whether an index array picks all rows but its own."""
    transposed: bool = False
    """Whether the table was transposed, as by `X.T`, so that each sample is a column."""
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
    guesses: frozenset[Guess] = NO_GUESSES
    type: TableType = UNKNOWN_TYPE
    row_order: RowOrder = RowOrder()
    by_column: bool = False
    """Whether this stands for one column at a time, as inside `df.apply`."""

    @staticmethod
    def of(source: Source, frame: bool | None = None) -> Data:
        return Data(Rows.of(source), EMPTY, frozenset([Origin(source, ANY)]), frame=frame)

    @staticmethod
    def positions_in(rows: Rows) -> Data:
        return Data(rows, EMPTY, NO_MARKS, series=True, frame=False, positions=True).renumbered()

    @property
    def marks(self) -> Marks:
        rest = self.rest or NO_MARKS
        return rest.union(*self.columns.values()) if self.columns else rest

    @property
    def container(self) -> Container:
        if self.type.container != Container.FRAME:
            return self.type.container
        if not self.frame:
            return Container.UNKNOWN
        return Container.SERIES if self.series else Container.FRAME

    @property
    def shuffled(self) -> bool:
        return any(type(mark) is Reorder and mark.how == Order.SHUFFLED for mark in self.history)

    def vector(self, marks: Marks, name: str | None = None) -> Data:
        """One column over the same rows."""
        return Data(
            self.rows,
            EMPTY,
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
            guesses=self.guesses,
            type=self.type,
            row_order=self.row_order,
        )

    def one_at_a_time(self, turn: Varies | None = None) -> Data:
        """The single row or window that a loop, `turn`, is looking at."""
        return self if self.single else self._replace(single=True, turn=turn, test=None)

    def collected(self) -> Data:
        """The table that a loop builds by appending this row in each pass."""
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
        self.rows.source.note_columns([name])
        column = self.vector(self.marks_of(name), name)
        return column if column.exact else column._replace(exact=True)

    def some_column(self) -> Data:
        """A column whose name is not known."""
        marks = self.rest if self.rest is not None else self.marks
        return self.vector(marks if self.series else outside_row(marks))

    def select(self, chosen: Iterable[str]) -> Data:
        columns = {name: self.marks_of(name) for name in chosen}
        self.rows.source.note_columns(columns)
        return self._replace(columns=columns, rest=None, exact=True, complete=False, series=False)

    def blurred(self) -> Data:
        """An unknown selection of the columns, taken to leave out stored predictions and scores."""
        columns = {n: m for n, m in self.columns.items() if not has_mark(ModelOutput, m)}
        return self._replace(columns=columns or self.columns, exact=False, complete=False)

    def drop(self, gone: Iterable[str]) -> Data:
        gone = frozenset(gone)
        self.rows.source.note_columns(gone)
        rest = self.rest
        if rest and not gone <= self.columns.keys():
            # The dropped column may be one that was merged into the rest.
            rest = frozenset(m for m in rest if type(m) is not Origin or m.name == ANY or m.via)
        columns = {name: marks for name, marks in self.columns.items() if name not in gone}
        return self._replace(columns=columns, rest=rest, dropped=self.dropped | gone)

    def assign(self, name: str, marks: Marks) -> Data:
        if len(self.columns) >= MAX_COLUMNS and name not in self.columns:
            name, marks = FURTHER_COLUMNS, outside_row(marks)
        if ANY in name:
            marks |= self.columns.get(name, NO_MARKS)
        table, marks = self.as_table(), capped(marks)
        if NOISE in marks or not (
            source_columns(marks) or has_mark((Fact, Flag), marks - select_marks(Stored, marks))
        ):
            # Made-up values are a source column of their own.
            self.rows.source.note_added(name)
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
        moved = self.after(order.site, RowEffect.REORDERED)
        return moved._replace(rows=Rows(self.rows.blocks), history=history)

    def after(self, site: Site, effect: RowEffect) -> Data:
        """The table once its rows have changed in a way that no cut describes."""
        return self._replace(row_order=self.row_order.after(site, effect))

    def sorted_by(self, keys: Iterable[SortKey]) -> Data:
        return self._replace(row_order=self.row_order._replace(sorted_by=tuple(keys)))

    def indexed_by(self, dates: Timing | None) -> Data:
        return self._replace(row_order=self.row_order._replace(dated_index=dates, numbered=None))

    def renumbered(self) -> Data:
        """The table with an index that counts its rows anew."""
        order = self.row_order._replace(dated_index=None, numbered=self.rows)
        return self._replace(row_order=order)

    def assuming(self, *guesses: Guess) -> Data:
        return self._replace(guesses=self.guesses.union(guesses))

    def doubtful(self, *guesses: Guess) -> Data:
        """The table after code that was not understood."""
        unsure = self.blurred().assuming(*guesses)
        return unsure._replace(
            certain=False, frame=None, type=UNKNOWN_TYPE, test=None, positions=False
        )


_POSITIONS = {name: position for position, name in enumerate(Data._fields)}
_COLUMNS = _POSITIONS["columns"]


def _replace(data: Data, /, **changes: Any) -> Data:
    fields: list[object] = list(data)
    for name in changes:
        fields[_POSITIONS[name]] = changes[name]
    if "columns" in changes:
        fields[_COLUMNS] = FrozenDict(changes["columns"])
    return tuple.__new__(Data, fields)


# The standard method looks up every field by name, and a class body may not override it.
Data._replace = _replace  # type: ignore[assignment]


def _matches(pattern: str, name: str) -> bool:
    return re.fullmatch(".*".join(map(re.escape, pattern.split(ANY)[:4])), name) is not None
