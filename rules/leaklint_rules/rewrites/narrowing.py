"""Makes a fit or a statistic read only some rows, and leaves its result applied to all."""

from __future__ import annotations

import ast

from leaklint.api import Learn, LearnKind, Statistic
from leaklint.rewrite import (
    Declined,
    argument,
    keyword,
    last_name,
    literal,
    method_call,
    root_name,
    spreads,
    walk,
)
from leaklint_rules.rewrites.group_statistics import narrow_groups
from leaklint_rules.rewrites.stages import (
    SCALING_FUNCTIONS,
    function_step,
    transforms_new_rows,
    why_only_fit,
)
from leaklint_rules.rewrites.views import View, site_of

_ONLY_IN_PANDAS = ("median", "mode", "quantile", "corr", "corrwith", "cov", "skew", "kurt")
_OF_BINS = ("x", "q", "bins", "labels", "duplicates", "retbins")
_TYPICAL = (Statistic.MEAN, Statistic.MEDIAN)
# A total or a count is set against the length of the whole table, and a position is another row's.
_OF_ALL_ROWS = (Statistic.TOTAL, Statistic.COUNT, Statistic.EXTREME_ROW, Statistic.PROJECTION)


def narrow(learn: Learn, view: View) -> None:
    node = site_of(learn).node
    if not isinstance(node, ast.Call) or spreads(node):
        raise Declined("the statistic is gathered row by row, or its call is not written out")
    if learn.step:
        _step(learn, node, view)
    elif learn.by is not None:
        narrow_groups(learn, node, view)
    elif last_name(node) in SCALING_FUNCTIONS or last_name(argument(node, 0)) == "zscore":
        _scaling(learn, node, view)
    elif last_name(node) in ("qcut", "cut"):
        _bins(learn, node, view)
    else:
        _statistic(learn, node, view)


def _step(learn: Learn, call: ast.Call, view: View) -> None:
    patch, program = view.patch, view.patch.program
    found = method_call(call, "fit", "fit_transform", "fit_predict")
    table, target = argument(call, 0, "X", "raw_documents"), argument(call, 1, "y")
    model = learn.kind == LearnKind.MODEL and last_name(call) == "fit"
    if not (found and table and (model or transforms_new_rows(program, found[0], call))):
        raise Declined(why_only_fit(learn.step))
    if len(call.args) + len(call.keywords) > 1 + bool(target):
        raise Declined("the fit does more than `fit` and `transform` would")
    assert learn.step
    if not model and program.mentions("labels_") and last_name(call) != "fit_predict":
        clusters = learn.step.kind.endswith(("Means", "Birch", "Shift", "Propagation"))
        if clusters:
            raise Declined("`labels_` would no longer cover all rows")
    changes = {table: view.of(table, learn.data)}
    if target and (labels := learn.target or program.table(root_name(target))):
        # The fit pairs them with the table's rows by position, wherever they come from.
        changes[target] = (view.picked if view.covers(learn.data) else view.of)(target, labels)
    elif target:
        raise Declined("the labels of the fit could not be followed")
    if last_name(call) == "fit":
        for node, text in changes.items():
            patch.replace(node, text)
        return
    step, at = patch.code(found[0]), program.statement(call)
    applied = f"{last_name(call).removeprefix('fit_')}({patch.code(table)})"
    alone = sum(isinstance(n, ast.Name) and n.id == step for n in program.loads_in(at)) == 1
    if alone and not program.is_deferred(call):
        fit = patch.call(f"{step}.fit", list(changes.values()), at)
        patch.insert_before(at, fit, above_comments=False)
        patch.replace(call, f"{step}.{applied}")
    else:
        patch.replace(call, f"{step}.fit({', '.join(changes.values())}).{applied}")


def _scaling(learn: Learn, call: ast.Call, view: View) -> None:
    """`scale(X)` and `X.apply(zscore)` learn and apply at once, so they are written out."""
    patch = view.patch
    applied = method_call(call, "apply")
    table = applied[0] if applied else argument(call, 0)
    at = patch.program.statement(call)
    by_hand = applied or last_name(call) == "zscore"
    made = function_step(call)
    if table is None or len(call.args) != 1 or (call.keywords if by_hand else not made):
        raise Declined("the scaling has settings of its own")
    part, whole = view.of(table, learn.data), patch.operand(table)
    if by_hand or (learn.data.series and last_name(call) == "scale" and not call.keywords):
        text = f"({whole} - {part}.mean(axis=0)) / {part}.std(axis=0, ddof=0)"
        patch.replace(call, text if patch.program.parent(call) is at.node else f"({text})")
    elif learn.data.series:
        raise Declined("a scaler takes a table, and this is one column")
    else:
        step = f"{patch.imported(made, at)}({', '.join(map(patch.code, call.keywords))})"
        patch.replace(call, f"{step}.fit({part}).transform({patch.code(table)})")


def _bins(learn: Learn, call: ast.Call, view: View) -> None:
    """The outer bins are left open, for held-out values beyond the training rows' range."""
    patch, at = view.patch, view.patch.program.statement(call)
    column, count = argument(call, 0, "x"), argument(call, 1, "q", "bins")
    labels = argument(call, 2, "labels") if last_name(call) == "qcut" else None
    labels = labels or argument(call, None, "labels")
    returned = argument(call, 3 if last_name(call) == "qcut" else None, "retbins")
    known = all(k.arg in _OF_BINS for k in call.keywords)
    if not (column and count and known and isinstance(call.func, ast.Attribute)) or (
        len(call.args) > 2 + 2 * (last_name(call) == "qcut") or patch.program.is_deferred(call)
    ):
        raise Declined("the bins have settings of their own")
    edges, infinity = patch.local("edges", at), f"float({patch.quoted('inf')})"
    given = [view.of(column, learn.data), patch.code(count), "retbins=True"]
    given += map(patch.code, filter(None, [keyword(call, "duplicates")]))
    line = patch.call(f"{edges} = {patch.code(call.func)}", given, at, "[1]")
    ends = f"{edges}[0], {edges}[-1] = -{infinity}, {infinity}"
    patch.insert_before(at, line, ends, above_comments=False)
    named = f", labels={patch.code(labels)}" if labels else ""
    named += f", retbins={patch.code(returned)}" if returned else ""
    patch.replace(call, f"{patch.code(call.func.value)}.cut({patch.code(column)}, {edges}{named})")


def _statistic(learn: Learn, call: ast.Call, view: View) -> None:
    patch, program = view.patch, view.patch.program
    name, data = last_name(call), learn.data
    if learn.statistic in (None, Statistic.OTHER, *_OF_ALL_ROWS):
        raise Declined(f"`{name}` has no value for rows that it has not seen")
    if patch.origin(call.func):
        subject, other = argument(call, 0, "a", "x"), argument(call, 1, "y")
        by_row = literal(argument(call, None, "rowvar")) not in (False, 0) and not data.series
        if name in ("cov", "corrcoef") and by_row:
            raise Declined("the rows are taken as the variables")
    else:
        subject = call.func.value if isinstance(call.func, ast.Attribute) else argument(call, 0)
        other = argument(call, 0, "other")
        data = data._replace(frame=True) if name in _ONLY_IN_PANDAS and data.frame is None else data
    if subject is None or keyword(call, "weights") or isinstance(subject, ast.List):
        raise Declined("the rows of the statistic are not one table")
    changes = {subject: view.of(subject, data)}
    if other and learn.statistic == Statistic.CORRELATION and program.tables(root_name(other)):
        changes[other] = view.beside(other, learn.target or data, data)
    if view.covers(data) or not _varies(view, subject):
        for node, text in changes.items():
            patch.replace(node, text)
        return
    # Some value of the loop may have no training rows.
    whole, at = view.whole_table(subject), program.statement(call)
    column = subject.slice if isinstance(subject, ast.Subscript) else None
    column = column.elts[-1] if isinstance(column, ast.Tuple) else column
    if not (whole and column and data.series and learn.statistic in _TYPICAL):
        raise Declined("a value that only the held-out rows have would be left without a statistic")
    training = view.named(whole, data._replace(series=False), subject)
    overall = f"{training}[{patch.code(column)}].{name}()"
    numpy = patch.imported("numpy", at)
    patch.replace(call, f"{numpy}.nan_to_num({patch.code(call, changes)}, nan={overall})")


def _varies(view: View, subject: ast.expr) -> bool:
    """Whether the rows are picked by comparing a column with anything but a constant."""
    program = view.patch.program
    written = [subject, *map(program.resolve, program.free_names(subject))]
    tests = (n for root in written for n in walk(root) if isinstance(n, ast.Compare))
    return any(
        isinstance(test.ops[0], ast.Eq) and not isinstance(test.comparators[0], ast.Constant)
        for test in tests
    )
