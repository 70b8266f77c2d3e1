"""Reading and writing. A path that is read twice, or read back, gives the same rows."""

from __future__ import annotations

import posixpath
from collections.abc import Hashable

from leaklint.interpreter.call import Call
from leaklint.interpreter.containers import strings
from leaklint.interpreter.library import Handler
from leaklint.interpreter.run import Run
from leaklint.interpreter.values import NONE, Const, Elements, Table, Value, copied, key_of, text_of
from leaklint.libraries.tables import shapes, time
from leaklint.trace.facts import Timing
from leaklint.trace.kinds import TimeKind
from leaklint.trace.marks import ANY

_PATH = ("filepath_or_buffer", "path_or_buf", "path", "filepath", "file", "fname", "filename", "io")


class Chunks(Table):
    """A file that is read a piece at a time. One piece with all the rows stands for them all."""

    def elements(self, run: Run) -> Elements:
        return Elements([Table(self.data)])


def path_key(value: Value | None) -> Hashable:
    if isinstance(value, Const) and value.text:
        return ("file", posixpath.normpath(value.text))
    return ("file", key_of(value))


def recall(call: Call, path: Value | None, *, frame: bool | None) -> Value:
    run = call.run
    # A sheet or a key picks one of the tables in a file.
    part = call.get(None, "sheet_name", "key", "skiprows")
    if call.name in ("read_excel", "read_hdf"):
        part = part or call.get(1)
    key = (path_key(path), key_of(part))
    if key not in run.files or path is None:
        name = text_of(path).replace(ANY, "...") if path else "..."
        described = f"read from {name}" if name != "..." else "read from a file"
        run.files[key] = (
            Table(run.source(described, frame)) if frame is not None else run.unknown(described)
        )
    stored = run.files[key]
    return copied(stored) if frame is not None else stored


def remember(call: Call, path: Value | None, value: Value) -> Value:
    call.run.files[path_key(path), None] = copied(value)
    call.run.show(value.marks)
    return NONE


def reader(*, frame: bool | None) -> Handler:
    return lambda call: recall(call, call.get(0, *_PATH), frame=frame)


def read_table(call: Call) -> Value:
    run = call.run
    data = run.rows_in(recall(call, call.get(0, *_PATH), frame=True))
    if (names := call.get(None, "names")) and strings(names)[1]:
        data = shapes.relabel(data, names)
    if strings(used := call.get(None, "usecols", "columns"))[1]:
        data = data.select(strings(used)[0])
    dates = call.get(None, "parse_dates")
    parsed = strings(dates)[0]
    for name in parsed:
        data = data.assign(name, time.timed(run, data.column(name), TimeKind.DATE).marks)
    index = call.const(None, "index_col")
    if (
        dates
        and dates.truth()
        and index is not None
        and index is not False
        and (not parsed or index in parsed or (index == 0 and len(parsed) == 1))
    ):
        data = data.on(
            data.rows, [Timing(run.site, TimeKind.INDEX, index if isinstance(index, str) else None)]
        )
    data = data.drop([index]) if isinstance(index, str) else data
    return Chunks(data) if call.get(None, "chunksize") else Table(data)


def write_table(call: Call) -> Value:
    return remember(call, call.get(0, *_PATH), call.table)


def save(call: Call) -> Value:
    """`np.save(path, value)`."""
    return remember(call, call.get(0, *_PATH), call.get(1, "arr", "X") or NONE)


def dump(call: Call) -> Value:
    """`pickle.dump(value, file)`."""
    return remember(call, call.get(1, *_PATH, "f", "fp"), call.get(0, "obj", "value") or NONE)


def prices(call: Call) -> Value:
    """A download of market prices, which comes indexed by date."""
    data = call.run.source("downloaded prices", True)
    return Table(data.on(data.rows, [Timing(call.run.site, TimeKind.INDEX)]))
