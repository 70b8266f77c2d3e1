"""Arrays of row numbers."""

from __future__ import annotations

from leaklint.interpreter.core import Call, Const, Context, Scalar, Value
from leaklint.interpreter.formulas import Passes, counter
from leaklint.interpreter.journal import State, first_set
from leaklint.interpreter.lists import Seq
from leaklint.libraries.tables.types import ARRAY
from leaklint.trace.data import Data
from leaklint.trace.marks import NO_MARKS
from leaklint.trace.node import EMPTY
from leaklint.trace.rows import Rows


def counted_rows(value: Value | None) -> Rows | None:
    """The rows that a length, or the first number of a shape, counts."""
    first = value.items[0] if isinstance(value, Seq) and value.items else value
    return first.size if isinstance(first, Scalar) else None


def row_numbers(run: Context, value: Value | None) -> Data:
    """The row numbers up to a length, or an array that already holds some."""
    if value and not isinstance(value, Scalar) and (data := value.as_data()):
        return data
    rows = counted_rows(value) or run.rows_in(value or Scalar()).rows
    return Data(rows, EMPTY, NO_MARKS, series=True, frame=False, positions=True, type=ARRAY)


class Range(Seq):
    """`range` or `arange`: a counter when looped over, and row numbers when used as an array."""

    shuffled: State[Data | None] = State(first_set, None)

    def __init__(self, call: Call) -> None:
        start = call.get(0, "start") if call.get(1, "stop") else None
        count = counter(start or Const(0), call.get(2, "step") or Const(1), Passes())
        count.offset = 0
        super().__init__((), count)
        self.run = call.run
        from_zero = call.get(1) if call.const(0) == 0 else None
        self.stop = call.get(0) if len(call.args) == 1 else from_zero

    def like(self, items: object) -> Seq:
        return self

    @property
    def holds_rows(self) -> bool:
        return self.shuffled is not None or counted_rows(self.stop) is not None

    def as_data(self) -> Data:
        return self.shuffled or row_numbers(self.run, self.stop)
