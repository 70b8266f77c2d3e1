"""Recognises a statement that overwrites some columns of a table with a learned step's output."""

from __future__ import annotations

import ast
from dataclasses import replace

from leaklint.rewrite import (
    Mention,
    Program,
    argument,
    column_names,
    column_of,
    last_name,
    literal,
    method_call,
    same_code,
    walk,
)
from leaklint_rules.rewrites.stages import Stage, facts_at, fill, fill_value, whole_stage


def column_stage(program: Program, change: Mention) -> Stage | None:
    """The stage in the statement that changes a table in place. Its `node` is that statement."""
    statement, table = change.statement.node, change.node
    assert isinstance(table, ast.Name)
    stage: Stage | None = None
    place: ast.expr | None = None
    match statement:
        case ast.Assign(targets=[place], value=value) if _key(place, table):
            stage = _overwriting(program, place, value) or _encoding(program, place, value)
        case ast.Expr(value=ast.Call(func=ast.Attribute(value=place)) as call):
            stage = fill(program, call, in_place=True) if place is not table else None
            if place is table:
                return _fill_by_dict(program, statement, call, table)
    key = _key(place, table)
    if stage is None or key is None:
        return None
    loop = change.statement.loops[-1].node if change.statement.loops else None
    if isinstance(loop, ast.For) and loop.body == [statement] and not loop.orelse:
        if not same_code(loop.target, key) or stage.kind == "encoding":
            return None
        statement, key = loop, loop.iter
        if len(program.loads(ast.unparse(loop.target), change.statement)) > _mentions(loop):
            return None
    names = [column[1]] if (column := column_of(place)) else column_names(program, key)
    if names is None and (statement is loop or stage.kind != "step"):
        return None
    known = tuple(names) if names else None
    return replace(stage, node=statement, source=table, columns=key, names=known)


def _mentions(loop: ast.For) -> int:
    inside = (node for line in loop.body for node in walk(line))
    return sum(isinstance(node, ast.Name) and same_code(node, loop.target) for node in inside)


def _key(place: ast.expr | None, table: ast.Name) -> ast.expr | None:
    """What names the columns in `table[key]`, `table.loc[:, key]` or `table.key`."""
    match place:
        case ast.Subscript(value=ast.Name() as owner, slice=key) if owner is table:
            return None if isinstance(key, ast.Slice | ast.Tuple | ast.Compare) else key
        case ast.Subscript(
            value=ast.Attribute(value=owner, attr="loc"),
            slice=ast.Tuple(elts=[ast.Slice(lower=None, upper=None), key]),
        ) if owner is table and not isinstance(key, ast.Slice):
            return key
        case ast.Attribute(value=owner) if owner is table:
            return place
    return None


def _overwriting(program: Program, place: ast.expr, value: ast.expr) -> Stage | None:
    stage = whole_stage(program, value)
    if stage is None or not stage.facts or stage.kind == "sampler":
        return None
    source = stage.source
    if reshaped := method_call(source, "reshape"):
        source = reshaped[0]
    if isinstance(source, ast.Attribute) and source.attr == "values":
        source = source.value
    match source, place:
        case ast.Subscript(table, ast.List(elts=[key])), ast.Subscript(owner, stored):
            if same_code(owner, table) and same_code(stored, key):
                return stage
    # An encoder that is given one column, not a table, hands back what a column transformer can't.
    lone = stage.kind == "step" and column_of(stage.source) is not None
    return stage if same_code(source, place) and not lone else None


def _fill_by_dict(
    program: Program, statement: ast.stmt, call: ast.Call, table: ast.Name
) -> Stage | None:
    """`df.fillna({"age": df["age"].median()}, inplace=True)`."""
    given = argument(call, 0, "value")
    if last_name(call) != "fillna" or not isinstance(given, ast.Dict) or len(given.keys) != 1:
        return None
    key, value = given.keys[0], given.values[0]
    subject = next((n for n in walk(value) if isinstance(n, ast.expr) and column_of(n)), None)
    column = column_of(subject)
    if not (key and subject and column) or (column[0].id, column[1]) != (table.id, literal(key)):
        return None
    stage = fill_value(program, value, subject)
    return stage and replace(stage, node=statement, source=table, columns=key, names=(column[1],))


def _encoding(program: Program, place: ast.expr, value: ast.expr) -> Stage | None:
    """A column's mean per category, by `transform("mean")` or by `map`."""
    stored = column_of(place)
    mapped = method_call(value, "map")
    helpers, means = [], value
    if mapped and len(mapped[1].args) == 1 and not mapped[1].keywords:
        means = program.resolve(mapped[1].args[0])
        helpers = [] if means is mapped[1].args[0] else [program.statement(means)]
        if as_dict := method_call(means, "to_dict"):
            means = as_dict[0]
    found = method_call(means, "mean" if mapped else "transform")
    if not (stored and found) or (not mapped and literal(argument(found[1], 0, "func")) != "mean"):
        return None
    match found[0]:
        case (
            ast.Subscript(value=groups, slice=ast.Constant(value=str()))
            | ast.Attribute(value=groups)
        ):
            grouped = method_call(groups, "groupby")
        case _:
            return None
    key = argument(grouped[1], 0, "by") if grouped else None
    key = key.elts[0] if isinstance(key, ast.List) and len(key.elts) == 1 else key
    category = literal(key)
    if not (grouped and isinstance(category, str) and same_code(grouped[0], stored[0])):
        return None
    read = column_of(mapped[0]) if mapped else (stored[0], category)
    if read is None or (read[0].id, read[1]) != (stored[0].id, category):
        return None
    return Stage(
        "encoding",
        value,
        stored[0],
        facts_at(program, means),
        made="sklearn.preprocessing.TargetEncoder",
        helpers=tuple(helpers),
        category=category,
    )
