"""Learns a count or a group's statistic from some rows, with a value for groups that they lack."""

from __future__ import annotations

import ast
from collections.abc import Callable

from leaklint.api import Data, Learn, column_names
from leaklint.rewrite import (
    Declined,
    Patch,
    Program,
    argument,
    last_name,
    literal,
    method_call,
    same_code,
)
from leaklint_rules.rewrites.readers import is_glance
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
        _per_group(patch, call, view)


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


def _per_group(patch: Patch, call: ast.Call, view: View) -> None:
    """A statistic of `df.groupby(key)[column]` that goes straight back to the rows."""
    program = patch.program
    selected, whole, method, fills = _spread_back(program, call)
    if not isinstance(selected, ast.Subscript | ast.Attribute):
        raise Declined(_UNSEEN)
    grouped = method_call(selected.value, "groupby")
    name = selected.attr if isinstance(selected, ast.Attribute) else literal(selected.slice)
    key = literal(argument(grouped[1], 0, "by")) if grouped else None
    if not (grouped and isinstance(grouped[0], ast.Name) and isinstance(key, str)):
        raise Declined(_UNSEEN)
    mapped = method_call(whole, "map")
    if mapped and not same_code(mapped[0], ast.Attribute(grouped[0], key)):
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
    # Mapping a categorical column would give categories, which cannot be filled.
    text = f"{table}[{key}].map({learned}).astype(float).fillna({fallback})"
    if fills or not patch.fits(whole, text):
        name = patch.fresh("by_group")
        lines, text = [*lines, f"{name} = {text}"], name
    patch.insert_before(at, *lines, above_comments=False)
    patch.replace(whole, f"{table}{column}.fillna({text})" if fills else text)


def _spread_back(program: Program, call: ast.Call) -> tuple[ast.expr, ast.Call, object, bool]:
    """The grouped column, the `map` or `transform`, the statistic, and whether it only fills."""
    if (mapped := method_call(program.parent(call), "map")) and mapped[1].args == [call]:
        reduced = method_call(call, last_name(call))
        if reduced and not (call.args or call.keywords):
            return reduced[0], mapped[1], last_name(call), False
    outer = (method_call(node, "transform") for node in (call, *program.ancestors(call)))
    found = next(filter(None, outer), None)
    if found is None:
        raise Declined(_UNSEEN)
    function = argument(found[1], 0, "func")
    if isinstance(function, ast.Lambda) and (stage := fill(program, function.body)):
        own = [parameter.arg for parameter in function.args.args] == [last_name(stage.source)]
        return *found, stage.statistic if own else None, True
    return *found, literal(function), False
