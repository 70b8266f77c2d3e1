"""LL302: stop on a validation part that is cut from the training rows."""

from __future__ import annotations

import ast
from dataclasses import dataclass
from functools import partial

from leaklint.api import Finding, Fix, ScoreKind, Trace
from leaklint.rewrite import (
    Declined,
    Patch,
    Program,
    Statement,
    argument,
    build_fix,
    last_name,
    literal,
    same_code,
)
from leaklint_rules.queries.tuning import Reported
from leaklint_rules.rewrites.captions import relabel
from leaklint_rules.rewrites.inner_split import validation_part

_WATCHED = ("eval_set", "valid_sets", "evals", "validation_data")
_CONTAINERS = ("Dataset", "DMatrix", "QuantileDMatrix", "Pool", "flow")
_PER_ROW = (
    *("sample_weight", "eval_sample_weight", "sample_weight_eval_set", "weight", "init_score"),
    *("base_margin", "baseline", "group", "eval_group", "qid", "group_id", "steps_per_epoch"),
    "validation_steps",
)


@dataclass(frozen=True)
class RowArguments:
    """Features and labels as the fit is given them, perhaps packed into a `holder`."""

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
    settings = _settings(program, call) if isinstance(call, ast.Call) else {}
    watched = next((settings[name] for name in _WATCHED if name in settings), None)
    if not (isinstance(call, ast.Call) and watched):
        raise Declined("the validation rows are not passed to the fit by name")
    if figure.score.kind == ScoreKind.MONITORED:
        raise Declined("the figure is the validation score itself, and no other rows are scored")
    at = program.statement(call)
    if any(isinstance(a, ast.Lambda | ast.ListComp) for a in program.ancestors(call)):
        raise Declined("the fit stands inside a comprehension")
    training = _training(program, call)
    listed = _watched(program, watched)
    _check(patch, call, watched, [training, *listed])
    start = min((_home(program, rows) for rows in [training, *listed]), key=lambda s: s.number)
    own = [rows for rows in listed if same_code(rows.features, training.features)]
    others = [rows for rows in listed if rows not in own]
    if len(others) != 1:
        raise Declined("the fit watches more than one set of held-out rows")
    if start.scope is not at.scope:
        raise Declined("the rows are packed in another function than the fit")
    why = "Training stops on a part of its own rows, so that the held-out rows only grade it."
    given = (training.features, training.labels)
    names = x_fit, x_stop, y_fit, y_stop = validation_part(
        patch, figure.score, given, start, "stop", why
    )
    for rows in {training, *own}:
        patch.replace(rows.features, x_fit)
        patch.replace(rows.labels, y_fit)
    patch.replace(others[0].features, x_stop)
    patch.replace(others[0].labels, y_stop)
    olds = (training.features, others[0].features, training.labels, others[0].labels)
    renamed = {
        old.id: new for old, new in zip(olds, names, strict=True) if isinstance(old, ast.Name)
    }
    for each in (call, *(rows.holder for rows in (training, *listed) if rows.holder)):
        _follow_rows(patch, each, renamed)
    histories = [b for b in program.bound_by(at) if last_name(call) == "fit"]
    logs = (reader for binding in histories for reader in program.readers(binding))
    relabel(patch, (r.statement for r in logs if last_name(program.parent(r.node)) == "history"))


def _settings(program: Program, call: ast.Call) -> dict[str, ast.expr]:
    """The keyword arguments of a call, with those of a dict that is written out and spread."""
    found = {given.arg: given.value for given in call.keywords if given.arg}
    for given in (given.value for given in call.keywords if given.arg is None):
        table = program.resolve(given)
        unchanged = not any(
            program.mutates(n.node)
            for n in program.loads(last_name(given), program.statement(call))
        )
        if not (isinstance(table, ast.Dict) and all(table.keys) and unchanged):
            raise Declined("the arguments of the fit are not written out")
        found |= {str(literal(key)): v for key, v in zip(table.keys, table.values, strict=True)}
    return found


def _follow_rows(patch: Patch, call: ast.Call, renamed: dict[str, str]) -> None:
    """Weights and step counts that are worked out from the rows are given the new parts."""
    program = patch.program
    for role, value in _settings(program, call).items():
        if role not in _PER_ROW:
            continue
        loads = program.free_names(value)
        own = [name for name in loads if name.id in renamed]
        tables = (name for name in loads if name not in own and program.table(name))
        if not own or any(not _is_lookup(program, name) for name in tables):
            raise Declined(f"`{role}` lines up with rows that would be cut")
        for name in own:
            patch.replace(name, renamed[name.id])


def _is_lookup(program: Program, name: ast.Name) -> bool:
    call = program.parent(name)
    return isinstance(call, ast.Call) and last_name(call) == "map"


def _home(program: Program, rows: RowArguments) -> Statement:
    return program.statement(rows.features)


def _training(program: Program, call: ast.Call) -> RowArguments:
    if last_name(call) == "train":
        found = _packed(program, argument(call, 1, "train_set", "dtrain"))
    else:
        features, labels = argument(call, 0, "X", "x"), argument(call, 1, "y")
        found = (
            RowArguments(features, labels) if features and labels else _packed(program, features)
        )
    if found is None:
        raise Declined("the training rows are not given as features and labels")
    return found


def _packed(program: Program, node: ast.expr | None) -> RowArguments | None:
    made = program.resolve(node) if node else None
    if not (isinstance(made, ast.Call) and last_name(made) in _CONTAINERS):
        return None
    features, labels = argument(made, 0, "data", "x"), argument(made, 1, "label", "y")
    return RowArguments(features, labels, made) if features and labels else None


def _watched(program: Program, node: ast.expr) -> list[RowArguments]:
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
        return [RowArguments(given.elts[0], given.elts[1])]
    return [rows for item in given.elts for rows in _watched(program, item)]


def _check(patch: Patch, call: ast.Call, watched: ast.expr, everything: list[RowArguments]) -> None:
    """Decline unless the rows are packed for this fit alone."""
    program = patch.program
    statements = {_home(program, rows) for rows in everything} | {program.statement(call)}
    lists = {program.statement(node) for node in (watched, program.resolve(watched))}
    for statement in statements - {program.statement(call)}:
        for binding in program.bound_by(statement):
            if any(r.statement not in statements | lists for r in program.readers(binding)):
                raise Declined(f"`{binding.name}` is also used outside this fit")
