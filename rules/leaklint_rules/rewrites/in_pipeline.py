"""Moves a chain of steps into a pipeline with the model that is cross-validated."""

from __future__ import annotations

import ast
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from leaklint.api import ValueKind
from leaklint.rewrite import (
    Declined,
    Patch,
    Program,
    Statement,
    argument,
    column_names,
    indexing,
    keyword,
    last_name,
    parts,
    picks_columns,
    spreads,
    walk,
)
from leaklint_rules.rewrites import hazards, searches, unwinding
from leaklint_rules.rewrites.chain import Chain, Use, check_labels
from leaklint_rules.rewrites.in_helper import VALIDATORS, Helper
from leaklint_rules.rewrites.naming import step_word
from leaklint_rules.rewrites.searches import SEARCHES, Mended
from leaklint_rules.rewrites.stages import Stage

_BY_COLUMN = ("ColumnTransformer", "make_column_transformer")
_TAKE_MODELS = (*VALIDATORS, *SEARCHES)


@dataclass(frozen=True)
class Folded:
    """A use that makes folds, the model that it is given, and the search if it is one."""

    use: Use
    model: ast.expr
    search: searches.SearchCalls | None = None
    helper: Helper | None = None


def move(patch: Patch, chain: Chain, folded: Sequence[Folded], *, keep: bool = False) -> None:
    """With `keep`, the stages also stay where they are, for other code that needs them."""
    uses = [each.use for each in folded]
    for use in uses:
        check_labels(chain, use)
    mended = prepare(patch, chain, folded)
    freed = {node for each in mended.values() for node in each.freed}
    readers = [*unwinding.blocking(chain, uses), *chain.step_readers()]
    keep = keep or any(reader.node not in freed for reader in readers)
    if keep and chain.sampler and any(_hands_back_rows(patch, each) for each in folded):
        raise Declined("other code lines the resampled rows up with the folds or the predictions")
    fitted = [each for each in folded if each.helper and each.helper.fits]
    if keep and fitted:
        raise Declined("the helper would fit the step anew, which other code needs as it is")
    for each in folded:
        _fit_picks(patch, chain, each)
    raw = (unwinding.bypass if keep else unwinding.remove)(patch, chain, uses)
    if raw.comments:
        first = patch.program.statement(folded[0].model)
        patch.insert_before(first, *raw.comments, above_comments=False)
    wrap(patch, chain, folded, raw, mended)


def _fit_picks(patch: Patch, chain: Chain, folded: Folded) -> None:
    """A helper picks rows as it did from the steps' result, which may be another type of table."""
    if not (folded.helper and folded.helper.picks and chain.on_whole):
        return
    first = chain.on_whole[0].stage
    how = indexing(patch.program, first.source, first.facts[0].data if first.facts else None)
    if folded.helper.picks != {how}:
        raise Declined("the helper picks rows in a way that the raw table does not allow")


def check_helpers(patch: Patch, folded: Sequence[Folded]) -> None:
    """A helper that is changed itself must have no other callers."""
    program, ours = patch.program, {each.use.call.func for each in folded}
    for each in folded:
        inside = program.statement(each.model).scope is not each.use.at.scope
        if each.helper and (each.search or inside):
            name = last_name(each.use.call)
            others = any(load.node not in ours for load in program.loads(name, each.use.at))
            if others or not program.is_own(program.helper(each.use.call) or each.use.at):
                raise Declined(f"`{name}` would have to change, and may have other callers")


def _hands_back_rows(patch: Patch, folded: Folded) -> bool:
    cv = argument(folded.search.made if folded.search else folded.use.call, None, "cv")
    made = patch.program.resolve(cv) if cv else None
    listed = made is not None and any(last_name(node) == "split" for node in walk(made))
    return listed or last_name(folded.use.call) == "cross_val_predict"


def prepare(patch: Patch, chain: Chain, folded: Sequence[Folded]) -> dict[ast.expr, Mended]:
    """Check that each model can take the stages, and mend the code that reads each search."""
    for fact in (fact for stage in chain.stages for fact in stage.facts):
        for step in parts(fact.step):
            hazards.allow_new_categories(patch, step)
    check_helpers(patch, folded)
    for each in folded:
        _check(patch, chain, each)
    searched = {each.search.made: each.search for each in folded if each.search}
    mended = {made: searches.adapt(patch, s, new_steps(chain)) for made, s in searched.items()}
    return {each.model: mended[each.search.made] for each in folded if each.search}


def new_steps(chain: Chain) -> searches.NewSteps:
    repeats = not chain.on_columns and all(
        stage.kind in ("sampler", "dense", "array", "frame", "fill")
        or (stage.kind in ("step", "formula") and searches.repeatable(stage.class_name))
        for stage in chain.stages
    )
    alone = len(chain.stages) == 1 and not chain.on_columns
    only_resample = all(stage.kind == "sampler" for stage in chain.stages)
    return searches.NewSteps(repeats, only_resample, chain.stages[0].step if alone else None)


def wrap(
    patch: Patch,
    chain: Chain,
    folded: Sequence[Folded],
    raw: unwinding.Raw,
    mended: Mapping[ast.expr, Mended],
) -> None:
    name = patch.fresh("pipeline")
    distinct = {each.model: each for each in folded}
    shared = _share_long_steps(patch, chain, list(distinct.values()), raw)
    for model, each in distinct.items():
        steps = [(word, shared.get(text, text)) for word, text in _steps(patch, chain, each, raw)]
        library = "imblearn" if chain.sampler else "sklearn"
        nested = model in mended and mended[model].nested
        existing = (
            None if nested or (each.helper and each.search) else _joinable(patch, chain, model)
        )
        if not (existing and _extend(patch, existing, steps, library)):
            enclose(patch, each, steps, library, name)


def _share_long_steps(
    patch: Patch, chain: Chain, folded: Sequence[Folded], raw: unwinding.Raw
) -> dict[str, str]:
    """Name a column transformer that several pipelines would spell out. Gives the name by text."""
    first, *others = sorted(
        (patch.program.statement(each.model) for each in folded), key=lambda s: s.number
    )
    if not (others and all(first.precedes(other) for other in others)):
        return {}
    texts = [text for word, text in _steps(patch, chain, folded[0], raw) if word == "columns"]
    names = {text: patch.fresh("preprocessing") for text in texts}
    for text, name in names.items():
        patch.insert_before(first, f"{name} = {text}", above_comments=False)
    return names


def require_plain_call(call: ast.Call) -> None:
    if keyword(call, "exploit_incremental_learning"):
        raise Declined("incremental learning needs `partial_fit`, which a pipeline lacks")
    if spreads(call) or keyword(call, "params", "fit_params", "return_estimator"):
        raise Declined("fit parameters or fitted models are passed, which a pipeline would rename")


def _check(patch: Patch, chain: Chain, folded: Folded) -> None:
    program = patch.program
    require_plain_call(folded.use.call)
    home = program.statement(folded.model)
    for stage in chain.stages:
        if stage.step is None:
            continue
        visible = program.means_the_same(stage.step, folded.use.at, chain.statements)
        if home.scope is folded.use.at.scope:
            visible = visible and program.means_the_same(stage.step, home, chain.statements)
            visible = visible and all(
                program.bindings(name.id, home) == program.bindings(name.id, folded.use.at)
                for name in program.free_names(stage.step)
            )
        elif any(home.scope.bindings.get(name.id) for name in program.free_names(stage.step)):
            visible = False
        if not visible:
            raise Declined(f"`{patch.code(stage.step)}` is out of reach where the model is made")
        nested = any(v.category == ValueKind.COMPOSITE for v in program.described(stage.step))
        if chain.sampler and nested:
            raise Declined("imbalanced-learn's pipeline cannot hold another pipeline as a step")
    picking = _picking(patch, chain, folded)
    unlabelled = any(link.stage.kind in ("frame", "fill", "formula") for link in chain.on_whole)
    if (picking and unlabelled) or (chain.on_columns and "by position" in picking):
        raise Declined("a later step picks columns, which the pipeline would rename or reorder")


def _estimators(patch: Patch, folded: Folded) -> list[object]:
    return [*_named_in(patch, folded.model), *folded.use.models]


def _named_in(patch: Patch, node: ast.expr) -> list[object]:
    program = patch.program
    return [value for name in program.free_names(node) for value in program.values(name)]


def _picking(patch: Patch, chain: Chain, folded: Folded) -> set[str]:
    """How the model, or a step that is not the first, picks columns."""
    later = [stage.step for stage in chain.stages[1:] if stage.step]
    values = [*_estimators(patch, folded), *(v for step in later for v in _named_in(patch, step))]
    found: set[str] = {how for value in values if (how := picks_columns(value))}
    for node in (inner for written in (folded.model, *later) for inner in walk(written)):
        # What is made in line is held by no name, so only its text tells.
        if isinstance(node, ast.Call) and last_name(node) in _BY_COLUMN:
            keys = [
                pair.elts[-1] for pair in walk(node) if isinstance(pair, ast.Tuple) and pair.elts
            ]
            named = keys and all(column_names(patch.program, key) for key in keys)
            found.add("by name" if named else "by position")
    return found


def _steps(patch: Patch, chain: Chain, folded: Folded, raw: unwinding.Raw) -> list[tuple[str, str]]:
    """A name and the text for each step of the pipeline."""
    at = patch.program.statement(folded.model)
    groups: list[list[Stage]] = []
    for stage in (link.stage for link in chain.on_columns):
        known = groups and stage.names and all(other.names for other in groups[-1])
        taken = {name for other in groups[-1] for name in _reads(other)} if known else set()
        if known and taken.isdisjoint(_reads(stage)):
            groups[-1].append(stage)
        else:
            groups.append([stage])
    boosts = any(
        p.category == ValueKind.BOOSTER for v in _estimators(patch, folded) for p in parts(v)
    )
    labelled = boosts or len(groups) > 1 or bool(_picking(patch, chain, folded))
    steps = [("columns", _by_column(patch, group, folded, raw, labelled)) for group in groups]
    for stage in (link.stage for link in chain.on_whole):
        if stage.kind == "dense":
            function = patch.imported("sklearn.preprocessing.FunctionTransformer", at)
            # A lambda could not be pickled.
            dense, top = patch.unused("to_dense"), patch.program.statement(chain.stages[0].node)
            while top.outer:
                top = top.outer
            patch.define(top, f"def {dense}(X):", "return X.toarray()")
            steps.append(("dense", f"{function}({dense}, accept_sparse=True)"))
        elif stage.kind not in ("frame", "array"):
            word = stage.step.id if isinstance(stage.step, ast.Name) else ""
            text = unwinding.estimator(patch, stage, folded.use, at)
            steps.append((word.strip("_") or step_word(stage.class_name), text))
    return steps


def _reads(stage: Stage) -> tuple[str, ...]:
    return (*(stage.names or ()), *filter(None, [stage.category]))


def _by_column(
    patch: Patch, stages: Sequence[Stage], folded: Folded, raw: unwinding.Raw, labelled: bool
) -> str:
    at = patch.program.statement(folded.model)
    columns: dict[object, tuple[str, list[str]]] = {}
    for stage in stages:
        listed = unwinding.column_list(patch, stage, raw, at)
        step = unwinding.estimator(patch, stage, folded.use, at)
        # One imputer or encoder can serve several columns, since it treats each by itself.
        shared = stage.step is None and listed.startswith("[")
        columns.setdefault(step if shared else stage, (step, []))[1].append(listed)
    pairs = [f"({step}, {_joined(lists)})" for step, lists in columns.values()]
    settings = [f"remainder={patch.quoted('passthrough')}"]
    settings += ["verbose_feature_names_out=False"] if labelled else []
    output = f".set_output(transform={patch.quoted('pandas')})" if labelled else ""
    maker = patch.imported("sklearn.compose.make_column_transformer", at)
    return patch.call(maker, [*pairs, *settings], at, output, margin=4)


def _joined(lists: Sequence[str]) -> str:
    return lists[0] if len(lists) == 1 else f"[{', '.join(text[1:-1] for text in lists)}]"


def enclose(
    patch: Patch,
    folded: Folded,
    steps: Sequence[tuple[str, str]],
    library: str,
    name: str,
    table: str = "",
) -> None:
    """Put a new pipeline around the model, under `name` if it is too long to stand in line.

    `table` is the text that the table's argument grows by.
    """
    program, model = patch.program, folded.model
    at = program.statement(model)
    if folded.search:
        maker = patch.imported(f"{library}.pipeline.Pipeline", at)
        last = f"({patch.quoted(searches.MODEL)}, {patch.code(model)})"
        entries = [*_entries(patch, steps, [searches.MODEL]), last]
        arguments = [patch.call("", entries, at, margin=4, brackets="[]")]
        searches.prefix_grid(patch, folded.search)
    else:
        maker = patch.imported(f"{library}.pipeline.make_pipeline", at)
        arguments = [*(text for _, text in steps), patch.code(model)]
    inline = f"{maker}({', '.join(arguments)})"
    if patch.fits(model, inline + table) or program.is_deferred(model):
        patch.replace(model, inline)
        return
    # Each statement makes the pipeline anew just before it uses it, so one name serves them all.
    if (
        sum(last_name(node) in _TAKE_MODELS for node in walk(at.node) if isinstance(node, ast.Call))
        > 1
    ):
        name = patch.fresh("pipeline")
    patch.insert_before(at, patch.call(f"{name} = {maker}", arguments, at), above_comments=False)
    patch.replace(model, name)


def _entries(patch: Patch, steps: Sequence[tuple[str, str]], taken: Sequence[str]) -> list[str]:
    """The pairs that `Pipeline` takes, each with a name of its own."""
    used, entries = {*taken, "steps", "memory", "verbose"}, []
    for word, text in steps:
        stem = word.replace("__", "_")
        name = next(
            n for n in (stem, *(f"{stem}_{k}" for k in range(2, len(used) + 2))) if n not in used
        )
        used.add(name)
        entries.append(f"({patch.quoted(name)}, {text})")
    return entries


def own_pipeline(program: Program, model: ast.expr) -> ast.Call | None:
    """The pipeline that is made for this use alone."""
    made = program.resolve(model)
    if not isinstance(made, ast.Call) or last_name(made) not in ("Pipeline", "make_pipeline"):
        return None
    if not isinstance(model, ast.Name):
        return made
    binding = program.binding(model.id, program.statement(model))
    alone = binding and program.assigned(binding) is made and len(program.readers(binding)) == 1
    return made if alone else None


def _joinable(patch: Patch, chain: Chain, model: ast.expr) -> ast.Call | None:
    program, made = patch.program, own_pipeline(patch.program, model)
    if made is None:
        return None
    written = [node for s in chain.stages for node in (s.step, s.columns) if node]
    home = program.statement(made)
    reached = all(program.means_the_same(node, home, chain.statements) for node in written)
    # Two steps of one class would renumber the names that a grid may use.
    kinds = {last_name(program.resolve(step)) for step in made.args}
    twice = any(stage.class_name in kinds for stage in chain.stages)
    return made if (reached or made is model) and not twice else None


def put_before(
    patch: Patch,
    folded: Folded,
    step: Callable[[Statement], tuple[str, str]],
    library: str,
    new: searches.NewSteps,
    table: str = "",
) -> None:
    """Put one step, whose text depends on where it stands, in front of the model."""
    program, search = patch.program, folded.search
    made = own_pipeline(program, folded.model)
    if made and search and not (new.only_resample or searches.reads_last_step(program, search)):
        made = None
    if made and _extend(patch, made, [step(program.statement(made))], library):
        return
    if search:
        searches.adapt(patch, search, new)
    at = program.statement(folded.model)
    enclose(patch, folded, [step(at)], library, patch.local("pipeline", at), table)


def _extend(patch: Patch, made: ast.Call, steps: Sequence[tuple[str, str]], library: str) -> bool:
    at = patch.program.statement(made)
    listed = argument(made, 0, "steps")
    if last_name(made) == "make_pipeline" and made.args:
        first, texts = made.args[0], [text for _, text in steps]
    elif isinstance(listed, ast.List) and listed.elts:
        taken = [str(n.value) for n in walk(listed) if isinstance(n, ast.Constant)]
        first, texts = listed.elts[0], _entries(patch, steps, taken)
    else:
        return False
    inner = (part for step in [*made.args, *getattr(listed, "elts", ())] for part in walk(step))
    if library == "imblearn" and any(
        last_name(patch.program.resolve(n)) in ("Pipeline", "make_pipeline")
        for n in inner
        if isinstance(n, ast.Name | ast.Call)
    ):
        return False
    if library == "imblearn" and not patch.origin(made.func).startswith("imblearn."):
        patch.replace(made.func, patch.imported(f"imblearn.pipeline.{last_name(made)}", at))
    patch.prepend_items(first, texts)
    return True
