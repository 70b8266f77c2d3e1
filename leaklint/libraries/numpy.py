"""NumPy."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Sequence

from leaklint.interpreter.collecting import RandomNumber, left_out
from leaklint.interpreter.core import (
    NONE,
    Call,
    Const,
    Context,
    Handler,
    Scalar,
    Table,
    Value,
    is_table,
)
from leaklint.interpreter.library import Library, takes
from leaklint.interpreter.lists import LIST, Seq, pair
from leaklint.interpreter.signature import Signature
from leaklint.interpreter.values import Slice, Unknown, text_of
from leaklint.libraries.common import each, nothing, summary
from leaklint.libraries.roles import choices, contests, spreads, weights
from leaklint.libraries.tables import (
    arithmetic,
    cells,
    files,
    filters,
    joining,
    methods,
    seeds,
    selecting,
    shapes,
    statistics,
    time,
)
from leaklint.libraries.tables.column_expressions import deferring
from leaklint.libraries.tables.labels import ColumnLabels
from leaklint.libraries.tables.positions import Range, Sections, counted_rows, row_numbers
from leaklint.libraries.tables.storing import blank
from leaklint.libraries.tables.types import ARRAY, changing_rows, giving
from leaklint.trace.data import UNKNOWN_TYPE, Data
from leaklint.trace.facts import Learn, Part, Prediction, Score, Seed, Split
from leaklint.trace.kinds import Content, GuessKind, LearnKind, PieceKind, RowEffect, TimeKind
from leaklint.trace.marks import (
    NOISE,
    Marks,
    Origin,
    has_mark,
    list_marks,
    select_marks,
    shift_origins,
    source_columns,
)
from leaklint.trace.node import EMPTY
from leaklint.trace.table_facts import Guess, Pieces, Timing


def array(call: Call) -> Value:
    value = call.get("data") or NONE
    if isinstance(value, Seq):
        plain = value.children() and not any(isinstance(c, Table | Seq) for c in value.children())
        # Lists of names, settings and scores are of more use as they are.
        if has_mark(Score, value.marks) or (
            plain and (not value.more or value.items or isinstance(value, ColumnLabels))
        ):
            return value
        if has_mark(Prediction, value.marks) and (
            tables := list(filter(is_table, value.children()))
        ):
            return Table(call.run.rows_in(tables[0]).vector(value.marks))
    data = value.as_data()
    if data and call.const("axis") not in (None, 0):
        data = joining.as_columns(data, value)
    across = isinstance(value, Seq) and value.lists_columns and call.const("axis") not in (1, -1)
    return (
        Table(data._replace(frame=False, transposed=across or data.transposed)) if data else value
    )


def _stack_rows(call: Call) -> Value:
    listed = call.get("tables")
    lists_columns = isinstance(listed, Seq) and listed.lists_columns
    distinct = (
        len({source_columns(child.marks) for child in listed.children()}) > 1 if listed else False
    )
    return (
        array(call.using(Signature("tup as data")))
        if lists_columns and distinct
        else joining.concatenate(call)
    )


def empty(call: Call) -> Value:
    like = call.data("like")
    rows = like.rows if like else counted_rows(call.get("shape"))
    return Table(blank(call.run, rows, frame=False))


def permutation(call: Call) -> Value:
    return Table(
        shapes.shuffled(call.run, row_numbers(call.run, call.get("x")), unseeded=not call.kwargs)
    )


def shuffle_in_place(call: Call) -> Value:
    value = call.get("x")
    if isinstance(value, Table):
        value.data = shapes.shuffled(call.run, value.data, unseeded=len(call.values) == 1)
    elif isinstance(value, Range):
        value.shuffled = shapes.shuffled(call.run, value.as_data(), unseeded=len(call.values) == 1)
    elif isinstance(value, Seq) and value.more and value.holds_rows and not value.items:
        value.more = _in_new_order(call.run, value.more)
    return NONE


def _in_new_order(run: Context, row: Value) -> Value:
    """A list's element takes its order along when it is unpacked, as by `zip(*pairs)`."""
    if isinstance(row, Seq) and not row.more:
        return row.like(_in_new_order(run, cell) for cell in row.items)
    return Table(shapes.shuffled(run, row.data)) if is_table(row) else row


def choice(call: Call) -> Value:
    pool = call.get("pool")
    if call.get("size") is None or (isinstance(pool, Seq) and not pool.holds_rows):
        return Scalar(call.marks)
    replace = call.const("replace") is True
    data = row_numbers(call.run, pool)
    return Table(shapes.draw(call, data, replace=replace, subject=call.words("pool")))


def _random(call: Call) -> Value:
    shape = call.get("size") or (call.args[-1] if call.args else None)
    one_integer = (
        call.name in ("randint", "integers") and len(call.args) < 3 and not call.get("size")
    )
    if shape is None or one_integer:
        return RandomNumber()
    if rows := counted_rows(shape):
        return Table(
            Data(
                rows,
                EMPTY,
                frozenset([NOISE, call.run.site]),
                series=True,
                content=Content.RANDOM_NUMBERS,
            )
        )
    return Table(call.run.source("random numbers", False).plus(frozenset([NOISE])))


def _split(call: Call) -> Value:
    run, data, at = call.run, call.data("ary"), call.get("indices_or_sections")
    guess = Guess(GuessKind.SAME_ROWS, run.site, f"each part of `{call.name}`")
    if data is None or call.const("axis", default=0) != 0:
        return Seq((), Table(data.doubtful(guess)) if data else Scalar(call.marks))
    if not (isinstance(at, Seq) and at.closed):
        return Sections(data, at or Scalar(), guess)
    bounds = [None, *at.items, None]
    slices = (Slice(start, stop, None) for start, stop in itertools.pairwise(bounds))
    parts = [selecting.pick_rows(run, data, key) for key in slices]
    for split in list_marks(Split, parts[0].history - data.history):
        for side in (0, 1):
            run.trace.add(Part(run.site, split, side))
    return Seq(map(Table, parts))


def _sort(call: Call) -> Value:
    return _MOVED(call).marked(choices.rank(call, call.marks))


def _where(call: Call) -> Value:
    first = call.get(0) or NONE
    if len(call.values) > 1:
        return cells.function(call)
    if not (is_table(first) and first.data.test) or has_mark((Prediction, Score), first.marks):
        return pair(first)
    mask = first.data
    return pair(first if mask.single else Table(selecting.where_true(call.run, mask)))


def _delete(call: Call) -> Value:
    data = call.data("arr")
    if data is None:
        return Scalar(call.marks)
    if call.const("axis") == 1:
        return Table(shapes.without_columns(call.run, data, call.get("obj") or NONE))
    if side := left_out(call.run, call.get("obj") or NONE):
        return Table(selecting.take(call.run, data, side.other))
    index = call.data("obj")
    if index and index.positions:
        return Table(selecting.at_positions(call.run, data, index._replace(inverse=True)))
    return Table(data.after(call.run.site, RowEffect.FILTERED))


def _set_difference(call: Call) -> Value:
    return _delete(call) if (d := call.data("arr")) and d.positions else summary(call)


def _square_root(call: Call) -> Value:
    return (
        cells.function(call) if any(map(is_table, call.values)) else spreads.square_root(call.marks)
    )


def windows(call: Call) -> Value:
    data = call.data("x")
    if data is None:
        return Scalar(call.marks)
    timing = frozenset([Timing(call.run.site, TimeKind.WINDOW)])
    return Table(
        data.each(lambda marks: shift_origins(marks, -2, -1) | timing).on(data.rows, timing)
    )


def _padded(run: Context, parts: Sequence[Value]) -> Value | None:
    """A column with a few plain values put before or after it."""
    columns = [p for p in parts if is_table(p) and p.marks and not p.data.single]
    if len(parts) != 2 or len(columns) != 1:
        return None
    shifted = time.padded(run, columns[0].data, in_front=parts[1] is columns[0])
    return Table(shifted._replace(frame=False, type=ARRAY)) if shifted else None


def _or_shifted(handler: Handler) -> Handler:
    """`concatenate([[0], x[:-1]])` and `append(x[1:], 0)` shift a column."""

    def handle(call: Call) -> Value:
        listed = call.get("tables")
        parts = list(listed.children()) if listed else call.values[:2]
        return _padded(call.run, parts) or handler(call)

    return handle


def _insert(call: Call) -> Value:
    data = call.get("arr") or NONE
    parts = [NONE, data] if call.const("obj") == 0 else [data, NONE]
    return _padded(call.run, parts) or _other_function(call)


def _pad(call: Call) -> Value:
    data, widths = call.get("array") or NONE, list((call.get("pad_width") or NONE).children())
    in_front = len(widths) == 2 and widths[1].truth() is False
    # How wide the padding is changes no value.
    fill = call.with_args(data, *filter(None, [call.get("constant_values")]))
    return _padded(call.run, [NONE, data] if in_front else [data, NONE]) or _other_function(fill)


def _down_the_rows(call: Call) -> bool:
    data = call.table.data
    return not data.single and (data.series or call.const("axis") == 0)


def _difference(call: Call) -> Value:
    """Without `prepend` the result is shorter, and later slices decide which rows it meets."""
    data = call.table.data
    if not _down_the_rows(call) or has_mark((Prediction, Score), data.marks):
        return Table(data)
    if call.get("append") and not call.get("prepend"):
        return Table(time.moved(call.run, data, 0, 1, TimeKind.LAG))
    first, last = (-1, 0) if call.get("prepend") else (-2, -1)
    return Table(data.each(lambda marks: shift_origins(marks, first, last)))


def _running(call: Call) -> Value:
    return time.running(call.with_args()) if _down_the_rows(call) else methods.same(call)


def _unique(call: Call) -> Value:
    extras: dict[str, Handler] = {
        "return_index": nothing,
        "return_inverse": statistics.whole_column("the list of categories", LearnKind.CATEGORIES),
        "return_counts": lambda call: Scalar(statistics.value_counts(call).marks),
    }
    wanted = [make(call) for flag, make in extras.items() if call.const(flag) is True]
    return pair(methods.unique(call), *wanted) if wanted else methods.unique(call)


def _covariance(call: Call) -> Value:
    """NumPy takes each row for a variable, so `np.cov(X.T)` pools the samples."""
    samples = Table(call.table.data._replace(transposed=False))
    return statistics.statistic(dataclasses.replace(call, receiver=samples))


def _histogram(call: Call) -> Value:
    counts = statistics.as_function(methods.statistic_as("count"))(call)
    return pair(counts, _bin_edges(call))


def _bin_edges(call: Call) -> Value:
    if isinstance(call.get("bins"), Seq) or call.get("range"):
        return Scalar()
    return statistics.as_function(methods.statistic_as("ptp"))(call)


def _grid(call: Call) -> Value:
    """Evenly spaced numbers depend on their ends, which may be a column's minimum and maximum."""
    return Seq((), Scalar(select_marks(Learn, call.marks)))


def norm(call: Call) -> Value:
    if call.get("axis") is None:
        return _other_function(call)
    return statistics.as_function(methods.statistic_as("sum"))(call)


def fitted_line(call: Call) -> Value:
    """The coefficients of a least-squares fit, such as a trend that is then taken off a series."""
    data = call.data("table")
    if data is None or has_mark((Prediction, Score), call.marks):
        return summary(call)
    if data.single:
        return Table(data.vector(data.marks))
    return Scalar(frozenset([statistics.learn(call, data, "the fitted line")]))


def _along_axis(call: Call) -> Value:
    given = call.with_args(func=call.get("func") or NONE, axis=call.get("axis") or NONE)
    data = call.data("table")
    return cells.apply(given.to(Table(data), "apply")) if data else Scalar(call.marks)


class Stacker(Value):
    """`np.c_` and `np.r_`."""

    def __init__(self, *, beside: bool) -> None:
        self.beside = beside

    def marked(self, marks: Marks) -> Value:
        """All files share this value, so it must not keep anything of one."""
        return self

    def item(self, run: Context, key: Value) -> Value:
        parts = list(key.children()) or [key]
        if not self.beside and (shifted := _padded(run, parts)):
            return shifted
        return giving(ARRAY, lambda _: joining.joined(run, parts, beside=self.beside))(
            Call(run, "")
        )


def _load(call: Call) -> Value:
    """An archive, or a pickled object, may hold anything."""
    path = call.get("path")
    if not (path and text_of(path).endswith(".npy")) or call.get("allow_pickle"):
        return files.recall(call, path, frame=None)
    contents = files.recall(call, path, frame=None)
    if isinstance(contents, Unknown) and not contents.known:
        contents.data = contents.data._replace(frame=False)
    return contents


def seed(call: Call) -> Value:
    call.run.trace.add(Seed(call.run.site))
    return seeds.set_global(call)


def _inverted(call: Call) -> Value:
    """`~mask`, which NumPy also works out for a list."""
    given = call.get("x")
    mask = given.as_data() if given and (is_table(given) or isinstance(given, Seq)) else None
    return Table(arithmetic.inverted(call.run, mask)) if mask else _other_function(call)


def _other_function(call: Call) -> Value:
    """Given a frame, some of NumPy's functions give a frame and some an array."""
    arrays = all(table.data.type in (ARRAY, LIST) for table in filter(is_table, call.values))
    return giving(ARRAY if arrays else UNKNOWN_TYPE, cells.function)(call)


def _repeat(call: Call) -> Value:
    """A label that was read for each record is given to each of the record's pieces."""
    result, given = _other_function(call), call.get("a")
    if not (is_table(result) and is_table(given)) or call.const("axis") not in (None, 0):
        return result
    data = given.data
    if any(side.cut.bound == -1 for side in data.rows.sides):
        # The last row is repeated to fill a batch.
        return result
    if (
        data.single
        or data.positions
        or call.const("repeats") == 1
        or not has_mark(Origin, data.marks)
    ):
        return result
    return Table(result.data.on(result.data.rows, [Pieces(call.run.site, PieceKind.LABELS)]))


def _arrays(parameters: str, handler: Handler) -> Handler:
    return takes(parameters, giving(ARRAY, handler))


UFUNCS = "log log1p log2 log10 exp expm1 abs absolute square power sin cos tanh maximum minimum"
"""These give a frame for a frame."""
_REDUCTIONS = (
    "mean nanmean average median nanmedian std nanstd var nanvar ptp min amin nanmin max amax "
    "nanmax sum nansum prod nanprod argmax argmin nanargmax nanargmin argsort count_nonzero"
)
_QUANTILES = "quantile percentile nanpercentile nanquantile"
_on_first = methods.on_first_argument
_OTHER = deferring(_other_function)
_MOVED = changing_rows(RowEffect.REORDERED, giving(ARRAY, cells.function))
_ARRAY_OF = _arrays("object|a|data as data", array)

CALLS: dict[str, Handler] = {
    **each("array asarray asanyarray matrix asmatrix ascontiguousarray asfortranarray", _ARRAY_OF),
    "stack": _arrays("arrays as data, axis", array),
    **each("zeros ones empty full", _arrays("shape", empty)),
    **each("zeros_like ones_like empty_like full_like", _arrays("a|prototype as like", empty)),
    "arange": Range,
    **each("linspace logspace geomspace", _grid),
    **each(
        "concatenate concat", _arrays("arrays as tables, axis", _or_shifted(joining.concatenate))
    ),
    **each(
        "hstack column_stack dstack", _arrays("tup as tables", _or_shifted(joining.stack_columns))
    ),
    **each("vstack row_stack", _arrays("tup as tables", _stack_rows)),
    "append": _arrays("arr, values as other, axis", _or_shifted(_on_first(joining.append))),
    "insert": _arrays("arr, obj", _insert),
    "pad": _arrays("array, pad_width", _pad),
    "diff": _arrays("a, n, axis=-1, prepend, append", _on_first(_difference)),
    "ediff1d": _arrays("ary, to_end as append, to_begin as prepend", _on_first(_difference)),
    **each(
        "cumsum cumprod nancumsum nancumprod cumulative_sum cumulative_prod",
        _arrays("a|x, *, axis", _on_first(_running)),
    ),
    "gradient": takes("f as table, *, axis=-1", filters.smoothed),
    **each("convolve correlate", takes("a as table, v as other, mode", filters.convolved)),
    **each("fft.fft rfft hfft", takes("a as table, n, axis=-1", filters.transformed)),
    **each("ifft irfft ihfft", takes("a as table, n, axis=-1", filters.smoothed)),
    "histogram": takes("a as table, bins, range", _histogram),
    "histogram_bin_edges": takes("a as table, bins, range", _bin_edges),
    "linalg.norm": takes("x as table, ord, axis", norm),
    "vector_norm": takes("x as table, *, axis", norm),
    "polyfit": takes("x, y as table", fitted_line),
    "lstsq": takes("a, b as table", fitted_line),
    "apply_along_axis": takes("func1d as func, axis, arr as table", _along_axis),
    "reshape": _arrays("a", _on_first(shapes.reshape)),
    "unique": _arrays("ar, return_index, return_inverse, return_counts", _on_first(_unique)),
    "isnan": takes("x", _on_first(cells.is_missing)),
    **each("isin in1d", _arrays("element, test_elements as values", _on_first(cells.is_in))),
    "take": takes("a, indices, axis", _on_first(methods.take_rows)),
    "transpose": takes("a", _on_first(methods.transpose)),
    "roll": _arrays("a, shift as periods, axis", _on_first(time.shift)),
    **each("split array_split", takes("ary, indices_or_sections, axis=0", _split)),
    "vsplit": takes("ary, indices_or_sections", _split),
    **each("where nonzero", deferring(giving(ARRAY, _where))),
    "delete": _arrays("arr, obj, axis", _delete),
    "setdiff1d": _arrays("ar1 as arr, ar2 as obj", _set_difference),
    "sort": _sort,
    **each("flip flipud", _MOVED),
    "repeat": takes("a, repeats, axis", changing_rows(RowEffect.UNKNOWN, _repeat)),
    "tile": changing_rows(RowEffect.UNKNOWN, _other_function),
    **each(f"{UFUNCS} clip round", deferring(cells.function)),
    **each("maximum minimum", choices.of_two(cells.function)),
    **contests.as_functions("greater greater_equal less less_equal", _OTHER),
    **each("dot matmul", weights.or_else(giving(ARRAY, cells.function))),
    **each("nan_to_num expand_dims ravel float32 float64", giving(ARRAY, cells.function)),
    **each("logical_not invert", takes("x", _inverted)),
    "sqrt": deferring(_square_root),
    "sliding_window_view": _arrays("x", windows),
    **each(_REDUCTIONS, takes("a as table, axis", statistics.of_argument)),
    **each(_QUANTILES, takes("a as table, q, axis", statistics.of_argument)),
    **each("corrcoef cov", takes("x|m as table, y as other", statistics.as_function(_covariance))),
    **each("bincount svd svdvals", takes("x|a as table", statistics.of_argument)),
    **each("size shape ndim iinfo finfo dtype issubdtype set_printoptions eye", nothing),
    "load": takes("file as path, mmap_mode, allow_pickle", _load),
    **each("loadtxt genfromtxt fromfile", _arrays("fname|file as path", files.reader(frame=False))),
    "savetxt": takes("fname as path, X as value", files.save),
    "save": takes("file as path, arr as value", files.save_arrays),
    **each("savez savez_compressed", takes("file as path", files.save_arrays)),
    "seed": seed,
    "random.permutation": _arrays("x", permutation),
    "random.shuffle": takes("x", shuffle_in_place),
    "random.choice": _arrays("a as pool, size, replace=True", choice),
    **each(
        "random.rand random.randn random.random random.uniform random.normal random.randint "
        "random.random_sample random.integers random.standard_normal random.binomial",
        giving(ARRAY, _random),
    ),
    **each("default_rng RandomState", lambda call: seeds.Generator(call.get(0, "seed"))),
}

METHODS: dict[str, Handler] = {
    **each("mean std var min max sum prod ptp argmax argmin", takes("axis", statistics.statistic)),
    **each("any all", takes("axis", methods.any_or_all)),
    **each("copy squeeze item", methods.same),
    **each("ravel flatten", giving(ARRAY, methods.same)),
    "reshape": giving(ARRAY, shapes.reshape),
    "transpose": methods.transpose,
    "take": takes("indices, axis", methods.take_rows),
    "astype": takes("dtype", cells.as_type),
    "tolist": giving(LIST, methods.to_array),
}

LIBRARY = Library(
    packages=("numpy", "cupy"),
    aliases={"np": "numpy"},
    calls=CALLS,
    fallback=lambda dotted: _OTHER,
    table_methods=METHODS,
    table_attributes={
        "T": lambda run, table: methods.transposed(table.data),
        "A": methods.as_array,
        "shape": methods.shape,
        **each("dtype size ndim", lambda run, table: Scalar()),
    },
    constants={
        **each("numpy.nan numpy.NaN numpy.NAN", Const(float("nan"))),
        "numpy.inf": Const(float("inf")),
        "numpy.newaxis": NONE,
        "numpy.c_": Stacker(beside=True),
        "numpy.r_": Stacker(beside=False),
    },
)
OWN = Library(
    packages=("numpy",),
    table_methods=each("cumsum cumprod", takes("axis", _running)),
    lends_methods=False,
)
