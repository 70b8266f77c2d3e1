"""LL201 and LL204: split by time, with the gap that the target's horizon asks for."""

from __future__ import annotations

import ast
from dataclasses import replace
from functools import partial

from leaklint.api import (
    CutKind,
    Finding,
    Fix,
    Lead,
    Learn,
    LearnKind,
    Origin,
    PieceKind,
    Reorder,
    Score,
    Side,
    Split,
    Timing,
    Trace,
    list_marks,
)
from leaklint.rewrite import (
    Declined,
    Patch,
    Program,
    Request,
    argument,
    build_fix,
    constant,
    last_name,
    literal,
    root_name,
    walk,
)
from leaklint_rules.queries.evaluations import Evaluation
from leaklint_rules.queries.timing import time_evidence, untimely_splits
from leaklint_rules.rewrites import folds, lineage, time_order
from leaklint_rules.rewrites.in_helper import VALIDATORS
from leaklint_rules.rewrites.per_fold import fold_names
from leaklint_rules.rewrites.searches import SEARCHES

_DEEPEST = 4


def rewrite(trace: Trace, finding: Finding) -> Fix:
    assert isinstance(finding.evidence, tuple)
    evaluation, sign = finding.evidence
    if isinstance(sign, int):
        title = "Leave a gap between the training and the held-out rows"
        return build_fix(trace, title, partial(_leave_gap, evaluation=evaluation))
    return build_fix(trace, "Split by time", partial(_split_table, evaluation=evaluation))


def _gap(patch: Patch, evaluation: Evaluation) -> int:
    marks = evaluation.target.marks if evaluation.target else frozenset()
    leads = list_marks(Lead, marks)
    gap = max((origin.last for origin in list_marks(Origin, marks)), default=0) - 1
    gap = gap if leads and all(lead.steps for lead in leads) else 0
    if gap > 0 and time_order.is_panel(evaluation):
        patch.doubt("a gap counts rows, and a date has many here: split on the unique dates")
    return max(gap, 0)


def _split_table(patch: Patch, evaluation: Evaluation) -> None:
    """The splits of one table change together, and the folds of its searches with them."""
    together, sources = [evaluation], evaluation.held_out.rows.sources
    if _converts(patch.trace, evaluation):
        others = patch.trace.remember(_convertible)
        together += [other for other in others if other.held_out.rows.sources == sources]
    by_time = _ByTime(patch)
    for each in sorted(together, key=lambda each: each.split.order if each.split else 0):
        by_time.convert(each)


def _converts(trace: Trace, evaluation: Evaluation) -> bool:
    return build_fix(trace, "", lambda patch: _ByTime(patch).convert(evaluation)).applicable


def _convertible(trace: Trace) -> list[Evaluation]:
    """The splits that are reported, and the folds that only tune, which no finding points at."""
    request = trace.remember(Request)
    untimely = {split: evaluation for split, evaluation, _ in untimely_splits(trace)}
    reported = {split.site.node for split in untimely}
    found = [each for split, each in untimely.items() if request.wants(split.site.node)]
    for score in trace.all(Score):
        split, train = score.split, score.train
        if split and split.cut.kind == CutKind.FOLDS and split.site.node not in reported:
            each = Evaluation(train.features, score.features, train.target, split, score)
            if not (split.temporal or split.opaque) and time_evidence(trace, each):
                found.append(each)
    return [each for each in found if _converts(trace, each)]


class _ByTime:
    """Puts rows in order and takes the shuffle out of their splits, each once."""

    def __init__(self, patch: Patch) -> None:
        self.patch, self.sorter = patch, time_order.Sorter(patch)
        self.done: set[ast.AST] = set()

    def convert(self, evaluation: Evaluation) -> None:
        patch, split = self.patch, evaluation.split
        assert split
        if split.site.node in self.done:
            return
        self.done.add(split.site.node)
        if split.keeps_groups:
            raise Declined("the parts keep groups apart, and a split by time would undo that")
        cut_in_a_loop = evaluation.pieces(PieceKind.WINDOWS) and not list_marks(
            Timing, evaluation.marks
        )
        if cut_in_a_loop or time_order.may_be_ordered_by_class(split, evaluation):
            raise Declined("the windows may lie class by class: hold out whole recordings instead")
        gap, others = _gap(patch, evaluation), folds.sharing(patch, split)
        _check_categories(patch, split)
        if split.splitter is None:
            self._order(evaluation, split, _cut_by_hand(patch, evaluation, split, gap))
            return
        for other in others:
            if other.data.rows.sources != split.data.rows.sources:
                raise Declined("the same splitter also serves other rows")
            self._order(evaluation, other, folds.given_rows(other))
        self.done.update(other.site.node for other in others)
        call = split.site.node
        assert isinstance(call, ast.Call)
        if split.splitter == "train_test_split":
            patch.set_keywords(call, {"random_state": None, "stratify": None, "shuffle": "False"})
            if gap:
                _trim_parts(patch, split, gap)
        elif split.cut.kind != CutKind.FOLDS:
            raise Declined(f"`{split.splitter}` cannot split by time")
        elif not split.temporal:
            for other in others:
                _check_every_row(patch.program, other.site.node)
            folds.swap(patch, split, "TimeSeriesSplit", [f"gap={gap}"] if gap else [])

    def _order(self, evaluation: Evaluation, split: Split, given: list[ast.expr]) -> None:
        if outer := _shuffled_by(split):
            if not time_order.keeps_order(outer.data, split.data, outer.site):
                raise Declined("the rows are reordered again between the two splits")
            self.convert(replace(evaluation, split=outer))
        elif not time_order.is_in_order(split, evaluation):
            if split.data.positions and split.splitter == "train_test_split":
                raise Declined(
                    "row numbers are split, and it is not sure which table they pick from"
                )
            self.sorter.sort(split, evaluation, given)


def _shuffled_by(split: Split) -> Split | None:
    """The hold-out whose shuffling left these rows out of order."""
    shuffles = {order.site.node for order in list_marks(Reorder, split.data.history)}
    earlier = (s for s in list_marks(Split, split.data.history) if s.site.node in shuffles)
    return next((s for s in earlier if s.order < split.order), None)


def _cut_by_hand(patch: Patch, evaluation: Evaluation, split: Split, gap: int) -> list[ast.expr]:
    """Make a random mask or a sample take the first rows. Gives the tables that are cut."""
    program = patch.program
    trained = {side.number for side in evaluation.training.rows.sides if side.cut is split.cut}
    parts = filter(None, (evaluation.training, evaluation.held_out, evaluation.target))
    splits = (other for data in parts for other in list_marks(Split, data.history))
    nodes = list(dict.fromkeys(other.site.node for other in splits if other.cut is split.cut))
    picks = [node for node in nodes if isinstance(node, ast.Subscript)]
    tables = [name for node in picks if (name := root_name(node))]
    if gap:
        raise Declined("the parts are cut by hand, and need a gap between them")
    plain = picks == nodes and all(
        (d := program.table(name)) and not d.positions for name in tables
    )
    if split.cut.kind == CutKind.POSITION and trained == {0} and plain:
        return [*tables]

    def is_most(share: ast.expr | None) -> bool:
        return isinstance(size := constant(program, share), float) and size > 0.5

    match [program.resolve(node.slice) for node in picks if isinstance(node.slice, ast.Name)]:
        case [ast.Compare(ast.Call(args=[count]) as draw, [ast.Lt() | ast.LtE()], [share]), *_]:
            if is_most(share) and last_name(draw) in ("rand", "random") and trained == {0}:
                numpy = patch.imported("numpy", program.statement(draw))
                patch.replace(draw, f"{numpy}.linspace(0, 1, {patch.code(count)})")
                return [*tables]
    match split.site.node:
        case ast.Call(ast.Attribute(ast.Name() as table, "sample"), []) as call:
            frac = argument(call, None, "frac")
            plain = all(given.arg in ("frac", "random_state") for given in call.keywords)
            if frac and plain and is_most(frac) and not lineage.has_labels(program, table):
                count_of = f"round({patch.code(frac)} * len({table.id}))"
                patch.replace(call, f"{table.id}.head({count_of})")
                return [table]
    raise Declined("the parts are cut by hand, in a way that has no counterpart by time")


def _check_categories(patch: Patch, split: Split) -> None:
    """A later period often has categories, such as a new year, that an earlier one lacks."""
    sides = {Side(split.cut, 0), Side(split.cut, 1)}
    for learn in patch.trace.all(Learn):
        tolerant = learn.step and "handle_unknown" in learn.step.params
        if learn.kind == LearnKind.CATEGORIES and learn.rows.sides & sides and not tolerant:
            patch.doubt(f"`{learn.name}` may meet a category that only the later rows have")


def _check_every_row(program: Program, node: ast.AST, depth: int = 0) -> None:
    """Folds by time never hold out the earliest rows, so nothing that gets `node` may need them."""
    reason = "the earliest rows would get no out-of-fold prediction"
    calls = [each for each in (node, *program.ancestors(node)) if isinstance(each, ast.Call)]
    if any(last_name(call) == "cross_val_predict" for call in calls):
        raise Declined(f"{reason}, so `cross_val_predict` would raise")
    at = program.statement(node)
    if any(
        last_name(call) in (*VALIDATORS, *SEARCHES, "validation_curve", "fit") for call in calls
    ):
        return
    if found := fold_names(at.node):
        for inner in walk(at.node):
            stores = isinstance(inner, ast.Subscript) and type(inner.ctx) is ast.Store
            if stores and found[1] in (name.id for name in program.free_names(inner)):
                raise Declined(reason)
        return
    bound = program.bound_by(at)
    loads = [reader.node for binding in bound for reader in program.readers(binding)]
    if calls and (helper := program.helper(calls[-1])):
        inside = program.free_names(helper.node)
        loads = [
            name
            for name in inside
            if program.given(name, calls[-1]) in (node, *program.ancestors(node))
        ]
    elif len(bound) != 1 and not any(last_name(call) in ("len", "print") for call in calls):
        loads, depth = [], _DEEPEST
    if depth >= _DEEPEST:
        raise Declined("the folds are used by code that may need every row to be held out once")
    for load in loads:
        _check_every_row(program, load, depth + 1)


def _trim_parts(patch: Patch, split: Split, gap: int) -> None:
    match split.site.statement:
        case ast.Assign(targets=[ast.Tuple(elts=targets)], value=call) if call is split.site.node:
            parts = [target.id for target in targets[::2] if isinstance(target, ast.Name)]
        case _:
            parts = []
    if len(parts) != len(folds.given_rows(split)):
        raise Declined("the parts of the split are not given plain names")
    patch.insert_after(
        patch.program.statement(split.site.node),
        "# The labels of the last training rows lie in the held-out period.",
        f"{', '.join(parts)} = {', '.join(f'{part}[:-{gap}]' for part in parts)}",
    )


def _leave_gap(patch: Patch, evaluation: Evaluation) -> None:
    split, gap = evaluation.split, _gap(patch, evaluation)
    assert split and evaluation.target
    lead = list_marks(Lead, evaluation.target.marks)[-1]
    if any(each.order > lead.order for each in list_marks(Reorder, split.data.history)):
        raise Declined("the rows are reordered after the target is made, and a gap counts rows")
    if split.splitter == "TimeSeriesSplit" and split.made_at:
        assert isinstance(split.made_at.node, ast.Call)
        patch.set_keywords(split.made_at.node, {"gap": str(gap)})
    elif split.splitter == "train_test_split":
        _trim_parts(patch, split, gap)
    elif split.splitter is None and split.cut.kind == CutKind.POSITION:
        _trim_slices(patch, evaluation, split, gap)
    else:
        raise Declined("the split is by date, and it is not known how long a step is")


def _trim_slices(patch: Patch, evaluation: Evaluation, split: Split, gap: int) -> None:
    """End `X[:n]` and `y[:n]` earlier."""
    assert evaluation.target
    history = evaluation.training.history | evaluation.target.history
    for node in {other.site.node for other in list_marks(Split, history) if other.cut is split.cut}:
        rows = node.slice if isinstance(node, ast.Subscript) else None
        rows = rows.elts[0] if isinstance(rows, ast.Tuple) else rows
        by_label = isinstance(node, ast.Subscript) and last_name(node.value) == "loc"
        if not isinstance(rows, ast.Slice) or rows.upper is None or by_label:
            raise Declined("the training rows are not cut by a plain slice")
        at = patch.program.statement(node)
        for binding in patch.program.bound_by(at):
            readers = patch.program.readers(binding)
            if any(last_name(patch.program.parent(r.node)) in ("len", "shape") for r in readers):
                patch.doubt(f"other code counts the rows of `{binding.name}`")
        bound = literal(rows.upper)
        sum_like = isinstance(rows.upper, ast.BinOp | ast.UnaryOp)
        text = patch.code(rows.upper) if sum_like else patch.operand(rows.upper)
        patch.replace(rows.upper, str(bound - gap) if isinstance(bound, int) else f"{text} - {gap}")
