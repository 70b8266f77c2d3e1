"""Cuts a validation part from the training rows."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from leaklint.api import Score, Timing, only
from leaklint.rewrite import Declined, Patch, Statement, is_one_table


def inner_split(
    patch: Patch, score: Score, training: Sequence[ast.expr], names: Sequence[str], at: Statement
) -> str:
    """The statement that parts `training` in the way that the rows of `score` were held out."""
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
    drawn = split is not None and split.shuffled and split.cut.kind == "random"
    ordered = split is not None and (split.temporal or not (split.shuffled or split.cut.drawn))
    settings = [f"stratify={labels}"] if split and split.stratified else []
    settings.append("random_state=0")
    if ordered or (only(Timing, score.train.features.history) and not drawn):
        settings = ["shuffle=False"]
    maker = patch.imported("sklearn.model_selection.train_test_split", at)
    given = [features, labels, "test_size=0.2", *settings]
    return patch.call(f"{', '.join(names)} = {maker}", given, at)
