"""Fits a step where it stands, but on the training rows only.

This serves where a step cannot move, because other code works on its result before the split. The
split is made first instead, on row numbers, so every table keeps its rows, columns and type.
"""

from __future__ import annotations

import ast
from collections.abc import Sequence
from functools import partial

from leaklint.api import (
    CutKind,
    Data,
    Learn,
    Reorder,
    Resample,
    Split,
    Stored,
    list_marks,
    source_columns,
)
from leaklint.rewrite import (
    Declined,
    Patch,
    Statement,
    column_of,
    constant,
    indexing,
    last_name,
    literal,
    root_name,
    spreads,
)
from leaklint_rules.queries.evaluations import Evaluation
from leaklint_rules.rewrites import lineage, seeds
from leaklint_rules.rewrites.group_statistics import View
from leaklint_rules.rewrites.narrowing import narrow
from leaklint_rules.rewrites.stages import facts_at

_ROWS_CHANGE = "rows are added, removed or reordered between this step and the split"


def restrict(patch: Patch, learns: Sequence[Learn], evaluations: Sequence[Evaluation]) -> None:
    program = patch.program
    splits = list({e.split.site.node: e.split for e in evaluations if e.split}.values())
    if len({split.cut for split in splits}) != 1 or not all(e.split for e in evaluations):
        raise Declined("its result is split in more than one way")
    split = splits[0]
    distinct = list({learn.site.node: learn for learn in learns}.values())
    for learn in distinct:
        if program.statement(learn.site.node).scope is not program.statement(split.site.node).scope:
            raise Declined("the step and the split are in different functions")
        visits = facts_at(program, learn.site.node)
        if any(visit.data.rows != learn.rows for visit in visits):
            raise Declined("the same code also runs on other rows")
    if split.splitter == "train_test_split":
        view = _by_row_numbers(patch, distinct[0], splits)
    elif split.splitter is None and split.cut.kind == CutKind.POSITION:
        view = _by_slice(patch, distinct[0], split, evaluations[0])
    else:
        raise Declined("the rows are split by code that cannot be run earlier")
    for learn in distinct:
        narrow(patch, learn, view)


def _by_row_numbers(patch: Patch, learn: Learn, splits: Sequence[Split]) -> View:
    program, split = patch.program, splits[0]
    call = split.site.node
    assert isinstance(call, ast.Call)
    if spreads(call) or program.is_deferred(call):
        raise Declined("the arguments of the split are not written out")
    drawn = (s for s in patch.trace.all(Split) if s.cut is split.cut and s.order < learn.order)
    earlier = next(drawn, None)
    if earlier and (earlier.data.positions or earlier.site.node is call):
        return _by_earlier_split(patch, learn, earlier)
    if seeds.depends_on_place(program, call):
        raise Declined(seeds.MOVED)
    anchor, table = _anchor(patch, learn, split)
    changes = lineage.row_changes(program, table)
    for other in splits:
        assert isinstance(other.site.node, ast.Call)
        _check_rows(patch, other.site.node.args[0], other.data, learn, changes, anchor)
    train, test = patch.fresh_group("train_rows", "test_rows")
    settings = [f"{k.arg}={_setting(patch, k, split, anchor, table)}" for k in call.keywords]
    # A sparse matrix has no length.
    numbered = program.table(table)
    count = f"len({table.id})" if numbered and numbered.frame else f"{table.id}.shape[0]"
    named = all(isinstance(given, ast.Name) for given in call.args)
    replaced = len(splits) == 1 and (named or not seeds.is_repeatable(program, call))
    lines = picks(patch, split, train, test) if replaced else []
    comment = "# Split first, so that what follows learns from the training rows only."
    if lines:
        patch.replace_statement(program.statement(call), *lines)
    elif not seeds.is_repeatable(program, call):
        raise Declined("the split has no seed, so its rows cannot be told in advance")
    else:
        comment, test = "# The split below has the same seed, so these are its training rows.", "_"
    maker = patch.code(call.func)
    if not program.means_the_same(call.func, anchor):
        maker = patch.imported(patch.origin(call.func) or _SPLIT, anchor)
    line = patch.call(f"{train}, {test} = {maker}", [f"range({count})", *settings], anchor)
    patch.insert_before(anchor, comment, line)
    return partial(_pick, patch, train, changes, learn)


_SPLIT = "sklearn.model_selection.train_test_split"


def _anchor(patch: Patch, learn: Learn, split: Split) -> tuple[Statement, ast.Name]:
    """Where the row numbers are drawn, and the table there that has just the rows to be split."""
    program = patch.program
    at, end = program.statement(learn.site.node), program.statement(split.site.node)
    node: ast.AST = at.node
    if learn.rows != split.data.rows:
        if learn.rows.parts[:1] != (split.data.rows,):
            raise Declined(_ROWS_CHANGE)
        joins = [c for n in _tables_in(patch, at.node) for c in _stacks(patch, n)]
        if len(set(joins)) != 1:
            raise Declined(_ROWS_CHANGE)
        node, at = joins[0], program.statement(joins[0])
    anchor = next((s for s in program.statements if s.holds(at) and s.precedes(end)), None)
    if anchor is None or anchor.holds(end):
        raise Declined("the step does not always run before the split")
    if anchor.loops != end.loops:
        raise Declined("the rows are split anew in each turn of a loop")
    for name in _tables_in(patch, node):
        data = program.table(name)
        bound = program.binding(name.id, anchor)
        if data and data.rows == split.data.rows and bound in program.bindings(name.id, at):
            return anchor, name
    raise Declined("no table with just the rows to be split is at hand before this step")


def _tables_in(patch: Patch, node: ast.AST) -> list[ast.Name]:
    found = [name for name in patch.program.free_names(node) if patch.program.table(name)]
    return sorted(found, key=lambda name: (name.lineno, name.col_offset))


def _stacks(patch: Patch, table: ast.expr) -> list[ast.Call]:
    changes = lineage.row_changes(patch.program, table)
    return [call for call in changes if last_name(call) in lineage.STACKS]


def _check_rows(
    patch: Patch, node: ast.expr, data: Data, learn: Learn, changes: set[ast.Call], start: Statement
) -> None:
    """Decline unless `node` has the numbered rows, in their order, from its first row on."""
    program = patch.program
    extra = lineage.row_changes(program, node) ^ changes
    if learn.rows.parts and len(extra) == 1 and last_name(min(extra, key=id)) in lineage.STACKS:
        extra.clear()
    moved = set(list_marks(Reorder, data.history)) ^ set(list_marks(Reorder, learn.data.history))
    drawn = set(list_marks(Resample, data.history)) ^ set(list_marks(Resample, learn.data.history))
    end = program.statement(node)
    if extra or moved or drawn or lineage.changed_elsewhere(program, data, start, end):
        raise Declined(_ROWS_CHANGE)
    if not data.certain:
        raise Declined("the table passes through code that was not understood before the split")


def _pick(
    patch: Patch, rows: str, changes: set[ast.Call], learn: Learn, node: ast.expr, data: Data
) -> str:
    program = patch.program
    if data.rows != learn.rows:
        raise Declined(_ROWS_CHANGE)
    # A lambda's argument has no lineage of its own: it is a column of the table that it is given.
    outer = [a for a in program.ancestors(node) if isinstance(a, ast.Lambda)]
    whole = program.parent(outer[-1]) if outer else node
    if not isinstance(whole, ast.expr):
        raise Declined(_ROWS_CHANGE)
    _check_rows(patch, whole, data, learn, changes, program.statement(node))
    if rows.startswith(":"):
        return f"{patch.operand(node)}{'.iloc' * bool(data.frame)}[{rows}]"
    return f"{patch.operand(node)}{_indexer(patch, node, data)}[{rows}]"


def _indexer(patch: Patch, node: ast.expr, data: Data | None) -> str:
    how = indexing(patch.program, node, data)
    if how is None:
        raise Declined(f"it is not known whether `{patch.code(node)}` is a DataFrame or an array")
    return ".iloc" if how == "iloc" else ""


def picks(patch: Patch, split: Split, train: str, test: str) -> list[str]:
    """The statements that take the place of the split, if its parts can be picked by number."""
    program, call = patch.program, split.site.node
    assert isinstance(call, ast.Call)
    match split.site.statement:
        case ast.Assign(targets=[ast.Tuple(elts=targets)], value=value) if value is call:
            parts = [patch.code(target) for target in targets]
        case _:
            return []
    known = [split.data, split.target, *map(program.table, call.args[2:])]
    lines = []
    for number, (node, data) in enumerate(zip(call.args, known, strict=False)):
        how = indexing(program, node, data)
        rebound = {name.id for name in program.free_names(node)} & set(parts[: 2 * number])
        if how is None or rebound or len(parts) != 2 * len(call.args):
            return []
        whole = patch.operand(node) + (".iloc" if how == "iloc" else "")
        first, second = parts[2 * number : 2 * number + 2]
        line = f"{first}, {second} = {whole}[{train}], {whole}[{test}]"
        long = len(line) > 90
        lines += [f"{first} = {whole}[{train}]", f"{second} = {whole}[{test}]"] if long else [line]
        if long and first in {name.id for name in program.free_names(node)}:
            return []
    return lines


def _setting(
    patch: Patch, given: ast.keyword, split: Split, anchor: Statement, table: ast.Name
) -> str:
    """An argument of the split, as it can be written at `anchor`."""
    program = patch.program
    if program.means_the_same(given.value, anchor):
        return patch.code(given.value)
    if isinstance(value := constant(program, given.value), int | float):
        return repr(value)
    labels = program.resolve(given.value)
    labels = (
        labels.value if isinstance(labels, ast.Attribute) and labels.attr == "values" else labels
    )
    column, data, now = column_of(labels), program.table(given.value), program.table(table)
    if given.arg == "stratify" and column and data and now:
        stored = [s for s in list_marks(Stored, data.marks) if s not in now.marks_of(column[1])]
        present = column[1] not in now.dropped and (now.complete or column[1] in now.columns)
        if (
            present
            and not stored
            and source_columns(data.marks) == source_columns(now.marks_of(column[1]))
        ):
            return f"{table.id}[{patch.quoted(column[1])}]"
    raise Declined(f"`{given.arg}` of the split is not known yet at this step")


def _by_earlier_split(patch: Patch, learn: Learn, split: Split) -> View:
    """The rows were split before the step, which then read the whole table all the same."""
    program, call = patch.program, split.site.node
    start, at = program.statement(call), program.statement(learn.site.node)
    assert isinstance(call, ast.Call)
    match start.node:
        case ast.Assign(targets=[ast.Tuple(elts=targets)]) if start.precedes(at):
            parts = [target.id if isinstance(target, ast.Name) else "" for target in targets[::2]]
        case _:
            raise Declined("the training part is out of reach at this step")
    for part in parts:
        binding = program.binding(part, at)
        if not binding or binding.statement is not start or program.changes(part, start, at):
            raise Declined("the training part has changed by the time of this step")
    if split.data.positions:
        changes = lineage.row_changes(program, call.args[0])
        if lineage.changed_elsewhere(program, split.data, start, at):
            raise Declined(_ROWS_CHANGE)
        if split.data.rows not in (learn.rows, *learn.rows.parts[:1]):
            raise Declined(_ROWS_CHANGE)
        return partial(_pick, patch, parts[0], changes, learn)

    def part_of(node: ast.expr, data: Data) -> str:
        root = root_name(node)
        for given, part in zip(call.args, parts, strict=False):
            same = root and isinstance(given, ast.Name) and given.id == root.id
            alone = len(_tables_in(patch, node)) == 1
            if root and same and alone and program.means_the_same(given, at):
                return patch.code(node, {root: part})
        raise Declined("the step reads another table than the one that was split")

    return part_of


def _by_slice(patch: Patch, learn: Learn, split: Split, evaluation: Evaluation) -> View:
    """The training rows are those before a bound, as in `series[:n]`."""
    program = patch.program
    cuts = (
        s.site.node for s in list_marks(Split, evaluation.training.history) if s.cut is split.cut
    )
    match next(cuts, None):
        case ast.Subscript(slice=ast.Tuple(elts=[ast.Slice() as rows, *_])) as node:
            pass
        case ast.Subscript(slice=ast.Slice() as rows) as node:
            pass
        case _:
            raise Declined("the rows are split by code that cannot be run earlier")
    bound = rows.upper
    if not bound or literal(rows.lower or ast.Constant(0)) != 0 or last_name(node.value) == "loc":
        raise Declined("the training rows are not simply the first ones")
    if learn.rows != split.data.rows:
        raise Declined(_ROWS_CHANGE)
    anchor, table = _anchor(patch, learn, split)
    changes = lineage.row_changes(program, table)
    _check_rows(patch, node.value, split.data, learn, changes, anchor)
    if not program.means_the_same(bound, anchor):
        _define_earlier(patch, bound, table, anchor)
    return partial(_pick, patch, f":{patch.code(bound)}", changes, learn)


def _define_earlier(patch: Patch, bound: ast.expr, table: ast.Name, anchor: Statement) -> None:
    """Move `n = int(len(table) * 0.8)` up to `anchor`."""
    program, made = patch.program, patch.program.resolve(bound)
    definition = program.statement(made)
    unknown = Declined(f"`{patch.code(bound)}` is not known yet at this step")
    if not isinstance(bound, ast.Name) or program.parent(made) is not definition.node:
        raise unknown
    loads = program.loads(bound.id, anchor)
    used = any(anchor.number <= load.statement.number <= definition.number for load in loads)
    if used or program.bindings(bound.id, anchor) != program.bindings(bound.id, definition):
        raise unknown
    counted: dict[ast.expr, str] = {}
    for name in program.free_names(made):
        data, now = program.table(name), program.table(table)
        parent = program.parent(name)
        first = isinstance(outer := parent and program.parent(parent), ast.Subscript) and (
            last_name(parent) == "shape" and literal(outer.slice) == 0
        )
        if data and now and data.rows == now.rows and (last_name(parent) == "len" or first):
            counted[name] = table.id
        elif not program.means_the_same(name, anchor):
            raise unknown
    line = patch.code(definition.node, counted)
    patch.insert_before(anchor, *patch.remove(definition, with_comments=False), line)
