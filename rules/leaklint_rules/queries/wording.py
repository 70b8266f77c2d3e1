"""The user's own names, for messages."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable

from leaklint.api import ANY, Choose, CutKind, Learn, Score, ScoreKind, Split, Stored, is_named
from leaklint_rules.queries.evaluations import Evaluation

_ONE_TABLE = re.compile(r"[\w.]+(\[[^\[\]]*\])*")


def quoted(words: str, otherwise: str) -> str:
    """`otherwise` stands in for words that the reader could not find in the code."""
    return f"`{words}`" if words and words != "..." and ANY not in words else otherwise


def columns(names: Iterable[str], otherwise: str, most: int = 3) -> str:
    """Those that the code spells out, rather than picks by number or puts together."""
    spelled = sorted(name for name in names if is_named(name) and ANY not in name)
    return ", ".join(f"`{name}`" for name in spelled) if 0 < len(spelled) <= most else otherwise


def stored_column(stored: Stored) -> str:
    """A column by its name or, if that is put together as it runs, as the code writes it."""
    statement = stored.site.statement
    written = statement.targets[0] if isinstance(statement, ast.Assign) else None
    code = stored.site.cell.code(written) if isinstance(written, ast.Subscript) else ""
    return columns([stored.column], quoted(code if "\n" not in code else "", ""))


def search_name(choose: Choose) -> str:
    """What the code calls a search, also where it is made and fitted in one statement."""
    if choose.search and choose.search.label:
        return choose.search.label
    statement, name = choose.site.statement, choose.name.strip("`")
    if not name.isidentifier() and isinstance(statement, ast.Assign):
        target = statement.targets[0]
        if isinstance(target, ast.Name) and statement.value is choose.site.node:
            return target.id
    return name


def suits_scikit_learn(evaluation: Evaluation) -> bool:
    """Whether its splitters and steps can take these rows."""
    return evaluation.training.type.library != "pyspark"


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
    """A batch's name inside a loop would say less than none, and so would a list of pairs."""
    batched = score is not None and score.train.stepwise
    scored = score.subject if score and not batched else ""
    return _part(split, 1) or (scored if _ONE_TABLE.fullmatch(scored) else "")


def held_out_part(evaluation: Evaluation) -> str:
    if in_folds(evaluation):
        return "each fold's held-out rows"
    if fit := evaluation.split and evaluation.split.inside:
        short = isinstance(fit.node, ast.Call) and ast.unparse(fit.node.func)
        return f"the rows that {quoted(short or '', 'the estimator')} holds out"
    name = held_out_name(evaluation.split, evaluation.score)
    return f"the rows held out as {quoted(name, '')}" if quoted(name, "") else "the held-out rows"


def _model_name(evaluation: Evaluation) -> str:
    name = evaluation.score.train.title if evaluation.score else ""
    return "" if "..." in name else name


def model(evaluation: Evaluation) -> str:
    return quoted(_model_name(evaluation), "the model")


def pipeline(step: str, evaluation: Evaluation) -> str | None:
    """The pipeline that would be right, if the model can go in one."""
    last = _model_name(evaluation)
    if evaluation.score and evaluation.score.kind == ScoreKind.SEARCH:
        # The pipeline goes inside the search, around the model that is tuned.
        train = evaluation.score.train
        last = train.model.label or f"{train.estimator}(...)" * train.estimator.isidentifier()
    if not (evaluation.score and evaluation.score.train.composable) or last == step:
        return None
    return f"`make_pipeline({'...' if '...' in step else step}, {last or '...'})`"


def step_name(learn: Learn) -> str:
    return quoted(learn.name, "this step")


def whole_table(learn: Learn) -> str:
    subject = quoted(learn.subject, "")
    return f"all of {subject}" if subject else "all rows"


def splitter_name(split: Split) -> str:
    if split.splitter is None:
        return "this split"
    if split.made_at is None and split.splitter.endswith("KFold"):
        return "ordinary k-fold"
    return f"`{split.splitter}`"
