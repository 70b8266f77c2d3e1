"""Runs the interpreter with the library models."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from leaklint.interpreter.interpreter import interpret
from leaklint.interpreter.library import Catalogue, Library
from leaklint.libraries import BUILT_IN, from_hints
from leaklint.source import Document
from leaklint.trace.hints import Hints
from leaklint.trace.trace import Trace


def trace_document(document: Document, hints: Hints, libraries: Sequence[Library] = ()) -> Trace:
    """`libraries` adds to the built-in ones, and overrides them."""
    return interpret(document, hints, _catalogue(hints, tuple(libraries)))


@lru_cache(maxsize=8)
def _catalogue(hints: Hints, libraries: tuple[Library, ...]) -> Catalogue:
    return Catalogue([from_hints(hints), *libraries, *BUILT_IN])
