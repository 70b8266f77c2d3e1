"""Comments and cell tags that silence findings."""

from __future__ import annotations

import ast
import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import TYPE_CHECKING, Literal

from leaklint.diagnostic import Location

if TYPE_CHECKING:
    from leaklint.source.document import Cell, Document
    from leaklint.trace.site import Site

TAG = "leaklint-ignore"

# `tokenize` gives up on magics and half-typed code, where comments must still work.
_STRING_OR_COMMENT = re.compile(
    r"""(?P<comment>\#[^\r\n]*)
    | \"\"\"(?:[^"\\]|\\.|"(?!""))*+\"\"\" | '''(?:[^'\\]|\\.|'(?!''))*+'''
    | "(?:[^"\\\r\n]|\\\r\n|\\.)*+" | '(?:[^'\\\r\n]|\\\r\n|\\.)*+'
    """,
    re.VERBOSE | re.DOTALL,
)
_DIRECTIVE = re.compile(
    r"#\s*leaklint\s*:\s*ignore(?P<file>-file)?(?:\s*\[(?P<rules>[^\]]*)\]|(?![\w-]|\s*[\[(:=]))"
)


@dataclass(frozen=True)
class Suppression:
    """One selector of one comment, or a tag. A `selector` of None stands for every rule.

    `lines` are those that a statement must touch: the comment's own and, for a comment on a line
    by itself, the first line below it that is not a comment.
    """

    scope: Literal["statement", "cell", "file"]
    selector: str | None
    location: Location
    lines: tuple[int, ...] = ()

    def covers(self, site: Site) -> bool:
        if self.scope == "file":
            return True
        if self.location.cell != site.cell.number:
            return False
        first, last = statement_lines(site)
        return self.scope == "cell" or any(first <= line <= last for line in self.lines)


def find_suppressions(document: Document) -> list[Suppression]:
    found = []
    for cell in document.cells:
        if TAG in cell.tags:
            width = len(cell.lines[0].rstrip("\r\n")) if cell.lines else 0
            start = Location(cell.path, cell.number, 1, 1, 1, width + 1)
            found.append(Suppression("cell", None, start))
        if "leaklint" in cell.text:
            found += _comments(cell)
    return found


def statement_lines(site: Site) -> tuple[int, int]:
    """The lines of the statement at `site`; for a compound statement, those of its header."""
    statement, node = site.statement, site.node
    last = statement.end_lineno or statement.lineno
    if getattr(statement, "body", None) or isinstance(statement, ast.Match):
        header = [
            part.context_expr if isinstance(part, ast.withitem) else part
            for part in ast.iter_child_nodes(statement)
        ]
        ends = [part.end_lineno or 0 for part in header if isinstance(part, ast.expr)]
        last = max([statement.lineno, node.lineno, *ends])
    return min(statement.lineno, node.lineno), last


def _comments(cell: Cell) -> Iterator[Suppression]:
    lines = cell.lines
    starts = [0, *accumulate(map(len, lines))]
    spans = [
        (starts[code.lines_above], starts[code.lines_above + len(code.margins)])
        for code in cell.fenced or ()
    ]
    spans += [(0, len(cell.text))] * (cell.fenced is None)
    for token in (t for span in spans for t in _STRING_OR_COMMENT.finditer(cell.text, *span)):
        if token["comment"] is None:
            continue
        for directive in _DIRECTIVE.finditer(cell.text, token.start(), token.end()):
            line = bisect_right(starts, directive.start())
            column, end = (offset - starts[line - 1] + 1 for offset in directive.span())
            location = Location(cell.path, cell.number, line, column, line, end)
            below = line
            while below <= len(lines) and lines[below - 1].lstrip().startswith("#"):
                below += 1
            listed = directive["rules"]
            for selector in [None] if listed is None else listed.replace(",", " ").split() or [""]:
                scope: Literal["statement", "file"] = "file" if directive["file"] else "statement"
                yield Suppression(scope, selector, location, (line, below))
