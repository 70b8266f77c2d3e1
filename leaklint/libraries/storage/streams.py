"""Open files. Several objects may be written to one, and are then read back in the same order."""

from __future__ import annotations

import itertools

from leaklint.interpreter.core import Call, Context, Scalar, Table, Value, is_table
from leaklint.interpreter.lists import Seq
from leaklint.libraries.common import first_argument
from leaklint.trace.combining import stacked


class OpenFile(Scalar):
    """It stands for its path, and counts the objects that have been read or written through it."""

    def __init__(self, path: Scalar, repeats: int) -> None:
        super().__init__(path.own, path.key)
        self.path, self.text, self.positions = path, path.text, itertools.count()
        self.repeats = repeats


class Records(Seq):
    """The contents of a file that holds several objects."""


def open_file(call: Call) -> Value:
    path = call.receiver or call.get(0, "file", "filename") or first_argument(call)
    return OpenFile(path, call.run.repeats) if isinstance(path, Scalar) else path


def path_of(file: Value) -> Value:
    return file.path if isinstance(file, OpenFile) else file


def advance(file: Value | None) -> int:
    """How many objects come before the one that is read or written now."""
    return next(file.positions) if isinstance(file, OpenFile) else 0


def is_in_loop(run: Context, file: Value | None) -> bool:
    """Whether one read stands for those of many passes, so that its position is not known."""
    return isinstance(file, OpenFile) and run.repeats > file.repeats


def _records(contents: Value) -> list[Value]:
    return list(contents.items) if isinstance(contents, Records) else [contents]


def extended(contents: Value, value: Value) -> Value:
    return Records([*_records(contents), value])


def record_at(contents: Value, position: int) -> Value | None:
    return next(iter(_records(contents)[position:]), None)


def as_one_table(contents: Value) -> Value | None:
    """Tables that were written one after the other. A line of text, such as a header, is no row."""
    tables = [part.data for part in _records(contents) if is_table(part)]
    return Table(stacked(tables)) if len(tables) > 1 else Table(tables[0]) if tables else None
