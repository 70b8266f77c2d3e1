"""The backslash escapes of string literals."""

from __future__ import annotations

import re
import unicodedata

_COMMON = r"""[\n\\'"abfnrtv]|[0-7]{1,3}|x[0-9a-fA-F]{2}"""
_BYTES_ESCAPE = re.compile(rf"\\(?:{_COMMON})")
ESCAPE = re.compile(rf"\\(?:{_COMMON}|u[0-9a-fA-F]{{4}}|U[0-9a-fA-F]{{8}}|N\{{[^}}]+\}})")
_LETTERS = {"\n": "", **dict(zip("\\'\"abfnrtv", "\\'\"\a\b\f\n\r\t\v", strict=True))}


def split_literal(literal: str) -> tuple[str, int, str]:
    """A literal's prefix in lower case, where its content starts, and that content."""
    prefix = literal.find(literal[-1])
    quotes = 3 if literal.startswith(literal[-1] * 3, prefix) else 1
    return literal[:prefix].lower(), prefix + quotes, literal[prefix + quotes : -quotes]


def literal_value(literal: str) -> str | bytes:
    if literal[0] == literal[-1] != literal[1] and "\\" not in literal:
        return literal[1:-1]
    prefix, _, content = split_literal(literal)
    if "\\" in content and "r" not in prefix:
        content = (_BYTES_ESCAPE if "b" in prefix else ESCAPE).sub(unescape, content)
    return bytes(ord(char) & 0xFF for char in content) if "b" in prefix else content


def unescape(match: re.Match[str]) -> str:
    escape = match[0]
    if escape[1] in _LETTERS:
        return _LETTERS[escape[1]]
    try:
        if escape[1] == "N":
            return unicodedata.lookup(escape[3:-1])
        return chr(int(escape[2:], 16) if escape[1] in "xuU" else int(escape[1:], 8))
    except (KeyError, ValueError):
        # The parser's Unicode tables can be newer than those of the running Python.
        return "\ufffd"
