"""A helper that evaluates is handed the pipeline as its model, and the raw table."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field

from leaklint.api import Site
from leaklint.rewrite import (
    Declined,
    Indexing,
    Program,
    argument,
    last_name,
    literal,
    method_call,
)
from leaklint_rules.rewrites.searches import PREDICTS, SEARCHES, is_shown

VALIDATORS = ("cross_val_score", "cross_validate", "cross_val_predict", "learning_curve")
_DOES_MORE = "the helper that evaluates does more with `{}` than a pipeline would allow"


@dataclass
class Helper:
    """What `call` passes to a helper that only fits a model on rows of a table, and scores it.

    `model` is the helper's own if it makes one. It `picks` rows of the table in that way.
    """

    call: ast.Call
    model: ast.expr
    table: ast.expr
    target: ast.expr | None
    picks: set[Indexing] = field(default_factory=set)
    fits: bool = False
    """Whether the model itself is fitted, and not only clones of it."""


def helper_at(
    program: Program, site: Site, model: ast.expr, table: ast.expr, target: ast.expr | None
) -> Helper | None:
    """`site` fits or cross-validates `model` on `table`. None, unless that comes from a caller."""
    call = site.caller.node if site.caller else None
    source = _parameter_behind(program, table)
    if not (isinstance(call, ast.Call) and source and (given := program.given(source, call))):
        return None
    labels = _parameter_behind(program, target)
    handed = program.given(model, call) if isinstance(model, ast.Name) else None
    found = Helper(call, handed or model, given, labels and program.given(labels, call))
    users = {site.node}
    if handed and isinstance(model, ast.Name):
        users |= _uses_of_model(program, model, found)
    elif (own := method_call(site.node, "fit")) and own[0] is model:
        raise Declined("the helper that evaluates makes its own model")
    _follow_table(program, source, users, found)
    return found


def _parameter_behind(program: Program, node: ast.expr | None, depth: int = 0) -> ast.Name | None:
    """The parameter that `node` holds some rows of."""
    while isinstance(node, ast.Subscript | ast.Attribute):
        node = node.value
    binding = (
        program.binding(node.id, program.statement(node)) if isinstance(node, ast.Name) else None
    )
    if not (binding and isinstance(node, ast.Name)) or depth > 4:
        return None
    if isinstance(binding.node, ast.arg):
        return node
    match binding.statement.node:
        case ast.Assign(targets=[ast.Tuple(elts=parts)], value=ast.Call(args=whole) as call):
            if last_name(call) == "train_test_split" and len(parts) == 2 * len(whole):
                assert isinstance(binding.node, ast.expr)
                return _parameter_behind(program, whole[parts.index(binding.node) // 2], depth + 1)
    return _parameter_behind(program, program.assigned(binding), depth + 1)


def _loads(program: Program, name: ast.Name) -> list[ast.AST]:
    binding = program.binding(name.id, program.statement(name))
    return [reader.node for reader in program.readers(binding)] if binding else []


def _uses_of_model(program: Program, model: ast.Name, found: Helper) -> set[ast.Call]:
    """The calls that give rows to the model."""
    calls = set()
    for load in _loads(program, model):
        parent = program.parent(load)
        used = method_call(program.parent(parent) if parent else None, "fit", *PREDICTS)
        if used and used[0] is load:
            call, outer = used[1], program.parent(used[1])
            chained = method_call(program.parent(outer) if outer else None, *PREDICTS)
            plain = len(call.args) + len(call.keywords) <= 2
            if not plain or (
                last_name(call) == "fit" and not (isinstance(outer, ast.Expr) or chained)
            ):
                raise Declined(_DOES_MORE.format(model.id))
            found.fits = found.fits or last_name(call) == "fit"
            calls |= {call, chained[1] if chained and last_name(call) == "fit" else call}
            continue
        outer = program.parent(parent) if isinstance(parent, ast.keyword) else parent
        if isinstance(outer, ast.Call) and last_name(outer) in (*VALIDATORS, *SEARCHES):
            if any(
                k.arg in ("params", "fit_params", "return_estimator", None) for k in outer.keywords
            ):
                raise Declined(_DOES_MORE.format(model.id))
            calls.add(outer)
        elif not is_shown(program, load):
            raise Declined(_DOES_MORE.format(model.id))
    return calls


def _follow_table(
    program: Program, table: ast.Name, users: set[ast.expr | ast.stmt], found: Helper
) -> None:
    waiting, seen = _loads(program, table), set()
    while waiting:
        if (node := waiting.pop()) in seen:
            continue
        seen.add(node)
        parent = program.parent(node)
        call = program.parent(parent) if isinstance(parent, ast.keyword) else parent
        outer = program.parent(parent) if parent else None
        bound = program.bound_by(program.statement(node))
        own = [binding for binding in bound if program.assigned(binding) is node]
        if call in users or _only_counts(parent, outer):
            continue
        if isinstance(parent, ast.Call) and last_name(parent) == "train_test_split" and bound:
            assert isinstance(node, ast.expr)
            own = bound[2 * parent.args.index(node) :][:2]
        elif isinstance(parent, ast.Attribute) and parent.attr == "iloc" and outer:
            found.picks.add("iloc")
            waiting.append(_picked(program, outer, table))
            continue
        elif isinstance(parent, ast.Subscript) and parent.value is node:
            found.picks.add("brackets")
            waiting.append(_picked(program, parent, table))
            continue
        if not own:
            raise Declined(_DOES_MORE.format(table.id))
        waiting += [reader.node for binding in own for reader in program.readers(binding)]


def _picked(program: Program, node: ast.AST, table: ast.Name) -> ast.AST:
    """`node`, if it picks rows by their numbers."""
    rows = program.tables(node.slice) if isinstance(node, ast.Subscript) else []
    stores = not isinstance(getattr(node, "ctx", None), ast.Load)
    if stores or not (rows and all(each.positions for each in rows)):
        raise Declined(_DOES_MORE.format(table.id))
    return node


def _only_counts(parent: ast.AST | None, outer: ast.AST | None) -> bool:
    if isinstance(parent, ast.Call):
        return last_name(parent) in ("len", "split", "get_n_splits") and bool(argument(parent, 0))
    first = isinstance(outer, ast.Subscript) and literal(outer.slice) == 0
    return last_name(parent) == "shape" and first
