"""One file to check, and all that its result depends on besides what is on disk."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum

from leaklint.config import Settings
from leaklint.source.project import Project


class Detail(StrEnum):
    """What is worked out beyond the findings. Each costs time, so a format asks for its own."""

    PLAIN = "plain"
    FIXES = "fixes"
    FILE_LINES = "file-lines"
    PLAN = "plan"
    FACTS = "facts"
    PICTURES = "pictures"
    PAGE = "page"
    """Fixes and pictures."""

    @property
    def has_rewrites(self) -> bool:
        return self in (Detail.FIXES, Detail.PLAN, Detail.PAGE)

    @property
    def has_pictures(self) -> bool:
        return self in (Detail.PICTURES, Detail.PAGE)


@dataclass(frozen=True)
class Task:
    """`data` stands in for the file's bytes; `accepted` is what the baseline holds for it."""

    path: str
    settings: Settings
    project: Project
    detail: Detail
    parse_all: bool = False
    accepted: frozenset[str] = frozenset()
    data: bytes | None = None
