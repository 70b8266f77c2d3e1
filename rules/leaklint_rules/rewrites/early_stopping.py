"""LL302: stop on a validation part that is cut from the training rows."""

from __future__ import annotations

import ast
from dataclasses import dataclass
from functools import partial

from leaklint.api import Finding, Fix, Score, Timing, Trace, only
from leaklint.rewrite import (
    Declined,
    Patch,
    Program,
    Statement,
    argument,
    build_fix,
    keyword,
    last_name,
    same_code,
    spreads,
)
from leaklint_rules.queries.tuning import Reported

_WATCHED = ("eval_set", "valid_sets", "evals", "validation_data")
_CONTAINERS = ("Dataset", "DMatrix", "QuantileDMatrix", "Pool")
_PER_ROW = (
    *("sample_weight", "eval_sample_weight", "sample_weight_eval_set", "weight", "init_score"),
    *("base_margin", "baseline", "group", "eval_group", "qid", "group_id", "steps_per_epoch"),
    "validation_steps",
)


@dataclass(frozen=True)
class Rows:
    """Features and labels as the fit is given them. `holder` is a container that is made of both."""

    features: ast.expr
    labels: ast.expr
    holder: ast.Call | None = None


def rewrite(trace: Trace, finding: Finding) -> Fix:
    figure = finding.evidence
    assert isinstance(figure, Reported)
    title = "Stop on a validation part cut from the training rows"
    return build_fix(trace, title, partial(_cut_validation, figure=figure))


def _cut_validation(patch: Patch, figure: Reported) -> None:
    program = patch.program
    assert figure.choose
    watching = figure.choose.scores[0]
    call = watching.train.site.node
    watched = keyword(call, *_WATCHED) if isinstance(call, ast.Call) else None
    if not (isinstance(call, ast.Call) and watched):
        raise Declined("the validation rows are not passed to the fit by name")
    if figure.score.kind == "monitored":
        raise Declined("the figure is the validation score itself, and no other rows are scored")
    at = program.statement(call)
    if any(isinstance(a, ast.Lambda | ast.ListComp) for a in program.ancestors(call)):
        raise Declined("the fit stands inside a comprehension")
    training = _training(program, call)
    listed = _watched(program, watched.value)
    _check(patch, call, [training, *listed])
    start = min((_home(program, rows) for rows in [training, *listed]), key=lambda s: s.number)
    own = [rows for rows in listed if same_code(rows.features, training.features)]
    others = [rows for rows in listed if rows not in own]
    if len(others) != 1:
        raise Declined("the fit watches more than one set of held-out rows")
    for node in (training.features, training.labels):
        if not program.means_the_same(node, start):
            raise Declined("the training rows are not ready where the validation rows are packed")
    x_fit, x_stop, y_fit, y_stop = patch.fresh_group("X_fit", "X_stop", "y_fit", "y_stop")
    split = patch.imported("sklearn.model_selection.train_test_split", start)
    given = [patch.code(training.features), patch.code(training.labels), "test_size=0.2"]
    given += _settings(patch, figure.score, training)
    patch.insert_before(
        start,
        "# Training stops on a part of its own rows, so that the held-out rows only grade it.",
        patch.call(f"{x_fit}, {x_stop}, {y_fit}, {y_stop} = {split}", given, start),
    )
    for rows in {training, *own}:
        patch.replace(rows.features, x_fit)
        patch.replace(rows.labels, y_fit)
    patch.replace(others[0].features, x_stop)
    patch.replace(others[0].labels, y_stop)
    if start is not at and start.scope is not at.scope:
        raise Declined("the rows are packed in another function than the fit")


def _home(program: Program, rows: Rows) -> Statement:
    return program.statement(rows.features)


def _training(program: Program, call: ast.Call) -> Rows:
    if last_name(call) == "train":
        found = _packed(program, argument(call, 1, "train_set", "dtrain"))
    else:
        features, labels = argument(call, 0, "X", "x"), argument(call, 1, "y")
        found = Rows(features, labels) if features and labels else _packed(program, features)
    if found is None:
        raise Declined("the training rows are not given as features and labels")
    return found


def _packed(program: Program, node: ast.expr | None) -> Rows | None:
    made = program.resolve(node) if node else None
    if not (isinstance(made, ast.Call) and last_name(made) in _CONTAINERS):
        return None
    features, labels = argument(made, 0, "data"), argument(made, 1, "label")
    return Rows(features, labels, made) if features and labels else None


def _watched(program: Program, node: ast.expr) -> list[Rows]:
    given = program.resolve(node)
    if packed := _packed(program, given):
        return [packed]
    if not isinstance(given, ast.List | ast.Tuple):
        raise Declined("the validation rows are not given as features and labels")
    items = [program.resolve(item) for item in given.elts]
    if (
        len(items) == 2
        and (packed := _packed(program, items[0]))
        and not _packed(program, items[1])
    ):
        return [packed]
    plain = (
        program.table(item) or not isinstance(program.resolve(item), ast.Tuple)
        for item in given.elts
    )
    if len(items) == 2 and not _packed(program, items[0]) and all(plain):
        return [Rows(given.elts[0], given.elts[1])]
    return [rows for item in given.elts for rows in _watched(program, item)]


def _check(patch: Patch, call: ast.Call, everything: list[Rows]) -> None:
    """Decline unless the rows are plain tables, packed for this fit alone."""
    program = patch.program
    calls = [call, *(rows.holder for rows in everything if rows.holder)]
    if any(keyword(each, *_PER_ROW) or spreads(each) for each in calls):
        raise Declined("the fit has weights, groups or step counts that depend on its rows")
    statements = {_home(program, rows) for rows in everything} | {program.statement(call)}
    lists = {
        program.statement(program.resolve(k.value)) for k in call.keywords if k.arg in _WATCHED
    }
    for statement in statements - {program.statement(call)}:
        for binding in program.bound_by(statement):
            if any(r.statement not in statements | lists for r in program.readers(binding)):
                raise Declined(f"`{binding.name}` is also used outside this fit")
    for node in (everything[0].features, everything[0].labels):
        made = program.resolve(node)
        library = patch.origin(made.func) if isinstance(made, ast.Call) else ""
        tensor = library.startswith(("torch", "tensorflow")) and ".keras." not in library
        values = program.values(node)
        listed = any(type(value).__name__ in ("Mapping", "Samples") for value in values)
        if tensor or listed or isinstance(made, ast.List | ast.Tuple | ast.Dict):
            raise Declined(f"`{patch.code(node)}` is not one table that can be split")


def _settings(patch: Patch, score: Score, training: Rows) -> list[str]:
    """The new part is cut as the held-out rows were."""
    split = score.split
    if split and split.keeps_groups:
        raise Declined("the validation part would have to keep the groups apart")
    in_time = only(Timing, score.train.features.history)
    if split and (split.temporal or not (split.shuffled or split.cut.kind == "folds")):
        return ["shuffle=False"]
    if in_time and not (split and split.shuffled and split.cut.kind == "random"):
        return ["shuffle=False"]
    stratify = [f"stratify={patch.code(training.labels)}"] if split and split.stratified else []
    return [*stratify, "random_state=0"]
