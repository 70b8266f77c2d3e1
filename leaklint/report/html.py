"""One page that needs no network, for a CI artifact or a colleague."""

from __future__ import annotations

import base64
import hashlib
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer
from pygments.token import STANDARD_TYPES

from leaklint.diagnostic import Severity
from leaklint.report import summary
from leaklint.report.picture.text import short_place
from leaklint.report.results import Excerpt, Report
from leaklint.report.templating import template, template_source
from leaklint.report.text import inert

_MOST_LINES = 8
_MOST_COLUMNS = 400
_MOST_OPEN = 12
_LEXER = PythonLexer()

Tokens = tuple[tuple[str, str], ...]


class CodeLine(NamedTuple):
    number: int
    before: Tokens
    marked: Tokens
    after: Tokens


def render(report: Report) -> str:
    diagnostics = [entry.diagnostic for entry in report.entries]
    severities = Counter(d.severity for d in diagnostics)
    script = template_source("page.js")
    return template("page.html").render(
        report=report,
        closing=summary.closing_line(report, fixable=False),
        severities=[
            (level, severities[level]) for level in reversed(Severity) if severities[level]
        ],
        rules=sorted(Counter((d.code, d.rule) for d in diagnostics).items()),
        unfolded=len(diagnostics) <= _MOST_OPEN,
        code_lines=_code_lines,
        short_place=short_place,
        loss=summary.loss,
        light=_colours("default"),
        dark=_colours("github-dark"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _colours(style: str) -> list[str]:
    return HtmlFormatter(style=style).get_token_style_defs(".code")  # type: ignore[no-untyped-call, no-any-return]


def _code_lines(excerpt: Excerpt) -> Iterator[CodeLine]:
    at = excerpt.location
    for number, text in enumerate(excerpt.lines[:_MOST_LINES], at.line):
        text = text[:_MOST_COLUMNS]
        start = at.column - 1 if number == at.line else len(text) - len(text.lstrip())
        end = at.end_column - 1 if number == at.end_line else len(text)
        yield CodeLine(number, *map(_tokens, (text[:start], text[start:end], text[end:])))


@cache
def _tokens(code: str) -> Tokens:
    """Pygments' class for each piece. The template escapes the pieces, as it does all text."""
    pieces = _LEXER.get_tokens_unprocessed(inert(code))
    return tuple((STANDARD_TYPES.get(kind, ""), text) for _, kind, text in pieces)
