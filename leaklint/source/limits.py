"""How large and how deep a file may be. libcst ends the process when it runs out of stack."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, islice

from leaklint.source.errors import SourceError
from leaklint.source.syntax.nodes import STRING

MAX_FILE_BYTES = 300_000_000
MAX_CODE_CHARACTERS = 10_000_000
MAX_CODE_TOKENS = 1_000_000
MAX_JSON_NESTING = 500
MAX_MAGIC_NESTING = 20
MAX_TEXT_NOTEBOOK_LINES = 50_000
MAX_FENCES = 2_000
MAX_NESTING = 5_000
"""Levels of the syntax tree: brackets, operators and calls in one expression, `elif`s, blocks."""

_SIGNS = "+-*/%@&|^~.<>"
_WORDS = ("if", "for", "and", "or", "not", "as", "await", "yield", "lambda")
_TOKEN = re.compile(
    r"#.*|\\\n"
    rf"|(?P<string>(?P<prefix>[rRbBuUfFtT]{{0,2}}){STRING})"
    r"|(?P<line>\n(?P<indent>[ \t\f]*+)(?![\n#])(?P<clause>el(?:if|se)\b)?)"
    r"|\w+|[-+*/%@&|^~.<>()\[\]{},:]"
)
_FIELD_TOKEN = re.compile(rf"[{re.escape(_SIGNS)}(\[{{}}'\"]|\b(?:{'|'.join(_WORDS)})\b")
_LEVEL_SIGNS = f"{_SIGNS}([{{:'\"".encode()
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_DEEPENING = frozenset((*_SIGNS, *_WORDS))


def check_file_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise SourceError(f"is larger than the limit of {MAX_FILE_BYTES // 1_000_000} MB")


def check_code_size(texts: Sequence[str]) -> None:
    """Memory grows with tokens, so a long string or comment counts for little."""
    characters = sum(map(len, texts))
    if characters > MAX_CODE_CHARACTERS:
        raise SourceError(f"holds more code than the limit of {MAX_CODE_CHARACTERS:,} characters")
    if characters > MAX_CODE_TOKENS:
        tokens = chain.from_iterable(map(_TOKEN.finditer, texts))
        if next(islice(tokens, MAX_CODE_TOKENS, None), None):
            raise SourceError(f"holds more code than the limit of {MAX_CODE_TOKENS:,} tokens")


def check_text_notebook_size(lines: int, fences: int) -> None:
    if lines > MAX_TEXT_NOTEBOOK_LINES:
        raise SourceError(f"is longer than the limit of {MAX_TEXT_NOTEBOOK_LINES:,} lines")
    if fences > MAX_FENCES:
        raise SourceError(f"holds more than the limit of {MAX_FENCES:,} fenced blocks")


def check_nesting(code: str) -> None:
    """Refuse code whose tree may be deeper than `MAX_NESTING`. Lines end in a bare newline."""
    if len(code) <= MAX_NESTING:
        return
    # Every level takes one of these, and most files have too few of them in all to matter.
    data = code.encode()
    signs = len(data) - len(data.translate(None, _LEVEL_SIGNS))
    if signs + sum(map(code.count, _WORDS)) <= MAX_NESTING:
        return
    if _too_deep(code):
        raise SourceError(
            f"holds code nested or chained more than {MAX_NESTING:,} levels deep; "
            "break up the longest expression or `elif` chain"
        )


@dataclass(slots=True)
class _Level:
    """A statement, or an open bracket in it. Commas part it into elements, which are siblings."""

    closer: str
    above: int
    operators: int = 0
    inner: int = 0
    deepest: int = 0
    open_lambdas: int = 0


def _too_deep(code: str) -> bool:
    """Bounds an element's depth by its own operators plus the depth of its deepest bracket."""
    level = _Level("", 0)
    outer: list[_Level] = []
    blocks: list[tuple[int, int]] = [(-1, 0)]
    for match in _TOKEN.finditer("\n" + code):
        token = match[0]
        if token in _DEEPENING:
            level.operators += 1
            level.open_lambdas += token == "lambda"
            level.above += token == "yield"
        elif token == ",":
            if not level.open_lambdas:
                level.deepest = max(level.deepest, level.operators + level.inner)
                level.operators = level.inner = 0
        elif token == ":":
            level.operators += 1
            level.open_lambdas = max(level.open_lambdas - 1, 0)
        elif token in _CLOSERS:
            level.operators += 1
            outer.append(level)
            level = _Level(_CLOSERS[token], level.above + level.operators)
        elif token == level.closer:
            depth = max(level.deepest, level.operators + level.inner)
            level = outer.pop()
            level.inner = max(level.inner, depth)
        elif match.lastgroup == "string":
            # libcst nests adjacent strings like a chain of operators.
            level.operators += 1
            if set(match["prefix"]) & set("fFtT"):
                level.inner = max(level.inner, _field_depth(token))
        elif match.lastgroup == "line" and not outer:
            level = _Level("", _enter_line(blocks, len(match["indent"]), bool(match["clause"])))
        if level.above + level.operators + level.inner > MAX_NESTING:
            return True
    return False


def _enter_line(blocks: list[tuple[int, int]], indent: int, continues: bool) -> int:
    """The depth of a new line. `blocks` holds the indent and depth of the lines that enclose it."""
    while blocks[-1][0] > indent:
        blocks.pop()
    if blocks[-1][0] == indent:
        _, sibling = blocks.pop()
        depth = sibling + 1 if continues else blocks[-1][1] + 1
    else:
        depth = blocks[-1][1] + 1
    blocks.append((indent, depth))
    return depth


def _field_depth(literal: str) -> int:
    """The most operators in any one replacement field of an f-string."""
    braces = operators = most = 0
    for token in _FIELD_TOKEN.findall(literal):
        braces = max(braces + (token == "{") - (token == "}"), 0)
        operators = operators + 1 if braces else 0
        most = max(most, operators)
    return most
