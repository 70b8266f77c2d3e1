"""Cuts a validation part from the training rows."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from leaklint.api import CutKind, Resample, RowEffect, Score, Timing, list_marks
from leaklint.rewrite import Declined, Patch, Statement, is_one_table, method_call

_SPLIT = "sklearn.model_selection.train_test_split"


def validation_part(
    patch: Patch, score: Score, training: Sequence[ast.expr], at: Statement, word: str, why: str
) -> list[str]:
    """Part `training` before `at`, and give the names of the parts as `train_test_split` does.

    `training` is the features and the labels, or one table that holds both. An earlier statement
    that cuts the same rows in the same way is used again.
    """
    for node in training:
        require_table(patch, node, at)
    start, resampling = at, None
    history = score.train.features.history - score.features.history
    if any(step.grows for step in list_marks(Resample, history)):
        # Copies of a row must not lie on both sides, so the part is cut before they are made.
        resampling = _resampling(patch, training, at)
        start, training = patch.program.statement(resampling), resampling.args
    tables = list(map(patch.code, training))
    given = [*tables, *part_settings(score, tables[1] if len(tables) > 1 else None)]
    if found := _already_cut(patch, given, start, at):
        return found
    stems = ("X", "y") if len(tables) > 1 else (tables[0].removesuffix("_train"),)
    wanted = [f"{stem}_{side}" for stem in stems for side in ("fit", word)]
    names = new_names(patch, why, start, *wanted, until=[at.node])
    lines = [patch.call(f"{', '.join(names)} = {patch.imported(_SPLIT, start)}", given, start)]
    if resampling:
        fitted = ", ".join(names[::2])
        lines.append(f"{fitted} = {patch.code(resampling.func)}({fitted})")
    patch.insert_before(start, *explained(patch, why), *lines)
    return names


def _resampling(patch: Patch, training: Sequence[ast.expr], at: Statement) -> ast.Call:
    """The sampler's call that gave the training tables, as they are at `at`."""
    program = patch.program
    bindings = [program.binding(n.id, at) for n in training if isinstance(n, ast.Name)]
    made = bindings[0].statement if len(bindings) == 2 and bindings[0] else None
    found = method_call(getattr(made and made.node, "value", None), "fit_resample", "fit_sample")
    if made and found and len(found[1].args) == 2 and program.bound_by(made) == bindings:
        changed = any(program.changes(b.name, made, at) for b in program.bound_by(made))
        if not changed:
            return found[1]
    raise Declined("the training rows are oversampled, so a part of them would hold copies")


def require_table(patch: Patch, node: ast.expr, at: Statement) -> None:
    """Decline unless `node` can be split by scikit-learn just before `at`."""
    program = patch.program
    made = program.resolve(node)
    library = patch.origin(made.func) if isinstance(made, ast.Call) else ""
    tensor = library.startswith(("torch", "tensorflow")) and ".keras." not in library
    if tensor or not is_one_table(program, node):
        raise Declined("the features or the labels are not one table that can be split")
    here = program.statement(node).scope
    if here is at.scope:
        ready = program.means_the_same(node, at)
    else:
        names = [name.id for name in program.free_names(node)]
        ready = all(here.home_of(name) is at.scope.home_of(name) for name in names)
    if not ready:
        raise Declined("the training rows are not ready where they would have to be split")


def part_settings(score: Score, labels: str | None) -> list[str]:
    """The arguments that cut a new part in the way that the rows of `score` were held out."""
    split = score.split
    if split and split.keeps_groups:
        raise Declined("the validation part would have to keep the groups apart")
    drawn = split is not None and split.shuffled and split.cut.kind == CutKind.RANDOM
    # Rows that are stacked, or that plain folds go round, may lie class by class.
    stacked = any(c.effect == RowEffect.STACKED for c in score.train.features.row_order.changes)
    by_position = split is not None and not (split.shuffled or split.cut.drawn or stacked)
    ordered = by_position or (split is not None and split.temporal)
    if ordered or (list_marks(Timing, score.train.features.history) and not drawn):
        return ["test_size=0.2", "shuffle=False"]
    strata = [f"stratify={labels}"] if labels and split and split.stratified else []
    return ["test_size=0.2", *strata, "random_state=0"]


def explained(patch: Patch, why: str) -> list[str]:
    """A comment, unless an earlier fix has put it into the file."""
    said = any(why in cell.text for cell in patch.trace.document.cells)
    return [] if said else patch.once(f"# {why}")


def new_names(
    patch: Patch, why: str, at: Statement, *names: str, until: Sequence[ast.AST] = ()
) -> list[str]:
    """Names for values that are made at `at`, and read there and by the nodes in `until`.

    Those of an earlier fix that said `why` are taken again, if their values are no longer needed.
    """
    program = patch.program
    end = max((program.statement(node).last for node in until), default=at.last)
    start = at.loops[0].number if at.loops else at.number

    def is_spare(name: str) -> bool:
        home = at.scope.home_of(name)
        if home is not at.scope:
            return False
        earlier = program.bindings(name, at)
        readers = [r.statement for binding in earlier for r in program.readers(binding)]
        later = (binding.statement.number for binding in home.bindings.get(name, ()))
        return all(s.number < start and s.scope is home for s in readers) and not any(
            at.number <= number <= end for number in later
        )

    said = any(why in cell.text for cell in patch.trace.document.cells)
    if said and not program.is_marimo and all(map(is_spare, names)):
        return list(names)
    return patch.fresh_group(*names)


def _already_cut(patch: Patch, given: Sequence[str], cut_at: Statement, at: Statement) -> list[str]:
    """The parts of an earlier split with these arguments, if `at` can still read them."""
    program = patch.program
    for start in program.statements[: cut_at.number]:
        call = start.node.value if isinstance(start.node, ast.Assign) else None
        if not (isinstance(call, ast.Call) and start.precedes(cut_at)):
            continue
        if patch.origin(call.func) != _SPLIT or hasattr(start.node, "embedded"):
            continue
        if [*map(patch.code, call.args), *map(patch.code, call.keywords)] != given:
            continue
        names = [binding.name for binding in program.bound_by(start)]
        # Where the rows are resampled, the next statement resamples the new training part.
        makers = program.statements[start.number : start.number + 1 + (cut_at is not at)]
        current = [program.binding(name, at) for name in names]
        fresh = all(b and b.statement in makers for b in current) and not any(
            program.changes(name, start, at) for name in names
        )
        if len(names) == 2 * len(call.args) and fresh and program.means_the_same(call, cut_at):
            return names
    return []
