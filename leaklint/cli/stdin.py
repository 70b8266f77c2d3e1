"""A file given on standard input."""

from __future__ import annotations

import re
import sys

from leaklint import paths

_NOTEBOOK = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*"(?:cells|metadata|nbformat)"')


def read_stdin(filename: str | None) -> tuple[str, bytes]:
    """The name to go by, and the bytes. Without a name, a notebook is known by how it starts."""
    data = sys.stdin.buffer.read() if sys.stdin else b""
    if filename:
        return paths.shown(filename), data
    return "-.ipynb" if _NOTEBOOK.match(data) else "-", data
