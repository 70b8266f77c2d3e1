"""Picks rows and columns: what is inside the brackets of `df[...]`, `.loc` and `.iloc`."""

from __future__ import annotations

import ast
from collections.abc import Hashable
from dataclasses import replace

from leaklint.interpreter.collecting import dealing, is_drawn
from leaklint.interpreter.core import Const, Context, Scalar, Table, Value, is_table, key_of
from leaklint.interpreter.formulas import Sliding, share_of, sliding, steps_by_one
from leaklint.interpreter.lists import OtherNames, Seq, strings
from leaklint.interpreter.operators import unary
from leaklint.interpreter.values import Slice, Unknown
from leaklint.libraries.tables.positions import Range, counted_rows
from leaklint.trace.data import Data, Varies, moves_with
from leaklint.trace.facts import Choose, Learn, Misplaced, Part, Prediction, Score, Split
from leaklint.trace.kinds import CutKind, GuessKind, Order, RowEffect, TimeKind
from leaklint.trace.marks import (
    ANY,
    NO_MARKS,
    ONE_OF_SEVERAL,
    ColumnPosition,
    Marks,
    Origin,
    UnknownColumn,
    has_mark,
    list_marks,
    outside_row,
    remove_marks,
    select_marks,
    shift_origins,
    source_columns,
)
from leaklint.trace.rows import Cut, Rows, Side, union
from leaklint.trace.table_facts import Grouping, Guess, Reorder, SortKey, Timing


def take(run: Context, data: Data, *sides: Side, settings: Marks = NO_MARKS) -> Data:
    """The rows on some sides of cuts that the code makes by hand."""
    known = {split.cut for split in list_marks(Split, data.history)}
    splits = [
        Split(
            run.site,
            cut,
            data,
            shuffled=cut.scatters or (cut.kind == CutKind.POSITION and data.shuffled),
            settings=settings,
        )
        for cut, _ in sides
        if cut not in known
    ]
    return data.on(data.rows.on(*sides), splits)


def _counted_through(run: Context, data: Data, key: Value) -> Data:
    """`for i in range(int(0.8 * len(x)))` takes `x[i]` from the first part of the rows."""
    bounds = [key.start, key.stop] if isinstance(key, Slice) else [key]
    bounds += [bound.formula.left for bound in bounds if bound and bound.formula]
    count = next((b for b in bounds if isinstance(b, Scalar) and b.span), None)
    if count is None or count.span is None or data.single:
        return data
    ends = [(end, side) for end, side in zip(count.span, (1, 0), strict=True) if end]
    cuts = [(end, side) for end, side in ends if share_of(end, data.rows) or end in count.seams]
    return take(run, data, *(Side(_position(run, data, e), n) for e, n in cuts)) if cuts else data


def pick_rows(run: Context, data: Data, key: Value) -> Data:
    if isinstance(key, Range) and not key.shuffled:
        key = key.within(data.rows)
    data = _counted_through(run, data, key) if run.loops else data
    if isinstance(key, Slice):
        return _slice_rows(run, data, key)
    if isinstance(key, Scalar) and not has_mark(Learn, key.marks):
        return one_row(data, key)
    index = key.data if is_table(key) else None
    if isinstance(key, Seq) and key.more:
        index = key.as_data()
    if index and index.positions:
        return at_positions(run, data, index)
    if index and index.test:
        made = {split for split in list_marks(Split, index.history) if split.splitter}
        data = data.on(data.rows, made | select_marks(Grouping, index.history))
        return take(run, data, *index.test, settings=index.marks)
    cut = run.cut(CutKind.CONDITION, (index.rows, index.marks) if index else key_of(key))
    return take(run, data, Side(cut, int(not (index and index.inverse))))


def where_true(run: Context, mask: Data) -> Data:
    """The numbers of the rows on which a mask holds."""
    numbers = Data.positions_in(mask.rows).on(mask.rows, mask.history)
    return pick_rows(run, numbers, Table(mask))._replace(type=mask.type)


def _counted_in(run: Context, data: Data, index: Data) -> Data:
    """Numbers that count the rows of a random part pick quite other rows of the whole table."""
    part = index.row_order.numbered
    if part is None or part.sources != data.rows.sources or len(data.rows.blocks) > 1:
        return index
    narrowed = part.sides - data.rows.sides
    sure = data.certain and index.certain and ONE_OF_SEVERAL not in data.history | index.history
    if not (sure and data.rows.sides < part.sides and any(side.cut.drawn for side in narrowed)):
        return index
    own = index.rows.sides - part.sides
    # A few numbers that are drawn only to look at some rows make no part.
    if index.inverse or any(side.cut.kind in (CutKind.RANDOM, CutKind.FOLDS) for side in own):
        cuts = (side.cut for side in narrowed if side.cut.drawn)
        run.trace.add(Misplaced(run.site, min(cuts, key=lambda cut: cut.order)))
    if own:
        return index._replace(rows=data.rows.on(*own))
    first = take(run, data, Side(run.cut(CutKind.POSITION, ("as many as", part)), 0))
    return index._replace(rows=first.rows, history=first.history)


def at_positions(run: Context, data: Data, index: Data) -> Data:
    index = _counted_in(run, data, index)
    rows = data.rows.without(index.rows) if index.inverse else data.rows.at(index.rows)
    if rows is None:
        return take(run, data, Side(run.cut(CutKind.CONDITION, index.rows), 0))
    if rows == data.rows != index.rows and not index.single and has_mark(Prediction, data.marks):
        # A graph's outputs for all nodes, at positions of which nothing is known.
        return take(run, data, Side(run.cut(CutKind.CONDITION, index.rows), 1))
    for side in rows.sides:
        side.cut.note_taken(side.number)
    orders = [o for o in list_marks(Reorder, index.history) if o not in data.history]
    result = data.on(rows, remove_marks((Timing, Reorder), index.history))
    changes = result.row_order.changes | index.row_order.changes
    result = result._replace(row_order=result.row_order._replace(changes=changes))
    if index.single:
        result = result.one_at_a_time(index.turn)
    _note_shuffled_part(run, data, index)
    return result.reordered(orders[-1]) if orders else result


def _note_shuffled_part(run: Context, data: Data, index: Data) -> None:
    """In `train = x[order[:n]]`, the slice of the shuffled numbers parts `x`."""
    if data.positions or not _is_assigned(run.site.node, run.site.statement):
        return
    for split in list_marks(Split, index.history - data.history):
        for side in (0, 1) if split.shuffled and not split.splitter else ():
            if index.rows.sides - split.data.rows.sides == {Side(split.cut, side)}:
                run.trace.add(Part(run.site, replace(split, data=data), side))


def one_row(data: Data, key: Scalar) -> Data:
    """`x[i]`. In a loop this is every row in turn."""
    if key.slides and key.offset is not None:
        offset = key.offset
        row = data.each(lambda marks: shift_origins(marks, offset, offset)) if offset else data
    else:
        row = data.each(lambda marks: shift_origins(marks, -2, -1))
    return row.one_at_a_time(_turn_of(key))


def _turn_of(key: Value) -> Varies | None:
    return next((loop for loop in list_marks(Varies, key.marks) if loop.running), None)


def _window(run: Context, data: Data, start: Value) -> Data:
    """Rows before a cut that were only taken along to fill the first windows are no samples."""
    for side in data.rows.sides:
        if side.number and (after := run.looked_back.get(side.cut)):
            data = data.on(after.rows, after.history)
    timing = frozenset([Timing(run.site, TimeKind.WINDOW)])
    return data.each(lambda marks: shift_origins(marks, -2, -1) | timing).one_at_a_time(
        _turn_of(start)
    )


def _slice_rows(run: Context, data: Data, key: Slice) -> Data:
    if dealt := _every_nth(run, data, key):
        return dealt
    start, stop = (_from_the_end(run, data, bound) for bound in (key.start, key.stop))
    if isinstance(start, Const) and not start.value:
        start = None
    if start is None and stop is None:
        backwards = isinstance(key.step, Const) and key.step.value == -1
        if backwards:
            return _reversed(run, data)
        return data.after(run.site, RowEffect.FILTERED) if key.step else data
    if is_drawn(start):
        # Which stretch the random starts are kept to is not known.
        data = data._replace(certain=False)
    if data.single:
        return data
    sides = [Side(_position(run, data, bound), n) for bound, n in ((start, 1), (stop, 0)) if bound]
    moves = sliding(key)
    if moves == Sliding.ROWS and isinstance(start, Scalar):
        return one_row(data, start)
    # After `x[:i]`, `x[i : i + k]` is the next block of a walk forward, not one of many windows.
    if start and stop and 0 not in sides[0].cut.taken:
        counted = all(isinstance(bound, Scalar) and bound.slides for bound in (start, stop))
        if counted and moves == Sliding.WINDOWS and steps_by_one(start):
            return _window(run, data, start)
        if counted or moves in (Sliding.WINDOWS, Sliding.LIKELY_WINDOWS):
            return data.one_at_a_time(_turn_of(start))
    if part := _stacked_parts(run, data, start, stop):
        return part.after(run.site, RowEffect.UNSTACKED)
    if isinstance(start, Scalar) and start.formula and start.formula.op is ast.Sub:
        run.looked_back[sides[0].cut] = _slice_rows(
            run, data, Slice(start.formula.left, stop, None)
        )
    part = take(run, data, *sides)
    if len(sides) == 1 and _is_assigned(run.site.node, run.site.statement):
        for split in list_marks(Split, part.history - data.history):
            run.trace.add(Part(run.site, split, sides[0].number))
    return part


def _position(run: Context, data: Data, bound: Value) -> Cut:
    parent = data.rows.sides
    cut = run.cut(CutKind.POSITION, (parent, key_of(bound)), ("position", parent), _constant(bound))
    cut.share = cut.share or share_of(bound, data.rows)
    moves_with(bound.marks, cut)
    return cut


def _every_nth(run: Context, data: Data, key: Slice) -> Data | None:
    """`x[1::5]` takes the rows whose number leaves 1 when divided by 5."""
    first, step = _constant(key.start) if key.start else 0, key.step and _constant(key.step)
    if key.stop or data.single or not (isinstance(first, int) and isinstance(step, int)):
        return None
    if step < 2 or not 0 <= first < step:
        return None
    return take(run, data, Side(dealing(run, step, first), 1))


def _from_the_end(run: Context, data: Data, bound: Value | None) -> Value | None:
    """`len(x) - k` is `-k`, and `-(len(x) - n)` is `n`."""
    if not isinstance(bound, Scalar) or data.rows.parts:
        return bound
    formula = bound.formula.left.formula if bound.formula and bound.negative else bound.formula
    if formula is None or formula.op is not ast.Sub:
        return bound
    _, whole, rest = formula
    if not (isinstance(whole, Scalar) and whole.size == data.rows):
        return bound
    return rest if bound.negative else unary(run, ast.USub, rest)


def _reversed(run: Context, data: Data) -> Data:
    keys = tuple(SortKey(column, not ascending) for column, ascending in data.row_order.sorted_by)
    data = data.after(run.site, RowEffect.REORDERED)
    for order in list_marks(Reorder, data.history):
        if order.how in (Order.ASCENDING, Order.DESCENDING):
            how = Order.ASCENDING if order.how == Order.DESCENDING else Order.DESCENDING
            data = data.reordered(Reorder(run.site, how, order.column))
    return data.sorted_by(keys)


def _constant(value: Value) -> object:
    return value.value if isinstance(value, Const) else None


def _stacked_parts(
    run: Context, data: Data, start: Value | None, stop: Value | None
) -> Data | None:
    """The parts of a concatenation that a slice along their seams gives back."""
    parts = data.rows.parts
    if not parts:
        return None
    ends: list[int] = []
    for bound, end in ((start, 0), (stop, len(parts))):
        seam = _counted_seam(parts, bound) if bound else end
        if bound and seam is None and _may_be_seam(run, data, bound, starts=bound is start):
            seam = 1
            data = data.assuming(Guess(GuessKind.SEAM, run.site, "the slice"))
        if seam is None and ends == [1] and len(parts) == 2 and stop:
            # A block that starts at the seam lies in the second file.
            return take(run, data.on(parts[1]), Side(_position(run, data, stop), 0))
        if seam is None:
            return None
        ends.append(seam)
    return data.on(union(parts[ends[0] : ends[1]])) if ends[0] < ends[1] else None


def _counted_seam(parts: tuple[Rows, ...], bound: Value) -> int | None:
    """How many parts lie before a bound such as `len(train)`."""
    if isinstance(bound, Scalar) and bound.size:
        for count in range(1, len(parts) + 1):
            counted = parts[-count:] if bound.negative else parts[:count]
            if union(counted) == bound.size:
                return len(parts) - count if bound.negative else count
    return None


def _may_be_seam(run: Context, data: Data, bound: Value, *, starts: bool) -> bool:
    """Two files are stacked to be prepared together, and taken apart again by a typed number.

    `both[:891]` is taken for the first file, and only after that `both[891:]` for the second.
    """
    parts = data.rows.parts
    if len(parts) != 2 or parts[0].sources & parts[1].sources:
        return False
    if not (isinstance(bound, Const) and isinstance(bound.value, int) and bound.value > 0):
        return isinstance(bound, Scalar) and bound.size is not None
    cut = _position(run, data, bound)
    if 1 in cut.taken or (starts and 0 not in cut.taken):
        return False
    cut.note_taken(0)
    return True


def symbol(key: Value) -> str:
    """A name for a column whose real name is not known."""
    entry = _entry_of_unknown(key)
    return UnknownColumn(f"{ANY}#{hash(entry) if entry else key_of(key)}")


def _entry_of_unknown(key: Value) -> Hashable:
    """`cfg["target"]` reads as a column when `cfg` is not known. This is equal for equal ones."""
    if not is_table(key) or not key.data.series or key.data.frame is not None or key.data.test:
        return None
    source, name = key.data.rows.source, key.data.name
    plain = name and not key.data.rows.sides and key.marks == {Origin(source, name)}
    return (source, name) if plain else None


def is_unknown_name(key: Value, data: Data) -> bool:
    """Whether a setting such as `args.target` stands for a name, or for a list of them."""
    if is_table(key):
        return bool(_entry_of_unknown(key)) and key.data.rows.source not in data.rows.sources
    return (isinstance(key, Unknown) and not key.known) or (
        type(key) is Scalar and not names_one_column(key)
    )


def names_one_column(key: Value) -> bool:
    if not isinstance(key, Scalar):
        return False
    return key.text is not None or isinstance(key, OtherNames) or has_mark(Varies, key.marks)


def pick_columns(run: Context, data: Data, key: Value) -> Data:
    if type(key) is Const and key.text is not None and not key.own:
        return data.column(key.text)
    chosen_by = run.applied(select_marks((Learn, Choose, Varies), key.marks))
    if isinstance(key, Const) and isinstance(key.value, int):
        return by_position(data, key.value)
    if isinstance(key, Slice):
        return data if key.whole else _column_range(data, key).plus(chosen_by)
    if names_one_column(key):
        assert isinstance(key, Scalar)
        name = key.text if key.text is not None else symbol(key)
        known = key.text is not None or name in data.columns
        column = data.column(name) if known else data.some_column()._replace(name=name)
        return column.plus(chosen_by)
    listed, closed = strings(key)
    if isinstance(key, Seq) and isinstance(key.more, OtherNames):
        return _listed_and_others(data, key, key.more).plus(chosen_by)
    if isinstance(key, Seq) and listed and len(listed) == len(key.children()):
        return data.select(listed)._replace(exact=closed and data.exact).plus(chosen_by)
    if isinstance(key, Seq) and len(key.items) == 1 and not key.more:
        return pick_columns(run, data, key.items[0]).as_table()
    data.rows.source.note_columns(listed)
    if is_unknown_name(key, data):
        # What was aggregated or dropped under this name is a column, as a target is.
        if symbol(key) in data.columns or symbol(key) in data.rows.source.seen:
            return data.column(symbol(key)).plus(chosen_by)
        # Whatever columns these are, they are the same wherever this value picks them.
        chosen_by |= {Origin(data.rows.source, symbol(key))}
    return data.blurred().plus(chosen_by)


def _names_in_range(names: list[str], key: Slice) -> list[str]:
    """A range of labels includes its end, and a range of positions does not."""
    ends: list[int | None] = []
    for bound, past in ((key.start, 0), (key.stop, 1), (key.step, 0)):
        end = _constant(bound) if bound else None
        if bound and not (isinstance(end, int) or end in names):
            return []
        ends.append(end if end is None or isinstance(end, int) else names.index(str(end)) + past)
    return names[slice(*ends)] if ends[2] != 0 else []


def _column_range(data: Data, key: Slice) -> Data:
    """New columns go at the end, so a range that stops among the old ones leaves them out."""
    added = [name for name, marks in data.columns.items() if name not in source_columns(marks)]
    is_listed = data.rest is None and data.exact and not any(ANY in name for name in data.columns)
    if is_listed and (names := _names_in_range(list(data.columns), key)):
        # `insert` may have put a new column elsewhere than at the end.
        return data.select(names)._replace(exact=not added)
    end = _constant(key.stop) if key.stop else None
    old = set(data.rows.source.seen).difference(added, data.dropped)
    if end in added:
        added = added[added.index(str(end)) + 1 :]
    elif not (isinstance(end, str) or (isinstance(end, int) and 0 < end <= len(old))):
        added = []
    return (data if data.rest is None else data.drop(added)).blurred()


def _listed_and_others(data: Data, key: Seq, others: OtherNames) -> Data:
    listed = set(strings(key)[0])
    # The others were in the table when the list was made, so a column made since is none of them.
    source = data.rows.source
    made = (n for n, marks in data.columns.items() if n not in source_columns(marks))
    new = {n for n in made if ANY not in n and (n in source.added or n not in source.seen)}
    gone = (others.listed | new) - listed
    columns = {name: marks for name, marks in data.columns.items() if name not in gone}
    chosen = data._replace(columns=columns, dropped=data.dropped | gone, complete=False)
    # The list was made before these columns were added, or from another table.
    unlisted = any(name not in listed for name in columns if ANY not in name)
    return chosen if key.sure and not unlisted else chosen.blurred()


def by_position(data: Data, position: int) -> Data:
    name = ColumnPosition(f"#{position}")
    if data.rest is None and len(data.columns) == 1:
        return data.column(next(iter(data.columns)))
    layout = ", ".join(data.columns if data.rest is None else sorted(data.dropped))
    if data.rest is None and -len(data.columns) <= position < len(data.columns):
        data = data.select([list(data.columns)[position]])
    if name in data.columns or data.series:
        return data.column(name)
    marks = outside_row(
        data.marks if has_mark((Prediction, Score), data.rest or NO_MARKS) else _plain(data)
    )
    # The first columns of two selections from one table are not the same column.
    origin = Origin(data.rows.source, ColumnPosition(f"{name} ({layout})") if layout else name)
    return data.vector(marks | {origin}, name)


def _plain(data: Data) -> Marks:
    return remove_marks(Timing, data.blurred().marks)


def subscript(run: Context, data: Data, key: Value, *, rows_first: bool) -> Value:
    """`data[key]`. An indexer such as `.loc` takes rows first; a plain frame takes columns."""
    if isinstance(key, Seq) and key.is_tuple and key.items:
        first, *others = key.items
        if isinstance(first, Const) and first.value in (None, Ellipsis):
            return Table(data)
        slices = [k for k in (first, *others) if isinstance(k, Slice)]
        patch = sum(isinstance(k.start, Scalar) and k.start.slides for k in slices) > 1
        data = data.one_at_a_time(_turn_of(first)) if patch else pick_rows(run, data, first)
        columns = [k for k in others if not (isinstance(k, Const) and k.value in (None, Ellipsis))]
        return _chosen(run, data, columns[-1]) if columns else Table(data)
    if data.series and not data.single and isinstance(key, Scalar) and _from_network(data):
        if isinstance(key, Const):
            # One of its several outputs, or the classes in `logits.max(1)[1]`.
            return Table(data)
        if not (key.slides or has_mark(Varies, key.marks)):
            # A mask of a graph's nodes, from an object that is not understood.
            return Table(take(run, data, Side(run.cut(CutKind.CONDITION, key_of(key)), 1)))
    if data.series and not data.single and isinstance(key, Const):
        entry = _entry_of_unknown(Table(data)) if key.text else None
        return Scalar(outside_row(data.marks) | key.marks, entry and hash((entry, key.key)))
    if is_table(key) and data.series and _names_neighbours(key.data, data):
        return Table(key.data)
    if data.series and data.rows.source.opaque and isinstance(key, Const) and key.text:
        # An entry of an entry, as in `graph.ndata["test_mask"]`.
        own = Origin(data.rows.source, key.text)
        return Table(data.vector(remove_marks(Origin, data.marks) | {own}, key.text))
    if rows_first or _picks_rows(data, key):
        picked = pick_rows(run, data, key)
        return Table(picked.plus(select_marks((Choose, Score), key.marks)))
    return _chosen(run, data, key)


def _names_neighbours(key: Data, labels: Data) -> bool:
    """`labels[closeness.argmax(axis=1)]` is a prediction for the rows of the key."""
    trains = (prediction.train for prediction in list_marks(Prediction, key.marks))
    return not key.test and any(t and t.rows == labels.rows != key.rows for t in trains)


def _from_network(data: Data) -> bool:
    trains = [prediction.train for prediction in list_marks(Prediction, data.marks)]
    return bool(trains) and all(not train or train.stepwise or train.stored for train in trains)


def _chosen(run: Context, data: Data, key: Value) -> Table:
    picked = pick_columns(run, data, key)
    return Table(picked if picked.series or picked is data else picked._replace(chosen_at=run.site))


def _picks_rows(data: Data, key: Value) -> bool:
    if isinstance(key, Slice):
        return not (data.single and data.frame)
    if is_table(key):
        assert isinstance(key, Table)
        index = key.data
        aligned = index.rows.sources & data.rows.sources
        has_only_rows = data.frame is False or (data.series and not data.rows.source.aggregate)
        return bool(index.test or index.positions or aligned or has_only_rows)
    if isinstance(key, Range) and (not data.frame or counted_rows(key.span.stop)):
        return True
    if isinstance(key, Seq):
        numbers = is_table(key.more) and key.more.data.positions and not key.more.data.by
        return data.frame is False or numbers or (key.more is not None and key.holds_rows)
    if isinstance(key, Scalar) and (key.text is not None or isinstance(key, OtherNames)):
        return False
    if data.series or data.frame is False:
        return not data.single
    return data.frame is None and isinstance(key, Scalar) and (key.slides or isinstance(key, Const))


def _is_assigned(node: ast.AST, statement: ast.stmt) -> bool:
    """Whether `node` is all that an assignment gives to one of its targets."""
    if type(statement) is not ast.Assign:
        return False
    value = statement.value
    return node is value or (type(value) is ast.Tuple and node in value.elts)
