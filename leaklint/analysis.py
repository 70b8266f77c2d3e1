"""Runs the interpreter with the library models."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from leaklint.flow.interpreter import interpret
from leaklint.flow.library import Catalogue, Library
from leaklint.flow.trace import Trace
from leaklint.hints import Hints
from leaklint.libraries import BUILT_IN, from_hints
from leaklint.source import Document


def trace_document(document: Document, hints: Hints, libraries: Sequence[Library] = ()) -> Trace:
    """`libraries` adds to the built-in ones, and overrides them."""
    return interpret(document, hints, _catalogue(hints, tuple(libraries)))


@lru_cache(maxsize=8)
def _catalogue(hints: Hints, libraries: tuple[Library, ...]) -> Catalogue:
    return Catalogue([from_hints(hints), *libraries, *BUILT_IN])
