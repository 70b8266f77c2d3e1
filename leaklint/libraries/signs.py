"""Calls whose names show that a program trains or evaluates a model, whoever's methods they are.

They tell a program that was lost from one that has nothing to follow.
"""

from __future__ import annotations

import ast
import re
from functools import lru_cache

from leaklint.interpreter.core import Call, Value
from leaklint.interpreter.functions import Reference
from leaklint.interpreter.values import Unknown
from leaklint.libraries.common import each
from leaklint.libraries.learning.estimator import PREDICTS
from leaklint.trace.facts import Prediction, Score, Sign
from leaklint.trace.kinds import SignKind
from leaklint.trace.marks import has_mark

_KINDS = {
    **each("fit fit_generator partial_fit train train_on_batch", SignKind.TRAINING),
    **each("backward apply_gradients", SignKind.UPDATE),
    **each(
        "score evaluate evaluate_generator test_on_batch cross_val_score cross_validate "
        "confusion_matrix classification_report roc_curve precision_recall_curve log_loss "
        "matthews_corrcoef",
        SignKind.SCORING,
    ),
    **each("no_grad inference_mode", SignKind.TESTING),
    **dict.fromkeys(PREDICTS, SignKind.PREDICTING),
}
_METRIC = re.compile(
    r"(?:accuracy|f1|precision|recall|auc|r2|kappa)_score$|^(?:root_)?mean_\w+_error$"
)


@lru_cache(maxsize=4096)
def kind_of(name: str) -> SignKind | None:
    return _KINDS.get(name) or (SignKind.SCORING if _METRIC.search(name) else None)


def note(call: Call, result: Value) -> None:
    """Records the call if it is a sign, unless it has given a score as it should."""
    kind = kind_of(call.name)
    if kind is None or (kind == SignKind.SCORING and has_mark((Score, Prediction), result.marks)):
        return
    run, receiver = call.run, call.receiver
    is_kept = isinstance(result, Unknown) and not isinstance(run.site.statement, ast.Expr)
    if kind == SignKind.TRAINING and isinstance(receiver, Reference) and is_kept:
        # A class or a module that is not understood gives a model, as in `Tagger.train(rows)`.
        receiver = result
    words = f"{call.receiver_words}.{call.name}" if isinstance(receiver, Unknown) else call.name
    given = [value for value in (receiver, *call.values) if value is not None]
    unknown = tuple(value.site for value in given if isinstance(value, Unknown))
    tables = (value.as_data() for value in call.values if not isinstance(value, Unknown))
    run.trace.add(Sign(run.site, kind, words, unknown, tuple(filter(None, tables)), call.marks))
