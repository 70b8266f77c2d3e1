"""A trace as JSON, and back.

A list is `[tag, *items]`. Nodes, tables and places stand once, in `shared`, and are referred to
by their number there. The code is stored as text, and a syntax node as its number in a walk over
its cell, so JSON is read only by the leaklint and Python versions that wrote it.
"""

from __future__ import annotations

import ast
import dataclasses
import json
from functools import cache
from typing import Any, NamedTuple, cast

from leaklint.source import run_deep
from leaklint.source.document import Cell, Document
from leaklint.source.parsing.cell_parser import parse_cell
from leaklint.source.project import WordSearch
from leaklint.source.syntax.walking import walk
from leaklint.trace import data, description, facts, kinds, marks, rows, table_facts, versions
from leaklint.trace.hints import Hints
from leaklint.trace.node import FrozenDict, Node
from leaklint.trace.site import Site
from leaklint.trace.trace import Trace

Json = Any

_MODULES = (data, description, facts, kinds, marks, rows, table_facts, versions)
_CLASSES: dict[str, Any] = {
    kind.__name__: kind
    for module in _MODULES
    for kind in vars(module).values()
    if isinstance(kind, type) and kind.__module__ == module.__name__
} | {kind.__name__: kind for kind in (Trace, Hints, Document, Site, WordSearch)}
_COLLECTIONS = {"tuple": tuple, "frozenset": frozenset}
_SHARED = (Node, data.Data, Site, rows.Rows, Cell)


def to_json(trace: Trace) -> str:
    """Equal for equal programs. Raises `TypeError` for a mark or a fact of a plugin's own type."""
    return run_deep(lambda: _JsonWriter().write(trace))


def from_json(text: str) -> Trace:
    trace: Trace = run_deep(lambda: _JsonReader(json.loads(text)).read(["ref", 0]))
    return trace


def _syntax_nodes(cell: Cell) -> list[ast.AST]:
    return [node for statement in cell.body for node in walk(statement)]


def _fields(value: Any) -> dict[str, object]:
    if isinstance(value, tuple):
        return dict(cast("NamedTuple", value)._asdict())
    if type(value) is description.Description:
        return {name: item for name, item in sorted(vars(value).items()) if name != "_sealed"}
    own = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return {"id": value.id, **own} if isinstance(value, Node) else own


def _sort_key(value: object) -> str:
    """Orders the members of a set by what they are, where Python would by their addresses."""
    if isinstance(value, Node):
        return f"#{value.id:09}"
    if isinstance(value, Site):
        return f"{value.location()}{_sort_key(value.caller)}"
    if isinstance(value, rows.Rows):
        return _sort_key(value.blocks)
    if isinstance(value, tuple | frozenset):
        keys = map(_sort_key, value)
        return str(sorted(keys) if isinstance(value, frozenset) else list(keys))
    return repr(value)


class _JsonWriter:
    def __init__(self) -> None:
        self._numbers: dict[object, int] = {}
        self._shared: list[object] = []
        self._syntax: dict[ast.AST, tuple[Cell, int]] = {}

    def write(self, trace: Trace) -> str:
        for cell in trace.cells:
            self._syntax |= {node: (cell, n) for n, node in enumerate(_syntax_nodes(cell))}
        self._refer(trace)
        # Spelling one entry out may add others to the list.
        return json.dumps([self._spell_out(value) for value in self._shared])

    def _refer(self, value: object) -> Json:
        if value is None or type(value) in (bool, int, str):
            return value
        if not isinstance(value, _SHARED):
            return self._spell_out(value)
        key = value if isinstance(value, Site) else id(value)
        if key not in self._numbers:
            self._numbers[key] = len(self._shared)
            self._shared.append(value)
        return ["ref", self._numbers[key]]

    def _spell_out(self, value: Any) -> Json:
        kind = type(value)
        if kind is Cell:
            return ["cell", value.text, value.path, value.number, sorted(value.tags)]
        if isinstance(value, ast.AST):
            return ["syntax", *map(self._refer, self._syntax[value])]
        if kind is frozenset:
            return ["frozenset", *map(self._refer, sorted(value, key=_sort_key))]
        if kind is tuple:
            return ["tuple", *map(self._refer, value)]
        if kind is FrozenDict:
            return ["dict", *map(self._refer, value.items())]
        if kind in (float, complex):
            return [kind.__name__, repr(value)]
        if kind is bytes:
            return ["bytes", value.hex()]
        if value is ...:
            return ["ellipsis"]
        if _CLASSES.get(kind.__name__) is not kind:
            raise TypeError(f"a {kind.__name__} is not plain data")
        if isinstance(value, str):
            return [kind.__name__, str(value)]
        return [kind.__name__, {name: self._refer(item) for name, item in _fields(value).items()}]


class _JsonReader:
    def __init__(self, shared: list[Json]) -> None:
        self._shared = shared
        self._syntax = cache(_syntax_nodes)
        # Nodes may refer to each other in a circle, so all of them exist before any is filled in.
        self._built: dict[int, Any] = {
            number: object.__new__(kind)
            for number, entry in enumerate(shared)
            if (kind := _CLASSES.get(entry[0])) and issubclass(kind, Node)
        }
        for number, node in list(self._built.items()):
            vars(node).update(self._read_fields(shared[number][1]))
            node.seal()

    def read(self, stored: Json) -> Any:
        if not isinstance(stored, list):
            return stored
        match stored:
            case ["ref", number]:
                if number not in self._built:
                    self._built[number] = self.read(self._shared[number])
                return self._built[number]
            case ["cell", text, path, number, tags]:
                return parse_cell(text, path, number, frozenset(tags))
            case ["syntax", cell, number]:
                return self._syntax(self.read(cell))[number]
            case ["tuple" | "frozenset" as tag, *items]:
                return _COLLECTIONS[tag](map(self.read, items))
            case ["dict", *items]:
                return FrozenDict(map(self.read, items))
            case ["float" | "complex" as tag, text]:
                return float(text) if tag == "float" else complex(text)
            case ["bytes", text]:
                return bytes.fromhex(text)
            case ["ellipsis"]:
                return ...
            case [name, str(text)]:
                return _CLASSES[name](text)
        return _CLASSES[stored[0]](**self._read_fields(stored[1]))

    def _read_fields(self, stored: dict[str, Json]) -> dict[str, Any]:
        return {name: self.read(item) for name, item in stored.items()}
