"""Cuts a validation part from the training rows."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from leaklint.api import CutKind, Score, Split, Timing, list_marks
from leaklint.rewrite import Declined, Patch, Statement, is_one_table


def validation_part(
    patch: Patch, score: Score, training: Sequence[ast.expr], at: Statement, word: str, why: str
) -> list[str]:
    """Part `training` before `at`, and give the names of the parts as `train_test_split` does.

    An earlier statement that cuts the same rows in the same way is used again.
    """
    given = _arguments(patch, score, training, at)
    if found := _already_cut(patch, given, at):
        return found
    names = patch.fresh_group("X_fit", f"X_{word}", "y_fit", f"y_{word}")
    maker = patch.imported("sklearn.model_selection.train_test_split", at)
    patch.insert_before(at, f"# {why}", patch.call(f"{', '.join(names)} = {maker}", given, at))
    return names


def _already_cut(patch: Patch, given: Sequence[str], at: Statement) -> list[str]:
    program = patch.program
    for split in patch.trace.all(Split):
        call = split.site.node
        if split.splitter != "train_test_split" or split.site.cell.path != at.cell.path:
            continue
        assert isinstance(call, ast.Call)
        start = program.statement(call)
        if not start.precedes(at) or hasattr(start.node, "embedded"):
            continue
        written = [*map(patch.code, call.args), *map(patch.code, call.keywords)]
        if written != given:
            continue
        bound = program.bound_by(start)
        fresh = all(
            program.binding(b.name, at) is b and not program.changes(b.name, start, at)
            for b in bound
        )
        if len(bound) == 4 and fresh and program.means_the_same(call, at):
            return [binding.name for binding in bound]
    return []


def _arguments(
    patch: Patch, score: Score, training: Sequence[ast.expr], at: Statement
) -> list[str]:
    """The new part is cut in the way that the rows of `score` were held out."""
    program, split = patch.program, score.split
    for node in training:
        made = program.resolve(node)
        library = patch.origin(made.func) if isinstance(made, ast.Call) else ""
        tensor = library.startswith(("torch", "tensorflow")) and ".keras." not in library
        if tensor or not is_one_table(program, node):
            raise Declined("the features or the labels are not one table that can be split")
        if not program.means_the_same(node, at):
            raise Declined("the training rows are not ready where they would have to be split")
    if split and split.keeps_groups:
        raise Declined("the validation part would have to keep the groups apart")
    features, labels = map(patch.code, training)
    drawn = split is not None and split.shuffled and split.cut.kind == CutKind.RANDOM
    ordered = split is not None and (split.temporal or not (split.shuffled or split.cut.drawn))
    settings = [f"stratify={labels}"] if split and split.stratified else []
    settings.append("random_state=0")
    if ordered or (list_marks(Timing, score.train.features.history) and not drawn):
        settings = ["shuffle=False"]
    return [features, labels, "test_size=0.2", *settings]
