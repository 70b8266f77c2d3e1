"""Objects that add a score up over batches, as Keras's metrics and an `AverageMeter` do."""

from __future__ import annotations

from leaklint.interpreter.core import Call, Context, Scalar, Value, is_table
from leaklint.interpreter.journal import State, Stateful, any_marks
from leaklint.libraries.roles import scoring
from leaklint.trace.facts import Choose, Prediction, Score
from leaklint.trace.marks import NO_MARKS, Marks, has_mark, select_marks

ADDS = ("update", "update_state", "add_batch")


class Meter(Stateful, Value):
    total: State[Marks] = State(any_marks, NO_MARKS)

    @property
    def marks(self) -> Marks:
        return self.total

    def call(self, call: Call) -> Value:
        graded = scoring.grade(call.run, call.values) | select_marks(Choose, call.marks)
        self.total |= select_marks((Score, Choose), graded)
        return Scalar(graded)

    def method(self, call: Call) -> Value:
        if call.name.startswith("reset"):
            self.total = NO_MARKS
        elif call.name in ("to", "cuda"):
            return self
        return self.call(call) if call.values else Scalar(self.total)

    def attribute(self, run: Context, name: str) -> Value:
        return Scalar(self.total)


def adopt(call: Call) -> Value | None:
    """An unknown object that is updated with scores, or with outputs and their labels."""
    graded = has_mark((Score, Prediction), call.marks)
    return Meter() if graded and not is_table(call.receiver) else None
