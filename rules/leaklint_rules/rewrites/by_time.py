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
    Side,
    Split,
    Timing,
    Trace,
    list_marks,
)
from leaklint.rewrite import Declined, Patch, build_fix, last_name, literal, walk
from leaklint_rules.queries.evaluations import Evaluation
from leaklint_rules.queries.timing import time_evidence
from leaklint_rules.rewrites import folds, time_order
from leaklint_rules.rewrites.per_fold import fold_names


def rewrite(trace: Trace, finding: Finding) -> Fix:
    assert isinstance(finding.evidence, tuple)
    evaluation, sign = finding.evidence
    if isinstance(sign, int):
        title = "Leave a gap between the training and the held-out rows"
        return build_fix(trace, title, partial(_leave_gap, evaluation=evaluation))
    return build_fix(trace, "Split by time", partial(_split_by_time, evaluation=evaluation))


def _gap(patch: Patch, evaluation: Evaluation) -> int:
    marks = evaluation.target.marks if evaluation.target else frozenset()
    leads = list_marks(Lead, marks)
    gap = max((origin.last for origin in list_marks(Origin, marks)), default=0) - 1
    gap = gap if leads and all(lead.steps for lead in leads) else 0
    if gap > 0 and time_order.is_panel(evaluation):
        patch.doubt("a gap counts rows, and a date has many here: split on the unique dates")
    return max(gap, 0)


def _split_by_time(patch: Patch, evaluation: Evaluation) -> None:
    split = evaluation.split
    assert split
    if split.splitter is None or split.keeps_groups:
        what = "keep groups apart" if split.keeps_groups else "are cut by hand"
        raise Declined(f"the parts {what}, and a library's split by time would undo that")
    cut_in_a_loop = evaluation.pieces(PieceKind.WINDOWS) and not list_marks(
        Timing, evaluation.marks
    )
    if cut_in_a_loop or time_order.may_be_ordered_by_class(split, evaluation):
        raise Declined("the windows may lie class by class: hold out whole recordings instead")
    given, gap = folds.given_rows(split), _gap(patch, evaluation)
    others = folds.sharing(patch, split)
    if any((o.data.rows, o.data.history) != (split.data.rows, split.data.history) for o in others):
        raise Declined("the same splitter also serves other rows")
    if outer := _shuffled_by(split, evaluation):
        _split_by_time(patch, outer)
    elif not (
        time_order.is_in_order(split, evaluation) or time_order.unshuffle(patch, split, evaluation)
    ):
        evidence = time_evidence(patch.trace, evaluation)
        time_order.sort(patch, split, given, evidence.column if evidence else None)
    call = split.site.node
    assert isinstance(call, ast.Call)
    _check_categories(patch, split)
    if split.splitter == "train_test_split":
        patch.set_keywords(call, {"random_state": None, "stratify": None, "shuffle": "False"})
        if gap:
            _trim_parts(patch, split, gap)
    elif split.cut.kind != CutKind.FOLDS:
        raise Declined(f"`{split.splitter}` cannot split by time")
    elif not split.temporal:
        for other in others:
            _check_every_row(patch, other)
        folds.swap(patch, split, "TimeSeriesSplit", [f"gap={gap}"] if gap else [])


def _shuffled_by(split: Split, evaluation: Evaluation) -> Evaluation | None:
    """The hold-out whose shuffling left these rows out of order."""
    shuffles = {order.site.node for order in list_marks(Reorder, split.data.history)}
    earlier = (s for s in list_marks(Split, split.data.history) if s.site.node in shuffles)
    outer = next((s for s in earlier if s.order < split.order), None)
    return replace(evaluation, split=outer) if outer else None


def _check_categories(patch: Patch, split: Split) -> None:
    """A later period often has categories, such as a new year, that an earlier one lacks."""
    sides = {Side(split.cut, 0), Side(split.cut, 1)}
    for learn in patch.trace.all(Learn):
        tolerant = learn.step and "handle_unknown" in learn.step.params
        if learn.kind == LearnKind.CATEGORIES and learn.rows.sides & sides and not tolerant:
            patch.doubt(f"`{learn.name}` may meet a category that only the later rows have")


def _check_every_row(patch: Patch, split: Split) -> None:
    """Folds by time never hold out the earliest rows, so nothing may count on that."""
    reason = "the earliest rows would get no out-of-fold prediction"
    if last_name(split.site.node) == "cross_val_predict":
        raise Declined(f"{reason}, so `cross_val_predict` would raise")
    if last_name(split.site.node) != "split":
        return
    loop = split.site.statement
    found = fold_names(loop)
    if found is None:
        raise Declined("the folds are made apart from the loop that uses them")
    for node in walk(loop):
        stored = (
            node.slice if isinstance(node, ast.Subscript) and type(node.ctx) is ast.Store else None
        )
        if stored and found[1] in (name.id for name in patch.program.free_names(stored)):
            raise Declined(reason)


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
    assert split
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
