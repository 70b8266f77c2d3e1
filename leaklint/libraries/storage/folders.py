"""Folders in which a program has left one file for each patient, recording or the like."""

from __future__ import annotations

from leaklint.interpreter.core import Context, Table, Value, is_table
from leaklint.interpreter.dicts import Dict
from leaklint.interpreter.lists import Seq
from leaklint.trace.data import Data
from leaklint.trace.kinds import TimeKind
from leaklint.trace.marks import Marks, list_marks, remove_marks
from leaklint.trace.table_facts import Pieces, Timing


class Listing(Seq):
    """A loop over all the files reads what was written. Which of them a part holds is not known."""

    def __init__(self, path: Value, names: Table) -> None:
        super().__init__((), path)
        self.names = names

    def like(self, items: object) -> Seq:
        return self

    def as_data(self) -> Data:
        return self.names.data

    def item(self, run: Context, key: Value) -> Value:
        return Table(self.names.data).item(run, key)


def one_of_many(contents: Value) -> Value:
    """A file that holds the windows of one recording is not itself a window."""
    if type(contents) is Dict:
        entries = contents.entries.values()
        return Dict((key, one_of_many(v) if is_table(v) else v) for key, v in entries)
    if not is_table(contents):
        return contents
    data = contents.data.each(_without_windows)
    return Table(data._replace(history=remove_marks(Pieces, data.history)))


def _without_windows(marks: Marks) -> Marks:
    return marks.difference(t for t in list_marks(Timing, marks) if t.kind == TimeKind.WINDOW)
