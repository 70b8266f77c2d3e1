"""NumPy's functions."""

from __future__ import annotations

import itertools

from leaklint.interpreter import operators
from leaklint.interpreter.call import Call
from leaklint.interpreter.containers import Seq, pair
from leaklint.interpreter.library import Library
from leaklint.interpreter.operators import is_table
from leaklint.interpreter.run import Run
from leaklint.interpreter.values import NONE, Const, Scalar, Slice, Table, Value
from leaklint.libraries.common import each, nothing, summary
from leaklint.libraries.pandas import as_method
from leaklint.libraries.tables import cells, combining, files, selecting, shapes, statistics
from leaklint.libraries.tables.storing import blank
from leaklint.trace.data import Data
from leaklint.trace.facts import Prediction, Score, Timing
from leaklint.trace.kinds import Content, TimeKind
from leaklint.trace.marks import NO_MARKS, NOISE, Marks, has_mark, shift_origins, source_columns
from leaklint.trace.rows import Rows


def array(call: Call) -> Value:
    value = call.get(0, "object", "a", "data") or NONE
    if isinstance(value, Seq):
        plain = value.children() and not any(isinstance(c, Table | Seq) for c in value.children())
        # Lists of names, settings and scores are of more use as they are.
        if has_mark(Score, value.marks) or (
            plain and (not value.more or value.items or value.labels)
        ):
            return value
        if has_mark(Prediction, value.marks) and (
            tables := list(filter(is_table, value.children()))
        ):
            return Table(call.run.rows_in(tables[0]).vector(value.marks))
    data = value.as_data()
    across = isinstance(value, Seq) and value.lists_columns and call.const(1, "axis") not in (1, -1)
    return (
        Table(data._replace(frame=False, transposed=across or data.transposed)) if data else value
    )


def _stack_rows(call: Call) -> Value:
    listed = call.get(0, "tup")
    lists_columns = isinstance(listed, Seq) and listed.lists_columns
    distinct = (
        len({source_columns(child.marks) for child in listed.children()}) > 1 if listed else False
    )
    return array(call) if lists_columns and distinct else combining.concatenate(call)


def counted_rows(value: Value | None) -> Rows | None:
    """The rows that a length, or the first number of a shape, counts."""
    first = value.items[0] if isinstance(value, Seq) and value.items else value
    return first.size if isinstance(first, Scalar) else None


def positions(run: Run, value: Value | None) -> Data:
    """The row numbers up to a length, or an array that already holds some."""
    if value and not isinstance(value, Scalar) and (data := value.as_data()):
        return data
    rows = counted_rows(value) or run.rows_in(value or Scalar()).rows
    return Data(rows, {}, NO_MARKS, series=True, frame=False, positions=True)


def _empty(call: Call) -> Value:
    like = call.data(0) if call.name.endswith("_like") else None
    rows = like.rows if like else counted_rows(call.get(0, "shape"))
    return Table(blank(call.run, rows, frame=False))


class Range(Seq):
    """`range` or `arange`: a counter when looped over, and row numbers when used as an array."""

    def __init__(self, call: Call) -> None:
        counter = Scalar()
        counter.slides, counter.offset = True, 0
        counter.strides = call.const(2, "step", default=1) != 1
        super().__init__((), counter)
        self.run = call.run
        from_zero = call.get(1) if call.const(0) == 0 else None
        self.stop = call.get(0) if len(call.args) == 1 else from_zero
        self.shuffled: Data | None = None

    def like(self, items: object) -> Seq:
        return self

    @property
    def holds_rows(self) -> bool:
        return self.shuffled is not None or counted_rows(self.stop) is not None

    def as_data(self) -> Data:
        return self.shuffled or positions(self.run, self.stop)


def _permutation(call: Call) -> Value:
    return Table(shapes.shuffled(call.run, positions(call.run, call.get(0, "x", "n"))))


def shuffle_in_place(call: Call) -> Value:
    value = call.get(0, "x")
    if isinstance(value, Table):
        value.data = shapes.shuffled(call.run, value.data)
    elif isinstance(value, Range):
        value.shuffled = shapes.shuffled(call.run, value.as_data())
    return NONE


def choice(call: Call) -> Value:
    pool = call.get(0, "a", "population")
    if call.get(1, "size", "k") is None or (isinstance(pool, Seq) and not pool.holds_rows):
        return Scalar(call.marks)
    replace = call.name == "choice" and call.const(2, "replace", default=True) is True
    data = positions(call.run, pool)
    return Table(shapes.draw(call, data, replace=replace, subject=call.words(0)))


def _random(call: Call) -> Value:
    shape = call.get(None, "size") or (call.args[-1] if call.args else None)
    if shape is None:
        return Scalar()
    if rows := counted_rows(shape):
        return Table(
            Data(
                rows,
                {},
                frozenset([NOISE, call.run.site]),
                series=True,
                content=Content.RANDOM_NUMBERS,
            )
        )
    return Table(call.run.source("random numbers", False).plus(frozenset([NOISE])))


class Generator(Value):
    def method(self, call: Call) -> Value:
        handler = call.run.catalogue.handler(f"numpy.random.{call.name}")
        return handler(call.to(None)) if handler else Scalar()


def _split(call: Call) -> Value:
    data, at = call.data(0, "ary"), call.get(1, "indices_or_sections")
    if data is None or not isinstance(at, Seq) or call.const(2, "axis", default=0) != 0:
        return Seq((), Table(data.doubtful()) if data else Scalar(call.marks))
    bounds = [None, *at.items, None]
    slices = (Slice(start, stop, None) for start, stop in itertools.pairwise(bounds))
    return Seq(Table(selecting.pick_rows(call.run, data, key)) for key in slices)


def _where(call: Call) -> Value:
    first = call.get(0) or NONE
    return pair(first) if len(call.values) == 1 else cells.function(call)


def _delete(call: Call) -> Value:
    data = call.data(0, "arr")
    if data is None:
        return Scalar(call.marks)
    if call.const(2, "axis") == 1:
        return Table(shapes.without_columns(call.run, data, call.get(1, "obj") or NONE))
    index = call.data(1, "obj")
    if index and index.positions:
        return Table(selecting.at_positions(call.run, data, index._replace(inverse=True)))
    return Table(data)


def _set_difference(call: Call) -> Value:
    return _delete(call) if (d := call.data(0)) and d.positions else summary(call)


def _square_root(call: Call) -> Value:
    return (
        cells.function(call)
        if any(map(is_table, call.values))
        else operators.square_root(call.marks)
    )


def windows(call: Call) -> Value:
    data = call.data(0, "x", "data")
    if data is None:
        return Scalar(call.marks)
    timing = frozenset([Timing(call.run.site, TimeKind.WINDOW)])
    return Table(
        data.each(lambda marks: shift_origins(marks, -2, -1) | timing).on(data.rows, timing)
    )


class Stacker(Value):
    """`np.c_` and `np.r_`."""

    def __init__(self, *, beside: bool) -> None:
        self.beside = beside

    def marked(self, marks: Marks) -> Value:
        """All files share this value, so it must not keep anything of one."""
        return self

    def item(self, run: Run, key: Value) -> Value:
        return combining.joined(run, list(key.children()) or [key], beside=self.beside)


_STATISTIC = statistics.as_function(statistics.statistic)

CALLS = {
    **each("array asarray asanyarray matrix stack ascontiguousarray", array),
    **each("zeros ones empty full zeros_like ones_like empty_like full_like", _empty),
    "arange": Range,
    **each("linspace logspace geomspace", lambda call: Seq((), Scalar())),
    **each("concatenate hstack column_stack dstack", combining.concatenate),
    **each("vstack row_stack", _stack_rows),
    **each("append reshape unique isnan isin take", as_method()),
    "in1d": as_method("isin"),
    "transpose": as_method(),
    "roll": as_method("shift"),
    **each("split array_split", _split),
    **each("where nonzero", _where),
    "delete": _delete,
    "setdiff1d": _set_difference,
    "sqrt": _square_root,
    "sliding_window_view": windows,
    **dict.fromkeys([*statistics.STATISTICS, "argsort"], _STATISTIC),
    **each("count_nonzero", _STATISTIC),
    **each("size shape ndim iinfo finfo dtype issubdtype set_printoptions seed eye", nothing),
    **each("load", files.reader(frame=None)),
    **each("loadtxt genfromtxt fromfile", files.reader(frame=False)),
    **each("save savetxt", files.save),
    **each("random.permutation randperm", _permutation),
    "random.shuffle": shuffle_in_place,
    "random.choice": choice,
    **each(
        "random.rand random.randn random.random random.uniform random.normal random.randint "
        "random.random_sample random.integers random.standard_normal random.binomial",
        _random,
    ),
    **each("default_rng RandomState", lambda call: Generator()),
}

LIBRARY = Library(
    packages=("numpy", "cupy"),
    aliases={"np": "numpy"},
    calls=CALLS,
    fallback=lambda dotted: cells.function,
    constants={
        **each("numpy.nan numpy.NaN numpy.NAN", Const(float("nan"))),
        "numpy.inf": Const(float("inf")),
        "numpy.newaxis": NONE,
        "numpy.c_": Stacker(beside=True),
        "numpy.r_": Stacker(beside=False),
    },
)
