"""Wording that the formats share, and the guard that keeps users' text inert."""

from __future__ import annotations

import re

from leaklint.diagnostic import Diagnostic, Location

# Control codes, separators that some readers take for line ends, marks that reorder text, and the
# halves of characters that stand for undecodable bytes in file names.
_UNSAFE = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def inert(text: str) -> str:
    """One line that a terminal or a CI log shows and does not act on."""
    if text.isprintable() and "##" not in text:
        return text
    text = _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)
    # CI runners obey these anywhere in a line.
    return text.replace("##[", r"#\x23[").replace("##vso[", r"#\x23vso[")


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
