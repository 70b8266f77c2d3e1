"""Reading and writing. A path that is read twice, or read back, gives the same rows."""

from __future__ import annotations

import re

from leaklint.interpreter.collecting import of_the_rows, opened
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
    is_table,
    key_of,
)
from leaklint.interpreter.dicts import Dict
from leaklint.interpreter.lists import strings
from leaklint.interpreter.values import Unknown, copied, text_of, text_value
from leaklint.libraries import file_paths
from leaklint.libraries.roles import handovers
from leaklint.libraries.storage import folders, links, places, streams
from leaklint.libraries.tables import shapes, time
from leaklint.source.project import CODE
from leaklint.trace.data import Data
from leaklint.trace.facts import Choose, Read, Write
from leaklint.trace.kinds import TimeKind
from leaklint.trace.marks import ANY, NO_MARKS, list_marks, select_marks
from leaklint.trace.table_facts import Timing

_WHOLE_TABLE = re.compile(
    r"""(?is)\s*(?:select\s+\*\s+from\s+)?(?:\w+\.)*["`]?(\w+)["`]?(?:\s+order\s+by\s.*)?[\s;]*"""
)


class Chunks(Table):
    """A file that is read a piece at a time. One piece with all the rows stands for them all."""

    def elements(self, run: Context) -> Elements:
        return Elements([Table(self.data)])


def _path(value: Value | None) -> Scalar:
    """A path in one spelling. Two that have holes are equal only if they were made alike."""
    text = places.normalised(text_of(value or Scalar()))
    path = Scalar(key=("file", key_of(value) if ANY in text else text))
    path.text = text
    return path


def stored(run: Context, path: Value | None) -> Value | None:
    """What this program or another one has written to a path."""
    assert isinstance(run.written, Dict)
    key = _path(path)
    if entry := path and run.written.entries.get(key.key):
        return entry[1]
    place = links.place_of(run, text_of(key))
    if not place.name:
        return None
    if found := links.stored_in(run, run.written, run.program, place):
        return found
    run.trace.add(Read(run.site, place.path))
    return links.stored_elsewhere(run, place)


def recall(call: Call, path: Value | None, *, frame: bool | None) -> Value:
    run = call.run
    # A sheet or a key picks one of the tables in a file.
    part = call.get("part") or call.get("skiprows")
    position, repeated = streams.advance(path), streams.is_in_loop(run, path)
    path = path and streams.path_of(path)
    written = None if part else stored(run, path)
    if written and frame is None:
        is_any = repeated and isinstance(written, streams.Records)
        written = None if is_any else streams.record_at(written, position)
    elif isinstance(written, streams.Records):
        written = streams.as_one_table(written)
    if written:
        if run.repeats and ANY in text_of(_path(path)).rpartition("/")[2]:
            written = folders.one_of_many(written)
        if frame is None or not is_table(written):
            return copied(written)
        return Table(written.data._replace(frame=frame, single=False).indexed_by(None))
    place = links.place_of(run, text_of(_path(path)))
    key = (place.meanings[0] if place.is_sure else key_of(path), key_of(part), position)
    if key not in run.files or path is None:
        name = (
            text_of(path).replace(ANY, "...").removeprefix(run.project.root + "/")
            if path
            else "..."
        )
        described = f"read from {name}" if name != "..." else "read from a file"
        unknown = Unknown(described, run.site)
        unknown.was_read = True
        run.files[key] = unknown if frame is None else Table(run.source(described, frame))
        if frame and not call.get("part") and part and is_table(whole := stored(run, path)):
            # Which rows are left is not known, but they were made as all of the file's were.
            some = run.rows_in(run.files[key])
            run.files[key] = Table(some.on(some.rows, of_the_rows(whole.data.history)))
    contents = copied(run.files[key]) if frame is not None else run.files[key]
    return contents if type(path) is Const and not path.own else opened(run, contents)


def list_files(call: Call) -> Value:
    """`glob`. The files are known by their pattern where a program writes such files."""
    run, folder = call.run, call.receiver
    given = file_paths.joined(*filter(None, [folder, call.get(0, "pathname", "pattern")]))
    paths = text_value(re.sub(r"\*+", ANY, text_of(given)), NO_MARKS, None)
    if stored(run, paths):
        return folders.Listing(paths, run.unknown("the files in a folder"))
    if folder:
        return Scalar(folder.marks)
    found = run.unknown_call(call, name="glob.glob")
    # One pattern lists the same files each time.
    first = run.files.setdefault(("listing", key_of(given)), found)
    same = isinstance(given, Const) and not run.trace.count(Write)
    return first.derived(NO_MARKS) if same and isinstance(first, Unknown) else found


def _images_in(run: Context, folder: Value) -> Value | None:
    """Folders are listed often, so other programs are only looked into if one writes images."""
    if run.follows_links and run.search(links.WRITING_IMAGES, CODE):
        return stored(run, folder)
    place = links.place_of(run, text_of(_path(folder)))
    return links.stored_in(run, run.written, run.program, place) if place.name else None


def list_images(call: Call) -> Value:
    """`listdir`. The names are followed where a program has written to the folder."""
    run, folder = call.run, call.get(0, "path")
    if not (folder and _images_in(run, folder)):
        return run.unknown_call(call, name="os.listdir")
    return folders.Listing(text_value(ANY, NO_MARKS, None), run.unknown("the files in a folder"))


def written_image(call: Call) -> Value | None:
    """One of the images that were written to a folder, for a path that `list_images` gave."""
    run = call.run
    folder, _, name = text_of(_path(call.get(0))).rpartition("/")
    found = _images_in(run, Const(folder)) if run.loops and name == ANY else None
    return Table(found.data.one_at_a_time(run.loops[-1])) if is_table(found) else None


def note_written(run: Context, path: Value | None, value: Value) -> None:
    key = _path(path)
    run.trace.add(Write(run.site, text_of(key)))
    assert isinstance(run.written, Dict)
    if streams.advance(path) and (entry := run.written.entries.get(key.key)):
        value = streams.extended(entry[1], value)
    run.written.set_item(run, key, value)


def remember(call: Call, path: Value | None, value: Value) -> Value:
    # What is saved only if it beats the best so far is the winner.
    note_written(call.run, path, copied(value).marked(select_marks(Choose, call.run.condition)))
    call.run.show(value.marks)
    handovers.note(call.run, [value])
    return NONE


def save_weights(call: Call, path: Value | None, value: Value) -> Value:
    if chosen := select_marks(Choose, call.run.condition):
        call.run.files[links.CHECKPOINT] = Scalar(chosen)
        for choose in list_marks(Choose, chosen):
            choose.stored = True
    return remember(call, path, value)


def reader(*, frame: bool | None) -> Handler:
    return lambda call: recall(call, call.get("path"), frame=frame)


def read_table(call: Call) -> Value:
    run = call.run
    contents = recall(call, call.get("path"), frame=True)
    if call.name == "read_pickle" and not isinstance(contents, Table | Scalar):
        return contents
    data = run.rows_in(contents)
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


class Pickled(Value):
    """The bytes that `pickle.dumps` gives."""

    def __init__(self, value: Value) -> None:
        self.value = copied(value)


def from_bytes(call: Call) -> Value:
    """What is read from a file stands for the file."""
    given = call.get("path")
    if isinstance(given, Pickled):
        return copied(given.value)
    if isinstance(given, Scalar) and given.text:
        return recall(call, given, frame=None)
    return call.run.unknown_call(call)


def write_bytes(call: Call) -> Value:
    given, path = call.get(0), call.receiver or NONE
    if isinstance(given, Pickled):
        return remember(call, path, given.value)
    return Scalar(path.marks | call.marks)


def save_arrays(call: Call) -> Value:
    """NumPy adds the suffix where it is missing."""
    path, suffix = call.get("path") or NONE, ".npy" if call.name == "save" else ".npz"
    if isinstance(path, Const) and not text_of(path).endswith(suffix):
        path = Const(text_of(path) + suffix)
    if call.name == "save":
        return remember(call, path, call.get("value") or NONE)
    arrays = {**{f"arr_{n}": value for n, value in enumerate(call.args[1:])}, **call.kwargs}
    return remember(call, path, Dict((Const(k), copied(v)) for k, v in arrays.items()))


def copy_file(call: Call) -> Value:
    """A file that a loop copies is one row of the list of names that the loop goes through."""
    source, target = call.get("source") or NONE, call.get("path") or NONE
    row = source if is_table(source) else next((t.row for t in call.run.loops[::-1] if t.row), None)
    value = stored(call.run, source) or (Table(row) if isinstance(row, Data) else row)
    if value:
        into_folder = is_table(value) and value.data.single and ANY not in text_of(target)
        note_written(
            call.run, file_paths.joined(target, Scalar()) if into_folder else target, value
        )
    return NONE


def in_database(handler: Handler) -> Handler:
    """A table of a database is a file of that name. A query reads it, if it takes all of it."""

    def handle(call: Call) -> Value:
        given = call.get("path") or Scalar()
        match = _WHOLE_TABLE.fullmatch(text_of(given))
        path = Const(places.DATABASE + match[1]) if match else given
        return handler(call.with_args(**{**call.kwargs, "path": path}))

    return handle


def prices(call: Call) -> Value:
    """A download of market prices, which comes indexed by date."""
    data = call.run.source("downloaded prices", True)
    return Table(time.indexed_by_date(data, Timing(call.run.site, TimeKind.INDEX)))
