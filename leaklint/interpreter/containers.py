"""Lists, tuples, sets and dicts."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from leaklint.interpreter import choices
from leaklint.interpreter.call import Call
from leaklint.interpreter.syntax import adds_to_entry
from leaklint.interpreter.values import (
    NONE,
    Const,
    Elements,
    Scalar,
    Slice,
    Table,
    Value,
    deep_marks,
    join,
    key_of,
    text_of,
)
from leaklint.trace.data import Data, side_by_side, stacked
from leaklint.trace.facts import Choose, Learn, Prediction, Ranking, Score, Timing
from leaklint.trace.kinds import LearnKind, Statistic, TimeKind
from leaklint.trace.marks import (
    ANY,
    NO_MARKS,
    Marks,
    Origin,
    Varies,
    has_mark,
    list_marks,
    outside_row,
    pooled_by,
    remove_marks,
    select_marks,
)
from leaklint.trace.rows import Source

if TYPE_CHECKING:
    from leaklint.interpreter.run import Run

MAX_ITEMS = 400
MAX_NESTING = 3


class Container(Value):
    """`more` stands for the elements that are not known one by one."""

    more: Value | None = None
    _busy = False

    @property
    def marks(self) -> Marks:
        return deep_marks(self)

    def marked(self, marks: Marks) -> Value:
        self.own |= marks
        return self

    def _absorb(self, value: Value) -> None:
        self.more = join([self.more, value]) if self.more else value

    def _take(self, run: Run, value: Value, key: Value | None = None) -> Value:
        """An element depends on how its container was chosen or sorted, and on its key."""
        marks = remove_marks(Ranking, self.own) if self.own else self.own
        if key and key.marks:
            marks |= select_marks((Choose, Learn, Varies), key.marks)
        return value.marked(marks) if marks else value


class Seq(Container):
    """A list, tuple or set. It is not `sure` if some `items` may have been left out."""

    each_of: Data | None = None
    """The table for each of whose rows a loop added one element."""
    loops = repeats = branches = 0
    """How deep in loops and branches the list was made; only deeper ones blur what is added."""
    labels = False
    """Whether this is a table's own, immutable list of column names."""

    def __init__(
        self, items: Iterable[Value] = (), more: Value | None = None, *, is_tuple: bool = False
    ) -> None:
        self.items = list(items)
        self.more = more
        self.is_tuple = is_tuple
        self.sure = True
        self._source: Source | None = None

    def __copy__(self) -> Seq:
        return self.like(self.items)

    def like(self, items: Iterable[Value]) -> Seq:
        twin = Seq(items, self.more, is_tuple=self.is_tuple)
        twin.own, twin.sure, twin._source = self.own, self.sure, self._source
        twin.each_of = self.each_of
        return twin

    @property
    def closed(self) -> bool:
        return self.more is None and self.sure

    def children(self) -> list[Value]:
        return [*self.items, self.more] if self.more else self.items

    def truth(self) -> bool | None:
        return bool(self.items) if self.closed else None

    def as_data(self) -> Data | None:
        return self._as_table(MAX_NESTING)

    def _as_table(self, depth: int) -> Data | None:
        nested = {id(c): c for c in self.children() if isinstance(c, Table | Seq | Mapping)}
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
            aligned = all(part.rows == parts[0].rows for part in parts)
            whole = side_by_side(parts) if aligned and len(parts) > 1 else stacked(parts)
            if self.more and _windowed(whole):
                whole = whole.on(whole.rows.over_all_turns())
            whole = whole.plus(outside_row(loose))._replace(positions=whole.positions)
            return whole.collected() if self.more else whole._replace(frame=False)
        self._source = self._source or Source(None, "a list")
        return Data.of(self._source, frame=False).plus(loose)

    def _sums_up(self, element: Data) -> bool:
        """Whether each element makes one new row from a whole table: an image, or an entity."""
        if element.positions or _windowed(element):
            return False
        per_entity = element.rows != element.rows.over_all_turns()
        return per_entity or not (element.single or self.holds_rows)

    def elements(self, run: Run) -> Elements:
        known = [self._take(run, item) for item in self.items]
        return Elements(known, self.more and self._take(run, self.more))

    def item(self, run: Run, key: Value) -> Value:
        if isinstance(key, Const) and isinstance(key.value, int):
            inside = -len(self.items) <= key.value < len(self.items)
            if inside and self.sure and (key.value >= 0 or self.more is None):
                return self._take(run, self.items[key.value], key)
        if isinstance(key, Slice):
            return self._slice(run, key)
        if isinstance(key, ColumnMask):
            return key
        if isinstance(key, Table) and key.known:
            return self._filter(run, key)
        if not self.children():
            return run.unknown("an element of an empty list", self.own)
        return self._take(run, join(self.children()), key)

    def _filter(self, run: Run, key: Table) -> Value:
        data = self.as_data()
        if data and (key.data.positions or self.holds_rows):
            return Table(data).item(run, key)
        return self._some(key.marks)

    @property
    def holds_rows(self) -> bool:
        """Whether this list was filled one row at a time, or has been used as a table."""
        cells = self.more.children() if isinstance(self.more, Seq) else [self.more]
        filled = any(isinstance(c, Table) and c.known and c.data.single for c in cells)
        return filled or self._source is not None or self.each_of is not None

    @property
    def lists_columns(self) -> bool:
        """Whether each element is a whole column of one table."""
        columns = [c.data for c in self.children() if isinstance(c, Table) and c.known]
        aligned = all(c.series and not c.single and c.rows == columns[0].rows for c in columns)
        return bool(columns) and aligned and not has_mark(Prediction, self.marks)

    def _slice(self, run: Run, key: Slice) -> Value:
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

    def set_item(self, run: Run, key: Value, value: Value) -> None:
        index = key.value if isinstance(key, Const) else None
        if isinstance(index, int) and -len(self.items) <= index < len(self.items):
            self.items[index] = value
        else:
            self._absorb(value)

    def add(self, run: Run, value: Value) -> None:
        self.own |= select_marks((Learn, Choose), run.condition)
        if len(run.loops) > self.loops:
            self.each_of = run.loops[self.loops].row
        if run.repeats > self.repeats or self.more or len(self.items) >= MAX_ITEMS:
            self._absorb(value)
        else:
            self.items.append(value)
            self.sure = self.sure and run.branches <= self.branches

    def extend(self, run: Run, other: Value) -> None:
        known, more = Elements((), other) if isinstance(other, Table) else other.elements(run)
        self.items.extend(known[: MAX_ITEMS - len(self.items)])
        self.own |= other.own
        self.sure = self.sure and getattr(other, "sure", True)
        if more:
            self._absorb(more)

    def remove(self, run: Run, value: Value) -> None:
        self.own |= select_marks((Learn, Choose), run.condition | value.marks)
        kept = [item for item in self.items if key_of(item) != key_of(value)]
        if not isinstance(value, Const):
            self.sure = False
        elif isinstance(self.more, OtherColumn) and value.text:
            self.more = OtherColumn(self.more.listed | {value.text})
        self.items = kept

    def method(self, call: Call) -> Value:
        run, first = call.run, call.get(0)
        match call.name:
            case "append" | "add" | "insert" if call.args and not self.labels:
                self.add(run, call.args[-1])
            case "extend" | "update" if first:
                self.extend(run, first)
            case "remove" | "discard" if first:
                self.remove(run, first)
            case "drop" | "difference" if first:
                left = self.like(self.items)
                for gone in first.children() if isinstance(first, Seq) else [first]:
                    left.remove(run, gone)
                return left.marked(first.own)
            case "isin" if first and self.labels:
                return ColumnMask(self, first)
            case "union" | "append" if first:
                both = self.like(self.items)
                both.extend(run, first)
                return both
            case "pop":
                taken = self.item(run, first or Const(-1))
                self.items = [item for item in self.items if item is not taken]
                return taken.marked(choices.winner(run, self.own))
            case "sort":
                self.own |= choices.rank(call, self.marks) | select_marks(Learn, self.marks)
                self.sure = False
            case "reverse":
                self.items.reverse()
            case "copy" | "tolist" | "to_list" | "to_numpy" | "unique" | "astype" | "collect":
                return self.like(self.items)
            case "index":
                return Scalar(remove_marks(Score, call.marks))
            case _:
                data = self.as_data() if call.name in run.catalogue.table_methods else None
                if data and not self.labels:
                    return Table(data).method(call.to(Table(data)))
                return Scalar(self.marks | call.marks)
        return NONE

    def attribute(self, run: Run, name: str) -> Value:
        return self if name == "values" else Scalar(self.marks)

    def join(self, other: Value) -> Value | None:
        if not isinstance(other, Seq) or self._busy:
            return None
        self._busy = True
        if self.is_tuple and len(self.items) == len(other.items):
            both = self.like(join(pair) for pair in zip(self.items, other.items, strict=True))
        else:
            by_key = {key_of(item): item for item in (*self.items, *other.items)}
            both = self.like(list(by_key.values())[:MAX_ITEMS])
            both.sure = self.sure and other.sure and len(self.items) == len(by_key)
        if other.more:
            both._absorb(other.more)
        self._busy = False
        return both.marked(other.own)


def _windowed(data: Data) -> bool:
    return any(timing.kind == TimeKind.WINDOW for timing in list_marks(Timing, data.marks))


class OtherColumn(Scalar):
    """Among a table's column names, the one that stands for all that are not `listed`."""

    def __init__(self, listed: frozenset[str], marks: Marks = NO_MARKS) -> None:
        super().__init__(marks)
        self.listed = listed


class ColumnMask(Seq):
    """`columns == name` or `columns.isin(names)`, as the names for which it holds."""

    def __init__(self, columns: Seq, wanted: Value, *, inverse: bool = False) -> None:
        listed = wanted.children() if isinstance(wanted, Seq) else [wanted]
        super().__init__(listed)
        self.columns, self.wanted, self.inverse = columns, wanted, inverse
        if inverse:
            gone, closed = strings(wanted)
            self.items = [item for item in columns.items if text_of(item) not in gone]
            self.sure = columns.sure and closed
            if isinstance(columns.more, OtherColumn):
                self.more = OtherColumn(columns.more.listed.union(gone))


class Mapping(Container):
    def __init__(self, entries: Iterable[tuple[Value, Value]] = ()) -> None:
        self.entries: dict[Hashable, tuple[Value, Value]] = {}
        self.other_keys: Value | None = None
        for key, value in entries:
            self.put(key, value)

    def __copy__(self) -> Mapping:
        twin = Mapping()
        twin.update(self)
        return twin

    def put(self, key: Value, value: Value) -> None:
        if isinstance(key, Scalar) and len(self.entries) < MAX_ITEMS:
            self.entries[key.key] = key, value
        else:
            self._absorb(value)
            self.other_keys = join([self.other_keys, key]) if self.other_keys else key

    def update(self, other: Value) -> None:
        if isinstance(other, Mapping):
            self.entries.update(other.entries)
            self.own |= other.own
            self.other_keys = self.other_keys or other.other_keys
            if other.more:
                self._absorb(other.more)
        else:
            self._absorb(Scalar(other.marks))

    @property
    def closed(self) -> bool:
        return self.more is None and all(type(key) is Const for key, _ in self.entries.values())

    @property
    def named(self) -> dict[str, Value]:
        """The entries whose keys are known strings."""
        pairs = self.entries.values()
        return {k.text: v for k, v in pairs if isinstance(k, Const) and k.text is not None}

    @property
    def contents(self) -> list[Value]:
        return [value for _, value in self.entries.values()] + ([self.more] if self.more else [])

    def children(self) -> Iterable[Value]:
        return [*self.contents, *(key for key, _ in self.entries.values())]

    def truth(self) -> bool | None:
        return bool(self.entries) if self.closed else None

    def as_data(self) -> Data | None:
        if self._busy:
            return None
        self._busy = True
        tables = [value.as_data() for value in self.contents if isinstance(value, Table)]
        self._busy = False
        if not (first := next(filter(None, tables), None)):
            return None
        data = first.select(())
        for name, value in self.named.items():
            data = data.assign(name, value.marks)
        return data if self.closed else data._replace(rest=outside_row(self.marks))

    def item(self, run: Run, key: Value) -> Value:
        if (entry := self.entries.get(key_of(key))) is not None:
            return self._take(run, entry[1], key)
        if isinstance(key, Const):
            open_entries = [v for k, v in self.entries.values() if not isinstance(k, Const)]
            options = open_entries + ([self.more] if self.more else [])
        else:
            options = self.contents
        if not options:
            return run.unknown("an entry that is not known", self.own)
        value = self._take(run, join(options), key)
        # Looking up each row's value in a dict gives a column.
        if isinstance(key, Table) and key.known and (isinstance(value, Scalar) or self.more):
            return Table(key.data.plus(run.applied(outside_row(value.marks))))
        return value

    def set_item(self, run: Run, key: Value, value: Value) -> None:
        if (
            isinstance(key, Table)
            and key.known
            and key.data.single
            and adds_to_entry(run.statement)
        ):
            self.more = _tally(run, key.data, value)
        else:
            self.put(key, value)

    def _keys(self) -> Seq:
        keys = Seq((key for key, _ in self.entries.values()), self.other_keys)
        if self.more and not keys.more:
            keys.more = Scalar()
        keys.own = self.own
        return keys

    def elements(self, run: Run) -> Elements:
        return self._keys().elements(run)

    def attribute(self, run: Run, name: str) -> Value:
        return self.named.get(name) or Scalar(self.marks)

    def set_attribute(self, run: Run, name: str, value: Value) -> None:
        self.put(Const(name), value)

    def method(self, call: Call) -> Value:
        run, first = call.run, call.get(0)
        match call.name:
            case "keys":
                return self._keys()
            case "values":
                return Seq((v for _, v in self.entries.values()), self.more).marked(self.own)
            case "items":
                pairs = (Seq(pair, is_tuple=True) for pair in self.entries.values())
                more = self.more and Seq([self.other_keys or Scalar(), self.more], is_tuple=True)
                return Seq(pairs, more).marked(self.own)
            case "get" | "pop" | "setdefault" if first:
                if self.closed and isinstance(first, Const) and first.key not in self.entries:
                    if call.name == "setdefault":
                        self.put(first, call.get(1) or NONE)
                    return call.get(1) or NONE
                value = self.item(run, first)
                if call.name == "pop":
                    self.entries.pop(key_of(first), None)
                return value
            case "update":
                for other in call.args:
                    self.update(other)
                self.update(Mapping((Const(k), v) for k, v in call.kwargs.items()))
                return NONE
            case "copy":
                return self.__copy__()
        return Scalar(self.marks | call.marks)

    def join(self, other: Value) -> Value | None:
        if not isinstance(other, Mapping) or self._busy:
            return None
        self._busy = True
        both = other.__copy__()
        for key, value in self.entries.values():
            twin = both.entries.get(key_of(key))
            both.put(key, join([value, twin[1]]) if twin else value)
        self._busy = False
        return both.marked(self.own)


def _tally(run: Run, keys: Data, value: Value) -> Scalar:
    """`totals[key] += ...` in a loop over rows is a statistic for each key."""
    what = Statistic.TOTAL if has_mark(Origin, value.marks) else Statistic.COUNT
    by = frozenset([keys.name or ANY])
    rows = keys._replace(single=False)
    learn = Learn(
        run.site,
        LearnKind.STATISTIC,
        rows,
        "",
        "",
        what,
        by=by,
        certain=keys.certain,
        statistic=what,
    )
    return Scalar(pooled_by(remove_marks(Varies, value.marks), run.trace.add(learn)))


def pair(*values: Value) -> Seq:
    """A tuple."""
    return Seq(values, is_tuple=True)


def strings(value: Value | None) -> tuple[Sequence[str], bool]:
    """The column names that a value gives, and whether those are surely all of them."""
    if isinstance(value, Scalar) and value.text is not None:
        return [value.text], True
    if isinstance(value, Mapping):
        return list(value.named), value.closed
    if isinstance(value, Seq):
        found = [i.text for i in value.children() if isinstance(i, Scalar) and i.text is not None]
        return found, value.sure and len(found) == len(value.children())
    return [], False
