"""Tables that are put under or next to each other, or merged."""

from __future__ import annotations

import ast

from leaklint.interpreter.core import NONE, Call, Context, Scalar, Table, Value, is_table
from leaklint.interpreter.dicts import Dict
from leaklint.interpreter.lists import Seq, strings
from leaklint.libraries.tables.shapes import is_aggregate
from leaklint.libraries.tables.storing import is_blank
from leaklint.libraries.tables.time import holds_dates
from leaklint.trace.combining import side_by_side, stacked
from leaklint.trace.data import Data, Opened
from leaklint.trace.facts import Learn, Prediction, Resample, Score
from leaklint.trace.kinds import CutKind, PieceKind, RowEffect, TimeKind
from leaklint.trace.marks import (
    ANY,
    NO_MARKS,
    NOISE,
    Origin,
    has_mark,
    list_marks,
    outside_row,
    select_marks,
    source_columns,
)
from leaklint.trace.rows import Block, shares
from leaklint.trace.table_facts import Pieces, Stored, Timing

MAX_COMPARED = 8


def joined(run: Context, values: list[Value], *, beside: bool) -> Value:
    """Tables under or next to each other."""
    found = [value.as_data() for value in values]
    parts = [data for data in found if data and not is_blank(data)]
    loose = NO_MARKS.union(*(v.marks for v, data in zip(values, found, strict=True) if not data))
    if not parts:
        return next((value for value in values if is_table(value)), Scalar(loose))
    others = [source for part in parts[1:] for source in part.rows.sources]
    if others and not beside and parts[0].single and parts[0].rows.sources.isdisjoint(others):
        # One sample is lengthened, with padding or with what another file says of it.
        return Table(parts[0].plus(outside_row(loose.union(*(part.marks for part in parts[1:])))))
    if not beside:
        parts = [part.on(part.rows.over_all_turns()) for part in parts]
        if len(parts) == 1:
            parts = [parts[0].on(parts[0].rows.over_all_folds())]
        whole = stacked(parts)._replace(single=False).plus(outside_row(loose))
        whole = whole.after(run.site, RowEffect.STACKED) if len(parts) > 1 else whole
        return Table(whole.on(whole.rows, _copies(run, parts)))
    # A list or an array that the analysis lost track of must not decide the rows.
    parts.sort(key=lambda data: data.rows.source.site is None)
    return Table(side_by_side(parts).plus(outside_row(loose)))


def _is_altered_copy(part: Data, other: Data) -> bool:
    """Augmentation: the same rows again, with the same source columns or the same labels."""
    if part.rows != other.rows or part.row_order.changes != other.row_order.changes:
        return part.rows == other.rows and _is_altered_array(part, other)
    if not (part.frame and other.frame):
        return _is_altered_array(part, other)
    # Rows that were read from files one by one are known, whatever was done to their contents.
    followed = all((d.certain and d.exact) or has_mark(Opened, d.marks) for d in (part, other))
    shared = (marks for name, marks in part.columns.items() if other.columns.get(name) == marks)
    alike = any(map(source_columns, shared)) or (part.rest is not None and part.rest == other.rest)
    return followed and alike and part.marks != other.marks and not part.by and not part.series


def _is_altered_array(part: Data, other: Data) -> bool:
    if part.frame or other.frame or not other.certain:
        return False
    if NOISE in part.marks & other.marks:
        # Simulated vectors all look alike, and are often stacked to become columns.
        return False
    same_file = select_marks(Opened, part.marks) == select_marks(Opened, other.marks)
    return same_file and source_columns(other.marks) == source_columns(part.marks)


def _is_taken_from(part: Data, whole: Data) -> bool:
    """Whether `part` holds rows that were picked from `whole`."""
    if not (whole.certain and part.certain and whole.marks == part.marks):
        return False
    if any(r.grows and _same_end(r.data, part) for r in _resampled(whole, part)):
        return shares(whole.rows, part.rows)
    if any(s.cut.kind == CutKind.EQUALITY and s.cut.bound is not None for s in part.rows.sides):
        return shares(whole.rows, part.rows)
    # A filter that was not followed may have taken just these rows out of the whole.
    unfiltered = whole.exact and whole.row_order.changes <= part.row_order.changes
    extra = part.rows.sides - whole.rows.sides
    narrower = {Block(b.source, b.sides - extra) for b in part.rows.blocks} == {*whole.rows.blocks}
    # The top of a sorted table is one class, where its first rows may be padding.
    top = bool(part.row_order.sorted_by) and part.row_order.sorted_by != whole.row_order.sorted_by
    kinds = (CutKind.SAMPLE, CutKind.POSITION) if top else (CutKind.SAMPLE,)
    return unfiltered and narrower and any(side.cut.kind in kinds for side in extra)


def _same_end(copied: Data, part: Data) -> bool:
    """Whether both are slices of one sorted table."""
    order = part.row_order.sorted_by
    return bool(order and part.rows.sides) and order == copied.row_order.sorted_by


def _resampled(whole: Data, part: Data) -> list[Resample]:
    """The copies that were put under `whole` before, and that `part` was not made from."""
    return [each for each in list_marks(Resample, whole.history - part.history) if not each.step]


def _names_one_table_twice(node: ast.AST) -> bool:
    """As `a.append(a)` does. Two names may hold one value only because the flow was lost."""
    match node:
        case ast.Call(args=[ast.List(elts=listed) | ast.Tuple(elts=listed), *_]):
            operands = listed
        case ast.Call(func=ast.Attribute(value=receiver), args=given):
            operands = [receiver, *given]
        case _:
            return False
    names = [ast.dump(each) for each in operands if isinstance(each, ast.Name | ast.Attribute)]
    return len(set(names)) < len(names)


def _copies(run: Context, parts: list[Data]) -> list[Resample]:
    """Rows that are put under a table that has them already."""
    # In a loop's second pass, one element stands for another with other rows.
    for number, part in enumerate(() if run.second_pass else parts[:MAX_COMPARED]):
        if part.single or part.positions or has_mark((Prediction, Score), part.marks):
            continue
        timed = has_mark(Timing, part.marks)
        if any(
            _is_taken_from(part, other)
            or (not timed and _is_altered_copy(part, other))
            or (part == other and _names_one_table_twice(run.site.node))
            for other in parts[:number]
        ):
            node = run.site.node
            name = run.words(node) if isinstance(node, ast.expr) else ""
            return [run.trace.add(Resample(run.site, part, name, "", True))]
    return []


def _listed(call: Call) -> list[Value]:
    listed = call.get("tables") or NONE
    return (listed.contents if isinstance(listed, Dict) else list(listed.children())) or [listed]


def as_columns(data: Data, listed: Value | None) -> Data:
    """Where a list's elements become columns, the pieces that it lists are no rows."""
    pieces = select_marks(Pieces, listed.history) if isinstance(listed, Seq) else NO_MARKS
    return data._replace(history=data.history - pieces) if pieces else data


def _is_one_row(value: Value) -> bool:
    """As in a data set's `__getitem__`, where no loop collects the rows."""
    return is_table(value) and value.data.single and value.data.turn is None


def concatenate(call: Call) -> Value:
    beside = call.const("axis") in (1, -1, 2, "columns", "horizontal")
    listed = call.get("tables")
    if is_table(listed) and not listed.data.single:
        # The rows of one array are put together, as the segments of each trial are.
        return Table(listed.data)
    parts = _listed(call)
    if (
        isinstance(listed, Seq)
        and listed.closed
        and len(parts) > 1
        and all(map(_is_one_row, parts))
    ):
        # The fields of one sample make one longer sample.
        whole = joined(call.run, parts, beside=True)
        return Table(call.run.rows_in(whole)._replace(single=True))
    result = joined(call.run, parts, beside=beside)
    if not (isinstance(listed, Seq) and listed.history and is_table(result)):
        return result
    if beside:
        return Table(as_columns(result.data, listed))
    # Blocks that are put under each other give back the rows that they were cut from.
    blocks = [p for p in list_marks(Pieces, listed.history) if p.kind == PieceKind.BLOCKS]
    return Table(result.data.on(result.data.rows, listed.history.difference(blocks)))


def stack_columns(call: Call) -> Value:
    """`hstack` puts tables next to each other, but vectors of different rows end to end."""
    values = _listed(call)
    tables = [data for value in values if (data := value.as_data())]
    vectors = all(table.series and table.rows != tables[0].rows for table in tables[1:])
    result = joined(call.run, values, beside=len(tables) < 2 or not vectors)
    return Table(as_columns(result.data, call.get("tables"))) if is_table(result) else result


def append(call: Call) -> Value:
    other = call.get("other") or NONE
    others = list(other.children()) if isinstance(other, Seq) and not other.holds_rows else [other]
    if has_mark(Score, other.marks):
        return Table(call.table.data.plus(other.marks))
    return joined(call.run, [call.table, *others], beside=call.const("axis") == 1)


def merge(call: Call) -> Value:
    """The left table keeps its rows and gains the right one's columns."""
    run, left, right = call.run, call.table.data, call.data("right")
    if right is None:
        return Table(left.plus(run.applied(outside_row(call.marks))))
    keys = strings(call.get("on") or call.get("right_on"))[0]
    left, right = left.as_table(), right.as_table()
    on_index = call.name == "join" and not keys and call.const("how") in (None, "left")
    if is_aggregate(left) and not is_aggregate(right) and call.const("how") != "left":
        left, right = right, left
    same = bool(left.rows.sources & right.rows.sources)
    if not on_index:
        keeps_order = call.const("how") in (None, "left", "inner") and not call.const("sort")
        order = left.row_order.sorted_by if keeps_order else ()
        left = left.after(run.site, RowEffect.MERGED).sorted_by(order)
    if same and call.name == "join" and not keys:
        return Table(side_by_side([left, right]))
    left.rows.source.note_columns(keys)
    if same and any(_is_moved_date(run, left, right, key) for key in keys):
        lag = frozenset([Timing(run.site, TimeKind.LAG)])
        right = right.plus(lag)
    suffixes = [*strings(call.get("suffixes"))[0], "_x", "_y"]
    if call.name == "join":
        suffixes = ["", str(call.const("rsuffix", default="_right"))]
    for name, marks in right.columns.items():
        pooled = any(origin.via for origin in list_marks(Origin, marks)) or has_mark(Learn, marks)
        if name in keys or (not keys and not pooled and _has_column(left, name)):
            continue
        marks = run.applied(outside_row(marks) if same else marks)
        if _has_column(left, name):
            if suffixes[0]:
                left = left.assign(name + suffixes[0], left.marks_of(name)).drop([name])
            name += suffixes[1]
        if name in right.rows.source.added or is_aggregate(right):
            left.rows.source.note_added(name)
        left = left.assign(name, marks)
    if right.rest is not None and (same or is_aggregate(right)):
        left = left.assign(ANY + suffixes[1], run.applied(outside_row(right.rest)))
    elif right.rest is not None:
        left = left._replace(rest=(left.rest or NO_MARKS) | right.rest, complete=False)
    return Table(left)


def _is_moved_date(run: Context, left: Data, right: Data, key: str) -> bool:
    """A table that is merged with itself on a changed date gets the values of other days."""
    ours, theirs = (data.column(key) for data in (left, right))
    changed = select_marks(Stored, ours.marks) != select_marks(Stored, theirs.marks)
    same_column = source_columns(ours.marks) == source_columns(theirs.marks)
    return changed and same_column and holds_dates(run, ours) and not right.by


def _has_column(data: Data, name: str) -> bool:
    source = data.rows.source
    in_source = name in source.seen and name not in source.added
    in_rest = data.rest is not None and in_source and name not in data.dropped
    return name in data.columns or in_rest
