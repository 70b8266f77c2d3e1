"""String literals. Template strings are lowered as f-strings."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterator, Sequence

import libcst as cst

from leaklint.source.parsing.lowering.cursor import Cursor
from leaklint.source.syntax.escapes import ESCAPE, literal_value, unescape
from leaklint.source.syntax.nodes import end_of, placed, start_of

Lower = Callable[[Cursor, cst.BaseExpression], ast.expr]
Field = cst.FormattedStringExpression | cst.TemplatedStringExpression

_SPACE = re.compile(r"(?:\s|\\\n|#.*)*")


def simple_string(cursor: Cursor, node: cst.SimpleString) -> ast.Constant:
    literal = node.value
    cursor.offset += len(literal)
    return ast.Constant(literal_value(literal), "u" if literal[0] == "u" else None)


def compound_string(cursor: Cursor, node: cst.BaseExpression, lower: Lower) -> ast.expr:
    """An f-string, or adjacent strings of any kind. `lower` lowers the fields' expressions."""
    values: list[ast.expr] = []
    formatted = False
    for piece in _pieces(node):
        start = cursor.start()
        if isinstance(piece, cst.SimpleString):
            values.append(cursor.close(simple_string(cursor, piece), start))
        elif isinstance(piece, cst.FormattedString | cst.TemplatedString):
            formatted = True
            cursor.offset += len(piece.start)
            values += _parts(cursor, piece.parts, "r" in piece.start.lower(), lower)
            cursor.offset += len(piece.end)
    return _joined(values) if formatted else _merged(values)[0]


def _pieces(node: cst.BaseExpression) -> Iterator[cst.BaseExpression]:
    while isinstance(node, cst.ConcatenatedString):
        yield node.left
        node = node.right
    yield node


def _parts(
    cursor: Cursor, parts: Sequence[cst.CSTNode], raw: bool, lower: Lower
) -> Iterator[ast.expr]:
    for part in parts:
        if isinstance(part, cst.FormattedStringText | cst.TemplatedStringText):
            start = cursor.here()
            cursor.offset += len(part.value)
            text = part.value.replace("{{", "{").replace("}}", "}")
            yield cursor.close(ast.Constant(text if raw else ESCAPE.sub(unescape, text)), start)
        elif isinstance(part, Field):
            yield from _field(cursor, part, raw, lower)


def _field(cursor: Cursor, node: Field, raw: bool, lower: Lower) -> Iterator[ast.expr]:
    start = cursor.enter("{")
    opened = cursor.offset
    value = lower(cursor, node.expression)
    conversion = -1
    if node.equal:
        cursor.past("=")
        if space := _SPACE.match(cursor.text, cursor.offset):
            cursor.offset = space.end()
        echo = ast.Constant(cursor.text[opened : cursor.offset])
        yield cursor.close(echo, (start[0], start[1] + 1))
        if node.format_spec is None:
            conversion = ord("r")
    if node.conversion:
        cursor.past(node.conversion)
        conversion = ord(node.conversion)
    specification = None
    if node.format_spec is not None:
        colon = cursor.enter(":")
        parts = list(_parts(cursor, node.format_spec, raw, lower))
        specification = cursor.close(_joined(parts), colon)
    cursor.past("}")
    yield cursor.close(ast.FormattedValue(value, conversion, specification), start)


def _joined(values: list[ast.expr]) -> ast.JoinedStr:
    return ast.JoinedStr([v for v in _merged(values) if not isinstance(v, ast.Constant) or v.value])


def _merged(values: list[ast.expr]) -> list[ast.expr]:
    merged: list[ast.expr] = []
    for value in values:
        match merged[-1:], value:
            case [ast.Constant(str(left)) as last], ast.Constant(str(right)):
                last.value = left + right
            case [ast.Constant(bytes(head)) as last], ast.Constant(bytes(tail)):
                last.value = head + tail
            case _:
                merged.append(value)
                continue
        placed(last, start_of(last), end_of(value))
    return merged
