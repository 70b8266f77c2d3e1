"""Finding and respelling values in the bytes of a JSON file, which `json` cannot do."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

Span = tuple[int, int]

_STRING = rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"?'
_NEXT_BRACKET = re.compile(rb'(?:[^"\[\]{}]++|' + _STRING + rb")*+(.?)", re.DOTALL)
_SCALAR = re.compile(_STRING + rb"|[^\s,\]}]*")
_STRINGS = re.compile(_STRING)
_SEPARATOR = re.compile(rb"(?:\xef\xbb\xbf)?[\s,:]*")
_ESCAPE = re.compile(rb"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.")
_STEP = {b"[": 1, b"{": 1, b"]": -1, b"}": -1, b"": 0}


def items(data: bytes, start: int) -> Iterator[Span]:
    """The elements of the array at `start`; of an object, keys and values in turn."""
    position = _past(_SEPARATOR, data, _past(_SEPARATOR, data, start) + 1)
    while data[position] not in b"]}":
        end = _value_end(data, position)
        yield position, end
        position = _past(_SEPARATOR, data, end)


def members(data: bytes, start: int) -> dict[str, Span]:
    """The values of the object at `start`. As in `json`, the last of two equal keys wins."""
    spans = items(data, start)
    return {json.loads(data[begin:end]): next(spans) for begin, end in spans}


def escapes_in(values: Iterable[bytes]) -> dict[str, bytes]:
    """How these values spell the characters that they escape: some tools write `<` as `\\u003c`."""
    found = {escape for value in values for escape in _ESCAPE.findall(value)}
    return {json.loads(b'"%s"' % escape): escape for escape in sorted(found)}


def spell(text: str, escapes: Mapping[str, bytes], ascii_only: bool) -> bytes:
    """`text` as a JSON string."""
    spelled = (
        escapes.get(char) or json.dumps(char, ensure_ascii=ascii_only)[1:-1].encode()
        for char in text
    )
    return b'"%s"' % b"".join(spelled)


def strings_in(value: bytes) -> dict[str, bytes]:
    """Each string in `value`, with its spelling."""
    return {json.loads(raw): raw for raw in _STRINGS.findall(value)}


def array_like(old: bytes, elements: Sequence[bytes]) -> bytes:
    """An array of `elements`, laid out as the array `old` is."""
    spans = list(items(old, 0))
    if not spans or not elements:
        return b"[%s]" % b", ".join(elements)
    opening, closing = old[: spans[0][0]], old[spans[-1][1] :]
    separator = old[spans[0][1] : spans[1][0]] if len(spans) > 1 else b"," + opening[1:]
    return opening + separator.join(elements) + closing


def _value_end(data: bytes, start: int) -> int:
    if data[start] not in b"[{":
        return _past(_SCALAR, data, start)
    depth = 0
    for match in _NEXT_BRACKET.finditer(data, start):
        depth += _STEP[match[1]]
        if depth == 0:
            return match.end()
    return len(data)


def _past(pattern: re.Pattern[bytes], data: bytes, start: int) -> int:
    match = pattern.match(data, start)
    return match.end() if match else start
