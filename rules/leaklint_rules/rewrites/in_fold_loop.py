"""Moves a chain of steps into a loop over folds, where it is fitted on each training side."""

from __future__ import annotations

import ast

from leaklint.rewrite import Declined, Patch, Statement, indexing, last_name, root_name, same_code
from leaklint_rules.rewrites import unwinding
from leaklint_rules.rewrites.chain import Chain, Use, check_labels, describe
from leaklint_rules.rewrites.naming import step_word
from leaklint_rules.rewrites.stages import Stage


def fold_names(loop: ast.stmt) -> tuple[str, str] | None:
    """The names of the training and the held-out row numbers in a loop's header."""
    if not isinstance(loop, ast.For):
        return None
    match loop.target:
        case ast.Tuple(elts=[ast.Name(), ast.Tuple(elts=[ast.Name(id=train), ast.Name(id=test)])]):
            return train, test
        case ast.Tuple(elts=[ast.Name(id=train), ast.Name(id=test)]):
            return None if last_name(loop.iter) == "enumerate" else (train, test)
    return None


def move(patch: Patch, chain: Chain, use: Use) -> None:
    """`use.table` is a name that the body reads, and `use.at` is the loop."""
    program, loop = patch.program, use.at
    found = fold_names(loop.node)
    if found is None:
        raise Declined("the loop does not give plain names to its folds")
    if chain.sampler is None:
        check_labels(chain, use)
    readers = unwinding.blocking(chain, [use])
    for reader in [*readers, *chain.step_readers()]:
        if reader not in readers or not loop.holds(reader.statement):
            raise Declined(f"`{reader.name}` is also used on {describe(reader)}")
        if program.mutates(reader.node):
            raise Declined(f"`{reader.name}` is changed inside the loop")
    for stage in chain.stages:
        if stage.step and not program.means_the_same(stage.step, loop, chain.statements):
            raise Declined(f"`{patch.code(stage.step)}` is another step by the time of the loop")
    loads = [use.table, *(r.node for r in readers if isinstance(r.node, ast.Name))]
    if chain.sampler:
        _resample_inside(patch, chain, use, loads, found[0])
    else:
        _fit_inside(patch, chain, use, loads, found[0])


def _fit_inside(patch: Patch, chain: Chain, use: Use, loads: list[ast.expr], rows: str) -> None:
    program, loop = patch.program, use.at
    name = patch.code(use.table)
    if any(patch.code(load) != name for load in loads):
        raise Declined("the loop reads the table at more than one stage")
    whole = chain.on_whole[0].stage if chain.on_whole else None
    source = whole.source if whole else use.table
    raw_name = patch.code(source)
    home = program.statement(source) if whole else loop
    stable = isinstance(source, ast.Name) and program.means_the_same(source, loop, chain.statements)
    if not stable or raw_name == name:
        root = root_name(source)
        kept = patch.fresh(f"{root.id if root else name}_raw")
        patch.insert_before(home, f"{kept} = {raw_name}")
        raw_name = kept
    raw = unwinding.remove(patch, chain, [])
    for load in loads:
        if program.statement(load) is loop:
            patch.replace(load, raw_name)
    lines, current = list(raw.comments), raw_name
    how = indexing(program, source, whole.facts[0].data if whole and whole.facts else None)
    if chain.on_columns:
        lines.append(f"{name} = {raw_name}.copy()")
        current, how = name, "iloc"
    for stage in chain.stages:
        if how is None:
            raise Declined(f"it is not known whether `{raw_name}` is a DataFrame or an array")
        picked = f"{'.iloc' * (how == 'iloc')}[{rows}]"
        lines += _lines(patch, stage, use, raw, current, name, picked, rows)
        if not stage.columns:
            current, how = name, "iloc" if stage.kind in ("fill", "frame") else "brackets"
    patch.insert_before(program.statements[loop.number + 1], *lines)


def _lines(
    patch: Patch,
    stage: Stage,
    use: Use,
    raw: unwinding.Raw,
    table: str,
    result: str,
    picked: str,
    rows: str,
) -> list[str]:
    key = f"[{unwinding.column_list(patch, stage, raw, use.at)}]" if stage.columns else ""
    table, result = table + key, result + key
    if stage.kind == "fill":
        first = ".iloc[0]" if stage.statistic == "mode" else ""
        return [f"{result} = {table}.fillna({table}{picked}.{stage.statistic}(){first})"]
    if stage.kind == "dense":
        return [f"{result} = {table}.toarray()"]
    if stage.kind not in ("step", "encoding"):
        raise Declined("the result changes its type of table on the way to the loop")
    labels = ""
    if use.target and (stage.target or stage.kind == "encoding"):
        how = indexing(patch.program, use.target, use.labels)
        if how is None or not patch.program.means_the_same(use.target, use.at):
            raise Declined(f"it is not known how to pick rows of `{patch.code(use.target)}`")
        labels = f", {patch.operand(use.target)}{'.iloc' * (how == 'iloc')}[{rows}]"
    step = unwinding.estimator(patch, stage, use, use.at)
    name = step if isinstance(stage.step, ast.Name) else patch.fresh(step_word(stage.class_name))
    fit = f"{step}.fit({table}{picked}{labels})"
    return [fit if name == step else f"{name} = {fit}", f"{result} = {name}.transform({table})"]


def _resample_inside(
    patch: Patch, chain: Chain, use: Use, loads: list[ast.expr], rows: str
) -> None:
    program, stage = patch.program, chain.stages[0]
    if len(chain.stages) > 1 or not (stage.step and stage.target):
        raise Declined("other steps stand between the resampling and the loop")
    inputs = dict(zip((b.name for b in chain.outputs), (stage.source, stage.target), strict=False))
    stable = (program.means_the_same(node, use.at, chain.statements) for node in inputs.values())
    if len(chain.outputs) != 2 or not all(stable):
        raise Declined("the rows as they were before the resampling are out of reach in the loop")
    cut = [_training_part(patch, loads, name, rows) for name in inputs]
    comments = [comment for statement in chain.statements for comment in patch.remove(statement)]
    for load in loads:
        if not same_code(load, inputs[patch.code(load)]):
            patch.replace(load, patch.operand(inputs[patch.code(load)]))
    pair = ", ".join(name for name, _ in cut)
    last = max((statement for _, statement in cut), key=lambda statement: statement.number)
    line = f"{pair} = {patch.code(stage.step)}.{last_name(stage.node)}({pair})"
    patch.insert_after(last, *comments, line)


def _training_part(
    patch: Patch, loads: list[ast.expr], name: str, rows: str
) -> tuple[str, Statement]:
    """The name that the loop gives to a table's training rows, and where."""
    program = patch.program
    picks = [
        outer
        for load in loads
        for outer in program.ancestors(load)
        if patch.code(load) == name
        if isinstance(outer, ast.Subscript) and last_name(outer.slice) == rows
    ]
    if len(picks) == 1:
        statement = program.statement(picks[0])
        for binding in program.bound_by(statement):
            if program.assigned(binding) is picks[0]:
                return binding.name, statement
    raise Declined(f"the loop does not name the training rows of `{name}` once")
