"""What the analysis made of an open file, so that no findings never looks like a clean bill."""

from __future__ import annotations

from enum import StrEnum
from typing import NamedTuple

from leaklint.editor.review import Review
from leaklint.report.text import count, inert


class FileState(StrEnum):
    FOLLOWED = "followed"
    NOT_FOLLOWED = "notFollowed"
    NO_SCORE = "noScore"
    EXCLUDED = "excluded"
    FAILED = "failed"
    CLOSED = "closed"


class FileStatus(NamedTuple):
    state: FileState
    message: str


def status_of(review: Review | None) -> FileStatus:
    if review is None:
        return FileStatus(FileState.CLOSED, "Closed, or no longer a script or notebook.")
    if review.project and review.project.excluded:
        return FileStatus(FileState.EXCLUDED, "The configuration excludes this file.")
    if review.failure:
        return FileStatus(FileState.FAILED, f"Not checked in full: {inert(review.failure)}")
    if lost := review.untraced:
        cell = "" if lost.cell is None else f"cell {lost.cell}, "
        message = f"Not followed at {cell}line {lost.line}: {inert(lost.message)}."
        return FileStatus(FileState.NOT_FOLLOWED, f"{message} A leak there could go unseen.")
    if review.scores:
        return FileStatus(FileState.FOLLOWED, f"Followed {count(review.scores, 'held-out score')}.")
    return FileStatus(FileState.NO_SCORE, "No model is scored on held-out rows here.")
