"""Cuts a validation part from the training rows."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from leaklint.api import CutKind, Resample, Score, Timing, list_marks
from leaklint.rewrite import Declined, Patch, Statement, is_one_table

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
    if any(step.grows for step in list_marks(Resample, score.train.features.history)):
        raise Declined("the training rows are oversampled, so a part of them would hold copies")
    tables = list(map(patch.code, training))
    given = [*tables, *part_settings(score, tables[1] if len(tables) > 1 else None)]
    if found := _already_cut(patch, given, at):
        return found
    stems = ("X", "y") if len(tables) > 1 else (tables[0].removesuffix("_train"),)
    wanted = [f"{stem}_{side}" for stem in stems for side in ("fit", word)]
    names = new_names(patch, why, at, *wanted)
    line = patch.call(f"{', '.join(names)} = {patch.imported(_SPLIT, at)}", given, at)
    patch.insert_before(at, *explained(patch, why), line)
    return names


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
    # Plain folds go round all rows, which may lie class by class: their order means nothing.
    ordered = split is not None and (split.temporal or not (split.shuffled or split.cut.drawn))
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


def _already_cut(patch: Patch, given: Sequence[str], at: Statement) -> list[str]:
    program = patch.program
    for start in program.statements[: at.number]:
        call = start.node.value if isinstance(start.node, ast.Assign) else None
        if not (isinstance(call, ast.Call) and start.precedes(at)):
            continue
        if patch.origin(call.func) != _SPLIT or hasattr(start.node, "embedded"):
            continue
        if [*map(patch.code, call.args), *map(patch.code, call.keywords)] != given:
            continue
        bound = program.bound_by(start)
        fresh = all(
            program.binding(b.name, at) is b and not program.changes(b.name, start, at)
            for b in bound
        )
        if len(bound) == 2 * len(call.args) and fresh and program.means_the_same(call, at):
            return [binding.name for binding in bound]
    return []
