"""Learns a count or a group's statistic from some rows, with a value for groups that they lack."""

from __future__ import annotations

import ast
from collections.abc import Callable

from leaklint.api import Data, Learn, column_names
from leaklint.rewrite import (
    Declined,
    Patch,
    argument,
    last_name,
    literal,
    method_call,
    same_code,
)
from leaklint_rules.rewrites.chain import is_glance
from leaklint_rules.rewrites.stages import fill

View = Callable[[ast.expr, Data], str]
"""Gives the text for the training rows of an expression that holds some data."""

_UNSEEN = "a group that only the held-out rows have would be left without a value"


def narrow_groups(patch: Patch, learn: Learn, call: ast.Call, view: View) -> None:
    if entity := min(filter(column_names.is_person_id, learn.by or ()), default=None):
        raise Declined(f"a split that keeps each `{entity}` on one side is the better remedy")
    if counted := method_call(call, "value_counts"):
        _counts(patch, learn, call, counted[0], view)
    else:
        _transform(patch, learn, call, view)


def _counts(patch: Patch, learn: Learn, call: ast.Call, column: ast.expr, view: View) -> None:
    """Counts that only ever go through `map`. A value that was not met has a count of zero."""
    program, counts = patch.program, call
    attribute = program.parent(call)
    if attribute and (as_dict := method_call(program.parent(attribute), "to_dict")):
        counts = as_dict[1]
    loads: list[ast.AST] = [counts]
    for binding in program.bound_by(program.statement(call)):
        if program.assigned(binding) is counts:
            readers = program.readers(binding)
            loads = [reader.node for reader in readers if not is_glance(program, reader.node)]
    for load in loads:
        mapped = method_call(program.parent(load), "map")
        if not mapped or mapped[1].args != [load] or not learn.data.series:
            raise Declined(_UNSEEN)
        if last_name(program.parent(mapped[1])) != "fillna":
            patch.append(mapped[1], ".fillna(0)")
    patch.replace(column, view(column, learn.data._replace(frame=True)))


def _transform(patch: Patch, learn: Learn, call: ast.Call, view: View) -> None:
    """`df.groupby(key)[column].transform(...)`, of a statistic or of a fill with one."""
    program = patch.program
    outer = (method_call(node, "transform") for node in (call, *program.ancestors(call)))
    selected, whole = next(filter(None, outer), (None, call))
    if not isinstance(selected, ast.Subscript | ast.Attribute):
        raise Declined(_UNSEEN)
    grouped, function = method_call(selected.value, "groupby"), argument(whole, 0, "func")
    name = selected.attr if isinstance(selected, ast.Attribute) else literal(selected.slice)
    key = literal(argument(grouped[1], 0, "by")) if grouped else None
    method, fills = literal(function), False
    if isinstance(function, ast.Lambda) and (stage := fill(program, function.body)):
        own = same_code(stage.source, ast.Name(function.args.args[0].arg))
        method, fills = stage.statistic if own else None, True
    if not (grouped and isinstance(grouped[0], ast.Name) and isinstance(key, str)):
        raise Declined(_UNSEEN)
    data = program.table(grouped[0])
    if not (data and isinstance(name, str) and method in ("mean", "median", "count")):
        raise Declined(_UNSEEN)
    table, rows = grouped[0].id, view(grouped[0], data._replace(frame=True))
    key, column = patch.quoted(key), f"[{patch.quoted(name)}]"
    at = program.statement(whole)
    if program.is_deferred(whole):
        raise Declined(_UNSEEN)
    learned = patch.fresh(f"group_{method}s")
    line = f"{learned} = {rows}.groupby({key}){column}.{method}()"
    lines, fallback = [line], "0"
    if method != "count":
        fallback = patch.fresh(f"overall_{method}")
        lines.append(f"{fallback} = {rows}{column}.{method}()")
    patch.insert_before(at, *lines, above_comments=False)
    # Mapping a categorical column would give categories, which cannot be filled.
    text = f"{table}[{key}].map({learned}).astype(float).fillna({fallback})"
    patch.replace(whole, f"{table}{column}.fillna({text})" if fills else text)
