"""Reading and writing. A path that is read twice, or read back, gives the same rows."""

from __future__ import annotations

import posixpath
from collections.abc import Hashable

from leaklint.interpreter.core import (
    NONE,
    Call,
    Const,
    Context,
    Elements,
    Handler,
    Scalar,
    Table,
    Value,
    key_of,
)
from leaklint.interpreter.dicts import Dict
from leaklint.interpreter.lists import strings
from leaklint.interpreter.values import copied, text_of
from leaklint.libraries.tables import shapes, time
from leaklint.trace.kinds import TimeKind
from leaklint.trace.marks import ANY
from leaklint.trace.table_facts import Timing


class Chunks(Table):
    """A file that is read a piece at a time. One piece with all the rows stands for them all."""

    def elements(self, run: Context) -> Elements:
        return Elements([Table(self.data)])


def path_key(value: Value | None) -> Hashable:
    if isinstance(value, Const) and value.text:
        return ("file", posixpath.normpath(value.text))
    return ("file", key_of(value))


def recall(call: Call, path: Value | None, *, frame: bool | None) -> Value:
    run = call.run
    # A sheet or a key picks one of the tables in a file.
    part = call.get("part") or call.get("skiprows")
    if path and not part and (written := _written_to(run, path)):
        return copied(written) if frame is not None else written
    key = (path_key(path), key_of(part))
    if key not in run.files or path is None:
        name = text_of(path).replace(ANY, "...") if path else "..."
        described = f"read from {name}" if name != "..." else "read from a file"
        run.files[key] = (
            Table(run.source(described, frame)) if frame is not None else run.unknown(described)
        )
    stored = run.files[key]
    return copied(stored) if frame is not None else stored


def _written_to(run: Context, path: Value) -> Value | None:
    assert isinstance(run.written, Dict)
    entry = run.written.entries.get(path_key(path))
    return entry[1] if entry else None


def note_written(run: Context, path: Value | None, value: Value) -> None:
    run.written.set_item(run, Scalar(key=path_key(path)), value)


def remember(call: Call, path: Value | None, value: Value) -> Value:
    note_written(call.run, path, copied(value))
    call.run.show(value.marks)
    return NONE


def reader(*, frame: bool | None) -> Handler:
    return lambda call: recall(call, call.get("path"), frame=frame)


def read_table(call: Call) -> Value:
    run = call.run
    data = run.rows_in(recall(call, call.get("path"), frame=True))
    if (names := call.get("names")) and strings(names)[1]:
        data = shapes.relabel(data, names)
    if strings(used := call.get("usecols"))[1]:
        data = data.select(strings(used)[0])
    dates = call.get("parse_dates")
    parsed = strings(dates)[0]
    for name in parsed:
        data = data.assign(name, time.timed(run, data.column(name), TimeKind.DATE).marks)
    index = call.const("index_col")
    if (
        dates
        and dates.truth()
        and index is not None
        and index is not False
        and (not parsed or index in parsed or (index == 0 and len(parsed) == 1))
    ):
        label = index if isinstance(index, str) else None
        # `parse_dates=True` leaves an index that holds no dates as it is.
        guessed = not (parsed or (label and time.holds_dates(run, data.column(label))))
        data = time.indexed_by_date(data, Timing(run.site, TimeKind.INDEX, label, guessed=guessed))
    data = data.drop([index]) if isinstance(index, str) else data
    return Chunks(data) if call.get("chunksize") else Table(data)


def write_table(call: Call) -> Value:
    return remember(call, call.get("path"), call.table)


def save(call: Call) -> Value:
    return remember(call, call.get("path"), call.get("value") or NONE)


def prices(call: Call) -> Value:
    """A download of market prices, which comes indexed by date."""
    data = call.run.source("downloaded prices", True)
    return Table(time.indexed_by_date(data, Timing(call.run.site, TimeKind.INDEX)))
