"""Settings as values: a mapping that is read by key or by attribute."""

from __future__ import annotations

from collections.abc import Hashable
from itertools import islice

from leaklint.interpreter.core import NONE, Call, Const, Context, Scalar, Value, key_of
from leaklint.interpreter.dicts import Dict
from leaklint.interpreter.lists import MAX_ITEMS, Seq
from leaklint.interpreter.values import FromSettings, Likely, is_fixed, text_of, text_value
from leaklint.libraries.settings import parsing
from leaklint.libraries.storage.streams import path_of
from leaklint.trace.marks import ANY, NO_MARKS


class LikelyList(Seq):
    """A list that a run may replace."""

    def truth(self) -> bool | None:
        return None


class SettingsMap(Dict):
    """It is `overridable` if a run may give other values, or more of them."""

    def __init__(self, *, overridable: bool) -> None:
        super().__init__()
        self.overridable = overridable
        self._missing: dict[Hashable, Value] = {}

    def __copy__(self) -> SettingsMap:
        twin = SettingsMap(overridable=self.overridable)
        twin.update(self)
        twin._missing = self._missing
        return twin

    @property
    def closed(self) -> bool:
        return not self.overridable and super().closed

    def join(self, other: Value) -> Value | None:
        both = super().join(other)
        if type(both) is Dict:
            return wrapped(both, overridable=True)
        return both

    def item(self, run: Context, key: Value) -> Value:
        if isinstance(key, Const) and key.key not in self.entries:
            if key.key not in self._missing:
                self._missing[key.key] = unknown_setting(run)
            missing = self._missing[key.key]
            return missing.marked(self.own) if self.own else missing
        return super().item(run, key)

    def attribute(self, run: Context, name: str) -> Value:
        return self if name == "__dict__" else self.item(run, Const(name))

    def merge(self, other: Value, depth: int = 0) -> None:
        """Take over another mapping's values, section by section."""
        if not isinstance(other, Dict):
            self.loosen()
            return
        for key, new in other.entries.values():
            old = self.entries.get(key_of(key), (key, None))[1]
            if isinstance(old, Dict) and isinstance(new, Dict) and depth < parsing.MAX_DEPTH:
                section = wrapped(old, overridable=self.overridable)
                section.merge(new, depth + 1)
                self.put(key, section)
            else:
                self.put(key, new)
        if not other.closed:
            self.loosen()

    def loosen(self) -> None:
        """Something that is not known may have overridden any value."""
        self.overridable = True
        self.entries = {k: (key, likely(value)) for k, (key, value) in self.entries.items()}

    def method(self, call: Call) -> Value:
        run, first = call.run, call.get(0)
        match call.name:
            case "get" | "pop" | "getint" | "getfloat" | "getboolean" if isinstance(first, Const):
                return self._get(call, first)
            case "to_dict" | "as_dict" | "toDict" | "clone":
                return self.__copy__()
            case "merge_from_file" | "merge_from_other_cfg" | "merge_from_list" | "merge_with":
                self.merge(from_file(run, first or NONE) or first or NONE)
                return NONE
            case "update" if first and not isinstance(first, Dict):
                self.loosen()
                return NONE
        stored = self.named.get(call.name)
        return (
            stored.call(call) if stored and not hasattr(dict, call.name) else super().method(call)
        )

    def _get(self, call: Call, key: Const) -> Value:
        if key.key not in self.entries:
            default = call.get(1, "default", "fallback")
            if self.closed:
                return default or NONE
            return likely(default) if default else self.item(call.run, key)
        if call.name in ("get", "pop"):
            return super().method(call)
        return Scalar(key=hash((call.name, key_of(self.item(call.run, key)))))


def unknown_setting(run: Context) -> Value:
    return run.unknown("a setting whose value is not known")


def wrapped(mapping: Dict, *, overridable: bool) -> SettingsMap:
    result = SettingsMap(overridable=overridable or not mapping.closed)
    result.update(mapping)
    return result


def likely(value: Value, depth: int = 0) -> Value:
    """`value` as a default that a run may override."""
    if is_fixed(value):
        return Scalar() if value.value is None else Likely(value.value, value.own)
    if depth < parsing.MAX_DEPTH and type(value) is Seq and value.closed:
        if not all(isinstance(item, Scalar) for item in value.items):
            return value
        return LikelyList(map(likely, value.items), None if value.items else Scalar())
    if depth < parsing.MAX_DEPTH and isinstance(value, SettingsMap) and not value.overridable:
        twin = SettingsMap(overridable=True)
        twin.entries = {k: (key, likely(v, depth + 1)) for k, (key, v) in value.entries.items()}
        return twin
    return value


def as_value(run: Context, plain: object, *, overridable: bool) -> Value:
    """Parsed data as the program sees it. `ANY` in a text is a part that is not known."""
    if isinstance(plain, dict):
        mapping = SettingsMap(overridable=overridable or len(plain) > MAX_ITEMS)
        mapping.entries = {
            (name,): (Const(name), as_value(run, inner, overridable=overridable))
            for name, inner in islice(plain.items(), MAX_ITEMS)
        }
        return mapping
    if isinstance(plain, list) and len(plain) <= MAX_ITEMS and (plain or not overridable):
        items = [as_value(run, inner, overridable=overridable) for inner in plain]
        return LikelyList(items) if overridable else Seq(items)
    if isinstance(plain, str) and ANY in plain:
        return unknown_setting(run) if plain == ANY else text_value(plain, NO_MARKS, None)
    if isinstance(plain, str | int | float):
        return Likely(plain) if overridable else FromSettings(plain)
    return NONE if plain is None and not overridable else unknown_setting(run)


def from_file(run: Context, path: Value, syntax: str = "") -> Value | None:
    """A file that an option picks is only the likely one, and so are its values."""
    plain = parsing.read(run, text_of(path), syntax)
    return None if plain is None else as_value(run, plain, overridable=not is_fixed(path_of(path)))
