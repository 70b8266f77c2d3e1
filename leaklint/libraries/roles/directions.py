"""Which end of a score is the good one. To take the other end reports the worst case."""

from __future__ import annotations

import ast
import re

from leaklint.interpreter.core import Const, Operator, Value
from leaklint.trace.facts import Score
from leaklint.trace.kinds import Extreme
from leaklint.trace.marks import Marks, list_marks

_ERRORS = re.compile(r"_(error|loss|deviance)$|^brier|^davies")


def of_metric(name: str, marks: Marks) -> None:
    """scikit-learn names a metric by its direction: a score is better high, an error low."""
    best = Extreme.LOWEST if _ERRORS.search(name) else Extreme.HIGHEST
    for score in list_marks(Score, marks) if name.endswith(("score", "error", "loss")) else ():
        score.best = best


def operated(op: Operator, *operands: Value) -> None:
    """After `1 - accuracy` or `-error`, the direction is no longer known."""
    negative = any(
        isinstance(value, Const) and isinstance(value.value, int | float) and value.value < 0
        for value in operands
    )
    turned = operands[-1:] if op is ast.Div else operands if op in (ast.Sub, ast.USub) else ()
    for value in operands if negative else turned:
        for score in list_marks(Score, value.marks):
            score.best = None
