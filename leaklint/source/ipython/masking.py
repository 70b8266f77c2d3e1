"""Cuts IPython code into logical lines of plain Python, keeping every line and column.

A magic is masked by a placeholder and noted under the placeholder's position, so that it can be
given its meaning once the code around it is parsed.
"""

from __future__ import annotations

import re
from dataclasses import dataclass

from leaklint.source.syntax import python2
from leaklint.source.syntax.logical_lines import Scanner, width
from leaklint.source.syntax.nodes import Position

PLACEHOLDER = "0"
PYTHON_MAGICS = frozenset(
    {"time", "capture", "prun", "debug", "memit", "mprun", "lprun", "snakeviz", "pyinstrument"}
    | {"pyspark", "local", "cudf.pandas.profile", "cudf.pandas.line_profile"}
)
"""Magics that run their code once, in the user's scope. `timeit` runs it in a scope of its own."""

_AUTOMAGICS = (
    "pip|conda|mamba|uv|cd|ls|ll|cat|cp|mv|rm|rmdir|mkdir|less|more|man|env|set_env|run|load|time"
    "|timeit|matplotlib|pylab|load_ext|reload_ext|autoreload|config|store|reset|who|whos|history"
)
_BLANKS = re.compile(r"(?:[ \t\f]*+(?:#.*)?\n)*+(?P<indent>[ \t\f]*)")
_MAGIC = re.compile(
    r"""(?P<targets>(?:[\w.,* \t()\[\]]|'[^'\n]*'|"[^"\n]*")++=[ \t]*)?"""
    r"(?:(?P<sign>%%?)[ \t]*(?P<name>[^\W\d][\w.]*)|!)"
    r"|\?|[^\s#?]++\?\??[ \t]*$"
    rf"|(?P<bare>{_AUTOMAGICS})"
    r"""(?=[ \t]+(?:(?!(?:if|in|is|and|or|not)\b)[\w'"~$]|--?[a-zA-Z]|\.[./]|/\w))""",
    re.MULTILINE,
)
_CONTINUED_LINE = re.compile(r"(?:.*\\\n)*+.*")
# Databricks switches a cell's language with a single percent sign.
_OTHER_LANGUAGE = re.compile(r"%(?:md\b|(?:sql|sh|scala|r|fs)[ \t]*\n)")
_CELL_MARKER = re.compile(
    r"^#[ \t]*(?:In ?\[[^\]\n]*\]|%%(?![a-zA-Z])|COMMAND -{3}|<(?:code|markdown)cell>)",
    re.MULTILINE,
)
_BLANK_LINE = re.compile(r"^[ \t]*$", re.MULTILINE)
_TEXT_END = re.compile(r"\Z")
_PROMPTED = re.compile(
    r"^[ \t]*(?:>>>(?: .*)?$(?:\n[ \t]*\.\.\.(?: .*)?$)*|In \[\d+\]: .*(?:\n *\.{3,}:.*)*)",
    re.MULTILINE,
)
_PROMPT = re.compile(r"[ \t]*(?:>>>|In \[\d+\]:|\.{3,}:?) ?")


@dataclass(frozen=True, slots=True)
class Line:
    """A logical line. `code` is masked and includes the indentation, which `start` does not."""

    code: str
    indent: int
    start: Position
    end: Position


@dataclass(frozen=True, slots=True)
class Magic:
    """`argument` is the text after the name, and ends at `end`. A shell command has no name."""

    name: str
    argument: str
    argument_start: Position
    end: Position
    whole_cell: bool = False


def mask(code: str, is_script: bool) -> tuple[list[Line], dict[Position, Magic]]:
    text, prompts = _without_prompts(code + "\n")
    scanner, boundary = Scanner(text), _cell_boundary(text, is_script)
    lines: list[Line] = []
    magics: dict[Position, Magic] = {}
    offset, number = 0, 1
    while (blanks := _BLANKS.match(text, offset)) and blanks.end() < len(text):
        margin, begin = blanks.span("indent")
        number += text.count("\n", offset, margin)
        indent = width(text[min(margin + prompts.get(margin, 0), begin) : begin])
        found = _MAGIC.match(text, begin)
        stop = _magic_end(found, scanner, indent, boundary) if found else scanner.end(begin, indent)
        stop = max(stop, begin + 1)
        original = text[margin:stop]
        start = number, begin - margin
        end = number + original.count("\n"), len(original.rpartition("\n")[2])
        if found:
            column = start[1] + len(found["targets"] or "")
            masked = original[:column] + PLACEHOLDER
            name, argument = found["name"] or found["bare"] or "", text[found.end() : stop]
            after_name = number, found.end() - margin
            magics[number, column] = Magic(name, argument, after_name, end, found["sign"] == "%%")
        else:
            masked = python2.respell(original)
        lines.append(Line(masked, indent, start, end))
        offset, number = text.index("\n", stop) + 1, end[0] + 1
    return lines, magics


def _magic_end(
    found: re.Match[str], scanner: Scanner, indent: int, boundary: re.Pattern[str]
) -> int:
    text, begin = found.string, found.start()
    name = found["name"] or found["bare"]
    whole_cell = found["sign"] == "%%"
    if (whole_cell and name not in PYTHON_MAGICS) or _OTHER_LANGUAGE.match(text, begin):
        following = boundary.search(text, begin)
        stop = following.start() if following else len(text)
    elif name in PYTHON_MAGICS and not whole_cell:
        return scanner.end(begin, indent)
    else:
        line = _CONTINUED_LINE.match(text, begin)
        stop = line.end() if line else begin
    return begin + len(text[begin:stop].rstrip())


def _cell_boundary(text: str, is_script: bool) -> re.Pattern[str]:
    """What ends a cell. In a script without markers, a blank line is the only sign of it."""
    if not is_script:
        return _TEXT_END
    return _CELL_MARKER if _CELL_MARKER.search(text) else _BLANK_LINE


def _without_prompts(text: str) -> tuple[str, dict[int, int]]:
    """Pasted prompts become spaces, which are no indentation: their widths are kept by offset."""
    widths: dict[int, int] = {}

    def blank(run: re.Match[str]) -> str:
        offset, lines = run.start(), []
        for line in run[0].split("\n"):
            prompt = _PROMPT.match(line)
            widths[offset] = size = prompt.end() if prompt else 0
            lines.append(" " * size + line[size:])
            offset += len(line) + 1
        return "\n".join(lines)

    return _PROMPTED.sub(blank, text), widths
