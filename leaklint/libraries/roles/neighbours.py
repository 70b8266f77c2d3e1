"""Nearest neighbours by hand: rows are compared with others, and take the closest one's label."""

from __future__ import annotations

from leaklint.interpreter.core import Call, Context, Table, Value, is_table
from leaklint.libraries.learning.estimator import Fit
from leaklint.libraries.learning.models import Model
from leaklint.trace.facts import Learn, Prediction
from leaklint.trace.marks import has_mark, list_marks
from leaklint.trace.rows import Overlap, overlap


def compared(run: Context, asked: Value | None, known: Value | None) -> Value | None:
    """How close rows are to other rows that went through the same step, as a model's output."""
    if not (is_table(asked) and is_table(known)):
        return None
    if known.data.single and not asked.data.single:
        asked, known = known, asked
    steps = any(learn.step for learn in list_marks(Learn, asked.marks & known.marks))
    if not steps or has_mark(Prediction, asked.marks | known.marks):
        return None
    if overlap(asked.data.rows, known.data.rows) is not Overlap.NO:
        return None
    call = Call(run, "")
    model = Model(call)
    model.composable = False
    model.fit(Fit(call, known.data._replace(transposed=False), None, "", known.label))
    return Table(model.predict(run, asked.data._replace(transposed=False), asked.label))


def pairwise(call: Call) -> Value:
    """A function such as `cosine_similarity(asked, known)`."""
    found = compared(call.run, call.get(0, "X", "XA"), call.get(1, "Y", "XB"))
    return found or call.run.unknown_call(call)
