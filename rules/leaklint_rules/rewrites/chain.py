"""Follows a table back through the stages that made it, and finds who else depends on them."""

from __future__ import annotations

import ast
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import islice

from leaklint.api import Data, Fact, Learn, Resample, Trace, ValueKind, source_columns
from leaklint.rewrite import (
    Declined,
    Mention,
    Program,
    Statement,
    keyword,
    last_name,
    method_call,
    parts,
    root_name,
)
from leaklint_rules.queries.evaluations import Evaluation
from leaklint_rules.rewrites.column_stages import column_stage
from leaklint_rules.rewrites.readers import hands_on, leaves_alone, makes_alias, selected_from
from leaklint_rules.rewrites.stages import STRATEGIES, Stage, whole_stage

MAX_STAGES = 100


@dataclass(frozen=True)
class Use:
    """A call that parts `table` into training and held-out rows. It runs at `at`."""

    call: ast.Call
    table: ast.expr
    target: ast.expr | None
    at: Statement
    features: Data
    labels: Data | None
    evaluation: Evaluation

    @property
    def models(self) -> list[object]:
        """The model that is trained on the training rows, if one is in sight."""
        score = self.evaluation.score
        return [score.train.model] if score else []


@dataclass(frozen=True, eq=False)
class Link:
    """A stage, the bindings that hold its output on the way to the use, and selections from it."""

    stage: Stage
    holders: tuple[Mention, ...]
    selections: tuple[ast.expr, ...]


@dataclass(frozen=True, eq=False)
class Chain:
    """Stages in the order in which they run: those on some columns, then those on the whole."""

    program: Program
    links: tuple[Link, ...]

    @cached_property
    def stages(self) -> list[Stage]:
        return [link.stage for link in self.links]

    @cached_property
    def on_columns(self) -> list[Link]:
        return [link for link in self.links if link.stage.columns]

    @cached_property
    def on_whole(self) -> list[Link]:
        return [link for link in self.links if not link.stage.columns]

    @cached_property
    def sampler(self) -> Stage | None:
        return next((stage for stage in self.stages if stage.kind == "sampler"), None)

    @cached_property
    def outputs(self) -> list[Mention]:
        """The bindings that hold the output of a stage on the whole table."""
        found = list(self.on_whole[0].holders) if self.on_whole else []
        for binding in list(found):
            if isinstance(pair := self.program.parent(binding.node), ast.Tuple):
                labels = pair.elts[1]
                assert isinstance(labels, ast.Name)
                bound = binding.statement.scope.home_of(labels.id).bindings[labels.id]
                found += [other for other in bound if other.node is labels]
        return found

    @cached_property
    def statements(self) -> list[Statement]:
        """The statements that do nothing but carry out the stages."""
        found = {binding.statement for binding in self.outputs}
        found.update(self.program.statement(link.stage.node) for link in self.on_columns)
        found.update(helper for stage in self.stages for helper in stage.helpers)
        return sorted(found, key=lambda statement: statement.number)

    def owns(self, load: Mention) -> bool:
        if load.statement.number in self._numbers:
            return True
        return not self._nodes.isdisjoint(self.program.ancestors(load.node))

    @cached_property
    def _numbers(self) -> set[int]:
        return {n for each in self.statements for n in range(each.number, each.last + 1)}

    @cached_property
    def _nodes(self) -> set[ast.AST]:
        return {stage.node for stage in self.stages}

    def table_readers(self, uses: Sequence[Use]) -> list[Mention]:
        """The other code that would notice if the stages were not applied."""
        given = {node for use in uses for node in _given(use)}
        return [reader for reader in self._table_readers if reader.node not in given]

    @cached_property
    def _table_readers(self) -> list[Mention]:
        readers = (reader for binding in self.outputs for reader in self.program.readers(binding))
        found = [reader for reader in readers if not self.owns(reader)]
        for link in self.on_columns:
            found += self._column_readers(link)
        return sorted(set(found), key=lambda reader: reader.statement.number)

    def _column_readers(self, link: Link) -> Iterator[Mention]:
        program, stage = self.program, link.stage
        start = program.statement(stage.node)
        path = {selected_from(program, selection) for selection in link.selections}
        path |= {program.assigned(binding) for binding in link.holders}
        for binding in link.holders:
            for reader in program.readers(binding):
                later = reader.statement.number > start.last
                if reader.node in path or self.owns(reader):
                    continue
                if later or reader.statement.scope is not start.scope:
                    if not leaves_alone(program, reader.node, stage.names):
                        yield reader
                elif makes_alias(program, reader.node):
                    yield reader
        # Whoever handed the table in sees the change too.
        root = link.holders[-1]
        if isinstance(root.node, ast.arg) or isinstance(program.assigned(root), ast.Name):
            yield root

    def step_readers(self) -> list[Mention]:
        """The other code that uses a step, or a statistic, after it was fitted."""
        program = self.program
        found: list[Mention] = []
        for stage in self.stages:
            fitted = stage.helpers[0] if stage.helpers else program.statement(stage.node)
            bindings = [b for helper in stage.helpers for b in program.bound_by(helper)]
            if isinstance(stage.step, ast.Name) and stage.kind != "sampler":
                bindings += program.bindings(stage.step.id, fitted)
            for reader in (r for binding in bindings for r in program.readers(binding)):
                later = reader.statement.number >= fitted.number
                if (later or reader.statement.scope is not fitted.scope) and not self.owns(reader):
                    found.append(reader)
        return sorted(set(found), key=lambda reader: reader.statement.number)


def _given(use: Use) -> Iterator[ast.AST]:
    """The names through which a use is handed the table and its labels."""
    stratify = keyword(use.call, "stratify")
    for node in (use.table, use.target, stratify and stratify.value):
        if isinstance(node, ast.Name):
            yield node
    if name := root_name(use.table):
        yield name


def _links(program: Program, use: Use) -> Iterator[Link]:
    """The stages behind a use, latest first."""
    node, at = use.table, use.at
    holders: list[Mention] = []
    selections: list[ast.expr] = []
    whole = True
    while True:
        if whole and (stage := whole_stage(program, node)):
            yield Link(stage, tuple(holders), ())
            node = stage.source
        elif inner := selected_from(program, node):
            selections.append(node)
            node, whole = inner, False
        elif isinstance(node, ast.Name) and (binding := program.binding(node.id, at)):
            if binding in holders:
                return
            holders.append(binding)
            for change in reversed(program.changes(node.id, binding.statement, at)):
                whole = False
                stage = column_stage(program, change)
                if stage and program.statement(stage.node).precedes(at):
                    yield Link(stage, tuple(holders), tuple(selections))
            value = _value(program, binding)
            if value is None or not binding.statement.precedes(at):
                return
            node, at = value, binding.statement
            whole = whole and not _shares_statement(program, binding, value)
        else:
            return


def _value(program: Program, binding: Mention) -> ast.expr | None:
    match binding.statement.node:
        case ast.Assign(targets=[ast.Tuple(elts=[first, ast.Name()])], value=ast.Call() as call):
            resampled = method_call(call, "fit_resample", "fit_sample")
            return call if resampled and first is binding.node else None
    return program.assigned(binding)


def _shares_statement(program: Program, binding: Mention, value: ast.expr) -> bool:
    return program.parent(value) is not binding.statement.node


class _Known:
    """Each step of a chain is a finding of its own, and all of them ask for the same chain."""

    def __init__(self, trace: Trace) -> None:
        self._program = trace.remember(Program)
        self._links: dict[Hashable, tuple[Use, list[Link]]] = {}
        self.chain = cache(partial(Chain, self._program))

    def links(self, use: Use) -> list[Link]:
        key = use.table, use.at, id(use.features), id(use.labels)
        if key not in self._links:
            found = (x for x in _links(self._program, use) if _reaches(self._program, x, use))
            # Holding on to the use keeps its tables, and so their ids, alive.
            self._links[key] = use, list(islice(found, MAX_STAGES + 1))
        return self._links[key][1]


def chain_to(
    program: Program, uses: Sequence[Use], facts: Collection[Fact], *, whole: bool
) -> Chain:
    """The stages from `facts` to the uses; with `whole`, the learned ones before them too."""
    known = program.trace.remember(_Known)
    links = known.links(uses[0])
    wanted = {fact.site.node for fact in facts}
    seen = [{fact.site.node for fact in link.stage.facts} for link in links]
    if not wanted <= set().union(*seen):
        raise Declined(_why_not(program, facts, uses[0]))
    end = max(n for n, nodes in enumerate(seen) if (nodes if whole else nodes & wanted))
    nodes = [link.stage.node for link in links[: end + 1]]
    for other in map(known.links, uses[1:]):
        same = [link.stage.node for link in other[: end + 1]] == nodes
        if not same or other[end].holders != links[end].holders:
            raise Declined("its result is prepared differently for each split")
    if len(nodes) > MAX_STAGES:
        raise Declined(f"more than {MAX_STAGES} steps would have to move together")
    return known.chain(tuple(reversed(links[: end + 1])))


def _why_not(program: Program, facts: Collection[Fact], use: Use) -> str:
    fact = next(iter(facts))
    if program.statement(fact.site.node).scope is not use.at.scope:
        return "the step and the split are in different functions"
    if isinstance(fact, Learn | Resample) and fact.step is None:
        fills = isinstance(fact, Learn) and not fact.by and last_name(fact.site.node) in STRATEGIES
        if not fills:
            return "no ready-made step does what this code does by hand"
    return "other code works on its result before the rows are split"


def _reaches(program: Program, link: Link, use: Use) -> bool:
    """Whether a stage's columns are among the features."""
    stage = link.stage
    if stage.kind == "encoding" and not _is_of_target(stage, use):
        return False
    if not (stage.columns and link.selections):
        return True
    numeric = stage.statistic in ("mean", "median") or stage.class_name.endswith("Scaler")
    read = (*(stage.names or ()), stage.category)
    if not all(hands_on(program, selection, read, numeric) for selection in link.selections):
        return False
    facts = {fact for fact in stage.facts if isinstance(fact, Learn)}
    return (
        stage.names is not None
        and facts <= use.features.marks
        and all(_keeps(use.features, name) for name in stage.names)
    )


def _keeps(features: Data, name: str) -> bool:
    return name not in features.dropped and (features.rest is not None or name in features.columns)


def _is_of_target(stage: Stage, use: Use) -> bool:
    return all(_same_column(fact.data, use.labels) for fact in stage.facts) and bool(stage.facts)


def _same_column(a: Data, b: Data | None) -> bool:
    """Whether two columns come from the same source columns or, without any, have one name."""
    return (
        b is not None
        and source_columns(a.marks) == source_columns(b.marks)
        and (bool(source_columns(a.marks)) or a.name == b.name)
    )


def check_labels(chain: Chain, use: Use) -> None:
    """Decline unless every stage that reads labels reads those that the use is given."""
    program = chain.program
    for stage in chain.stages:
        if not (stage.target or stage.kind == "encoding"):
            continue
        if use.target is None or use.labels is None:
            raise Declined("the step needs labels, and none are split along with the table")
        for fact in stage.facts:
            read = fact.target if isinstance(fact, Learn) else None
            if read and not _same_column(read, use.labels):
                raise Declined("the step is fitted on other labels than the model")
        if stage.kind == "sampler":
            for fact in stage.facts:
                require_shares(fact)
            name = use.target.id if isinstance(use.target, ast.Name) else ""
            binding = program.binding(name, use.at)
            resampled = binding is not None and binding in chain.outputs
            if not (binding and resampled) or program.changes(name, binding.statement, use.at):
                raise Declined("the resampled labels are changed before the rows are split")


def require_shares(resample: Learn | Resample) -> None:
    """A number of rows for each class was typed in for the whole table."""
    for step in parts(resample.step):
        strategy = step.params.get("sampling_strategy") or step.params.get("ratio")
        if strategy and strategy.category == ValueKind.DICT and "Under" in step.kind:
            raise Declined("the training part may have fewer rows than the number that is drawn")
