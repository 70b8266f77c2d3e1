"""LL101, LL102 and LL103: picks the way to keep a step or a resampling from the held-out rows."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import takewhile

from leaklint.api import (
    CutKind,
    Data,
    Finding,
    Fix,
    Learn,
    LearnKind,
    Origin,
    Resample,
    Score,
    ScoreKind,
    Site,
    Split,
    Trace,
    column_names,
    list_marks,
)
from leaklint.rewrite import (
    Declined,
    Patch,
    Program,
    Recipe,
    Request,
    argument,
    attempt,
    last_name,
    method_call,
    spreads,
)
from leaklint_rules.queries.evaluations import Evaluation
from leaklint_rules.queries.learning import Leak, LeakKind, leaks, smoothing
from leaklint_rules.rewrites import (
    after_split,
    hazards,
    in_fold_loop,
    in_helper,
    in_pipeline,
    per_fold,
    picked_rows,
    resampling,
    samplers,
    searches,
    stacks,
    training_rows,
)
from leaklint_rules.rewrites.alignment import Alignment
from leaklint_rules.rewrites.chain import Chain, Use, chain_to, check_labels
from leaklint_rules.rewrites.in_helper import VALIDATORS
from leaklint_rules.rewrites.in_pipeline import Folded
from leaklint_rules.rewrites.views import View


@dataclass(frozen=True)
class Cause:
    """What saw too many rows, and the evaluations that it reached."""

    facts: tuple[Learn, ...] | tuple[Resample, ...]
    evaluations: Sequence[Evaluation] = field(compare=False)

    @property
    def learns(self) -> list[Learn]:
        return [fact for fact in self.facts if isinstance(fact, Learn)]

    @property
    def folds(self) -> list[Evaluation]:
        return list(filter(_is_folded, self.evaluations))

    @property
    def hold_outs(self) -> list[Evaluation]:
        return [evaluation for evaluation in self.evaluations if not _is_folded(evaluation)]


def _is_folded(evaluation: Evaluation) -> bool:
    return evaluation.split is not None and evaluation.split.cut.kind == CutKind.FOLDS


def rewrite(trace: Trace, finding: Finding) -> Fix:
    match finding.evidence:
        case Leak() as leak:
            return trace.remember(_Fixes).for_leak(leak)
        case (Resample() as resample, tuple(evaluations)):
            cause = Cause((resample,), evaluations)
            title = "Resample the rows that each model is fitted on"
            ways = _moves(cause)
            first = cause.hold_outs and _searched(trace, resample)
            if resample.step:
                ways.insert(0 if first else len(ways), (title, partial(_at_fits, cause=cause)))
            return attempt(trace, *ways, usual=0 if resample.step and first else -1)
    raise TypeError(f"no rewrite for {finding.evidence!r}")


class _Fixes:
    """The leaks of one split share one fix, which is worked out once."""

    def __init__(self, trace: Trace) -> None:
        self.trace, wants = trace, trace.remember(Request).wants
        found = [*leaks(trace, LeakKind.LEARNED), *leaks(trace, LeakKind.TARGET)]
        self.by_splits: defaultdict[frozenset[object], list[Leak]] = defaultdict(list)
        for leak in sorted(found, key=lambda leak: leak.learn.order):
            if wants(leak.learn.site.node):
                self.by_splits[_splits(leak)].append(leak)
        self.moved: Callable[[Cause], Fix] = cache(lambda cause: attempt(trace, *_moves(cause)))
        self.narrowed: Callable[[Cause], Fix] = cache(
            lambda cause: attempt(trace, *_narrowing(cause), usual=0)
        )
        self.shared = cache(self._shared)

    def for_leak(self, leak: Leak) -> Fix:
        mended, fix = self.shared(_splits(leak))
        if fix and leak.learn in mended:
            return fix
        cause = _cause_of([leak])
        if (moved := self.moved(cause)).applicable:
            return moved
        narrowed = self.narrowed(cause)
        shown = moved.edits or moved.diffs
        return moved if shown and not (narrowed.applicable or narrowed.diffs) else narrowed

    def _shared(self, splits: frozenset[object]) -> tuple[tuple[object, ...], Fix | None]:
        peers = self.by_splits[splits]
        if len(peers) < 2:
            return (), None
        everything = _cause_of(peers)
        for way in (self.moved, self.narrowed):
            if way(everything).applicable or way(everything).diffs:
                return everything.facts, way(everything)
        able = [leak for leak in peers if self.narrowed(_cause_of([leak])).edits]
        # Steps on tables with other rows need other row numbers, and get them in the next round.
        alike = [x for x in able if x.learn.data.row_order == able[0].learn.data.row_order]
        # Lines that run again for each fold must hold no leak that is left as it is.
        last = list(takewhile(able.__contains__, reversed(peers)))[::-1]
        for some in (able, alike, last):
            if len(some) > 1 and self.narrowed(cause := _cause_of(some)).applicable:
                return cause.facts, self.narrowed(cause)
        return (), None


def _splits(leak: Leak) -> frozenset[object]:
    return frozenset(e.split and e.split.site.node for e in leak.evaluations)


def _cause_of(found: Sequence[Leak]) -> Cause:
    """The leaks' own statistics, and those that only smooth them."""
    evaluations = list({id(e): e for leak in found for e in leak.evaluations}.values())
    learns = {learn for leak in found for learn in leak.learns}
    for leak in found:
        learns.update(smoothing(leak))
    return Cause(tuple(sorted(learns, key=lambda learn: learn.order)), evaluations)


def _name(cause: Cause) -> str:
    fact = cause.facts[0]
    if len({each.site.statement for each in cause.facts}) > 1:
        return "these steps"
    return f"`{fact.name}`" if len(fact.name) < 40 and "..." not in fact.name else "the step"


def _moves(cause: Cause) -> list[tuple[str, Recipe]]:
    """The ways that move a step as it is: behind the split, or into a pipeline or a fold loop."""
    if cause.folds:
        title = f"Run {_name(cause)} inside each fold"
        recipes = [_in_both, _in_folds] if cause.hold_outs else [_in_folds]
    elif cause.learns:
        title, recipes = (
            f"Split first, then fit {_name(cause)} on the training part",
            [_after_split],
        )
    else:
        title, recipes = "Resample the training part only", [_after_split]
    if not cause.learns and cause.facts[0].step is None:
        return [("Resample the training part only", partial(_by_hand, cause=cause))]
    ways = [(title, recipe) for recipe in recipes]
    if cause.hold_outs:
        ways.insert(0, (f"Hand the helper a pipeline with {_name(cause)}", _in_helper))
    return [(t, partial(r, cause=cause, whole=w)) for t, r in ways for w in (True, False)]


def _narrowing(cause: Cause) -> list[tuple[str, Recipe]]:
    """The ways that leave a step where it is. The first is the usual one."""
    if cause.folds:
        title = f"Learn {_name(cause)} anew in each fold"
        ways: list[Recipe] = [partial(_per_fold, cause=cause)]
    else:
        title = f"Learn {_name(cause)} from the training rows only"
        ways = [partial(way, cause=cause) for way in (_restricted, _unstacked)]
        ways.append(partial(_per_fold, cause=cause, handed=True))
    ways.append(partial(_per_split, cause=cause))
    return [(title, way) for way in ways]


def _require_no_entity(cause: Cause) -> None:
    """A patient's own mean is no estimate of anything, where a mean of the target is."""
    for learn in cause.learns:
        entity = min(filter(column_names.is_person_id, learn.by or ()), default=None)
        alike = (other for other in cause.learns if other.by == learn.by)
        read = (origin for other in alike for origin in list_marks(Origin, other.data.marks))
        if entity and not any(map(cause.evaluations[0].is_target, read)):
            raise Declined(f"a split that keeps each `{entity}` on one side is the better remedy")


def _per_fold(patch: Patch, cause: Cause, *, handed: bool = False) -> None:
    """With `handed`, hold-outs in helpers are given a pipeline too."""
    program, consumers = patch.program, []
    _require_no_entity(cause)
    for evaluation in cause.evaluations if handed else cause.folds:
        if evaluation.split is None:
            raise Declined("it is not known where the training rows are parted from the others")
        if _is_validated(evaluation) or _is_handed_over(program, evaluation, cause) or handed:
            try:
                site, folded = _folded(program, evaluation)
                consumers.append(
                    per_fold.Consumer(site, evaluation.split, folded.use.features, folded)
                )
                continue
            except Declined:
                if _is_validated(evaluation) or handed:
                    raise
        consumers.append(per_fold.of_loop(program, evaluation))
    if (
        (loop := consumers[0].loop)
        and all(c.loop is loop for c in consumers)
        and not cause.hold_outs
    ):
        depth = len(program.path(consumers[0].site)) - 1
        paths = [program.path(learn.site)[depth:] for learn in cause.learns]
        if all(path and loop.holds(program.statement(path[0].node)) for path in paths):
            return _inside_loop(patch, cause, consumers[0], depth)
    outer = None
    if cause.hold_outs and not handed:
        inner = any(each.data.rows.sides - cause.learns[0].rows.sides for each in consumers)
        outer = _restricted(patch, cause, array=inner)
    per_fold.Replay(patch, cause.learns, outer).write(consumers, cause.evaluations)
    return None


def _inside_loop(patch: Patch, cause: Cause, loop: per_fold.Consumer, depth: int) -> None:
    """The step runs in each fold already, but reads all the rows."""
    hazards.check(patch, cause.learns, cause.evaluations)
    view = View(patch, Alignment(patch.program), loop.data, loop.rows)
    training_rows.narrow_all(cause.learns, training_rows.Named(view, depth))
    view.alignment.finish(patch)


def _per_split(patch: Patch, cause: Cause) -> None:
    """Each split calls for its own features, be it a hold-out, and be it inside a helper."""
    program, consumers = patch.program, []
    _require_no_entity(cause)
    by_hand = []
    for evaluation in cause.evaluations:
        if (split := evaluation.split) is None or _is_by_hand(split):
            by_hand.append(evaluation)
        elif _is_validated(evaluation):
            site, folded = _folded(program, evaluation, from_caller=False)
            consumers.append(per_fold.Consumer(site, split, folded.use.features, folded))
        elif _is_folded(evaluation):
            try:
                consumers.append(per_fold.of_loop(program, evaluation))
            except Declined:
                by_hand.append(evaluation)
        elif not (_hold_out(program, evaluation).features.positions or split.cut in _cuts(cause)):
            consumers.append(per_fold.Consumer(split.site, split, split.data))
        else:
            raise Declined("its result is split in more than one way")
    for picked in picked_rows.find(program, cause.learns, by_hand):
        consumers.append(per_fold.Consumer(picked.site, None, picked.data, picked=picked))
    if not consumers:
        raise Declined("the code does not show where the rows are split")
    inner = {side.cut for each in consumers for side in each.data.rows.sides}
    if any(each.is_hold_out and each.split and each.split.cut in inner for each in consumers):
        raise Declined("its result is split in more than one way")
    per_fold.Replay(patch, cause.learns, None).write(consumers, cause.evaluations)


def _is_by_hand(split: Split) -> bool:
    """Whether the parts are picked in brackets, be it with the numbers that a splitter drew."""
    return split.cut.kind != CutKind.FOLDS and (not split.splitter or bool(split.data.positions))


def _cuts(cause: Cause) -> set[object]:
    return {side.cut for learn in cause.learns for side in learn.rows.sides}


def _after_split(patch: Patch, cause: Cause, whole: bool) -> None:
    uses = {use.call: use for use in (_hold_out(patch.program, e) for e in cause.hold_outs)}
    chain = chain_to(patch.program, list(uses.values()), cause.facts, whole=whole)
    hazards.check(patch, _learns_in(chain), cause.evaluations)
    after_split.move(patch, chain, list(uses.values()))


def _restricted(patch: Patch, cause: Cause, *, array: bool = False) -> training_rows.Named:
    reached = [
        x
        for x in cause.learns
        if any(x in e.marks or x.kind == LearnKind.MODEL for e in cause.hold_outs)
    ]
    reached = [x for x in reached if any(e.spans(x.rows) for e in cause.hold_outs)] or cause.learns
    _require_no_entity(cause)
    hazards.check(patch, reached, cause.evaluations)
    return training_rows.restrict(patch, reached, cause.hold_outs, array=array)


def _unstacked(patch: Patch, cause: Cause) -> None:
    hazards.check(patch, cause.learns, cause.evaluations)
    stacks.unstack(patch, cause.learns, cause.evaluations)


def _at_fits(patch: Patch, cause: Cause) -> None:
    def folded(evaluation: Evaluation) -> Folded | None:
        validated = _is_validated(evaluation)
        return _folded(patch.program, evaluation, from_caller=False)[1] if validated else None

    resample = cause.facts[0]
    assert isinstance(resample, Resample)
    searched = _searched(patch.trace, resample)
    samplers.resample_at_fits(patch, resample, [*cause.evaluations, *searched], folded)


def _searched(trace: Trace, resample: Resample) -> list[Evaluation]:
    """A search must not be given resampled rows, whether or not its own score is shown."""
    return [
        Evaluation(s.train.features, s.features, s.train.target, s.split, s)
        for s in trace.all(Score)
        if s.kind in (ScoreKind.FOLDS, ScoreKind.SEARCH) and resample in s.features.history
    ]


def _in_folds(patch: Patch, cause: Cause, whole: bool) -> None:
    program = patch.program
    sites = [_folding_site(evaluation) for evaluation in cause.folds]
    if any(not (_is_validated(e) or _is_handed_over(program, e, cause)) for e in cause.folds):
        if cause.hold_outs or len({site.node for site in sites}) > 1:
            raise Declined("its result is split in more than one way")
        use = _in_loop(program, sites[0], cause.folds[0], cause)
        chain = chain_to(program, [use], cause.facts, whole=whole)
        hazards.check(patch, _learns_in(chain), cause.evaluations)
        in_fold_loop.move(patch, chain, use)
        return
    found = (_folded(program, e)[1] for e in cause.folds)
    folded = list({(each.use.call, each.use.at): each for each in found}.values())
    chain = chain_to(program, [each.use for each in folded], cause.facts, whole=whole)
    if cause.hold_outs and not cause.learns:
        raise Declined("the resampled rows are split in more than one way")
    in_pipeline.move(patch, chain, folded, keep=bool(cause.hold_outs))
    if cause.hold_outs:
        _restricted(patch, cause)


def _by_hand(patch: Patch, cause: Cause) -> None:
    if cause.folds:
        raise Declined("rows that are resampled by hand cannot be drawn anew for each fold")
    uses = {use.call: use for use in (_hold_out(patch.program, e) for e in cause.hold_outs)}
    assert isinstance(cause.facts[0], Resample)
    resampling.split_first(patch, cause.facts[0], list(uses.values()))


def _in_helper(patch: Patch, cause: Cause, whole: bool) -> None:
    found = (_folded(patch.program, evaluation)[1] for evaluation in cause.evaluations)
    folded = list({(each.use.call, each.use.at): each for each in found}.values())
    chain = chain_to(patch.program, [each.use for each in folded], cause.facts, whole=whole)
    in_pipeline.move(patch, chain, folded)


def _in_both(patch: Patch, cause: Cause, whole: bool) -> None:
    """One hold-out, and folds either on the whole table or on its training part."""
    program = patch.program
    splits = {use.call: use for use in (_hold_out(program, e) for e in cause.hold_outs)}
    found = (_folded(program, e)[1] for e in cause.folds)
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
    hazards.check(patch, _learns_in(chain), cause.evaluations)
    mended = in_pipeline.prepare(patch, chain, folded)
    first = [f"{', '.join(kept.values())} = {', '.join(kept)}"] if kept else []
    raw = after_split.move(patch, chain, [split], outer, first)
    in_pipeline.wrap(patch, chain, folded, raw, mended)


def _learns_in(chain: Chain) -> list[Learn]:
    return [fact for stage in chain.stages for fact in stage.facts if isinstance(fact, Learn)]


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
    if evaluation.split is None:
        raise Declined("it is not known where the training rows are parted from the others")
    score = evaluation.score
    return (
        score.site
        if score and score.kind in (ScoreKind.FOLDS, ScoreKind.SEARCH)
        else evaluation.split.site
    )


def _folded(
    program: Program, evaluation: Evaluation, *, from_caller: bool = True
) -> tuple[Site, Folded]:
    """The call that is given the model and the table, and makes the folds or the split."""
    score, search = evaluation.score, None
    site = (
        score.train.site if score and not _is_validated(evaluation) else _folding_site(evaluation)
    )
    call = site.node
    if not isinstance(call, ast.Call):
        raise Declined("the folds are made by code that the rewrite does not know")
    if last_name(call) in VALIDATORS:
        model, first = argument(call, 0, "estimator"), 1
    elif not _is_validated(evaluation) and (fit := method_call(call, "fit")):
        model, first = fit[0], 0
    else:
        search = searches.search_behind(program, call)
        model, first = argument(search.made, 0, "estimator"), 0
    table, target = argument(call, first, "X"), argument(call, first + 1, "y")
    if not (model and table):
        raise Declined("the arguments of the cross-validation are not written out")
    helper = in_helper.helper_at(program, site, model, table, target) if from_caller else None
    if helper and site.caller:
        site, call = site.caller, helper.call
        model, table, target = helper.model, helper.table, helper.target
    elif not _is_validated(evaluation):
        raise Declined("the model is not fitted by a helper that is handed the table")
    at = program.statement(call)
    if isinstance(table, ast.Name):
        at = program.reached_from(site, table.id)
    split = evaluation.split
    # The scored features are those after a pipeline's own steps; the split has them as given.
    given = split.data if split and split.data.marks else evaluation.held_out
    use = Use(call, table, target, at, given, evaluation.target, evaluation)
    return site, Folded(use, model, search, helper)


def _is_validated(evaluation: Evaluation) -> bool:
    """Whether a library makes the folds and fits the model, and not the user's own code."""
    return _is_folded(evaluation) and last_name(_folding_site(evaluation).node) != "split"


def _is_handed_over(program: Program, evaluation: Evaluation, cause: Cause) -> bool:
    """Whether a helper that the steps lie outside of splits the table itself."""
    split = evaluation.split
    sites = [split.site if split else cause.facts[0].site, cause.facts[-1].site]
    depth = training_rows.shared_depth(program, sites)
    return len(program.path(sites[0])) > depth + 1 and evaluation.score is not None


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
