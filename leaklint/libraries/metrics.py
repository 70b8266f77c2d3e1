"""What a score is called, and whether more of it is better."""

from __future__ import annotations

import ast
import re
from typing import NamedTuple

from leaklint.trace.facts import Score
from leaklint.trace.kinds import ScoreKind

_LOWER = re.compile(r"error|loss|deviance|brier|^r?m[as]l?p?e$")
_HIGHER = re.compile(r"_score$|accuracy|auc$|corrcoef")


class Metric(NamedTuple):
    """`call` is the user's function, and `name` what it works out, where that says more."""

    call: str
    name: str = ""
    higher_is_better: bool | None = None
    negated: bool = False
    """Whether it is one of scikit-learn's errors with a minus sign."""


def metric_of(score: Score) -> Metric:
    node = score.site.node
    if not (isinstance(node, ast.Call) and isinstance(node.func, ast.Name | ast.Attribute)):
        return Metric(" ".join(score.site.code.split()))
    call = node.func.id if isinstance(node.func, ast.Name) else node.func.attr
    if call != "score" and score.kind not in (ScoreKind.FOLDS, ScoreKind.SEARCH):
        direction = False if _LOWER.search(call) else True if _HIGHER.search(call) else None
        return Metric(call, "", direction)
    # scikit-learn turns every scorer so that higher is better.
    asked = next((k.value for k in node.keywords if k.arg == "scoring"), None)
    name = str(asked.value or "") if isinstance(asked, ast.Constant) else ""
    if asked is None and score.kind == ScoreKind.FOLDS and score.train.classifier:
        name = "accuracy"
    call = "best_score_" if score.kind == ScoreKind.SEARCH else call
    return Metric(call, name, True, name.startswith("neg_"))
