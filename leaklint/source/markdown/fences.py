"""Finds the cells of Python that a text notebook runs."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from leaklint.source.document import FencedCode, Unparsed, split_lines
from leaklint.source.errors import SkippedSource
from leaklint.source.limits import check_text_notebook_size
from leaklint.source.markdown import front_matter

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_CHUNK = r"\{python(?:[ \t,][^`]*)?\}"
_KNITR = re.compile(_CHUNK)
_MYST = re.compile(r"\{code-cell\}(?:\s+i?python\w*)?", re.IGNORECASE)
_JUPYTEXT = re.compile(rf"{_CHUNK}|python(?:\s.*)?")

_OPTION = re.compile(r"#\s?\|")
_MYST_OPTION = re.compile(r":[\w-]+:(?:\s|$)")
_EVAL = re.compile(r"(?:#\s?\|\s*eval\s*:|\beval\s*=)\s*(true|false|yes|no|t|f)\b", re.IGNORECASE)
_NOT_RUN = re.compile(r"\.noeval\b|\bskip-execution\b|\bactive=(?![\"'][^\"']*\bipynb)")
# jupytext wraps a Markdown cell in these when it holds a fence of its own.
_REGION = re.compile(r"<!--\s*#(end)?(?:region|md|markdown|raw)\b")
_NEVER_CLOSED = "the fence that opens here is never closed"


@dataclass(frozen=True)
class _Fence:
    """`line` is that of the opening marks. `lines` lack the margin of a list or a quotation."""

    line: int
    marks: str
    info: str
    lines: list[str]
    closed: bool


def fenced_code(text: str, path: str) -> tuple[list[FencedCode], list[Unparsed]]:
    """The cells that run, and the fences that are left open. Plain Markdown has neither."""
    if not front_matter.declares_notebook(path, text):
        return [], []
    lines = [line.rstrip("\r\n") for line in split_lines(text)]
    header, skipped = front_matter.read(text)
    check_text_notebook_size(len(lines), sum("```" in line or "~~~" in line for line in lines) // 2)
    fences = list(_fences(lines, skipped))
    opening = _opening(path, header, fences)
    runs_by_default = _lookup(header, "execute", "eval") is not False
    cells, left_open = [], []
    in_region, above = False, skipped
    for fence in (piece for whole in fences for piece in _reopened(whole, opening)):
        for mark in filter(None, map(_REGION.match, lines[above : fence.line - 1])):
            in_region = opening is _JUPYTEXT and not mark[1]
        above = fence.line + len(fence.lines)
        if not fence.closed:
            end = len(lines[fence.line - 1]) + 1
            left_open.append(Unparsed(fence.line, 1, fence.line, end, _NEVER_CLOSED))
        if opening.fullmatch(fence.info) and fence.marks[0] == "`" and not in_region:
            options = _count_options(fence.lines, opening is _MYST)
            if _runs("\n".join([fence.info, *fence.lines[:options]]), runs_by_default):
                cells.append(_code(fence, options, lines))
    return cells, left_open


@cache
def _parser() -> MarkdownIt:
    """Quarto and knitr run a cell however far it is indented, and inside HTML too."""
    from markdown_it import MarkdownIt

    return MarkdownIt("zero").enable(["fence", "list", "blockquote"]).disable("inline")


def _fences(lines: list[str], skipped: int) -> Iterator[_Fence]:
    body = "\n" * skipped + "".join(line + "\n" for line in lines[skipped:])
    for token in _parser().parse(body):
        if token.type == "fence" and token.map:
            start, end = token.map
            inside = token.content.split("\n")[:-1]
            closed = end - start == len(inside) + 2
            yield _Fence(start + 1, token.markup, token.info.strip(), inside, closed)


def _opening(path: str, header: Any, fences: list[_Fence]) -> re.Pattern[str]:
    """What follows the marks of a cell of Python. Every other fence only shows code."""
    if not path.lower().endswith(".md"):
        return _KNITR
    written_as = _lookup(header, "jupytext", "text_representation", "format_name")
    is_myst = any(_lookup(header, key) for key in ("kernelspec", "jupytext", "file_format"))
    is_jupytext = not is_myst or written_as == "markdown"
    if is_jupytext and not any(fence.info.startswith("{code-cell}") for fence in fences):
        return _JUPYTEXT
    language = _lookup(header, "kernelspec", "language")
    if isinstance(language, str) and "python" not in language.lower():
        raise SkippedSource(f"is a notebook in {language}, not Python")
    return _MYST


def _lookup(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _reopened(fence: _Fence, opening: re.Pattern[str]) -> Iterator[_Fence]:
    """A fence that is left open swallows the next cell, whose closing marks then end it."""
    starts = {-1: fence.info}
    for index, line in enumerate(fence.lines):
        info = line.removeprefix(fence.marks).strip()
        if line.startswith(fence.marks) and opening.fullmatch(info):
            starts[index] = info
    for start, end in pairwise([*starts, len(fence.lines)]):
        closed = fence.closed and end == len(fence.lines)
        inside = fence.lines[start + 1 : end]
        yield _Fence(fence.line + start + 1, fence.marks, starts[start], inside, closed)


def _count_options(lines: list[str], is_myst: bool) -> int:
    """The lines at the top of a cell that say how to run it."""
    rules = [index for index, line in enumerate(lines) if line.strip() == "---"]
    if is_myst and rules[:1] == [0] and rules[1:]:
        return rules[1] + 1
    option = _MYST_OPTION if is_myst else _OPTION
    return next((i for i, line in enumerate(lines) if not option.match(line.lstrip())), len(lines))


def _runs(options: str, by_default: bool) -> bool:
    stated = _EVAL.search(options)
    return (stated[1][0] in "tTyY" if stated else by_default) and not _NOT_RUN.search(options)


def _code(fence: _Fence, options: int, lines: list[str]) -> FencedCode:
    code, above = fence.lines[options:], fence.line + options
    whole = lines[above : above + len(code)]
    margins = (line[: max(len(line) - len(own), 0)] for line, own in zip(whole, code, strict=True))
    return FencedCode(above, "".join(line + "\n" for line in code), tuple(margins), fence.closed)
