"""What leaklint reports, as plain data.

Lines and columns count from 1, columns in code points, and the end column is exclusive. `cell`
counts from 1 over all cells of a notebook and is `None` in a script.
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

Confidence = Literal["high", "medium"]


class Severity(StrEnum):
    NOTE = "note"
    WARNING = "warning"
    ERROR = "error"


@dataclass(frozen=True)
class Location:
    """A labelled stretch of code."""

    path: str
    cell: int | None
    line: int
    column: int
    end_line: int
    end_column: int
    message: str = ""


@dataclass(frozen=True)
class Edit:
    """Replaces a stretch of the finding's own file. All edits of a fix refer to the same text."""

    cell: int | None
    line: int
    column: int
    end_line: int
    end_column: int
    text: str


@dataclass(frozen=True)
class FileDiff:
    """What a rewrite would change in one script or cell, as a unified diff."""

    path: str
    diff: str


@dataclass(frozen=True)
class Fix:
    """A rewrite. One that is not `applicable` is only a suggestion, and `reason` says why.

    One that has to change another file is never applicable, and has `diffs` in place of `edits`.
    """

    title: str
    applicable: bool
    reason: str | None
    edits: tuple[Edit, ...]
    diffs: tuple[FileDiff, ...] = ()


@dataclass(frozen=True)
class Diagnostic:
    """One finding. It points at the cause; `label` is the text under that place.

    `no_fix` says why there is no applicable fix. It is None if there is one, or none was sought.
    """

    path: str
    code: str
    rule: str
    severity: Severity
    confidence: Confidence
    message: str
    help: str
    cell: int | None
    line: int
    column: int
    end_line: int
    end_column: int
    label: str = ""
    related: tuple[Location, ...] = ()
    fix: Fix | None = None
    fingerprint: str = ""
    no_fix: str | None = None
