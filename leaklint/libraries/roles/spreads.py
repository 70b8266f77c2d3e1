"""Notices the spread of some scores being turned into a standard error or an interval."""

from __future__ import annotations

import ast

from leaklint.interpreter.core import Const, Context, Operator, Scalar, Value
from leaklint.trace.facts import Inference, Spread
from leaklint.trace.marks import Marks, list_marks, remove_marks

_NORMAL_QUANTILES = (1.96, 1.645, 2.58, 2.576)


def square_root(marks: Marks) -> Scalar:
    result = Scalar(marks)
    result.root = True
    return result


def as_inference(run: Context, op: Operator, left: Value, right: Value) -> Value | None:
    marks = left.marks | right.marks
    spreads = list_marks(Spread, left.marks if op is ast.Div else marks)
    factors = [side.value for side in (left, right) if isinstance(side, Const)]
    if spreads and op is ast.Div and isinstance(right, Scalar) and right.root:
        how = "divided by the root of their number"
    elif spreads and op is ast.Mult and any(factor in _NORMAL_QUANTILES for factor in factors):
        how = "used for a normal interval"
    else:
        return None
    run.trace.add(Inference(run.site, spreads[0].scores, how))
    return Scalar(remove_marks(Spread, marks))
