"""Swaps the splitter behind a set of folds for another kind."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from leaklint.api import CutKind, Split
from leaklint.rewrite import (
    Declined,
    Patch,
    Program,
    Statement,
    argument,
    constant,
    keyword,
    last_name,
    literal,
    spreads,
)
from leaklint_rules.rewrites import searches
from leaklint_rules.rewrites.in_helper import VALIDATORS
from leaklint_rules.rewrites.per_fold import fold_names

_COUNTED = ("KFold", "StratifiedKFold", "ShuffleSplit", "StratifiedShuffleSplit", "TimeSeriesSplit")


def given_rows(split: Split) -> list[ast.expr]:
    """The features, labels and groups in the call that makes a split."""
    call = split.site.node
    if not isinstance(call, ast.Call) or spreads(call):
        raise Declined("the rows are not split by a plain call")
    if split.splitter == "train_test_split":
        return list(call.args)
    first = 1 if last_name(call) in (*VALIDATORS, "validation_curve") else 0
    found = (argument(call, first + n, name) for n, name in enumerate(("X", "y", "groups")))
    return [node for node in found if node]


def sharing(patch: Patch, split: Split) -> list[Split]:
    """Every split that changes along with this one."""
    made = split.made_at.node if split.made_at else None
    return [
        other
        for other in patch.trace.all(Split)
        if other.site.node is split.site.node or (other.made_at and other.made_at.node is made)
    ]


def swap(patch: Patch, split: Split, kind: str, settings: Sequence[str] = ()) -> None:
    """Make the folds with the splitter `kind`, keeping their number."""
    program, dotted = patch.program, f"sklearn.model_selection.{kind}"
    if split.made_at:
        made = split.made_at.node
        if not isinstance(made, ast.Call) or split.splitter not in _COUNTED or spreads(made):
            raise Declined(f"`{split.splitter}` has no counterpart with the same number of folds")
        if keyword(made, "n_folds", "n_iter") or "cross_validation" in patch.origin(made.func):
            raise Declined("the file is written for a scikit-learn that is too old for it")
        count = keyword(made, "n_splits") or argument(made, 0)
        arguments = [*([patch.code(count)] if count else []), *settings]
        name = patch.imported(dotted, program.statement(made))
        patch.replace(made, f"{name}({', '.join(arguments)})")
        return
    call = split.site.node
    assert isinstance(call, ast.Call)
    if last_name(call) not in VALIDATORS:
        call = searches.search_behind(program, call).made
    cv = argument(call, None, "cv")
    if len(call.args) > 3 or (
        cv and not isinstance(constant(program, cv), int) and not _is_none(cv)
    ):
        raise Declined("it is not known how many folds `cv` stands for")
    number = "5" if cv is None or _is_none(cv) else patch.code(cv)
    name = patch.imported(dotted, program.statement(call))
    patch.set_keywords(call, {"cv": f"{name}({', '.join([f'n_splits={number}', *settings])})"})


def fold_loop_of(program: Program, split: Split) -> tuple[Statement, str] | None:
    """The loop over the folds of `split`, and its name for the training row numbers."""
    found = fold_names(split.site.statement) if split.cut.kind == CutKind.FOLDS else None
    return found and (program.statement(split.site.statement), found[0])


def group_arguments(patch: Patch, groups: str, *, nested: bool = False) -> dict[str, str]:
    """With metadata routing on, `cross_val_score` takes the groups in `params` alone."""
    routed = {"params": f"{{{patch.quoted('groups')}: {groups}}}"}
    if patch.program.mentions("enable_metadata_routing"):
        return routed
    return {"groups": groups} | (routed if nested else {})


def _is_none(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and literal(node) is None
