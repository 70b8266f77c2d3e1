"""Wording that the formats share, and the guard that keeps users' text inert."""

from __future__ import annotations

import json
import re
import unicodedata

from leaklint.diagnostic import Diagnostic, Location

# Control codes, separators that some readers take for line ends, marks that reorder text, and the
# halves of characters that stand for undecodable bytes in file names.
_UNSAFE = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# GitHub's runner obeys a line such as `::error::` or `::add-mask x::`, however it is indented.
_COMMAND = re.compile(r"^([^\S\n]*:):(?=[a-zA-Z].*::)", re.MULTILINE)
_CODE_OR_SIGN = re.compile(r"(`[^`]+`)|([\\`*_~<>\[\]&#|$!:])")


def inert(text: str) -> str:
    """One line that a terminal or a CI log shows and does not act on."""
    if text.isprintable() and "##" not in text:
        return text
    text = _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)
    # CI runners obey these anywhere in a line.
    return text.replace("##[", r"#\x23[").replace("##vso[", r"#\x23vso[")


def without_commands(lines: str) -> str:
    """Text for a CI log. Only here is it known what starts a line: a file's name may, or code."""
    return _COMMAND.sub(r"\1\\x3a", lines) if "::" in lines else lines


def as_json(content: object) -> str:
    """JSON with the same meaning, in which a CI runner finds nothing to obey."""
    return (
        re.sub(r"##(?=(?:vso)?\[)", r"#\\u0023", json.dumps(content, indent=2, default=vars)) + "\n"
    )


def as_markdown(line: str) -> str:
    """Messages quote the user's code, which must not turn into links, images or HTML."""
    return _CODE_OR_SIGN.sub(lambda found: found[1] or f"\\{found[2]}", inert(line))


def inert_lines(text: str) -> list[str]:
    return [inert(line.removesuffix("\r")) for line in text.removesuffix("\n").split("\n")]


def place(at: Diagnostic | Location, *, path: bool = True) -> str:
    """`train.py:7:5` or `eda.ipynb:cell 4:2:5`."""
    parts = [at.path] if path else []
    if at.cell is not None:
        parts.append(f"cell {at.cell}")
    return inert(":".join([*parts, str(at.line), str(at.column)]))


def in_cell(at: Diagnostic | Location, message: str) -> str:
    """For formats that point into a notebook's JSON, where cells are hard to count."""
    return message if at.cell is None else f"cell {at.cell}, line {at.line}: {message}"


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" + ("" if number == 1 else "s")


def text_width(text: str) -> int:
    """The columns that a terminal gives to `text`."""
    if text.isascii():
        return len(text)
    return sum(
        2 if unicodedata.east_asian_width(c) in "WF" else 1
        for c in text
        if unicodedata.category(c) not in ("Mn", "Me", "Cf")
    )
