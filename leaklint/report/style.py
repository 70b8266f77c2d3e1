"""Colour for the formats that people read."""

from __future__ import annotations

from dataclasses import dataclass

import click

from leaklint.diagnostic import Severity

SEVERITY_COLOURS = {Severity.ERROR: "red", Severity.WARNING: "yellow", Severity.NOTE: "cyan"}
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


@dataclass(frozen=True)
class Paint:
    enabled: bool

    def __call__(self, text: str, colour: str | None = None, *, bold: bool = False) -> str:
        if not (self.enabled and text and (colour or bold)):
            return text
        return click.style(text, fg=colour, bold=bold or None)

    def diff_line(self, line: str) -> str:
        return self(line, _DIFF_COLOURS.get(line[:1]))
