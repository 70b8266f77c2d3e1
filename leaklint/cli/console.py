"""Standard output and standard error, whatever is on their other end."""

from __future__ import annotations

import io
import os
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import TextIO

from leaklint.report.style import Paint
from leaklint.report.text import inert, without_commands

_QUIET_SECONDS = 0.5
_REDRAW_SECONDS = 0.1
_BAR_WIDTH = 24


class OutputError(Exception):
    """A report could not be written."""


def prepare() -> None:
    """A console that lacks a character shows its escape, instead of ending the run."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def painter(stream: TextIO | None, choice: str = "auto") -> Paint:
    if choice != "auto":
        return Paint(choice == "always")
    if os.environ.get("NO_COLOR"):
        return Paint(False)
    return Paint(os.environ.get("FORCE_COLOR", "") not in ("", "0") or is_terminal(stream))


def can_show(stream: TextIO | None, characters: Iterable[str]) -> bool:
    encoding = getattr(stream, "encoding", None) or "ascii"
    return all(character.encode(encoding, "ignore") for character in characters)


def write(stream: TextIO | None, content: str | bytes) -> None:
    """A reader that has left, like `head`, is no error: the rest goes nowhere."""
    if stream is None:
        return
    try:
        if isinstance(content, bytes):
            stream.buffer.write(content)
        else:
            stream.write(without_commands(content))
        stream.flush()
    except OSError as error:
        # Python flushes again at exit, and would complain then.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        if not isinstance(error, BrokenPipeError) and stream is sys.stdout:
            raise OutputError(f"the report could not be written: {error.strerror}") from error


def tell(kind: str, message: str, colour: str = "auto") -> None:
    """An `error`, a `warning` or a `note`, on standard error."""
    hue = {"error": "red", "warning": "yellow"}.get(kind, "cyan")
    write(sys.stderr, f"{painter(sys.stderr, colour)(kind, hue, bold=True)}: {inert(message)}\n")


class Progress:
    """A bar on a terminal that shows only once a run has gone on a while, and leaves no trace."""

    def __init__(self, *, enabled: bool) -> None:
        self._enabled = enabled and is_terminal(sys.stderr)
        self._due = time.monotonic() + _QUIET_SECONDS
        self._drawn = 0

    def update(self, done: int, total: int) -> None:
        if not self._enabled or total == 1 or time.monotonic() < self._due:
            return
        self._due = time.monotonic() + _REDRAW_SECONDS
        line = f"[{'#' * (_BAR_WIDTH * done // total):-<{_BAR_WIDTH}}] {done}/{total} files"
        write(sys.stderr, "\r" + line.ljust(self._drawn))
        self._drawn = max(self._drawn, len(line))

    def close(self) -> None:
        if self._drawn:
            write(sys.stderr, f"\r{' ' * self._drawn}\r")
            self._drawn = 0


def is_terminal(stream: TextIO | None) -> bool:
    with suppress(ValueError):
        return stream is not None and stream.isatty() and os.environ.get("TERM") != "dumb"
    return False
