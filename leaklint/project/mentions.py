"""What a file's text says of other files. It errs towards too much, since it does not parse."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from leaklint.libraries import signs_of_reading, signs_of_writing

_IMPORT = re.compile(rb"import[ \t]*(\([^)]*\)|[ \t*](?:\\\r?\n|[^\n;#])*)")
_FROM = re.compile(rb"from[ \t]+([.\w\x80-\xff]+)[ \t\\\r\n]+\Z")
_NAME = re.compile(rb"[A-Za-z_\x80-\xff][\w.\x80-\xff]*")

RUNS_OTHER_FILES = (b"%run", b"run_line_magic", b".magic(")
CHANGES_IMPORT_PATH = (b"sys.path", b"addsitedir", b"from sys import path")
IMPORTS_BY_NAME = (b"import_module", b"__import__", b"pydoc", b"hydra", b"kedro", b"dagster")


class Import(NamedTuple):
    """`from ..a import b` has the `level` 2 and the name `a.b`."""

    level: int
    dotted: str


def imports_in(text: bytes) -> Iterator[Import]:
    for found in _IMPORT.finditer(text):
        package = _FROM.search(text, max(0, found.start() - 200), found.start())
        base = package[1].decode(errors="replace") if package else ""
        level = len(base) - len(base.lstrip("."))
        for name in _NAME.findall(found[1]) or [b""]:
            yield Import(level, f"{base[level:]}.{name.decode(errors='replace')}".strip("."))


def holds_any(text: bytes, words: Iterable[bytes]) -> bool:
    # Several plain searches are quicker than one pattern with many branches.
    return any(map(text.__contains__, words))


@cache
def reading_words() -> tuple[bytes, ...]:
    return tuple(word.encode() for word in sorted(signs_of_reading()))


@cache
def writing_words() -> tuple[bytes, ...]:
    return tuple(word.encode() for word in sorted(signs_of_writing()))
