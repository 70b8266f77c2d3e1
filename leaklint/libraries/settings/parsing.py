"""Reads a settings file into plain data, within limits. Callers must not change the result."""

from __future__ import annotations

import posixpath
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from leaklint.interpreter.core import Context
from leaklint.trace.marks import ANY

MAX_DEPTH = 20
# An alias counts each time that it is used, so a small file cannot unfold into a huge one.
MAX_VALUES = 10_000

Plain = dict[Any, Any]


def _yaml(data: bytes) -> object:
    import yaml

    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    # The loader recurses, and unfolds `<<: *alias` itself, so the limits are checked before it.
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    count = 0
    try:
        for event in yaml.parse(data, loader):
            count += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
            if isinstance(event, yaml.CollectionStartEvent):
                opened.append((event.anchor, count))
            elif isinstance(event, yaml.CollectionEndEvent):
                anchor, start = opened.pop()
                sizes[anchor] = count - start
            if len(opened) > MAX_DEPTH or count > 2 * MAX_VALUES:
                raise ValueError("it is too large or too deeply nested")
        return yaml.load(data, loader)
    except yaml.YAMLError as error:
        raise ValueError("it is not plain YAML") from error


def _json(data: bytes) -> object:
    import json

    return json.loads(data)


def _toml(data: bytes) -> object:
    import tomllib

    return tomllib.loads(data.decode("utf-8-sig"))


def _ini(data: bytes) -> object:
    import configparser

    parser = configparser.RawConfigParser()
    try:
        parser.read_string(data.decode("utf-8-sig"))
    except configparser.Error as error:
        raise ValueError("it is not an INI file") from error
    # Interpolation differs by parser, so a value that uses it is left unknown.
    return {
        name: {key: None if "%(" in text or "${" in text else text for key, text in section.items()}
        for name, section in parser.items()
    }


_PARSERS: dict[str, Callable[[bytes], object]] = {
    "yaml": _yaml,
    "json": _json,
    "toml": _toml,
    "ini": _ini,
}


def levels(plain: Any) -> list[list[Any]]:
    """All the values in nested data, by depth."""
    found, count = [[plain]], 0
    while found[-1]:
        nested = (v.values() if isinstance(v, dict) else v for v in found[-1] if _nests(v))
        found.append([inner for values in nested for inner in values])
        count += len(found[-1])
        if len(found) > MAX_DEPTH + 2 or count > MAX_VALUES:
            raise ValueError("it is too large or too deeply nested")
    return found


def _nests(value: object) -> bool:
    return isinstance(value, dict | list)


@lru_cache(maxsize=256)
def _parse(data: bytes, syntax: str) -> Plain | str:
    """The mapping that a file holds, or else why it holds none."""
    try:
        plain = _PARSERS[syntax](data)
        levels(plain)
    except (ValueError, RecursionError) as error:
        return str(error)
    return plain if isinstance(plain, dict) else {} if plain is None else "it holds no mapping"


def read(run: Context, path: str, syntax: str = "") -> Plain | None:
    """`None` if the file is missing or cannot be read. Without a `syntax`, its suffix tells."""
    data = None if ANY in path else run.read_file(path)
    if data is None:
        return None
    suffix = posixpath.splitext(path)[1][1:].lower()
    plain = _parse(data, syntax or (suffix if suffix in _PARSERS else "yaml"))
    if isinstance(plain, str):
        run.lose(f"`{path}` is not read as settings: {plain}")
        return None
    return plain
