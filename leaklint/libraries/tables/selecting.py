"""Picks rows and columns: what is inside the brackets of `df[...]`, `.loc` and `.iloc`."""

from __future__ import annotations

from leaklint.flow.containers import OtherColumn, Seq, strings
from leaklint.flow.data import Data
from leaklint.flow.facts import Choose, Learn, Prediction, Reorder, Score, Split, Timing
from leaklint.flow.marks import (
    ANY,
    NO_MARKS,
    Marks,
    Origin,
    Varies,
    detached,
    has,
    keep,
    only,
    shifted,
    without,
)
from leaklint.flow.operators import is_table
from leaklint.flow.rows import Rows, Side, union
from leaklint.flow.run import Run
from leaklint.flow.values import Const, Scalar, Slice, Table, Value, key_of


def take(run: Run, data: Data, *sides: Side, settings: Marks = NO_MARKS) -> Data:
    """The rows on some sides of cuts that the code makes by hand."""
    known = {split.cut for split in only(Split, data.history)}
    shuffled = any(order.how == "shuffled" for order in only(Reorder, data.history))
    splits = [
        Split(
            run.site,
            cut,
            data,
            shuffled=cut.drawn or (shuffled and cut.kind == "position"),
            settings=settings,
        )
        for cut, _ in sides
        if cut not in known
    ]
    return data.on(data.rows.on(*sides), splits)


def pick_rows(run: Run, data: Data, key: Value) -> Data:
    if isinstance(key, Slice):
        return _slice_rows(run, data, key)
    if isinstance(key, Scalar) and not has(Learn, key.marks):
        return one_row(data, key)
    index = key.data if isinstance(key, Table) and key.known else None
    if isinstance(key, Seq) and key.more:
        index = key.as_data()
    if index and index.positions:
        return at_positions(run, data, index)
    if index and index.test:
        made = {split for split in only(Split, index.history) if split.splitter}
        data = data.on(data.rows, made)
        return take(run, data, *index.test, settings=index.marks)
    cut = run.cut("condition", (index.rows, index.marks) if index else key_of(key))
    return take(run, data, Side(cut, int(not (index and index.inverse))))


def at_positions(run: Run, data: Data, index: Data) -> Data:
    rows = data.rows.without(index.rows) if index.inverse else data.rows.at(index.rows)
    if rows is None:
        return take(run, data, Side(run.cut("condition", index.rows), 0))
    for side in rows.sides:
        side.cut.taken.add(side.number)
    orders = [o for o in only(Reorder, index.history) if o not in data.history]
    result = data.on(rows, without((Timing, Reorder), index.history))
    return result.reordered(orders[-1]) if orders else result


def one_row(data: Data, key: Scalar) -> Data:
    """`x[i]`. In a loop this is every row in turn."""
    if key.slides and key.offset is not None:
        offset = key.offset
        row = data.each(lambda marks: shifted(marks, offset, offset)) if offset else data
    else:
        row = data.each(lambda marks: shifted(marks, -2, -1))
    return row._replace(single=True)


def _slice_rows(run: Run, data: Data, key: Slice) -> Data:
    start, stop = key.start, key.stop
    if isinstance(start, Const) and not start.value:
        start = None
    if start is None and stop is None:
        backwards = isinstance(key.step, Const) and key.step.value == -1
        return _reversed(run, data) if backwards else data
    if data.single:
        return data
    if isinstance(start, Scalar) and isinstance(stop, Scalar) and start.slides and stop.slides:
        if start.strides:
            return data._replace(single=True)
        window = frozenset([Timing(run.site, "window")])
        return data.each(lambda marks: shifted(marks, -2, -1) | window)._replace(single=True)
    if parts := _joined_parts(data.rows, start, stop):
        return data.on(parts)
    parent = data.rows.sides
    sides = [
        Side(
            run.cut("position", (parent, key_of(bound)), ("position", parent), _constant(bound)), n
        )
        for bound, n in ((start, 1), (stop, 0))
        if bound
    ]
    return take(run, data, *sides)


def _reversed(run: Run, data: Data) -> Data:
    for order in only(Reorder, data.history):
        if order.how in ("ascending", "descending"):
            up = order.how == "descending"
            return data.reordered(
                Reorder(run.site, "ascending" if up else "descending", order.column)
            )
    return data


def _constant(value: Value) -> object:
    return value.value if isinstance(value, Const) else None


def _joined_parts(rows: Rows, start: Value | None, stop: Value | None) -> Rows | None:
    """The parts of a concatenation that a slice along their seams gives back."""
    if not rows.parts:
        return None
    first = _seam(rows.parts, start) if start else 0
    last = _seam(rows.parts, stop) if stop else len(rows.parts)
    if first is None or last is None or first >= last:
        return None
    return union(rows.parts[first:last])


def _seam(parts: tuple[Rows, ...], bound: Value) -> int | None:
    if isinstance(bound, Scalar) and bound.size:
        for count in range(1, len(parts) + 1):
            counted = parts[-count:] if bound.negative else parts[:count]
            if union(counted) == bound.size:
                return len(parts) - count if bound.negative else count
    # Two files are joined to be prepared together; a number typed in is where they meet.
    two_files = len(parts) == 2 and not parts[0].sources & parts[1].sources
    typed = isinstance(bound, Const) and isinstance(bound.value, int) and abs(bound.value) > 50
    return 1 if two_files and (typed or (isinstance(bound, Scalar) and bound.size)) else None


def symbol(key: Value) -> str:
    """A name for a column whose real name is not known."""
    return f"{ANY}#{key_of(key)}"


def names_one_column(key: Value) -> bool:
    if not isinstance(key, Scalar):
        return False
    return key.text is not None or isinstance(key, OtherColumn) or has(Varies, key.marks)


def pick_columns(run: Run, data: Data, key: Value) -> Data:
    chosen_by = run.applied(keep((Learn, Choose, Varies), key.marks))
    if isinstance(key, Const) and isinstance(key.value, int):
        return by_position(data, key.value)
    if isinstance(key, Slice):
        return data if key.whole else data.blurred().plus(chosen_by)
    if names_one_column(key):
        assert isinstance(key, Scalar)
        name = key.text if key.text is not None else symbol(key)
        known = key.text is not None or name in data.columns
        column = data.column(name) if known else data.some_column()._replace(name=name)
        return column.plus(keep((Learn, Choose), chosen_by))
    names, closed = strings(key)
    if isinstance(key, Seq) and isinstance(key.more, OtherColumn):
        return _listed_and_others(data, key, key.more).plus(without(Varies, chosen_by))
    if isinstance(key, Seq) and names and len(names) == len(key.children()):
        return data.select(names)._replace(exact=closed and data.exact).plus(chosen_by)
    if isinstance(key, Seq) and len(key.items) == 1 and not key.more:
        return pick_columns(run, data, key.items[0]).as_table()
    data.rows.source.seen.update(names)
    return data.blurred().plus(chosen_by)


def _listed_and_others(data: Data, key: Seq, others: OtherColumn) -> Data:
    listed = set(strings(key)[0])
    gone = others.listed - listed
    columns = {name: marks for name, marks in data.columns.items() if name not in gone}
    chosen = data._replace(columns=columns, dropped=data.dropped | gone, complete=False)
    # The list was made before these columns were added, or from another table.
    unlisted = any(name not in listed for name in columns if ANY not in name)
    return chosen if key.sure and not unlisted else chosen.blurred()


def by_position(data: Data, position: int) -> Data:
    name = f"#{position}"
    if data.rest is None and -len(data.columns) <= position < len(data.columns):
        data = data.select([list(data.columns)[position]])
    if name in data.columns or data.series:
        return data.column(name)
    marks = detached(
        data.marks if has((Prediction, Score), data.rest or NO_MARKS) else _plain(data)
    )
    return data.vector(marks | {Origin(data.rows.source, name)}, name)


def _plain(data: Data) -> Marks:
    return without(Timing, data.blurred().marks)


def subscript(run: Run, data: Data, key: Value, *, rows_first: bool) -> Value:
    """`data[key]`. An indexer such as `.loc` takes rows first; a plain frame takes columns."""
    if isinstance(key, Seq) and key.is_tuple and key.items:
        first, *others = key.items
        if isinstance(first, Const) and first.value in (None, Ellipsis):
            return Table(data)
        slices = [k for k in (first, *others) if isinstance(k, Slice)]
        patch = sum(isinstance(k.start, Scalar) and k.start.slides for k in slices) > 1
        data = data._replace(single=True) if patch else pick_rows(run, data, first)
        columns = [k for k in others if not (isinstance(k, Const) and k.value in (None, Ellipsis))]
        return Table(pick_columns(run, data, columns[-1]) if columns else data)
    if data.series and not data.single and isinstance(key, Const):
        return Scalar(detached(data.marks) | key.marks)
    if rows_first or _picks_rows(data, key):
        picked = pick_rows(run, data, key)
        return Table(picked.plus(keep((Choose, Score), key.marks)))
    return Table(pick_columns(run, data, key))


def _picks_rows(data: Data, key: Value) -> bool:
    if isinstance(key, Slice):
        return not (data.single and data.frame)
    if is_table(key):
        assert isinstance(key, Table)
        index = key.data
        aligned = index.rows.sources & data.rows.sources
        return bool(index.test or index.positions or aligned or data.frame is False)
    if isinstance(key, Seq):
        return data.frame is False or (key.more is not None and key.holds_rows)
    if isinstance(key, Scalar) and (key.text is not None or isinstance(key, OtherColumn)):
        return False
    if data.series or data.frame is False:
        return not data.single
    return data.frame is None and isinstance(key, Scalar) and (key.slides or isinstance(key, Const))
