"""A script or notebook as the analysis sees it: cells of statements that share one scope."""

from __future__ import annotations

import ast
import io
from dataclasses import dataclass
from functools import cached_property
from typing import Literal


@dataclass(frozen=True)
class Unparsed:
    """A stretch of a cell that is not Python. Columns count from 1."""

    line: int
    column: int
    end_line: int
    end_column: int
    reason: str


@dataclass(frozen=True)
class SourceCell:
    """A code cell, or a whole script (`number` is then `None`), before it is parsed."""

    number: int | None
    text: str
    tags: frozenset[str] = frozenset()


@dataclass(frozen=True)
class FencedCode:
    """A cell of a text notebook. `margins` is what a list or a quotation puts before each line."""

    lines_above: int
    text: str
    margins: tuple[str, ...]
    closed: bool


@dataclass(frozen=True, eq=False)
class Cell:
    """A notebook's code cell, or a whole script (`number` is then `None`).

    `body` holds the standard `ast` classes, whichever parser read it. `lineno` counts from 1 within
    `text`, and `col_offset` counts code points (not bytes) from 0. `%run x.py` is lowered to the
    call `__leaklint_run__("x.py")`, the value of `x = !ls` to `__leaklint_magic__()`, an unknown
    cell magic to `__leaklint_skipped__(name, code)`, and a magic that holds no Python to `pass`.

    A statement that stands inside a string or a comment, as in an exported `%%time` cell, has the
    attribute `embedded`.

    A text notebook is one such cell, prose and all, and `fenced` says where its code stands.
    """

    path: str
    number: int | None
    text: str
    body: tuple[ast.stmt, ...]
    unparsed: tuple[Unparsed, ...] = ()
    tags: frozenset[str] = frozenset()
    fenced: tuple[FencedCode, ...] | None = None

    @cached_property
    def lines(self) -> list[str]:
        """The lines of `text`, with their line ends."""
        return split_lines(self.text)

    def code(self, node: ast.expr | ast.stmt | ast.keyword) -> str:
        """The user's own text for a node."""
        lines = self.lines[node.lineno - 1 : node.end_lineno]
        if not lines:
            return ""
        lines[-1] = lines[-1][: node.end_col_offset]
        lines[0] = lines[0][node.col_offset :]
        return "".join(lines)


@dataclass(frozen=True, eq=False)
class Document:
    """`cells` holds the code cells only, in the order in which they run."""

    path: str
    kind: Literal["script", "notebook"]
    cells: tuple[Cell, ...]

    @property
    def fenced(self) -> tuple[FencedCode, ...] | None:
        """The cells of a text notebook, whose `kind` is that of a script; otherwise None."""
        return self.cells[0].fenced if self.cells else None

    @property
    def runs_in_kernel(self) -> bool:
        return self.kind == "notebook" or self.fenced is not None


def split_lines(text: str) -> list[str]:
    """Split at the three line ends that Python knows; `str.splitlines` knows more."""
    lines = text.splitlines(keepends=True)
    if len(lines) == text.count("\n") + (not text.endswith("\n")):
        return lines
    return io.StringIO(text, newline="").readlines()
