"""Makes a fit or a statistic read only some rows, and leaves its result applied to all."""

from __future__ import annotations

import ast

from leaklint.api import Learn
from leaklint.rewrite import (
    Declined,
    Patch,
    argument,
    last_name,
    literal,
    method_call,
    spreads,
)
from leaklint_rules.rewrites.group_statistics import View, narrow_groups
from leaklint_rules.rewrites.stages import SCALING_FUNCTIONS, transforms_new_rows

_ONLY_IN_PANDAS = ("median", "mode", "quantile", "corr", "corrwith", "cov", "skew", "kurt")
_REDUCTIONS = ("mean", "std", "var", "min", "max", *_ONLY_IN_PANDAS)
_FUNCTIONS = ("mean", "median", "std", "var", "min", "max", "percentile", "quantile")
_NEED_POSITIVES = ("log", "log1p", "log2", "log10", "sqrt", "boxcox", "boxcox1p")


def narrow(patch: Patch, learn: Learn, view: View) -> None:
    node = learn.site.node
    if not isinstance(node, ast.Call) or spreads(node):
        raise Declined("the fit is not a plain call")
    if learn.step:
        _step(patch, learn, node, view)
    elif learn.by is not None:
        narrow_groups(patch, learn, node, view)
    elif last_name(node) in SCALING_FUNCTIONS or last_name(argument(node, 0)) == "zscore":
        _scaling(patch, learn, node, view)
    else:
        _statistic(patch, learn, node, view)


def _step(patch: Patch, learn: Learn, call: ast.Call, view: View) -> None:
    program = patch.program
    found = method_call(call, "fit", "fit_transform", "fit_predict")
    table, target = argument(call, 0, "X", "raw_documents"), argument(call, 1, "y")
    if not (found and table and transforms_new_rows(program, found[0], call)):
        raise Declined(
            "it is not known that this step can transform rows that it was not fitted on"
        )
    if learn.cross_fitted or len(call.args) + len(call.keywords) > 1 + bool(target):
        raise Declined("the fit does more than `fit` and `transform` would")
    clusters = learn.step and learn.step.kind.endswith(("Means", "Birch"))
    if clusters and program.mentions("labels_"):
        raise Declined("`labels_` would no longer cover all rows")
    changes = {table: view(table, learn.data)}
    if target and (labels := learn.target or program.table(target)):
        changes[target] = view(target, labels)
    elif target:
        raise Declined("the labels of the fit could not be followed")
    if last_name(call) == "fit":
        for node, text in changes.items():
            patch.replace(node, text)
        return
    step, at = patch.code(found[0]), program.statement(call)
    applied = f"{last_name(call).removeprefix('fit_')}({patch.code(table)})"
    if isinstance(found[0], ast.Name) and not program.is_deferred(call):
        fit = patch.call(f"{step}.fit", list(changes.values()), at)
        patch.insert_before(at, fit, above_comments=False)
        patch.replace(call, f"{step}.{applied}")
    else:
        patch.replace(call, f"{step}.fit({', '.join(changes.values())}).{applied}")


def _scaling(patch: Patch, learn: Learn, call: ast.Call, view: View) -> None:
    """`scale(X)` and `X.apply(zscore)` learn and apply at once, so they are written out."""
    applied = method_call(call, "apply")
    table = applied[0] if applied else argument(call, 0)
    if table is None or len(call.args) != 1 or call.keywords:
        raise Declined("the scaling has settings of its own")
    part, whole = view(table, learn.data), patch.operand(table)
    at = patch.program.statement(call)
    if applied or last_name(call) == "zscore":
        text = f"({whole} - {part}.mean(axis=0)) / {part}.std(axis=0, ddof=0)"
        patch.replace(call, text if patch.program.parent(call) is at.node else f"({text})")
    elif learn.data.series:
        raise Declined("a scaler takes a table, and this is one column")
    else:
        scaler = patch.imported(f"sklearn.preprocessing.{SCALING_FUNCTIONS[last_name(call)]}", at)
        patch.replace(call, f"{scaler}().fit({part}).transform({patch.code(table)})")


def _statistic(patch: Patch, learn: Learn, call: ast.Call, view: View) -> None:
    name, data = last_name(call), learn.data
    subject: ast.expr | None = None
    if patch.origin(call.func).startswith("numpy."):
        by_column = name in ("cov", "corrcoef") and literal(argument(call, None, "rowvar")) in (
            False,
            0,
        )
        known = name.removeprefix("nan") in _FUNCTIONS or (by_column and len(call.args) == 1)
        subject = argument(call, 0, "a") if known else None
    elif found := method_call(call, *_REDUCTIONS):
        subject = found[0]
        data = data._replace(frame=True) if name in _ONLY_IN_PANDAS and data.frame is None else data
    if subject is None:
        raise Declined(
            "the held-out rows may hold values that it has not seen in the training rows"
        )
    outer = map(last_name, patch.program.ancestors(call))
    if name in ("min", "max") and any(function in _NEED_POSITIVES for function in outer):
        raise Declined("a held-out value may lie beyond the training rows' range")
    if (cleaned := method_call(subject, "dropna")) and data.series:
        subject = cleaned[0]
    patch.replace(subject, view(subject, data))
