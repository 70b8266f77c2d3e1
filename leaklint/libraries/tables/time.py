"""Dates, lags and windows."""

from __future__ import annotations

from dataclasses import dataclass, replace

from leaklint.interpreter.core import Call, Const, Context, Scalar, Table, Value
from leaklint.interpreter.lists import Seq
from leaklint.interpreter.values import text_of
from leaklint.libraries import column_names
from leaklint.libraries.tables import selecting
from leaklint.libraries.tables.statistics import across_rows
from leaklint.trace.data import Data
from leaklint.trace.facts import Split
from leaklint.trace.kinds import CutKind, LeadKind, Order, RowEffect, TimeKind
from leaklint.trace.marks import (
    ANY,
    Marks,
    has_mark,
    list_marks,
    select_marks,
    shift_origins,
    source_columns,
)
from leaklint.trace.rows import Rows, Source
from leaklint.trace.table_facts import Lead, Reorder, RowOrder, Timing

FAR = 1000
"""Stands for a number of rows that is not known."""

_FILLED_FORWARD = "filled forward"
"""On a column in which only the first rows can still have gaps."""
_BACKWARD = ("bfill", "backfill", "nearest")

CALENDAR_PARTS = frozenset(
    [
        "year",
        "month",
        "day",
        "hour",
        "minute",
        "week",
        "weekday",
        "dayofweek",
        "day_of_week",
        "dayofyear",
        "day_of_year",
        "quarter",
        "weekofyear",
    ]
)


def column_of(data: Data) -> str | None:
    """The name by which a date column is known."""
    dates = [timing.column for timing in list_marks(Timing, data.marks) if timing.column]
    found = sorted(
        (n for n in source_columns(data.marks) if ANY not in n),
        key=lambda name: (not column_names.is_date(name), name),
    )
    own = [data.name] if data.name and ANY not in data.name else []
    return next(iter([*dates, *found, *own]), None)


def timed(run: Context, data: Data, kind: TimeKind) -> Data:
    timing = Timing(run.site, kind, column_of(data))
    return data.plus(frozenset([timing]))


def to_dates(call: Call) -> Value:
    value = call.receiver or call.get("value") or call.get(0)
    if not isinstance(value, Table):
        return value if isinstance(value, Scalar) else Scalar(call.marks)
    data = value.data
    column = data if data.series and not data.positions else data.vector(data.marks)
    return Table(timed(call.run, column, TimeKind.DATE))


def holds_dates(run: Context, column: Data) -> bool:
    name = column.name or ""
    dated = any(timing.kind == TimeKind.DATE for timing in list_marks(Timing, column.marks))
    return dated or name in run.trace.hints.time_columns or column_names.is_date(name)


def cut_from_date(run: Context, data: Data) -> Data:
    """A piece of text taken from a column; of a date, that is a calendar feature."""
    dated = data.series and data.name is not None and column_names.is_date(data.name)
    return (
        timed(run, data, TimeKind.CALENDAR) if dated and not has_mark(Timing, data.marks) else data
    )


def with_index(run: Context, data: Data, index: Data) -> Data:
    if not any(timing.kind == TimeKind.DATE for timing in list_marks(Timing, index.marks)):
        return data.indexed_by(None)
    return indexed_by_date(data, Timing(run.site, TimeKind.INDEX, column_of(index)))


def indexed_by_date(data: Data, timing: Timing) -> Data:
    return data.on(data.rows, [timing]).indexed_by(timing)


def _newest_first(data: Data) -> bool:
    return any(order.how == Order.DESCENDING for order in list_marks(Reorder, data.history))


def moved(
    run: Context, data: Data, first: int, last: int, kind: TimeKind, known: bool = True
) -> Data:
    """Each value now comes from the rows `first` to `last` away; a positive distance is later."""
    if _newest_first(data):
        first, last = -last, -first
    by = data.by or frozenset()
    added: set[Timing | Lead] = {Timing(run.site, kind, by=by)}
    if last > 0:
        steps = last if known else None
        added.add(
            Lead(
                run.site,
                LeadKind.WINDOW if kind == TimeKind.WINDOW else LeadKind.SHIFT,
                steps,
                data.marks,
                by,
            )
        )

    def move(marks: Marks) -> Marks:
        shifted = shift_origins(marks, first, last)
        # Lagging a lead far enough brings it back into the past.
        undone = [lead for lead in list_marks(Lead, marks) if lead.steps and lead.steps + last <= 0]
        return shifted.difference(undone).union(added)

    return data.each(move)._replace(by=None)


def distance(value: Value | None, default: int) -> tuple[int, bool]:
    """A number of rows, and whether more than its sign is known."""
    if value is None:
        return default, True
    if isinstance(value, Const) and isinstance(value.value, int):
        return value.value, True
    return (-1 if isinstance(value, Scalar) and value.negative else 1), False


def shift(call: Call) -> Value:
    data = call.table.data
    if not across_rows(call.get("axis")) or data.single:
        return Table(data)
    periods = call.get("periods")
    if not isinstance(periods, Seq):
        return Table(_lagged(call.run, data, periods))
    # A list of periods gives a column for each, such as `price_1` and `price_-1`.
    table, result = data.as_table(), data.as_table().select(())
    for period in periods.children():
        lagged, suffix = _lagged(call.run, table, period), f"_{text_of(period)}"
        for name, marks in (*lagged.columns.items(), (ANY, lagged.rest)):
            result = result if marks is None else result.assign(name + suffix, marks)
    return Table(result)


def _lagged(run: Context, data: Data, periods: Value | None) -> Data:
    steps, known = distance(periods, 1)
    return moved(run, data, -steps, -steps, TimeKind.LAG, known)


def padded(run: Context, data: Data, *, in_front: bool) -> Data | None:
    """A column that lost rows at one end and is filled up at the other is shifted.

    `[0, *x[:-1]]` is a lag, and `[*x[1:], 0]` holds the next row.
    """
    for side in data.rows.sides if data.series and not data.positions else ():
        bound = side.cut.bound
        if side.cut.kind != CutKind.POSITION or not isinstance(bound, int):
            continue
        if (side.number, bound < 0) == (int(not in_front), in_front) and abs(bound) < FAR:
            cuts = (split for split in list_marks(Split, data.history) if split.cut is side.cut)
            history = data.history.difference(cuts)
            whole = data._replace(rows=data.rows.across(side.cut), history=history)
            return moved(run, whole, bound, bound, TimeKind.LAG)
    return None


def difference(call: Call) -> Value:
    data = call.table.data
    if not across_rows(call.get("axis")) or data.single:
        return Table(data)
    steps, known = distance(call.get("periods"), 1)
    return Table(moved(call.run, data, min(-steps, 0), max(-steps, 0), TimeKind.LAG, known))


def running(call: Call) -> Value:
    if not across_rows(call.get("axis")):
        return Table(call.table.data)
    first, last = (0, FAR) if call.const("reverse") is True else (-FAR, 0)
    return Window(call.table.data, first, last, known=False, ordered=False).method(call)


def forward_fill(call: Call) -> Data:
    data = call.table.data
    if not across_rows(call.get("axis")):
        return data
    limit = call.get("limit")
    all_gaps = limit is None or (isinstance(limit, Scalar) and limit.size == data.rows)
    return data.plus(frozenset([_FILLED_FORWARD])) if all_gaps else data


def back_fill(call: Call) -> Data:
    data = call.table.data
    if _newest_first(data) or not across_rows(call.get("axis")):
        return data
    columns = [marks for marks in (*data.columns.values(), data.rest) if marks]
    if columns and all(_FILLED_FORWARD in marks for marks in columns):
        return data
    # The gaps at the start of a lag or a window are the ones that such a fill is there for.
    if data.series and any(
        t.kind in (TimeKind.LAG, TimeKind.WINDOW) for t in list_marks(Timing, data.marks)
    ):
        return data
    lead = Lead(call.run.site, LeadKind.FILL, None, data.marks, data.by or frozenset())
    return data.plus(frozenset([lead]))


@dataclass(eq=False)
class Window(Value):
    """`rolling`, `expanding` or `ewm`, waiting for its statistic."""

    data: Data
    first: int
    last: int
    known: bool = True
    ordered: bool = True

    def item(self, run: Context, key: Value) -> Value:
        return replace(self, data=selecting.pick_columns(run, self.data, key))

    def attribute(self, run: Context, name: str) -> Value:
        return self.item(run, Const(name))

    def method(self, call: Call) -> Value:
        if self.data.single:
            return Table(self.data)
        looks_ahead = self.first < 0 if _newest_first(self.data) else self.last > 0
        if not self.ordered and not looks_ahead:
            first, last = sorted((-abs(self.first), -abs(self.last)))
            return Table(self.data.each(lambda m: shift_origins(m, first, last))._replace(by=None))
        return Table(moved(call.run, self.data, self.first, self.last, TimeKind.WINDOW, self.known))


def rolling(call: Call) -> Value:
    data = call.table.data
    size = call.get("window")
    width, known = distance(size, 2)
    width = max(width, 1) if known else 3
    if isinstance(size, ForwardWindow):
        return Window(data, 0, (size.width or 2) - 1, size.width is not None)
    if call.const("center") is True:
        return Window(data, -(width // 2), (width - 1) // 2, known)
    if call.const("closed") in ("left", "neither", "none"):
        return Window(data, -width, -1)
    return Window(data, 1 - width, 0)


def rolled(call: Call) -> Value:
    """A window and its statistic in one call, such as `rolling_mean`."""
    return rolling(call).method(call)


class ForwardWindow(Value):
    def __init__(self, call: Call) -> None:
        width = call.const("window_size")
        self.width = width if isinstance(width, int) else None


def expanding(call: Call) -> Value:
    """Expanding means also serve to encode categories in any order, so they are no sign of time."""
    return Window(call.table.data, -FAR, 0, known=False, ordered=call.name == "ewm")


@dataclass(eq=False)
class Resampled(Value):
    data: Data

    def item(self, run: Context, key: Value) -> Value:
        return Resampled(selecting.pick_columns(run, self.data, key))

    def attribute(self, run: Context, name: str) -> Value:
        return self.item(run, Const(name))

    def method(self, call: Call) -> Value:
        data = resampled(call.run, self.data)
        fills_back = call.name in _BACKWARD or call.const(0, "method") in _BACKWARD
        return Table(back_fill(call.with_args().to(Table(data))) if fills_back else data)


def resampled(run: Context, data: Data) -> Data:
    history = select_marks(Timing, data.history) | {Timing(run.site, TimeKind.RESAMPLED)}
    rows = Rows.of(Source(run.site, "a resampled series"))
    order = RowOrder(dated_index=data.row_order.dated_index)
    return _with_gaps(data)._replace(rows=rows, history=history, by=None, row_order=order)


def _with_gaps(data: Data) -> Data:
    return data.each(lambda marks: marks - {_FILLED_FORWARD})


def gaps_filled(call: Call, data: Data) -> Data:
    """The new rows of `asfreq` or `reindex`, which a `method` may fill from later ones."""
    data, fills_back = _with_gaps(data), call.const("method") in _BACKWARD
    return back_fill(call.with_args().to(Table(data))) if fills_back else data


def at_frequency(call: Call) -> Value:
    site, data = call.run.site, call.table.data
    data = data.on(data.rows, [Timing(site, TimeKind.RESAMPLED)]).after(site, RowEffect.FILTERED)
    return Table(gaps_filled(call, data))
