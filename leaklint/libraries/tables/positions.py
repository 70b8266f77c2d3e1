"""Arrays of row numbers."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from leaklint.interpreter.collecting import left_out
from leaklint.interpreter.core import Call, Const, Context, Scalar, Table, Value, is_table, key_of
from leaklint.interpreter.formulas import Passes, counter
from leaklint.interpreter.journal import State, first_set
from leaklint.interpreter.lists import Seq
from leaklint.interpreter.lookahead import bounds_between_ranges
from leaklint.interpreter.values import Slice
from leaklint.libraries.tables.types import ARRAY
from leaklint.trace.data import Data, Varies
from leaklint.trace.facts import Split
from leaklint.trace.kinds import CutKind, TimeKind
from leaklint.trace.marks import has_mark, shift_origins
from leaklint.trace.rows import Rows, Side
from leaklint.trace.table_facts import Guess, Timing


def counted_rows(value: Value | None) -> Rows | None:
    """The rows that a length, or the first number of a shape, counts."""
    first = value.items[0] if isinstance(value, Seq) and value.items else value
    return first.size if isinstance(first, Scalar) else None


def positions_in(rows: Rows) -> Data:
    return Data.positions_in(rows)._replace(type=ARRAY)


def row_numbers(run: Context, value: Value | None) -> Data:
    """The row numbers up to a length, or an array that already holds some."""
    if value and not isinstance(value, Scalar) and (data := value.as_data()):
        return data
    rows = counted_rows(value) or run.rows_in(value or Scalar()).rows
    return positions_in(rows)


def listed_row_numbers(value: Value) -> Data | None:
    """The row numbers that an array or a list holds, if that is what it holds."""
    holds = is_table(value) or (isinstance(value, Seq) and value.holds_rows)
    data = value.as_data() if holds else None
    return data if data and data.positions and not data.by else None


def _seams(call: Call) -> tuple[Value, ...]:
    """As in `range(n)` and `range(n, len(x))`. A loop's own variable, or 0 or 1, parts nothing."""
    if call.node is None or call.in_stub or call.name != "range":
        return ()
    cell, own = call.run.site.cell, tuple(call.run.trace.document.cells)
    shared = bounds_between_ranges(own if cell in own else (cell,))
    given = zip(call.args[:2], call.node.args, strict=False) if shared else ()
    return tuple(
        bound
        for bound, node in given
        if ast.dump(node) in shared and not has_mark(Varies, bound.marks)
        if not (isinstance(bound, Const) and bound.value in (0, 1))
    )


class Range(Seq):
    """`range` or `arange`: a counter when looped over, and row numbers when used as an array."""

    shuffled: State[Data | None] = State(first_set, None)

    def __init__(self, call: Call) -> None:
        start = call.get(0, "start") if call.get(1, "stop") else None
        count = counter(start or Const(0), call.get(2, "step") or Const(1), Passes())
        count.offset = 0
        super().__init__((), count)
        self.run = call.run
        self.span = Slice(start, call.get(1, "stop") or call.get(0), call.get(2, "step"))
        count.span = self.span.start, self.span.stop
        count.seams = _seams(call)
        from_zero = call.get(1) if call.const(0) == 0 else None
        self.stop = call.get(0) if len(call.args) == 1 else from_zero
        count.numbers = counted_rows(self.stop) if len(call.args) < 3 else None

    def like(self, items: object) -> Seq:
        return self

    def method(self, call: Call) -> Value:
        number = call.get(0)
        side = left_out(call.run, number) if number and call.name in ("remove", "pop") else None
        if number is None or side is None:
            return super().method(call)
        numbers = self.as_data()
        split = Split(call.run.site, side.cut, numbers)
        self.shuffled = numbers.on(numbers.rows.on(side.other), [split])
        return number

    def within(self, rows: Rows) -> Slice:
        """The slice that picks the same of these rows."""
        span, counted = self.span, counted_rows(self.span.stop)
        # Labels that were read from another file count the same rows.
        to_end = counted == rows or (counted and not (rows.parts or counted.sides or rows.sides))
        return Slice(span.start, None if to_end else span.stop, span.step)

    @property
    def holds_rows(self) -> bool:
        return self.shuffled is not None or counted_rows(self.stop) is not None

    def as_data(self) -> Data:
        return self.shuffled or row_numbers(self.run, self.stop)


class Recent(Seq):
    """`deque(maxlen=n)`. While a loop adds one row after another, it is a window of them."""

    def as_data(self) -> Data | None:
        row = self.more.data if is_table(self.more) else None
        if not (row and row.single and row.turn and row.turn.running):
            return super().as_data()
        timing = frozenset([Timing(row.turn.site, TimeKind.WINDOW)])
        return row.each(lambda marks: shift_origins(marks, -2, -1) | timing)


class Sections(Seq):
    """A table in some number of equal parts. One of them against the others is a fold."""

    def __init__(self, data: Data, count: Value, guess: Guess) -> None:
        super().__init__((), Table(data.doubtful(guess)))
        self.data, self.count = data, count

    def _fold(self, run: Context, number: Value, side: int) -> Table:
        key, axis = (key_of(self.count), key_of(number)), ("sections", key_of(self.count))
        bound = number.value if isinstance(number, Const) else None
        cut = run.cut(CutKind.EQUALITY, key, axis, bound)
        split = Split(run.site, cut, self.data, shuffled=self.data.shuffled)
        return Table(self.data.on(self.data.rows.on(Side(cut, side)), [split]))

    def item(self, run: Context, key: Value) -> Value:
        if isinstance(key, Scalar) and not (isinstance(key, Const) and key.value == -1):
            return self._fold(run, key, 1)
        if isinstance(key, Slice) and key.stop and not key.start:
            return Seq((), self._fold(run, key.stop, 0))
        after = key.start.formula if isinstance(key, Slice) and key.start and not key.stop else None
        if after and after.op is ast.Add and key_of(after.right) == Const(1).key:
            return Seq((), self._fold(run, after.left, 0))
        return super().item(run, key)

    def unpack(self, run: Context, count: int) -> Sequence[Value]:
        return [self._fold(run, Const(number), 1) for number in range(count)]
