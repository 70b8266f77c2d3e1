"""Puts a table in time order before features, labels and groups are cut from it."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from leaklint.api import (
    ANY,
    CutKind,
    Data,
    Lead,
    Marks,
    Order,
    Origin,
    Reorder,
    RowEffect,
    Site,
    Split,
    TimeKind,
    Timing,
    Trace,
    column_names,
    list_marks,
    source_columns,
)
from leaklint.rewrite import (
    Declined,
    Patch,
    Program,
    Statement,
    argument,
    column_of,
    keyword,
    last_name,
    literal,
    method_call,
    walk,
)
from leaklint_rules.queries.evaluations import Evaluation, evaluations_and_lost_ones
from leaklint_rules.queries.timing import time_evidence
from leaklint_rules.rewrites import lineage
from leaklint_rules.rewrites.readers import is_glance

_NEED_ORDER = (TimeKind.LAG, TimeKind.WINDOW, TimeKind.RESAMPLED)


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
    return _counts_on_order(evaluation, data, split.temporal)


def unsorted_splits(trace: Trace) -> int:
    """How many splits take the last rows for the latest, though nothing shows that they are."""
    found = set()
    for evaluation in evaluations_and_lost_ones(trace):
        split = evaluation.split
        if split and (
            split.temporal or (split.cut.kind == CutKind.POSITION and not split.shuffled)
        ):
            data = split.data
            ordered = _is_sorted_by_time(data) or (
                not list_marks(Reorder, data.history) and _counts_on_order(evaluation, data)
            )
            if not ordered and time_evidence(trace, evaluation):
                found.add(split.site.node)
    return len(found)


def _is_sorted_by_time(data: Data) -> bool:
    """Sorting by shop and then by date leaves the table as a whole out of order."""
    sorts = [o for o in list_marks(Reorder, data.history) if o.how == Order.ASCENDING]
    axes = {sort.column for sort in sorts if not _sorted_as_text(data, sort)}
    if index := _time_index(data):
        axes.add(index.column or ANY)
    if not data.row_order.sorted_by and len(data.rows.blocks) == 1 and sorts:
        # A table that is stacked with another and taken out again is as it was.
        by = argument(call, 0, "by") if isinstance(call := sorts[-1].site.node, ast.Call) else None
        return literal(by) in axes - {None} and _was_stacked(data)
    return any(key.ascending and key.column in axes for key in data.row_order.sorted_by[:1])


def _was_stacked(data: Data) -> bool:
    return any(change.effect == RowEffect.STACKED for change in data.row_order.changes)


def _sorted_as_text(data: Data, sort: Reorder) -> bool:
    """As text, "10/1/2020" comes before "9/1/2020". Code that parses the dates shows the need."""
    return sort.unparsed and any(
        sign.column == sort.column and not isinstance(sign.site.node, ast.Subscript)
        for sign in list_marks(Timing, data.history)
        if sign.kind in (TimeKind.DATE, TimeKind.CALENDAR)
    )


def _time_index(data: Data) -> Timing | None:
    """`index_col="Id", parse_dates=True` asks for dates, but need not get any."""
    index = data.row_order.dated_index
    if index is None or not index.guessed:
        return index
    other_dates = any(map(column_names.is_date, data.rows.source.seen))
    return None if index.column or other_dates else index


def _counts_on_order(evaluation: Evaluation, data: Data, temporal: bool = False) -> bool:
    """Whoever takes a lag over all rows, or makes folds by time, has them in order already.

    That says nothing of tables that were put under each other, such as one for each shop.
    """
    if _was_stacked(data):
        return False
    steps = (s for s in timings(evaluation) if isinstance(s, Lead) or s.kind in _NEED_ORDER)
    return (temporal or any(steps)) and not is_panel(evaluation)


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


def keeps_order(earlier: Data, later: Data, but_for: Site | None = None) -> bool:
    """Whether the rows that are left in `later` surely stand as they did in `earlier`."""
    for site, effect in later.row_order.changes - earlier.row_order.changes:
        call = site.node
        if effect == RowEffect.MERGED and isinstance(call, ast.Call):
            how = argument(call, None, "how")
            kept = (how is None or literal(how) in ("left", "inner")) and not keyword(call, "sort")
        elif effect == RowEffect.STACKED:
            kept = len(later.rows.blocks) == 1
        else:
            kept = effect in (RowEffect.FILTERED, RowEffect.UNSTACKED) or site == but_for
        if not kept:
            return False
    return True


class Sorter:
    """Inserts sorts. One that is there already serves each later split that it reaches."""

    def __init__(self, patch: Patch) -> None:
        self.patch, self.program = patch, patch.program
        self.sorted_at: list[ast.Name] = []

    def sort(self, split: Split, evaluation: Evaluation, given: Sequence[ast.expr]) -> None:
        """Sort at the latest place from which that reaches all of `given` alike."""
        program = self.program
        if self._unshuffle(split, evaluation):
            return
        tables = [data for data in (split.data, split.target, split.groups) if data]
        if any(data.rows.sources != split.data.rows.sources for data in tables):
            raise Declined("the rows come from several tables, which cannot be sorted together")
        axis = _axis(self.patch.trace, evaluation)
        reason = "the time column is not at hand, as dates, where the rows could be sorted"
        for roots, end in self._levels(split, given):
            for load in self._places(roots, end):
                data = program.table(load)
                line = data and _sorting(self.patch, load, data, axis)
                if not (data and line):
                    continue
                if data.rows.sources != split.data.rows.sources:
                    reason = "the dates are only at hand before or while several tables are stacked"
                    continue
                obstacle = _obstacle(program, load, data, end, split)
                if not obstacle:
                    if load not in self.sorted_at:
                        self.sorted_at.append(load)
                        self.patch.insert_before(program.statement(load), line)
                    return
                reason = obstacle
        raise Declined(reason)

    def _levels(
        self, split: Split, given: Sequence[ast.expr]
    ) -> Iterator[tuple[Sequence[ast.expr], Statement]]:
        """The tables at the split, then where they are handed to its function, or made for it."""
        program, made = self.program, []
        for site in reversed(program.path(split.site)):
            if site.node is not split.site.node:
                spine = lineage.spine(program, given)
                names = [loads[0] for b, loads in spine.items() if isinstance(b.node, ast.arg)]
                handed = [program.given(name, site.node) for name in names]
                if not handed or None in handed:
                    break
                given = list(filter(None, handed))
            yield given, program.statement(site.node)
            made = list(lineage.spine(program, given))
        # A function that only this code calls may sort what it returns.
        first = min((binding.statement for binding in made), key=lambda s: s.number, default=None)
        for at in {binding.statement for binding in made}:
            call = at.node.value if isinstance(at.node, ast.Assign) else None
            helper = program.helper(call) if isinstance(call, ast.Call) else None
            if not (helper and len(program.loads(last_name(call), at)) == 1):
                continue
            earlier = (b for b in made if b.statement is not at and b.statement.number < at.number)
            returns = [n for n in walk(helper.node) if isinstance(n, ast.Return)]
            alone = at is first or all(len(program.readers(b)) == 1 for b in earlier)
            if alone and len(returns) == 1 and returns[0].value:
                yield [returns[0].value], program.statement(returns[0])

    def _places(self, given: Sequence[ast.expr], end: Statement) -> list[ast.Name]:
        """The loads of a table before which a sort would reach all of `given`, the latest first."""
        program, spine = self.program, lineage.spine(self.program, given)
        on_the_way = {load for loads in spine.values() for load in loads}
        loads = [
            load
            for binding in spine
            for reader in program.readers(binding)
            if isinstance(load := reader.node, ast.Name)
            if load in on_the_way or load in self.sorted_at or program.mutates(load)
            if reader.statement is end or reader.statement.precedes(end)
            if reader.statement.loops == binding.statement.loops
        ]
        # In marimo, only the cell that defines a name may assign to it.
        loads.sort(key=lambda load: program.statement(load).number, reverse=not program.is_marimo)
        return sorted(loads, key=lambda load: load not in self.sorted_at)

    def _unshuffle(self, split: Split, evaluation: Evaluation) -> bool:
        """Remove a statement that does nothing but shuffle rows which were in order."""
        program, orders = self.program, list_marks(Reorder, split.data.history)
        if not (orders and orders[-1].how == Order.SHUFFLED):
            return False
        call, at = orders[-1].site.node, program.statement(orders[-1].site.node)
        if not (isinstance(call, ast.Call) and isinstance(at.node, ast.Assign)):
            return False
        value = method_call(at.node.value, "reset_index")
        sampled = method_call(call, "sample")
        given = [sampled[0]] if sampled else call.args
        same = [binding.name for binding in program.bound_by(at)] == list(map(ast.unparse, given))
        frac = literal(argument(call, None, "frac"))
        whole = frac == 1 if sampled else last_name(call) == "shuffle"
        before = [data for node in given for data in program.tables(node)]
        counts = _counts_on_order(evaluation, split.data, split.temporal)
        ordered = all(
            _is_sorted_by_time(d) or (counts and not list_marks(Reorder, d.history)) for d in before
        )
        if not (same and whole and ordered and (value[0] if value else at.node.value) is call):
            return False
        if value:
            self.patch.replace(call, self.patch.code(given[0]))
        elif len(at.cell.body) == 1:
            self.patch.replace_statement(at, "# The rows stay in time order.")
        else:
            self.patch.remove(at)
        return bool(before)


def _axis(trace: Trace, evaluation: Evaluation) -> str | None:
    """The name by which the trace knows the dates. An index that may hold none gives way."""
    evidence, signs = (
        time_evidence(trace, evaluation),
        list_marks(Timing, evaluation.held_out.history),
    )
    if evidence is None or not any(s.guessed and s.column == evidence.column for s in signs):
        return evidence.column if evidence else None
    dates = {sign.column for sign in signs if sign.kind == TimeKind.DATE}
    return dates.pop() if len(dates) == 1 else None


def _sorting(patch: Patch, table: ast.Name, data: Data, axis: str | None) -> str | None:
    if data.series or not data.frame or data.type.library not in ("pandas", ""):
        return None
    stable, at = f"kind={patch.quoted('stable')}", patch.program.statement(table)
    if _time_index(data):
        return f"{table.id} = {table.id}.sort_index({stable})"
    found = _date_column(patch, data, axis, at) if axis and data.exact else None
    if found is None:
        return None
    # Row numbers as an index are renumbered, so that tables made later still line up with them.
    renumbered = [] if lineage.has_labels(patch.program, table) else ["ignore_index=True"]
    return patch.call(f"{table.id} = {table.id}.sort_values", [*found, stable, *renumbered], at)


def _date_column(patch: Patch, data: Data, axis: str, at: Statement) -> list[str] | None:
    """The arguments that sort a table by the column that holds the dates called `axis`.

    Dates that are still text are parsed as the code parses them, with its `dayfirst` or `format`.
    """
    program = patch.program
    parses = [each for each in patch.trace.remember(_parses) if axis in _axes(each.marks)]
    for name in dict.fromkeys([axis, *(n for each in parses for n in (each.stored, each.column))]):
        if not name or not (name in data.columns or (data.complete and name not in data.dropped)):
            continue
        marks = data.marks_of(name)
        latest = [(sign.kind, sign.column) for sign in list_marks(Timing, marks)[-1:]]
        if latest == [(TimeKind.DATE, axis)]:
            return [patch.quoted(name)]
        for call in (p.call for p in parses if p.column == name and _is_alike(marks, p.marks)):
            if all(k.arg and program.means_the_same(k.value, at) for k in call.keywords):
                parse = f"{patch.imported('pandas', at)}.to_datetime"
                settings = "".join(f", {patch.code(given)}" for given in call.keywords)
                key = f"lambda dates: {parse}(dates{settings})" if settings else parse
                return [patch.quoted(name), f"key={key}"]
    return None


def _is_alike(part: Marks, whole: Marks) -> bool:
    """Whether a column is the same as another, but for the tables that are stacked under it."""
    others = whole - part
    same_names = source_columns(part) == source_columns(whole)
    return part <= whole and same_names and len(list_marks(Origin, others)) == len(others)


def _axes(marks: Marks) -> set[str | None]:
    return {sign.column for sign in list_marks(Timing, marks)} or set(source_columns(marks))


class _Parse(NamedTuple):
    """`call` reads the dates in `column`, whose `marks` these are, into the column `stored`."""

    call: ast.Call
    column: str
    marks: Marks
    stored: str | None


def _parses(trace: Trace) -> list[_Parse]:
    program, found = trace.remember(Program), []
    for at in program.statements:
        for name in program.loads_in(at):
            read, call = [*program.ancestors(name), None][:2]
            if not (
                isinstance(call, ast.Call) and last_name(call) in ("to_datetime", "DatetimeIndex")
            ):
                continue
            whole = isinstance(at.node, ast.Assign) and at.node.value is call
            target = (
                column_of(at.node.targets[0]) if isinstance(at.node, ast.Assign) and whole else None
            )
            if (column := column_of(read)) and call.args == [read]:
                marks = (data.marks_of(column[1]) for data in program.tables(name))
                found += [_Parse(call, column[1], each, target and target[1]) for each in marks]
    return found


def _obstacle(
    program: Program, table: ast.Name, data: Data, end: Statement, split: Split
) -> str | None:
    """What would go wrong if `table` were sorted just before it is read, on the way to `end`."""
    at = program.statement(table)
    tables = [each for each in (split.data, split.target) if each]
    if not all(keeps_order(data, each) for each in tables):
        return "the rows are reordered again before the split"
    orders = set(list_marks(Reorder, split.data.history)) - set(list_marks(Reorder, data.history))
    cuts = {side.cut.kind for side in split.data.rows.sides - data.rows.sides}
    if orders or cuts & {CutKind.POSITION, CutKind.RANDOM, CutKind.FOLDS, CutKind.SAMPLE}:
        return "the rows are shuffled or cut by position again before the split"
    for statement in program.statements[at.number :]:
        if statement.scope is not at.scope:
            continue
        for name in program.loads_in(statement):
            others = [d for d in program.tables(name) if d.rows.sources & data.rows.sources]
            if not others:
                continue
            on_the_way = name.id == table.id or statement.number < end.number
            if on_the_way and _picks_by_number(program, name):
                return f"rows of `{name.id}` are later picked by number"
            bindings = program.bindings(name.id, statement)
            earlier = any(b.statement.number < at.number for b in bindings)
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
