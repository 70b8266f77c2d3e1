"""Dicts."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence

from leaklint.interpreter.alternatives import tables_in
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
from leaklint.interpreter.journal import State
from leaklint.interpreter.lists import MAX_ITEMS, PythonContainer, Seq
from leaklint.interpreter.lookahead import adds_to_entry
from leaklint.interpreter.values import Either, join, join_members, join_values
from leaklint.trace.data import UNKNOWN_TYPE, Data
from leaklint.trace.facts import Choose
from leaklint.trace.kinds import ValueKind
from leaklint.trace.marks import outside_row, select_marks
from leaklint.trace.node import EMPTY

Entries = dict[Hashable, tuple[Value, Value]]


def _join_entries(owner: object, branches: list[Entries]) -> Entries:
    keys = {key: entry[0] for entries in branches for key, entry in entries.items()}
    values = join_members(owner, [{k: v for k, (_, v) in each.items()} for each in branches])
    return {key: (keys[key], value) for key, value in values.items()}


class Dict(PythonContainer):
    category = ValueKind.DICT
    entries: State[Entries] = State(_join_entries, EMPTY)
    other_keys: State[Value | None] = State(join_values, None)

    def __init__(self, entries: Iterable[tuple[Value, Value]] = ()) -> None:
        for key, value in entries:
            self.put(key, value)

    def __copy__(self) -> Dict:
        twin = Dict()
        twin.update(self)
        return twin

    def put(self, key: Value, value: Value) -> None:
        if isinstance(key, Scalar) and len(self.entries) < MAX_ITEMS:
            self.entries, self._added = {**self.entries, key.key: (key, value)}, True
        else:
            self._absorb(value)
            self.other_keys = join([self.other_keys, key]) if self.other_keys else key

    def update(self, other: Value) -> None:
        if isinstance(other, Dict):
            self.entries, self._added = {**self.entries, **other.entries}, True
            self.own |= other.own
            self.other_keys = self.other_keys or other.other_keys
            if other.more:
                self._absorb(other.more)
        else:
            self._absorb(Scalar(other.marks))

    @property
    def closed(self) -> bool:
        return self.more is None and all(type(key) is Const for key, _ in self.entries.values())

    def holds(self, key: Const) -> bool | None:
        """Whether there is an entry for a key, if that can be told."""
        return key.key in self.entries or (False if self.closed else None)

    @property
    def named(self) -> dict[str, Value]:
        """The entries whose keys are known strings."""
        pairs = self.entries.values()
        return {k.text: v for k, v in pairs if isinstance(k, Const) and k.text is not None}

    @property
    def contents(self) -> list[Value]:
        return [value for _, value in self.entries.values()] + ([self.more] if self.more else [])

    def strings(self) -> tuple[Sequence[str], bool]:
        return list(self.named), self.closed

    def description(self, describe: Describe) -> dict[str, object]:
        return {"strings": tuple(self.named) if self.closed else None, "data": self.as_data()}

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
        data = first.select(())._replace(type=UNKNOWN_TYPE)
        for name, value in self.named.items():
            data = data.assign(name, value.marks)
        return data if self.closed else data._replace(rest=outside_row(self.marks))

    def item(self, run: Context, key: Value) -> Value:
        if (entry := self.entries.get(key_of(key))) is not None:
            return self._take(run, entry[1], key)
        if isinstance(key, Const):
            open_entries = [v for k, v in self.entries.values() if not isinstance(k, Const)]
            options = open_entries + ([self.more] if self.more else [])
        else:
            options = self.contents
        if not options:
            return run.unknown("an entry that is not known", self.own)
        if all(type(each) is Dict for each in options) and adds_to_entry(run.site.statement):
            # In `counts[label][word] += 1`, any of the inner dicts may be the one that counts.
            return Either(options)
        value = self._take(run, join(options), key)
        if isinstance(value, Dict) and is_table(key) and key.data.rows.source.opaque:
            # In `results[k]["recall"] = ...`, a key of which nothing is known is no column.
            return value
        # Looking up each row's value in a dict gives a column.
        if is_table(key) and (isinstance(value, Scalar) or self.more):
            column = key.data.plus(run.applied(outside_row(value.marks)))
            unsure = any(not data.certain for data in tables_in(value))
            return Table(column._replace(certain=False) if unsure else column)
        return value

    def set_item(self, run: Context, key: Value, value: Value) -> None:
        if (
            isinstance(key, Table)
            and key.known
            and key.data.single
            and adds_to_entry(run.site.statement)
        ):
            self.more = run.catalogue.hooks.tally(run, key.data, value, self.loops)
        else:
            self.put(key, value)

    def _keys(self) -> Seq:
        keys = Seq((key for key, _ in self.entries.values()), self.other_keys)
        if self.more and not keys.more:
            keys.more = Scalar()
        keys.own = self.own
        return keys

    def elements(self, run: Context) -> Elements:
        return self._keys().elements(run)

    def attribute(self, run: Context, name: str) -> Value:
        return self.named.get(name) or Scalar(self.marks)

    def set_attribute(self, run: Context, name: str, value: Value) -> None:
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
                    self.entries = {k: v for k, v in self.entries.items() if k != key_of(first)}
                return value
            case "update":
                for other in call.args:
                    self.update(other)
                self.update(Dict((Const(k), v) for k, v in call.kwargs.items()))
                self.own |= select_marks(Choose, run.condition)
                return NONE
            case "copy":
                return self.__copy__()
        return Scalar(self.marks | call.marks)

    def join(self, other: Value) -> Value | None:
        if not isinstance(other, Dict) or self._busy:
            return None
        self._busy = True
        both = other.__copy__()
        for key, value in self.entries.values():
            twin = both.entries.get(key_of(key))
            both.put(key, join([value, twin[1]]) if twin else value)
        if self.more:
            both._absorb(self.more)
        self._busy = False
        return both.marked(self.own)
