"""The user's own names, for messages."""

from __future__ import annotations

import ast

from leaklint.api import CutKind, Learn, Score, Split
from leaklint_rules.queries.evaluations import Evaluation


def quoted(words: str, otherwise: str) -> str:
    return f"`{words}`" if words and words != "..." else otherwise


def in_folds(evaluation: Evaluation) -> bool:
    return evaluation.split is not None and evaluation.split.cut.kind == CutKind.FOLDS


def _part(split: Split | None, number: int) -> str:
    """The name that the code gives to one side of a library's split."""
    statement = split.site.statement if split else None
    if split and isinstance(statement, ast.Assign) and statement.value is split.site.node:
        target = statement.targets[0]
        if isinstance(target, ast.Tuple | ast.List) and number < len(target.elts):
            part = target.elts[number]
            return part.id if isinstance(part, ast.Name) and part.id != "_" else ""
    return ""


def training_part(evaluation: Evaluation) -> str:
    return quoted(_part(evaluation.split, 0), "the training rows")


def held_out_name(split: Split | None, score: Score | None) -> str:
    """A batch's name inside a loop would say less than none."""
    batched = score is not None and score.train.stepwise
    return _part(split, 1) or (score.subject if score and not batched else "")


def held_out_part(evaluation: Evaluation) -> str:
    if in_folds(evaluation):
        return "each fold's held-out rows"
    name = held_out_name(evaluation.split, evaluation.score)
    return f"the rows held out as {quoted(name, '')}" if quoted(name, "") else "the held-out rows"


def model_name(evaluation: Evaluation) -> str:
    name = evaluation.score.train.title if evaluation.score else ""
    return name if name and "..." not in name else "model"


def pipeline(step: str, evaluation: Evaluation) -> str | None:
    """The pipeline that would be right, if the model can go in one."""
    if evaluation.score and not evaluation.score.train.composable:
        return None
    return f"`make_pipeline({'step' if '...' in step else step}, {model_name(evaluation)})`"


def step_name(learn: Learn) -> str:
    return quoted(learn.name, "this step")


def whole_table(learn: Learn) -> str:
    return f"all of {quoted(learn.subject, 'the rows')}"


def splitter_name(split: Split) -> str:
    if split.splitter is None:
        return "this split"
    if split.made_at is None and split.splitter.endswith("KFold"):
        return "ordinary k-fold"
    return f"`{split.splitter}`"
