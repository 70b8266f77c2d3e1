"""LL202: keep each entity's rows on one side."""

from __future__ import annotations

import ast
from functools import partial

from leaklint.api import CutKind, Finding, Fix, Learn, Split, Trace, list_marks, shares
from leaklint.rewrite import Declined, Patch, build_fix, keyword, last_name
from leaklint_rules.queries.evaluations import Evaluation
from leaklint_rules.rewrites import folds, lineage
from leaklint_rules.rewrites.in_helper import VALIDATORS
from leaklint_rules.rewrites.training_rows import picks


def rewrite(trace: Trace, finding: Finding) -> Fix:
    assert isinstance(finding.evidence, tuple)
    evaluation, column = finding.evidence
    recipe = partial(_split_by_group, evaluation=evaluation, column=column)
    return build_fix(trace, "Keep each group on one side", recipe)


def _split_by_group(patch: Patch, evaluation: Evaluation, column: str) -> None:
    split = evaluation.split
    assert split
    if not column and split.groups is None:
        raise Declined("no list says from which record each row was cut")
    if _needs_known_entities(evaluation, column):
        raise Declined(
            f"the features rest on earlier rows of each `{column}`, as a recommender's do"
        )
    if split.splitter == "train_test_split":
        _hold_out(patch, split, _groups(patch, split, column))
        return
    if split.splitter is None or split.cut.kind != CutKind.FOLDS:
        raise Declined("the rows are split by code that takes no groups")
    others = folds.sharing(patch, split)
    if len({(o.site.node, o.data.rows) for o in others}) > len({o.site.node for o in others}):
        raise Declined("the folds are nested, or made for several tables, by one call")
    for other in {other.site.node: other for other in others}.values():
        call = other.site.node
        if other.groups is None and isinstance(call, ast.Call):
            if other.data.rows != split.data.rows:
                raise Declined("the same splitter also serves other rows")
            if last_name(call) not in (*VALIDATORS, "split", "fit"):
                raise Declined("the same splitter also serves code that takes no groups")
            groups = _groups(patch, other, column)
            if last_name(call) not in VALIDATORS:
                patch.set_keywords(call, {"groups": groups})
            elif keyword(call, "params") and patch.program.mentions("enable_metadata_routing"):
                raise Declined("with metadata routing on, the groups have to join `params`")
            else:
                patch.set_keywords(call, folds.group_arguments(patch, groups))
    made = split.made_at.node if split.made_at else None
    if isinstance(made, ast.Call) and split.splitter.endswith("ShuffleSplit"):
        kept = [patch.code(given) for given in made.keywords if given.arg != "n_splits"]
        folds.swap(patch, split, "GroupShuffleSplit", kept)
    else:
        folds.swap(patch, split, "StratifiedGroupKFold" if split.stratified else "GroupKFold")


def _needs_known_entities(evaluation: Evaluation, column: str) -> bool:
    """An entity's id, or a statistic of its training rows, says nothing of a new entity."""
    features = evaluation.held_out
    own = features.exact and column in features.columns
    statistics = (x for x in list_marks(Learn, features.marks) if column in (x.by or ()))
    return own or any(not shares(learn.rows, features.rows) for learn in statistics)


def _groups(patch: Patch, split: Split, column: str) -> str:
    """The entity's column, from a table that has the same rows as the one that is split."""
    program, features = patch.program, folds.given_rows(split)[0]
    at, changes = program.statement(features), lineage.row_changes(program, features)
    for loads in lineage.spine(program, [features]).values():
        for load in loads:
            data = program.table(load)
            if not (data and data.frame and data.rows == split.data.rows) or data.series:
                continue
            has = (
                column not in data.dropped
                and data.exact
                and (data.complete or column in data.columns)
            )
            aligned = lineage.row_changes(program, load) == changes
            if has and aligned and program.means_the_same(load, at):
                return f"{load.id}[{patch.quoted(column)}]"
    raise Declined(f"no table with `{column}` and the same rows is at hand at the split")


def _hold_out(patch: Patch, split: Split, groups: str) -> None:
    call = split.site.node
    assert isinstance(call, ast.Call)
    at = patch.program.statement(call)
    train, test = patch.fresh_group("train_rows", "test_rows")
    lines = picks(patch, split, train, test)
    if not lines:
        raise Declined("it is not known whether the split is given DataFrames or arrays")
    sizes = [given for given in call.keywords if given.arg in ("test_size", "train_size")]
    if any(
        isinstance(given.value, ast.Constant) and type(given.value.value) is int for given in sizes
    ):
        raise Declined("the size is a number of rows, and a split by group would count groups")
    seed = keyword(call, "random_state")
    settings = [patch.code(given) for given in (*sizes, seed) if given]
    maker = patch.imported("sklearn.model_selection.GroupShuffleSplit", at)
    name = patch.fresh("splitter")
    arguments = ["n_splits=1", *([] if sizes else ["test_size=0.25"]), *settings]
    patch.replace_statement(
        at,
        patch.call(f"{name} = {maker}", arguments, at),
        f"{train}, {test} = next({name}.split({patch.code(call.args[0])}, groups={groups}))",
        *lines,
    )
