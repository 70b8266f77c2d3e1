"""Moves a chain of steps from before `train_test_split` to after it."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from dataclasses import dataclass

from leaklint.rewrite import Declined, Patch, Statement, keyword, last_name, spreads
from leaklint_rules.rewrites import seeds, unwinding
from leaklint_rules.rewrites.chain import Chain, Use, check_labels
from leaklint_rules.rewrites.naming import step_word
from leaklint_rules.rewrites.readers import describe
from leaklint_rules.rewrites.stages import Stage


@dataclass(frozen=True)
class Parts:
    """The names that a split gives to its results."""

    train: str
    test: str
    train_labels: str | None


def move(
    patch: Patch,
    chain: Chain,
    uses: Sequence[Use],
    also: Sequence[Use] = (),
    first: Sequence[str] = (),
) -> unwinding.Raw:
    """`also` are other uses that take the raw table; `first` are lines to put before the steps."""
    program, everyone = patch.program, [*uses, *also]
    for use in uses:
        _check(patch, chain, use)
    readers = unwinding.blocking(chain, everyone)
    only_resamples = [stage.kind for stage in chain.stages] == ["sampler"]
    again = _applied_again(patch, chain, everyone) if readers and not only_resamples else []
    if readers and not (only_resamples or again):
        raise Declined(f"`{readers[0].name}` is also used on {describe(readers[0])}")
    for reader in chain.step_readers():
        by_name = any(reader.name == _own_name(s) for s in chain.stages)
        if not (by_name and len(uses) == 1 and uses[0].at.precedes(reader.statement)):
            raise Declined(f"`{reader.name}` is also used on {describe(reader)}")
    keep = bool(readers) and only_resamples
    raw = (unwinding.bypass if keep else unwinding.remove)(patch, chain, everyone)
    for use in uses:
        lines = [*first, *(raw.comments if use is uses[0] else ())]
        lines += _Writer(patch, chain, use, raw, alone=len(everyone) == 1 and not keep).lines()
        patch.insert_after(program.statement(use.call), *lines, *again)
    return raw


def _check(patch: Patch, chain: Chain, use: Use) -> None:
    program = patch.program
    check_labels(chain, use)
    if program.statement(use.call) is not use.at:
        raise Declined("the rows are split inside another function")
    for stage in chain.stages:
        if stage.kind == "formula" and (stage.columns or not isinstance(stage.node, ast.Call)):
            raise Declined("a formula would hand back another type of table as a step")
        if stage.step and not program.means_the_same(stage.step, use.at, chain.statements):
            raise Declined(f"`{patch.code(stage.step)}` is another step by the time of the split")
    steps = (fact.step for stage in chain.stages for fact in stage.facts if fact.step)
    if any(step.draws for step in steps) and seeds.depends_on_place(program, use.call):
        raise Declined(seeds.MOVED)
    if chain.sampler and len(use.call.args) > 2:
        raise Declined("more than features and labels are split")


def _applied_again(patch: Patch, chain: Chain, uses: Sequence[Use]) -> list[str]:
    """The statement that makes the transformed table anew, if only later code wants it."""
    program, stage, at = patch.program, chain.stages[0], uses[0].at
    learning = [other for other in chain.stages if other.kind not in ("frame", "dense", "array")]
    simple = len(uses) == len(learning) == len(chain.outputs) == 1 and not stage.columns
    if not (simple and stage.kind == "step" and isinstance(stage.step, ast.Name)):
        return []
    readers = unwinding.blocking(chain, uses)
    if at.loops or not all(at.precedes(reader.statement) for reader in readers):
        return []
    made = chain.outputs[0]
    value, stored = program.assigned(made), {binding.name for binding in program.bound_by(at)}
    if not (value and program.means_the_same(value, at, chain.statements)):
        return []
    if stored & {made.name, *(name.id for name in program.free_names(value))}:
        return []
    assert isinstance(stage.node, ast.expr)
    applied = f"{stage.step.id}.transform({patch.code(stage.source)})"
    return [f"{made.name} = {patch.code(value, {stage.node: applied})}"]


def parts_of(use: Use) -> Parts:
    call = use.call
    match use.at.node:
        case ast.Assign(targets=[ast.Tuple(elts=targets) | ast.List(elts=targets)], value=value):
            found = [target.id for target in targets if isinstance(target, ast.Name)]
            if value is call and len(found) == 2 * len(call.args) and not spreads(call):
                first = 2 * call.args.index(use.table)
                labels = found[2 * call.args.index(use.target)] if use.target else None
                if "_" not in (found[first], found[first + 1], labels):
                    return Parts(found[first], found[first + 1], labels)
    raise Declined("the parts of the split are not given plain names")


class _Writer:
    """Writes each stage out for the two parts of one split."""

    def __init__(
        self, patch: Patch, chain: Chain, use: Use, raw: unwinding.Raw, *, alone: bool
    ) -> None:
        self.patch, self.chain, self.use, self.raw, self.alone = patch, chain, use, raw, alone
        self.parts = parts_of(use)
        self.found: list[str] = []

    def lines(self) -> list[str]:
        for stage in self.chain.stages:
            match stage.kind:
                case "sampler":
                    self._resample(stage)
                case "fill":
                    self._fill(stage)
                case "step" | "formula" | "encoding":
                    self._step(stage)
                case "dense":
                    self._wrap("{0}.toarray()", stage)
                case "frame":
                    self._frame(stage)
                case "array":
                    self._wrap("{0}.to_numpy()", stage)
        return self.found

    def _resample(self, stage: Stage) -> None:
        assert isinstance(stage.node, ast.Call)
        pair = f"{self.parts.train}, {self.parts.train_labels}"
        step = self._named(stage) if isinstance(stage.step, ast.Name) else self._made(stage)
        self.found.append(f"{pair} = {step}.{last_name(stage.node)}({pair})")

    def _step(self, stage: Stage) -> None:
        name, parts = self._named(stage), self.parts
        key = f"[{self._columns(stage)}]" if stage.columns else ""
        labels = f", {parts.train_labels}" if stage.target or stage.kind == "encoding" else ""
        self.found += [
            f"{parts.train}{key} = {name}.fit_transform({parts.train}{key}{labels})",
            f"{parts.test}{key} = {name}.transform({parts.test}{key})",
        ]

    def _fill(self, stage: Stage) -> None:
        patch, parts = self.patch, self.parts
        method = stage.statistic
        key, word = "", f"train_{method}"
        if stage.names and unwinding.is_one_column(patch, stage):
            key = f"[{patch.quoted(stage.names[0])}]"
            word = f"{stage.names[0].lower()}_{method}" if stage.names[0].isidentifier() else word
        elif stage.columns:
            key = f"[{self._columns(stage)}]"
        name = patch.fresh(word)
        first = ".iloc[0]" if method == "mode" else ""
        self.found.append(f"{name} = {parts.train}{key}.{method}(){first}")
        self.found += [f"{p}{key} = {p}{key}.fillna({name})" for p in (parts.train, parts.test)]

    def _columns(self, stage: Stage) -> str:
        return unwinding.column_list(self.patch, stage, self.raw, self.use.at)

    def _wrap(self, template: str, stage: Stage) -> None:
        """Change the container, on the lines of the stage before where those made the table."""
        before = self.chain.stages[self.chain.stages.index(stage) - 1]
        for offset, part in ((-2, self.parts.train), (-1, self.parts.test)):
            if before.kind in ("step", "formula") and not before.columns:
                value = self.found[offset].partition(" = ")[2]
                self.found[offset] = f"{part} = {template.format(value, part)}"
            else:
                self.found.append(f"{part} = {template.format(part, part)}")

    def _frame(self, stage: Stage) -> None:
        """The labels are taken from the part itself, so that it stays aligned with its target."""
        patch, call, stages = self.patch, stage.node, self.chain.stages
        assert isinstance(call, ast.Call)
        step = stages[0]
        columns, source = keyword(call, "columns"), step.source
        labelled = stages[1] is stage and step.kind == "step" and step.facts[0].data.frame
        own = ast.Attribute(source, "columns")
        if not (labelled and columns and ast.unparse(columns.value) == ast.unparse(own)):
            raise Declined("the result is put into a DataFrame whose labels cannot be carried over")
        for offset, part in ((-2, self.parts.train), (-1, self.parts.test)):
            value = self.found[offset].partition(" = ")[2]
            given = [value, f"columns={part}.columns", f"index={part}.index"]
            start = f"{part} = {patch.code(call.func)}"
            self.found[offset] = patch.call(start, given, self.use.at)

    def _made(self, stage: Stage) -> str:
        return unwinding.estimator(self.patch, stage, self.use, self.use.at)

    def _named(self, stage: Stage) -> str:
        """The name of a stage's step. Its definition comes along if it stood right before."""
        patch = self.patch
        if isinstance(stage.step, ast.Name):
            definition = self._adjacent_definition(stage.step)
            if definition and patch.code(definition.node) not in self.found:
                self.found += [*patch.remove(definition), patch.code(definition.node)]
            return stage.step.id
        name = _own_name(stage) or patch.fresh(step_word(stage.class_name))
        self.found.append(f"{name} = {self._made(stage)}")
        return name

    def _adjacent_definition(self, step: ast.Name) -> Statement | None:
        program, at = self.patch.program, self.use.at
        binding = program.binding(step.id, program.statement(step))
        value = program.assigned(binding)
        if not (self.alone and binding and isinstance(value, ast.Call)):
            return None
        definition = binding.statement
        following = program.statements[definition.number + 1]
        beside = following in self.chain.statements and definition.block is at.block
        own = program.parent(value) is definition.node
        movable = beside and own and program.means_the_same(value, at, self.chain.statements)
        return definition if movable else None


def _own_name(stage: Stage) -> str:
    """The user's name for a stage's step, also in `name = Step().fit(table)`."""
    if isinstance(stage.step, ast.Name):
        return stage.step.id
    match stage.helpers:
        case [Statement(node=ast.Assign(targets=[ast.Name(id=name)]))] if stage.kind == "step":
            return name
    return ""
