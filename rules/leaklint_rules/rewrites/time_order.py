"""Puts a table in time order before features, labels and groups are cut from it."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from functools import cache

from leaklint.api import (
    ANY,
    CutKind,
    Data,
    Lead,
    Order,
    Origin,
    Reorder,
    RowEffect,
    Split,
    TimeKind,
    Timing,
    column_names,
    list_marks,
)
from leaklint.rewrite import (
    Declined,
    Patch,
    Program,
    Statement,
    argument,
    column_of,
    last_name,
    literal,
    method_call,
)
from leaklint_rules.queries.evaluations import Evaluation
from leaklint_rules.rewrites import lineage
from leaklint_rules.rewrites.readers import is_glance


def timings(evaluation: Evaluation) -> list[Timing | Lead]:
    target = evaluation.target.marks if evaluation.target else frozenset()
    marks = evaluation.held_out.history | evaluation.marks | target
    return [*list_marks(Timing, marks), *list_marks(Lead, marks)]


def is_panel(evaluation: Evaluation) -> bool:
    """Whether the table holds several series, so that a date has many rows."""
    return any(sign.by for sign in timings(evaluation))


def is_in_order(split: Split, evaluation: Evaluation) -> bool:
    data = split.data
    if data.row_order.sorted_by or list_marks(Reorder, data.history):
        return _is_sorted_by_time(data)
    return _counts_on_order(split, evaluation)


def _is_sorted_by_time(data: Data) -> bool:
    """Sorting by shop and then by date leaves the table as a whole out of order."""
    axes = {o.column for o in list_marks(Reorder, data.history) if o.how == Order.ASCENDING}
    if index := _time_index(data):
        axes.add(index.column or ANY)
    return any(key.ascending and key.column in axes for key in data.row_order.sorted_by[:1])


def _time_index(data: Data) -> Timing | None:
    """`index_col="Id", parse_dates=True` asks for dates, but need not get any."""
    index = data.row_order.dated_index
    if index is None or not index.guessed:
        return index
    other_dates = any(map(column_names.is_date, data.rows.source.seen))
    return None if index.column or other_dates else index


def _counts_on_order(split: Split, evaluation: Evaluation) -> bool:
    """Whoever takes a lag over all rows, or makes folds by time, has them in order already.

    That says nothing of tables that were put under each other, such as one for each shop.
    """
    if any(change.effect == RowEffect.STACKED for change in split.data.row_order.changes):
        return False
    steps = (s for s in timings(evaluation) if isinstance(s, Lead) or s.kind in _NEED_ORDER)
    return (split.temporal or any(steps)) and not is_panel(evaluation)


def may_be_ordered_by_class(split: Split, evaluation: Evaluation) -> bool:
    """Windows cut from labelled recordings often lie class by class, and have no common clock."""
    signs = timings(evaluation)
    classifies = split.stratified or bool(evaluation.score and evaluation.score.train.classifier)
    only_windows = all(isinstance(s, Timing) and s.kind == TimeKind.WINDOW for s in signs)
    return bool(signs) and only_windows and (classifies or _labels_are_apart(evaluation))


def _labels_are_apart(evaluation: Evaluation) -> bool:
    """Whether the labels come from somewhere else than the series, such as a folder's name."""
    target = evaluation.target
    read = {origin.source for origin in list_marks(Origin, evaluation.marks)}
    return target is not None and not any(
        origin.source in read for origin in list_marks(Origin, target.marks)
    )


def unshuffle(patch: Patch, split: Split, evaluation: Evaluation) -> bool:
    """Remove a statement that does nothing but shuffle rows which were in order."""
    program, orders = patch.program, list_marks(Reorder, split.data.history)
    if not (orders and orders[-1].how == Order.SHUFFLED and _counts_on_order(split, evaluation)):
        return False
    call, at = orders[-1].site.node, program.statement(orders[-1].site.node)
    if not (isinstance(call, ast.Call) and isinstance(at.node, ast.Assign)):
        return False
    value = method_call(at.node.value, "reset_index")
    sampled = method_call(call, "sample")
    given = [sampled[0]] if sampled else call.args
    same = [binding.name for binding in program.bound_by(at)] == [ast.unparse(n) for n in given]
    whole = literal(argument(call, None, "frac")) == 1 if sampled else last_name(call) == "shuffle"
    before = (data for node in given for data in program.tables(node))
    sorted_before = all(_is_sorted_by_time(d) or not list_marks(Reorder, d.history) for d in before)
    if not (same and whole and sorted_before and (value[0] if value else at.node.value) is call):
        return False
    patch.remove(at)
    return True


_NEED_ORDER = (TimeKind.LAG, TimeKind.WINDOW, TimeKind.RESAMPLED)


def sort(patch: Patch, split: Split, given: Sequence[ast.expr], column: str | None) -> None:
    """Insert the sort at the latest place from which it reaches all of `given` alike."""
    program = patch.program
    end = program.statement(split.site.node)
    tables = [data for data in (split.data, split.target, split.groups) if data]
    if len({source for data in tables for source in data.rows.sources}) > 1:
        raise Declined("the rows come from several tables, which cannot be sorted together")
    spine = lineage.spine(program, given)
    readers = (reader.node for binding in spine for reader in program.readers(binding))
    on_the_way = {load for loads in spine.values() for load in loads}
    loads = [
        load
        for load in readers
        if isinstance(load, ast.Name) and (load in on_the_way or program.mutates(load))
    ]
    loads.sort(key=lambda load: -program.statement(load).number)
    reason = "the time column is not at hand, as dates, where the rows could be sorted"
    changes = cache(lambda: set().union(*(lineage.row_changes(program, node) for node in given)))
    for load in loads:
        at, data = program.statement(load), program.table(load)
        if not (data and (at is end or at.precedes(end)) and at.loops == end.loops):
            continue
        if (line := _sorting(patch, load, data, column, split)) is None:
            continue
        if obstacle := _obstacle(program, load, data, at, split, changes()):
            reason = obstacle
            continue
        patch.insert_before(at, line)
        return
    raise Declined(reason)


def _sorting(
    patch: Patch, table: ast.Name, data: Data, column: str | None, split: Split
) -> str | None:
    if data.series or not data.frame or data.type.library not in ("pandas", ""):
        return None
    stable = f"kind={patch.quoted('stable')}"
    if _time_index(data):
        return f"{table.id} = {table.id}.sort_index({stable})"
    if not column or not data.exact or column in data.dropped:
        return None
    dates = [sign for sign in list_marks(Timing, split.data.history) if sign.column == column]
    parsed = [
        sign for sign in list_marks(Timing, data.marks_of(column)) if sign.kind == TimeKind.DATE
    ]
    settings = [patch.quoted(column), stable]
    if not parsed:
        # The dates are still text here, and are parsed later without a format.
        call = next((sign.site.node for sign in dates if sign.kind == TimeKind.DATE), None)
        plain = isinstance(call, ast.Call) and len(call.args) == 1 and not call.keywords
        raw = data.complete and column not in data.columns
        read = column_of(call.args[0]) if isinstance(call, ast.Call) and plain and raw else None
        if not (read and read[1] == column and last_name(call) == "to_datetime"):
            return None
        pandas = patch.imported("pandas", patch.program.statement(table))
        settings.insert(1, f"key={pandas}.to_datetime")
    elif patch.program.mentions("strftime"):
        return None
    # Row numbers as an index are renumbered, so that tables made later still line up with them.
    settings += [] if lineage.has_labels(patch.program, table) else ["ignore_index=True"]
    return f"{table.id} = {table.id}.sort_values({', '.join(settings)})"


def _obstacle(
    program: Program,
    table: ast.Name,
    data: Data,
    at: Statement,
    split: Split,
    changes: set[ast.Call],
) -> str | None:
    """What would go wrong if `table` were sorted just before `at`.

    `changes` are all the calls that change rows on the way to the split.
    """
    reorders = {call for call in changes if last_name(call) in lineage.REORDERS}
    if reorders and reorders - lineage.row_changes(program, table):
        return "the rows are reordered again before the split"
    orders = set(list_marks(Reorder, split.data.history)) - set(list_marks(Reorder, data.history))
    cuts = {side.cut.kind for side in split.data.rows.sides - data.rows.sides}
    if orders or cuts & {CutKind.POSITION, CutKind.RANDOM, CutKind.FOLDS, CutKind.SAMPLE}:
        return "the rows are shuffled or cut by position again before the split"
    end = program.statement(split.site.node)
    for statement in program.statements[at.number :]:
        if statement.scope is not at.scope:
            continue
        for name in program.loads_in(statement):
            if not any(other.rows.sources & data.rows.sources for other in program.tables(name)):
                continue
            on_the_way = name.id == table.id or statement.number < end.number
            if on_the_way and _picks_by_number(program, name):
                return f"rows of `{name.id}` are later picked by number"
            earlier = any(
                b.statement.number < at.number for b in program.bindings(name.id, statement)
            )
            if earlier and name.id != table.id and not is_glance(program, name):
                return f"`{name.id}` was cut from the table earlier, and would no longer line up"
    return None


def _picks_by_number(program: Program, table: ast.Name) -> bool:
    parent = program.parent(table)
    outer = program.parent(parent) if parent else None
    if last_name(parent) in ("loc", "at", "iloc", "iat") and isinstance(outer, ast.Subscript):
        key = outer.slice.elts[0] if isinstance(outer.slice, ast.Tuple) else outer.slice
    elif last_name(parent) == "drop" and isinstance(outer, ast.Call):
        key = argument(outer, 0, "index", "labels") or outer.func
    else:
        return False
    key = program.resolve(key)
    items = key.elts if isinstance(key, ast.List) else [key]
    return any(isinstance(item, ast.Constant) and isinstance(item.value, int) for item in items)
