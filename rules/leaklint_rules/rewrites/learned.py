"""LL101, LL102 and LL103: picks the way to keep a step or a resampling from the held-out rows."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from leaklint.api import CutKind, Data, Finding, Fix, Learn, Resample, ScoreKind, Site, Trace
from leaklint.rewrite import Declined, Patch, Program, argument, attempt, last_name, spreads
from leaklint_rules.queries.evaluations import Evaluation
from leaklint_rules.queries.learning import Leak
from leaklint_rules.rewrites import after_split, in_fold_loop, in_pipeline, searches, training_rows
from leaklint_rules.rewrites.chain import Use, chain_to, check_labels
from leaklint_rules.rewrites.in_pipeline import VALIDATORS, Folded


@dataclass(frozen=True)
class Cause:
    """What saw too many rows, and the evaluations that it reached, by their kind of split."""

    facts: Sequence[Learn] | Sequence[Resample]
    hold_outs: Sequence[Evaluation]
    folds: Sequence[Evaluation]

    @property
    def learns(self) -> list[Learn]:
        return [fact for fact in self.facts if isinstance(fact, Learn)]


def rewrite(trace: Trace, finding: Finding) -> Fix:
    cause = _cause(finding.evidence)
    fact = cause.facts[0]
    name = f"`{fact.name}`" if len(fact.name) < 40 and "..." not in fact.name else "the step"
    moved = f"Split first, then fit {name} on the training part"
    if not cause.learns:
        moved = "Resample the training part only"
    restricted = f"Learn {name} from the training rows only"
    if not cause.folds:
        ways = [(moved, partial(_after_split, cause=cause, whole=w)) for w in (True, False)]
        ways += [(restricted, partial(_restricted, cause=cause))] if cause.learns else []
        return attempt(trace, *ways)
    title = f"Run {name} inside each fold"
    recipes = [_in_both, _in_folds] if cause.hold_outs else [_in_folds]
    ways = [(title, partial(r, cause=cause, whole=w)) for r in recipes for w in (True, False)]
    return attempt(trace, *ways)


def _cause(evidence: object) -> Cause:
    facts: Sequence[Learn] | Sequence[Resample]
    match evidence:
        case Leak():
            facts, evaluations = evidence.learns, evidence.evaluations
        case (Resample() as resample, tuple(evaluations)):
            facts = [resample]
        case _:
            raise TypeError(f"no rewrite for {evidence!r}")
    folds = [e for e in evaluations if e.split and e.split.cut.kind == CutKind.FOLDS]
    return Cause(facts, [e for e in evaluations if all(e is not f for f in folds)], folds)


def _after_split(patch: Patch, cause: Cause, whole: bool) -> None:
    uses = {use.call: use for use in (_hold_out(patch.program, e) for e in cause.hold_outs)}
    chain = chain_to(patch.program, list(uses.values()), cause.facts, whole=whole)
    after_split.move(patch, chain, list(uses.values()))


def _restricted(patch: Patch, cause: Cause) -> None:
    training_rows.restrict(patch, cause.learns, cause.hold_outs)


def _in_folds(patch: Patch, cause: Cause, whole: bool) -> None:
    program = patch.program
    sites = [_folding_site(evaluation) for evaluation in cause.folds]
    if any(last_name(site.node) == "split" for site in sites):
        if cause.hold_outs or len({site.node for site in sites}) > 1:
            raise Declined("its result is split in more than one way")
        use = _in_loop(program, sites[0], cause.folds[0], cause)
        in_fold_loop.move(patch, chain_to(program, [use], cause.facts, whole=whole), use)
        return
    found = (_folded(program, s, e) for s, e in zip(sites, cause.folds, strict=True))
    folded = list({(each.use.call, each.use.at): each for each in found}.values())
    chain = chain_to(program, [each.use for each in folded], cause.facts, whole=whole)
    if cause.hold_outs and not cause.learns:
        raise Declined("the resampled rows are split in more than one way")
    in_pipeline.move(patch, chain, folded, keep=bool(cause.hold_outs))
    if cause.hold_outs:
        _restricted(patch, cause)


def _in_both(patch: Patch, cause: Cause, whole: bool) -> None:
    """One hold-out, and folds either on the whole table or on its training part."""
    program = patch.program
    splits = {use.call: use for use in (_hold_out(program, e) for e in cause.hold_outs)}
    found = (_folded(program, _folding_site(e), e) for e in cause.folds)
    folded = list({(each.use.call, each.use.at): each for each in found}.values())
    split = next(iter(splits.values()))
    parts = after_split.parts_of(split)
    inner = [each.use for each in folded if _is_part(program, each.use.table, split, parts.train)]
    outer = [each.use for each in folded if each.use not in inner]
    chain = chain_to(program, [split, *outer], cause.facts, whole=whole)
    if len(splits) > 1 or chain.on_columns:
        raise Declined("its result is split in more than one way")
    for use in outer:
        check_labels(chain, use)
    kept = {parts.train: patch.fresh(f"{parts.train}_raw")} if inner else {}
    if inner and chain.sampler and parts.train_labels:
        kept[parts.train_labels] = patch.fresh(f"{parts.train_labels}_raw")
    for use in inner:
        if not (use.target and _is_part(program, use.target, split, parts.train_labels)):
            raise Declined("the folds are given other labels than the training part's")
        for node in (use.table, use.target):
            if patch.code(node) in kept:
                patch.replace(node, kept[patch.code(node)])
    mended = in_pipeline.prepare(patch, chain, folded)
    first = [f"{', '.join(kept.values())} = {', '.join(kept)}"] if kept else []
    raw = after_split.move(patch, chain, [split], outer, first)
    in_pipeline.wrap(patch, chain, folded, raw, mended)


def _is_part(program: Program, node: ast.expr, split: Use, name: str | None) -> bool:
    """Whether `node` is the part of that name, just as the split gave it."""
    if not isinstance(node, ast.Name) or node.id != name:
        return False
    at = program.statement(node)
    binding = program.binding(node.id, at)
    own = binding is not None and binding.statement is split.at and split.at.precedes(at)
    return own and not program.changes(node.id, split.at, at)


def _hold_out(program: Program, evaluation: Evaluation) -> Use:
    split = evaluation.split
    call = split.site.node if split else None
    if not (split and isinstance(call, ast.Call) and last_name(call) == "train_test_split"):
        raise Declined("the rows are not split by `train_test_split`")
    if spreads(call) or not call.args:
        raise Declined("the arguments of the split are not written out")
    target = call.args[1] if len(call.args) > 1 else None
    at = program.statement(call)
    return Use(call, call.args[0], target, at, split.data, split.target, evaluation)


def _folding_site(evaluation: Evaluation) -> Site:
    """The call that is given the table. A list of folds is made somewhere else."""
    assert evaluation.split
    score = evaluation.score
    return (
        score.site
        if score and score.kind in (ScoreKind.FOLDS, ScoreKind.SEARCH)
        else evaluation.split.site
    )


def _folded(program: Program, site: Site, evaluation: Evaluation) -> Folded:
    call, search = site.node, None
    if not isinstance(call, ast.Call):
        raise Declined("the folds are made by code that the rewrite does not know")
    if last_name(call) in VALIDATORS:
        model, first = argument(call, 0, "estimator"), 1
    else:
        search = searches.search_behind(program, call)
        model, first = argument(search.made, 0, "estimator"), 0
    table, target = argument(call, first, "X"), argument(call, first + 1, "y")
    if not (model and table):
        raise Declined("the arguments of the cross-validation are not written out")
    if not search and (outer := _at_caller(program, site, model, table, target)):
        site, (model, table, target) = site.caller or site, outer
        assert isinstance(site.node, ast.Call)
        call = site.node
    at = program.statement(call)
    if isinstance(table, ast.Name):
        at = program.reached_from(site, table.id)
    split = evaluation.split
    # The scored features are those after a pipeline's own steps; the split has them as given.
    given = split.data if split and split.data.marks else evaluation.held_out
    use = Use(call, table, target, at, given, evaluation.target, evaluation)
    return Folded(use, model, search)


def _at_caller(
    program: Program, site: Site, model: ast.expr, table: ast.expr, target: ast.expr | None
) -> tuple[ast.expr, ast.expr, ast.expr | None] | None:
    """The caller's arguments, where a helper does no more with them than cross-validate."""
    owner = program.statement(site.node).scope.owner
    call = site.caller.node if site.caller else None
    if not (owner and isinstance(call, ast.Call) and program.helper(call) is owner):
        return None
    assert isinstance(owner.node, ast.FunctionDef)
    parameters = [
        parameter.arg for parameter in (*owner.node.args.posonlyargs, *owner.node.args.args)
    ]
    given: list[ast.expr | None] = []
    for node in (model, table, target):
        name = node.id if isinstance(node, ast.Name) else ""
        binding = program.binding(name, program.statement(site.node))
        passed = binding and name in parameters and isinstance(binding.node, ast.arg)
        once = binding and passed and len(program.readers(binding)) == 1
        given.append(argument(call, parameters.index(name), name) if once else None)
    return (given[0], given[1], given[2]) if given[0] and given[1] else None


def _in_loop(program: Program, site: Site, evaluation: Evaluation, cause: Cause) -> Use:
    """The first name in a fold loop that brings the learned values in from outside."""
    loop, call = program.statement(site.node), site.node
    if not (isinstance(loop.node, ast.For) and isinstance(call, ast.Call)):
        raise Declined("the folds are made apart from the loop that uses them")
    outside = [
        (name, data)
        for statement in loop.node.body
        for name in program.free_names(statement)
        if (data := program.table(name))
        if not any(
            loop.holds(b.statement) for b in program.bindings(name.id, program.statement(name))
        )
    ]
    labels = evaluation.target
    target = next((n for n, d in outside if labels and d.marks == labels.marks), None)
    for name, data in outside:
        if name is not target and _carries(data, cause.facts[0]) and data != labels:
            return Use(call, name, target, loop, data, program.table(target), evaluation)
    raise Declined("other code works on its result before the rows are split")


def _carries(data: Data, fact: Learn | Resample) -> bool:
    return fact in data.marks or (fact in data.history and not data.series)
