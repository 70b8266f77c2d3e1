"""Keeps the notebook's own files from being imported in place of leaklint's dependencies."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def without_notebook_folder() -> Iterator[None]:
    """A kernel's path holds its working folder, where a `click.py` would be found and run."""
    usual = sys.path
    sys.path = [entry for entry in usual if entry not in ("", ".", os.getcwd())]
    try:
        yield
    finally:
        sys.path = usual
