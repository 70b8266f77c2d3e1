"""Handlers that many libraries share, and a way to write tables of them."""

from __future__ import annotations

from typing import TypeVar

from leaklint.interpreter.core import NONE, Call, Scalar, Value
from leaklint.libraries.roles import scoring
from leaklint.trace.facts import Choose, Score
from leaklint.trace.marks import select_marks

Entry = TypeVar("Entry")


def each(names: str, entry: Entry) -> dict[str, Entry]:
    """A table that gives one entry for all the names in a text."""
    return dict.fromkeys(names.split(), entry)


def first_argument(call: Call) -> Value:
    return call.values[0] if call.values else NONE


def nothing(call: Call) -> Value:
    """A result that says nothing of the data's values, such as a dtype."""
    return Scalar()


def summary(call: Call) -> Value:
    """A small result that depends on all the arguments."""
    return Scalar(call.marks, hash((call.name, call.key)))


def shows(call: Call) -> Value:
    marks = select_marks((Score, Choose), call.marks)
    call.run.show(marks)
    return Scalar()


def metric(call: Call) -> Value:
    return Scalar(scoring.grade(call.run, call.values) | select_marks(Choose, call.marks))
