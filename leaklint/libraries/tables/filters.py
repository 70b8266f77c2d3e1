"""Filters and decompositions that read a series on both sides of each row."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from leaklint.interpreter.core import (
    NONE,
    Call,
    Const,
    Context,
    Handler,
    Scalar,
    Table,
    Value,
    is_table,
)
from leaklint.interpreter.lists import Seq
from leaklint.interpreter.values import Slice
from leaklint.libraries.tables import cells, selecting, statistics, time
from leaklint.libraries.tables.types import ARRAY
from leaklint.trace.data import UNKNOWN_TYPE, Data
from leaklint.trace.facts import Prediction, Score
from leaklint.trace.kinds import Content, CutKind, LeadKind
from leaklint.trace.marks import has_mark, shift_origins
from leaklint.trace.table_facts import Lead

Shape = Callable[[Data], Value]
"""How a function hands back the filtered series."""


def _series_in(value: Value | None) -> Data | None:
    """A table, or the first of a list of coefficients with what was done to the others."""
    if isinstance(value, Seq) and not value.holds_rows:
        parts = [part.data for part in value.children() if is_table(part)]
        return parts[0].plus(value.marks) if parts else None
    return None if value is None or isinstance(value, Scalar) else value.as_data()


def _runs_down_the_rows(data: Data, axis: Value | None) -> bool:
    """Along its last axis, a table of spectra or recordings is filtered within each sample."""
    if data.single:
        return False
    if data.series or data.by_column or (data.rest is None and len(data.columns) == 1):
        return True
    return statistics.across_rows(axis) != data.transposed


def _is_history(run: Context, data: Data) -> bool:
    """In a walk forward, `x[:t]` is filtered anew at each step and holds nothing later."""
    ends = (side.cut for side in data.rows.sides if side.number == 0)
    return bool(run.loops) and any(
        cut.kind == CutKind.FOLDS or (cut.kind == CutKind.POSITION and cut.bound is None)
        for cut in ends
    )


def two_sided(shape: Shape = Table, content: Content = Content.VALUES) -> Handler:
    """A function of a `table` along an `axis`, each of whose results depends on later rows."""

    def handle(call: Call) -> Value:
        run, data = call.run, _series_in(call.get("table"))
        if data is None:
            return cells.function(call)
        data = data._replace(content=content, frame=False, type=ARRAY)
        is_output = has_mark((Prediction, Score), data.marks)
        if _runs_down_the_rows(data, call.get("axis")) and not (
            is_output or _is_history(run, data)
        ):
            lead = Lead(run.site, LeadKind.FILTER, None, data.marks, data.by or frozenset())
            data = data.each(lambda marks: shift_origins(marks, -time.FAR, time.FAR) | {lead})
        return shape(data)

    return handle


smoothed = two_sided()
transformed = two_sided(content=Content.COEFFICIENTS)


def along_every_axis(call: Call) -> Value:
    """A filter for images. Only for a single column is it sure that it reads other samples."""
    return smoothed(call.with_args(table=call.get("table") or NONE, axis=Const(-1)))


def one_sided(call: Call) -> Value:
    """A causal filter, which reads the row itself and earlier ones."""
    data = _series_in(call.get("table"))
    if data is None or not _runs_down_the_rows(data, call.get("axis")):
        return Table(data) if data else cells.function(call)
    return Table(data.each(lambda marks: shift_origins(marks, -time.FAR, 0)))


def convolved(call: Call) -> Value:
    """Only `mode="same"` is surely centred. Otherwise later slices decide which rows meet."""
    tables = [value for value in (call.get("table"), call.get("other")) if is_table(value)]
    # A kernel is made up, and so has no source columns.
    tables.sort(key=lambda table: not table.marks)
    given = call.with_args(table=tables[0] if tables else NONE, axis=Const(-1))
    if not tables:
        return cells.function(call)
    if call.const("mode") == "same":
        return smoothed(given)
    data = tables[0].data
    return Table(data.each(lambda m: shift_origins(m, -2, -1)) if data.series else data)


class Components(Seq):
    """An array with a row for each mode or scale, each as long as the series."""

    def __init__(self, series: Data) -> None:
        super().__init__((), Table(series))
        self.series = series

    def like(self, items: object) -> Seq:
        return Components(self.series)

    def as_data(self) -> Data:
        return self.series.mixed()._replace(transposed=not self.series.transposed)

    def item(self, run: Context, key: Value) -> Value:
        mode, *others = key.items if isinstance(key, Seq) and key.is_tuple and key.items else [key]
        series = selecting.pick_rows(run, self.series, others[0]) if others else self.series
        return Components(series) if isinstance(mode, Slice | Seq) else Table(series)

    def attribute(self, run: Context, name: str) -> Value:
        return side_by_side(self.series) if name == "T" else Scalar()

    def method(self, call: Call) -> Value:
        if call.name == "transpose":
            return side_by_side(self.series)
        return Table(self.series) if call.name in ("sum", "mean") else self


def side_by_side(series: Data) -> Table:
    """An array with a column for each mode."""
    return Table(series.mixed())


@dataclass(eq=False)
class Decomposition(Value):
    """A result such as STL's, whose `trend`, `seasonal` and `resid` are each a series."""

    series: Data
    trend: Data | None = None
    """The trend, if it was worked out in another way than the rest."""

    def attribute(self, run: Context, name: str) -> Value:
        part = self.trend if self.trend and name == "trend" else self.series
        return Table(part._replace(frame=None, type=UNKNOWN_TYPE))

    def method(self, call: Call) -> Value:
        return self if call.name == "fit" else Scalar()

    def call(self, call: Call) -> Value:
        """A smoothing spline gives its values when it is called."""
        return Table(self.series)


def several(count: int) -> Shape:
    return lambda series: Seq([Table(series) for _ in range(count)], is_tuple=True)
