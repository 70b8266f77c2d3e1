"""Moves a chain of steps into a loop over folds, where it is fitted on each training side."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from dataclasses import dataclass

from leaklint.rewrite import (
    Declined,
    Indexing,
    Mention,
    Patch,
    Program,
    indexing,
    indexing_of,
    last_name,
)
from leaklint_rules.rewrites import unwinding
from leaklint_rules.rewrites.chain import Chain, Use, check_labels
from leaklint_rules.rewrites.naming import step_word
from leaklint_rules.rewrites.per_fold import fold_names
from leaklint_rules.rewrites.readers import describe
from leaklint_rules.rewrites.stages import Stage


def move(patch: Patch, chain: Chain, use: Use) -> None:
    """`use.table` is a name that the body reads, and `use.at` is the loop."""
    program, loop = patch.program, use.at
    found = fold_names(loop.node)
    if found is None:
        raise Declined("the loop does not give plain names to its folds")
    if chain.sampler:
        raise Declined("a sampler cannot be fitted once for all of a fold's rows")
    check_labels(chain, use)
    readers = unwinding.blocking(chain, [use])
    inside = [reader for reader in readers if loop.holds(reader.statement)]
    outside = [reader for reader in [*readers, *chain.step_readers()] if reader not in inside]
    if outside and (chain.on_columns or _mixes(program, chain, use, inside)):
        raise Declined(f"`{outside[0].name}` is also used on {describe(outside[0])}")
    if changed := [reader for reader in inside if program.mutates(reader.node)]:
        raise Declined(f"`{changed[0].name}` is changed inside the loop")
    for stage in chain.stages:
        if stage.step and not program.means_the_same(stage.step, loop, chain.statements):
            raise Declined(f"`{patch.code(stage.step)}` is another step by the time of the loop")
    loads = [use.table, *(r.node for r in inside if isinstance(r.node, ast.Name))]
    _fit_inside(patch, chain, use, loads, found[0], keep=bool(outside))


def _mixes(program: Program, chain: Chain, use: Use, inside: Sequence[Mention]) -> bool:
    """Whether a fold's model would meet a table that the step made after a fit on all rows."""
    loop, own = use.at, {use.table, *(reader.node for reader in inside)}
    facts = {fact for stage in chain.stages for fact in stage.facts}
    steps = {last_name(stage.step) for stage in chain.stages}
    for name in program.free_names(loop.node):
        bindings = program.bindings(name.id, program.statement(name))
        brought = name not in own and not any(loop.holds(b.statement) for b in bindings)
        if brought and (name.id in steps or any(facts & t.marks for t in program.tables(name))):
            return True
        if any(value.is_estimator for value in program.described(name)):
            readers = (reader for binding in bindings for reader in program.readers(binding))
            stored = (
                isinstance(call := program.parent(name), ast.Call) and last_name(call) == "append"
            )
            if stored or any(reader.statement.number > loop.last for reader in readers):
                return True
    return False


def _fit_inside(
    patch: Patch, chain: Chain, use: Use, loads: list[ast.expr], rows: str, *, keep: bool
) -> None:
    """With `keep`, the stages also stay outside, and the loop gets steps and a table of its own."""
    program, loop = patch.program, use.at
    name = patch.code(use.table)
    if any(patch.code(load) != name for load in loads):
        raise Declined("the loop reads the table at more than one stage")
    whole = chain.on_whole[0].stage if chain.on_whole else None
    source = whole.source if whole else use.table
    raw_name = patch.code(source)
    gone = () if keep else chain.statements
    if raw_name == name or not (
        isinstance(source, ast.Name) and program.means_the_same(source, loop, gone)
    ):
        kept = patch.fresh(f"{raw_name if isinstance(source, ast.Name) else name}_raw")
        patch.insert_before(program.statement(source) if whole else loop, f"{kept} = {raw_name}")
        raw_name = kept
    raw = unwinding.Raw((), {}) if keep else unwinding.remove(patch, chain, [])
    result = patch.fresh(f"{name}_fold") if keep else name
    for load in loads:
        if keep or program.statement(load) is loop:
            patch.replace(load, raw_name if program.statement(load) is loop else result)
    fold = _Fold(patch, use, raw, rows, keep)
    lines, current = list(raw.comments), raw_name
    how = indexing(program, source, whole.facts[0].data if whole and whole.facts else None)
    if chain.on_columns:
        lines.append(f"{result} = {raw_name}.copy()")
        current, how = result, "iloc"
    for stage in chain.stages:
        if how is None:
            raise Declined(f"it is not known whether `{raw_name}` is a DataFrame or an array")
        lines += fold.lines(stage, current, result, how)
        if not stage.columns:
            current, how = result, "iloc" if stage.kind == "fill" else _output_of(patch, stage)
    patch.insert_before(program.statements[loop.number + 1], *lines)


def _output_of(patch: Patch, stage: Stage) -> Indexing | None:
    if stage.kind == "dense":
        return "brackets"
    steps = patch.program.described(stage.step) or [f.step for f in stage.facts[-1:] if f.step]
    ways = {indexing_of(step.output) for step in steps}
    return ways.pop() if len(ways) == 1 else None


@dataclass(frozen=True)
class _Fold:
    """Writes a stage out for one fold, whose training rows have the numbers in `rows`."""

    patch: Patch
    use: Use
    raw: unwinding.Raw
    rows: str
    clones: bool

    def lines(self, stage: Stage, table: str, result: str, how: Indexing) -> list[str]:
        patch, at = self.patch, self.use.at
        key = f"[{unwinding.column_list(patch, stage, self.raw, at)}]" if stage.columns else ""
        table, result = table + key, result + key
        training = self._training(table, how)
        if stage.kind == "fill":
            first = ".iloc[0]" if stage.statistic == "mode" else ""
            return [f"{result} = {table}.fillna({training}.{stage.statistic}(){first})"]
        if stage.kind == "dense":
            return [f"{result} = {table}.toarray()"]
        if stage.kind not in ("step", "encoding"):
            raise Declined("the result changes its type of table on the way to the loop")
        name = step = unwinding.estimator(patch, stage, self.use, at)
        if not isinstance(stage.step, ast.Name):
            name = patch.fresh(step_word(stage.class_name))
        elif self.clones:
            name = patch.fresh(f"fold_{step}")
            step = f"{patch.imported('sklearn.base.clone', at)}({step})"
        fit = f"{step}.fit({training}{self._labels(stage)})"
        return [fit if name == step else f"{name} = {fit}", f"{result} = {name}.transform({table})"]

    def _training(self, table: str, how: Indexing) -> str:
        return f"{table}{'.iloc' * (how == 'iloc')}[{self.rows}]"

    def _labels(self, stage: Stage) -> str:
        patch, use = self.patch, self.use
        if not (use.target and (stage.target or stage.kind == "encoding")):
            return ""
        how = indexing(patch.program, use.target, use.labels)
        if how is None or not patch.program.means_the_same(use.target, use.at):
            raise Declined(f"it is not known how to pick rows of `{patch.code(use.target)}`")
        return f", {self._training(patch.operand(use.target), how)}"
