"""Lists, tuples and sets, and how a list that a loop fills reads as a table."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Sequence
from typing import Any

from leaklint.interpreter import collecting
from leaklint.interpreter.core import (
    NONE,
    Call,
    Const,
    Context,
    Describe,
    Elements,
    Scalar,
    Table,
    Value,
    is_table,
    key_of,
)
from leaklint.interpreter.journal import State, Stateful, any_items, any_marks, first_set
from leaklint.interpreter.values import Slice, deep_marks, join, join_values
from leaklint.trace.combining import side_by_side, stacked
from leaklint.trace.data import Data, TableType, Varies, moves_with
from leaklint.trace.facts import Choose, Learn, Prediction, Ranking, Score
from leaklint.trace.kinds import Container, TimeKind, ValueKind
from leaklint.trace.marks import (
    NO_MARKS,
    Marks,
    has_mark,
    list_marks,
    outside_row,
    remove_marks,
    select_marks,
)
from leaklint.trace.rows import Cut, Overlap, Rows, Side, Source, overlap
from leaklint.trace.table_facts import Pieces, Timing

MAX_ITEMS = 400
MAX_NESTING = 3
MAX_SAMPLES = 8

LIST = TableType("builtins", Container.LIST)


class PythonContainer(Stateful, Value):
    """`more` stands for the elements that are not known one by one."""

    more: State[Value | None] = State(join_values, None)
    own: State[Marks] = State(any_marks, NO_MARKS)
    loops = repeats = 0
    """How deep in loops it was made; only deeper ones blur what is added."""
    _busy = False
    _added = False

    def strings(self) -> tuple[Sequence[str], bool]:
        """The strings that iterating gives, and whether it surely gives those and no others."""
        return [], False

    def was_added_to(self) -> bool:
        """Whether something was put in since this was last asked."""
        added, self._added = self._added, False
        return added

    @property
    def marks(self) -> Marks:
        return deep_marks(self)

    def marked(self, marks: Marks) -> Value:
        self.own |= marks
        return self

    def _absorb(self, value: Value) -> None:
        self._added = True
        self.more = join([self.more, value]) if self.more else value

    def _take(self, run: Context, value: Value, key: Value | None = None) -> Value:
        """An element depends on how its container was chosen or sorted, and on its key."""
        marks = remove_marks(Ranking, self.own) if self.own else self.own
        if key and key.marks:
            marks |= select_marks((Choose, Learn, Varies), key.marks)
        return value.marked(marks) if marks else value


def _common_sides(owner: object, branches: list[frozenset[Side] | None]) -> frozenset[Side] | None:
    known = [sides for sides in branches if sides is not None]
    return frozenset.intersection(*known) if known else None


class Seq(PythonContainer):
    """A list, tuple or set. It is not `sure` if some `items` may have been left out."""

    def _join_items(self, branches: list[list[Value]]) -> list[Value]:
        """What one branch removes is gone, since the others often ran because it was absent."""
        before = self.items
        if all(len(items) == len(before) for items in branches):
            return [join(options) for options in zip(*branches, strict=True)]
        kept = [old for old in before if all(old in items for items in branches)]
        added = any_items(self, [tuple(i for i in items if i not in before) for items in branches])
        self.sure = self.sure and not added
        return [*kept, *added][:MAX_ITEMS]

    category = ValueKind.LIST
    items: State[list[Value]] = State(_join_items)
    sure: State[bool] = State(lambda seq, branches: seq.sure and all(branches), True)
    each_of: State[Data | None] = State(first_set, None)
    """The table for each of whose rows a loop added one element."""
    history: State[Marks] = State(any_marks, NO_MARKS)
    """What the loops that filled it tell about its elements as rows. See `collecting.py`."""
    sides: State[frozenset[Side] | None] = State(_common_sides, None)
    """The sides that all rows lie on that loops added under a condition."""
    samples: State[tuple[collecting.Sample, ...]] = State(any_items, ())
    is_tuple: bool
    _source: Source | None = None
    _depth_is_known = False

    def __init__(
        self, items: Iterable[Value] = (), more: Value | None = None, *, is_tuple: bool = False
    ) -> None:
        self.__dict__.update(items=list(items), more=more, is_tuple=is_tuple)

    def made_in(self, run: Context) -> Seq:
        self.loops, self.repeats, self._depth_is_known = len(run.loops), run.repeats, True
        return self

    def spell_out(self, count: int) -> None:
        """In `[[] for _ in range(n)]`, each element is an object of its own, once `n` is known."""
        more = self.more
        if self.items or self.each_of or isinstance(more, Table) or not isinstance(more, Stateful):
            return
        if not remove_marks(Varies, more.marks):
            self.items, self.more = [copy.copy(more) for _ in range(count)], None

    def unpack(self, run: Context, count: int) -> Sequence[Value]:
        if count > 1:
            if not self.items and collecting.is_unknown_file(self.more):
                return [run.unknown("one of the files that a loop reads") for _ in range(count)]
            self.spell_out(count)
        return super().unpack(run, count)

    def in_step_with(self, others: Sequence[Value]) -> Seq:
        """Note that this has one element for each element of the others, as with `zip`."""
        for other in others:
            if isinstance(other, Seq):
                self.history |= other.history
            elif is_table(other):
                self.history |= collecting.of_the_rows(other.data.history)
        return self

    def __copy__(self) -> Seq:
        return self.like(self.items)

    def like(self, items: Iterable[Value]) -> Seq:
        twin = Seq(items, self.more, is_tuple=self.is_tuple)
        twin.own, twin.sure, twin._source = self.own, self.sure, self._source
        twin.each_of, twin.versions, twin.history = self.each_of, self.versions, self.history
        twin.sides = self.sides
        return twin

    def description(self, describe: Describe) -> dict[str, object]:
        found, closed = self.strings()
        parts = tuple([describe(part) for part in self.children() if not isinstance(part, Scalar)])
        data = self.as_data() if parts or self.holds_rows else None
        return {"parts": parts, "strings": tuple(found) if closed else None, "data": data}

    def strings(self) -> tuple[Sequence[str], bool]:
        found = [i.text for i in self.children() if isinstance(i, Scalar) and i.text is not None]
        return found, self.sure and len(found) == len(self.children())

    @property
    def closed(self) -> bool:
        return self.more is None and self.sure

    def children(self) -> list[Value]:
        return [*self.items, self.more] if self.more else self.items

    def truth(self) -> bool | None:
        return bool(self.items) if self.closed else None

    def as_data(self) -> Data | None:
        data = self._as_table(MAX_NESTING)
        # The pieces inside an element, such as the frames of one recording, are not rows.
        history = remove_marks(Pieces, data.history) if self.more else data.history
        rows = data.rows.on(*self.sides) if self.sides and not self.items else data.rows
        return data._replace(rows=rows, type=LIST, history=history | self.history)

    def _as_table(self, depth: int) -> Data:
        if self._numbers:
            return Data.positions_in(self._numbers)
        nested = {id(c): c for c in self.children() if isinstance(c, Table | PythonContainer)}
        found = (
            child._as_table(depth - 1) if type(child) is Seq else child.as_data()
            for child in (nested.values() if depth else ())
        )
        parts = list(filter(None, found))
        plain = [c for c in self.children() if isinstance(c, Scalar) or not parts]
        loose = self.own.union(*(child.marks for child in plain))
        if self.each_of and not any(p.rows.sources & self.each_of.rows.sources for p in parts):
            marks = loose.union(*(outside_row(part.marks) for part in parts))
            return self.each_of.vector(marks).as_table().collected()
        if self.more and parts and self._sums_up(parts[-1]):
            loose = loose.union(*(remove_marks(Timing, outside_row(part.marks)) for part in parts))
        elif parts:
            aligned = all(_line_up(part, parts[0]) for part in parts)
            whole = side_by_side(parts) if aligned and len(parts) > 1 else stacked(parts)
            if self.more and _windowed(whole):
                whole = whole.on(whole.rows.over_all_turns())
            whole = whole.plus(outside_row(loose))._replace(positions=whole.positions)
            return whole.collected() if self.more else whole._replace(frame=False)
        self._source = self._source or Source(None, "a list")
        return Data.of(self._source, frame=False).plus(loose)

    @property
    def _numbers(self) -> Rows | None:
        """The rows whose numbers it lists."""
        return self.more.numbers if isinstance(self.more, Scalar) and not self.items else None

    def _sums_up(self, element: Data) -> bool:
        """Whether each element makes one new row from a whole table: an image, or an entity."""
        if element.positions or _windowed(element):
            return False
        per_entity = element.rows != element.rows.over_all_turns()
        # A list that has been summed up once holds rows from then on, but the same ones.
        by_row = self.holds_rows and not self._source
        return per_entity or not (element.single or by_row)

    def elements(self, run: Context) -> Elements:
        known = [self._take(run, item) for item in self.items]
        return Elements(known, self.more and self._take(run, self.more))

    def item(self, run: Context, key: Value) -> Value:
        if isinstance(key, Const) and isinstance(key.value, int):
            inside = -len(self.items) <= key.value < len(self.items)
            if inside and self.sure and (key.value >= 0 or self.more is None):
                return self._take(run, self.items[key.value], key)
        if isinstance(key, Slice):
            return self._slice(run, key)
        if isinstance(key, ElementKey):
            return key
        if is_table(key):
            return self._filter(run, key)
        if not self.children():
            return run.unknown("an element of an empty list", self.own)
        for loop in list_marks(Varies, key.marks) if self.more else ():
            if self.more and loop in run.records:
                run.records[loop].append(self.more)
        if isinstance(self.more, Seq) and key.marks:
            moves_with(key.marks, *cuts_between(self.more))
        return self._take(run, collecting.numbered(join(self.children()), key), key)

    def _filter(self, run: Context, key: Table) -> Value:
        data = self.as_data()
        if data and (key.data.positions or self.holds_rows):
            return Table(data).item(run, key)
        return self._some(key.marks)

    @property
    def holds_rows(self) -> bool:
        """Whether this list was filled one row at a time, or has been used as a table."""
        cells = self.more.children() if isinstance(self.more, Seq) else [self.more]
        filled = any(is_table(c) and c.data.single for c in cells)
        return filled or any((self._source, self.each_of, self._numbers))

    @property
    def lists_columns(self) -> bool:
        """Whether each element is a whole column of one table."""
        columns = [c.data for c in self.children() if is_table(c)]
        aligned = all(c.series and not c.single and c.rows == columns[0].rows for c in columns)
        return bool(columns) and aligned and not has_mark(Prediction, self.marks)

    def _slice(self, run: Context, key: Slice) -> Value:
        if self.holds_rows and not key.whole and (data := self.as_data()):
            return Table(data).item(run, key)
        bounds: list[Any] = [
            b.value if isinstance(b, Const) else b for b in (key.start, key.stop, key.step)
        ]
        if self.closed and all(b is None or isinstance(b, int) for b in bounds) and bounds[2] != 0:
            return self.like(self.items[slice(*bounds)]).marked(key.marks)
        return self.like(self.items) if key.whole else self._some(key.marks)

    def _some(self, marks: Marks) -> Value:
        some = self.like(self.items)
        some.sure = False
        return some.marked(outside_row(marks))

    def set_item(self, run: Context, key: Value, value: Value) -> None:
        index = key.value if isinstance(key, Const) else None
        if isinstance(index, int) and -len(self.items) <= index < len(self.items):
            self.items = list(self.items)
            self.items[index], self._added = value, True
        else:
            self._absorb(value)

    def note_element(self, run: Context, value: Value) -> None:
        loops = run.loops[self.loops :]
        if not loops:
            return
        news = NO_MARKS.union(*(loop.history for loop in loops))
        if self._depth_is_known:
            news |= collecting.repeated_label(run, value)
            found = collecting.sample_in(run, value, loops)
            if found and collecting.is_copy(run, value, found, self.samples):
                news |= collecting.copies(run, value)
            elif found:
                self.samples = (*self.samples[-MAX_SAMPLES:], found[0])
        else:
            news = remove_marks(Pieces, news)
        sides = frozenset(side for loop, side in run.sides_taken if loop in loops)
        if sides and (row := collecting.row_of(value, loops[-1])):
            news |= collecting.parted(run, row.on(row.rows, news), sides)
        self.sides = _common_sides(self, [self.sides, sides])
        if not news <= self.history:
            self.history |= news

    def add(self, run: Context, value: Value) -> None:
        self.note_element(run, value)
        self.own |= select_marks((Learn, Choose), run.condition)
        if len(run.loops) > self.loops:
            self.each_of = run.loops[self.loops].row
        if run.repeats > self.repeats or self.more or len(self.items) >= MAX_ITEMS:
            self._absorb(value)
        else:
            self.items, self._added = [*self.items, value], True

    def extend(self, run: Context, other: Value) -> None:
        known, more = Elements((), other) if isinstance(other, Table) else other.elements(run)
        self.items, self._added = [*self.items, *known[: MAX_ITEMS - len(self.items)]], True
        self.own |= other.own
        for value in known[:MAX_SAMPLES]:
            self.note_element(run, value)
        self.in_step_with([other])
        if more and self.sides:
            self.sides = frozenset()
        self.sure = self.sure and getattr(other, "sure", True)
        if is_table(more) and is_table(self.more) and not run.loops and _apart(self.more, more):
            # `train_texts + test_texts` has the rows of both.
            self.more, self.each_of = Table(stacked([self.more.data, more.data])), None
        elif more:
            self._absorb(more)

    def remove(self, run: Context, value: Value) -> None:
        self.own |= select_marks((Learn, Choose), run.condition | value.marks)
        kept = [item for item in self.items if key_of(item) != key_of(value)]
        if not isinstance(value, Const):
            self.sure = False
        elif isinstance(self.more, OtherNames) and value.text:
            self.more = OtherNames(self.more.listed | {value.text})
        self.items = kept

    def method(self, call: Call) -> Value:
        run, first = call.run, call.get(0)
        match call.name:
            case "append" | "add" | "insert" if call.args:
                self.add(run, call.args[-1])
            case "extend" | "update" if first:
                self.extend(run, first)
            case "remove" | "discard" if first:
                self.remove(run, first)
            case "pop":
                taken = self.item(run, first or Const(-1))
                self.items = [item for item in self.items if item is not taken]
                return taken.marked(run.catalogue.hooks.end_taken(run, self.own))
            case "sort":
                self.own |= run.catalogue.hooks.ranked(call, self.marks) | select_marks(
                    Learn, self.marks
                )
                self.sure = False
            case "reverse":
                self.items = self.items[::-1]
            case "copy":
                return self.like(self.items)
            case "index":
                return Scalar(remove_marks(Score, call.marks))
            case _:
                methods = run.catalogue.list_methods
                return (methods.get(call.name) or methods["__other__"])(call.to(self))
        return NONE

    def attribute(self, run: Context, name: str) -> Value:
        return run.catalogue.list_methods["__getattr__"](Call(run, name, receiver=self))

    @property
    def _lists_parts(self) -> bool:
        """As `[train, test]` does, where each place has its own meaning."""
        return self.closed and all(isinstance(item, Table | Seq) for item in self.items)

    def join(self, other: Value) -> Value | None:
        if not isinstance(other, Seq) or self._busy:
            return None
        alike = len(self.items) == len(other.items)
        if self.is_tuple and other.is_tuple and self.closed and other.closed and not alike:
            return None
        self._busy = True
        if alike and (self.is_tuple or (self._lists_parts and other._lists_parts)):
            both = self.like(join(pair) for pair in zip(self.items, other.items, strict=True))
        else:
            by_key = {key_of(item): item for item in (*self.items, *other.items)}
            both = self.like(list(by_key.values())[:MAX_ITEMS])
            both.sure = self.sure and other.sure and len(self.items) == len(by_key)
        if other.more:
            both._absorb(other.more)
        self._busy = False
        both.history |= other.history
        return both.marked(other.own)


def _apart(first: Table, second: Table) -> bool:
    return overlap(first.data.rows, second.data.rows) is Overlap.NO


def _line_up(a: Data, b: Data) -> bool:
    """`(x[i], y[i])` is one sample, even if the two come from different files."""
    one_sample = a.single and b.single and a.turn is not None and a.turn is b.turn
    return a.rows == b.rows or (one_sample and a.rows.sides == b.rows.sides)


def _windowed(data: Data) -> bool:
    return any(timing.kind == TimeKind.WINDOW for timing in list_marks(Timing, data.marks))


class OtherNames(Scalar):
    """In a list of names that is not known in full, stands for all that are not `listed`."""

    def __init__(self, listed: frozenset[str], marks: Marks = NO_MARKS) -> None:
        super().__init__(marks)
        self.listed = listed

    def join(self, other: Value) -> Value | None:
        if isinstance(other, OtherNames):
            return OtherNames(self.listed | other.listed, self.own | other.own)
        return super().join(other)


class ElementKey(Seq):
    """A key that holds the very elements that it picks from a list."""


def pair(*values: Value) -> Seq:
    """A tuple."""
    return Seq(values, is_tuple=True)


def cuts_between(element: Seq) -> frozenset[Cut]:
    """The cuts that part the tables in `(train, test)`, or in `(number, (train, test))`."""
    inner = (i for item in element.items for i in (item.items if type(item) is Seq else [item]))
    sides = {side for item in inner if is_table(item) for side in item.data.rows.sides}
    return frozenset(side.cut for side in sides if side.other in sides)


def strings(value: Value | None) -> tuple[Sequence[str], bool]:
    """The column names that a value gives, and whether those are surely all of them."""
    if isinstance(value, Scalar) and value.text is not None:
        return [value.text], True
    return value.strings() if isinstance(value, PythonContainer) else ([], False)
