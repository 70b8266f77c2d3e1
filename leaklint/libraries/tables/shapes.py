"""Operations that change which rows or columns a table has."""

from __future__ import annotations

import ast

from leaklint.interpreter.core import NONE, Call, Const, Context, Scalar, Table, Value, key_of
from leaklint.interpreter.dicts import Dict
from leaklint.interpreter.lists import OtherNames, Seq, strings
from leaklint.interpreter.operators import unary
from leaklint.interpreter.values import Slice
from leaklint.libraries.roles import choices
from leaklint.libraries.tables import groups, seeds, selecting, sorting, time
from leaklint.libraries.tables.labels import ColumnLabels
from leaklint.libraries.tables.storing import with_column
from leaklint.trace.data import Data
from leaklint.trace.facts import Choose, Learn, Prediction, Resample, Score
from leaklint.trace.kinds import CutKind, Order, RowEffect
from leaklint.trace.marks import (
    ANY,
    NO_MARKS,
    Origin,
    has_mark,
    list_marks,
    outside_row,
    remove_marks,
    select_marks,
)
from leaklint.trace.rows import Side, Source
from leaklint.trace.table_facts import Reorder, Timing


def relabel(data: Data, labels: Value) -> Data:
    """`df.columns = [...]`."""
    names, closed = strings(labels)
    if isinstance(labels, Seq) and isinstance(labels.more, OtherNames):
        return data.as_table()
    old = list(data.as_table().columns.values())
    if closed and data.as_table().rest is None and len(names) <= len(old):
        # The keys of an aggregate come first, and may be in its index.
        columns = dict(zip(reversed(names), reversed(old), strict=False))
        return data._replace(columns=dict(reversed(columns.items())), rest=None, series=False)
    if closed and len(names) == 1:
        return data.vector(data.marks, names[0]).as_table()
    marks = outside_row(data.marks)
    if closed and names:
        source = data.rows.source
        columns = {name: data.columns.get(name) or marks | {Origin(source, name)} for name in names}
        return data._replace(columns=columns, rest=None, series=False)
    rest = marks | {Origin(data.rows.source, ANY)}
    return data._replace(columns={}, rest=rest, series=False, complete=False)


def rename(call: Call) -> Data:
    data, spec = call.table.data, call.get("columns") or call.get("mapper")
    if isinstance(spec, Scalar) and (new_name := call.get("new_name")):
        spec = Dict([(spec, new_name)])
    if data.series:
        return data._replace(name=spec.text) if isinstance(spec, Scalar) else data
    if isinstance(spec, Scalar) and spec.text and is_aggregate(data):
        return relabel(data, Seq([*map(Const, list(data.columns)[:-1]), spec]))
    if not isinstance(spec, Dict):
        return data._replace(complete=False)
    renamed: dict[str, str] = {}
    for old, new in spec.entries.values():
        before, after = strings(old)[0] or [selecting.symbol(old)], strings(new)[0]
        renamed[before[0]] = after[0] if after else ANY
    columns = {new: data.marks_of(old) for old, new in renamed.items()}
    data = data.drop(renamed)
    return data._replace(columns={**data.columns, **columns})


def drop(call: Call) -> Data:
    run, data = call.run, call.table.data
    labels, columns = call.get("labels"), call.get("columns")
    by_name = labels and bool(strings(labels)[0]) and "axis" not in call.kwargs
    if columns is None and (call.const("axis") in (1, "columns") or by_name):
        several = len(call.args) > 1 and all(strings(arg)[0] for arg in call.args)
        columns = Seq(call.args) if several and call.const("axis") != "columns" else labels
    if columns is not None:
        return without_columns(run, data, columns)
    index = call.data("labels") or call.data("index")
    if index and index.positions:
        return selecting.at_positions(run, data, index._replace(inverse=not index.inverse))
    return data.after(run.site, RowEffect.FILTERED)


def without_columns(run: Context, data: Data, columns: Value) -> Data:
    names, closed = strings(columns)
    chosen_by = select_marks((Learn, Choose), columns.marks)
    if closed and isinstance(columns, Scalar):
        chosen_by |= select_marks((Learn, Choose), run.condition)
    if (
        not closed
        and isinstance(columns, Seq)
        and (not columns.sure or isinstance(columns, ColumnLabels))
    ):
        names = []
    listed = columns.items if isinstance(columns, Seq) and columns.sure else [columns]
    unknown = [selecting.symbol(key) for key in listed if selecting.is_unknown_name(key, data)]
    data = data.drop([*names, *unknown])
    if not closed:
        data = data.blurred()
    return data.plus(run.applied(chosen_by))._replace(chosen_at=run.site)


def pop(call: Call) -> Value:
    key, data = call.get(0) or NONE, call.table.data
    column = selecting.pick_columns(call.run, data, key)
    call.table.data = without_columns(call.run, data, key)
    return Table(column)


def insert(call: Call) -> Value:
    name = next(iter(strings(call.get("column"))[0]), ANY)
    call.table.data = with_column(call.run, call.table.data, name, call.get("value") or NONE)
    return NONE


def set_index(call: Call) -> Data:
    data, key = call.table.data, call.get("keys") or NONE
    names = strings(key)[0]
    for index in [key.data] if isinstance(key, Table) else map(data.column, names):
        data = time.with_index(call.run, data, index)
    return data.drop(names) if call.const("drop") else data


def reset_index(call: Call) -> Data:
    data, name = call.table.data.renumbered(), call.const("name")
    if isinstance(name, str):
        if data.series:
            return data._replace(name=name).as_table()
        last = data.rest if data.rest is not None else [NO_MARKS, *data.columns.values()][-1]
        kept = list(data.columns.items())[: None if data.rest is not None else -1]
        return data._replace(columns={**dict(kept), name: last}, rest=None)
    return data if call.const("drop") else data.as_table()


def drop_duplicates(call: Call) -> Data:
    data, subset = call.table.data, call.get("subset")
    if subset is None and data.rest is None and len(data.columns) == 1:
        # Only the distinct values are left, and nothing of when each row was observed.
        data = data._replace(history=remove_marks(Timing, data.history))
        return groups.one_row_each(call.run, data, frozenset(data.columns))
    return groups.one_row_each(call.run, data, frozenset(strings(subset)[0]))


def head(call: Call) -> Value:
    count = call.get("n") or Scalar()
    if has_mark(Score, call.table.marks):
        won = choices.winner(call.run, call.table.marks) if call.const("n") == 1 else NO_MARKS
        return Table(call.table.data.plus(won))
    last = Slice(unary(call.run, ast.USub, count), None, None)
    key = last if call.name == "tail" else Slice(None, count, None)
    return Table(selecting.pick_rows(call.run, call.table.data, key))


def shuffled(run: Context, data: Data, *, unseeded: bool = False) -> Data:
    seedings = seeds.seedings(run) if unseeded else None
    return data.reordered(Reorder(run.site, Order.SHUFFLED, seedings=seedings))


def draw(call: Call, data: Data, *, replace: bool, subject: str) -> Data:
    """Some rows at random, or with `replace` copies of them."""
    run = call.run
    name = run.words(call.node) if call.node else call.name
    if not replace:
        seed = call.get("seed") or seeds.just_set(run)
        key = (data.rows, call.key, key_of(seed)) if seed else None
        cut = run.cut(CutKind.SAMPLE, key, seeds.shuffle_of(data.rows, seed) if seed else None)
        data = selecting.take(run, data, Side(cut, 0))
    # Drawing from one class balances the classes; drawing from all only makes the table smaller.
    if replace or any(side.cut.kind == CutKind.EQUALITY for side in data.rows.sides):
        data = data.on(data.rows, [run.trace.add(Resample(run.site, data, name, subject, replace))])
    return shuffled(run, data.after(run.site, RowEffect.RESAMPLED) if replace else data)


def sample(call: Call) -> Value:
    data = call.table.data
    replace = call.const("replace") is True
    if call.const("fraction") == 1 and not replace:
        return Table(shuffled(call.run, data, unseeded=not (call.get("seed") or call.spread)))
    drawn = draw(call, data, replace=replace, subject=call.receiver_words)
    return Table(drawn.renumbered() if call.const("ignore_index") is True else drawn)


def truncate(call: Call) -> Value:
    if call.const("axis") in (1, "columns"):
        return Table(call.table.data.blurred())
    key = Slice(call.get("before"), call.get("after"), None)
    return Table(selecting.pick_rows(call.run, call.table.data, key))


def ranked(call: Call) -> Data:
    data = call.table.data
    if has_mark(Score, data.marks):
        by = strings(call.get("by"))[0]
        marks = data.marks_of(by[0]) if by else data.marks
        return data.plus((choices.pick if call.const("n") == 1 else choices.rank)(call, marks))
    return data.after(call.run.site, RowEffect.REORDERED) if call.get("n") else sorting.sort(call)


def is_aggregate(data: Data) -> bool:
    return data.rows.source.aggregate


def new_rows(call: Call) -> Value:
    """`melt`, `pivot` and their like: other rows, made from these."""
    data = call.table.data
    source = Source(call.run.site, "a reshaped table")
    marks = outside_row(data.marks)
    if has_mark((Prediction, Score), marks):
        return Table(data.mixed().after(call.run.site, RowEffect.UNKNOWN))
    return Table(
        Data.of(source, data.frame)
        .plus(marks)
        ._replace(history=select_marks(Timing, data.history), type=data.type)
    )


def reshape(call: Call) -> Value:
    data = call.table.data
    shape = call.args[0].children() if len(call.args) == 1 else call.args
    if len(list(shape)) == 3 and any(timing.by for timing in list_marks(Timing, data.history)):
        # Each group's sequence is now one row, so the lags within it order no rows.
        history = remove_marks(Timing, data.history)
        return Table(data.each(lambda marks: remove_marks(Timing, marks))._replace(history=history))
    return Table(data._replace(frame=False))
