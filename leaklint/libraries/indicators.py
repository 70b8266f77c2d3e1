"""Technical indicators of prices. Each is worked out from a window that ends on its own row."""

from __future__ import annotations

from leaklint.interpreter.core import Call, Table, Value, is_table
from leaklint.interpreter.library import Library
from leaklint.libraries.tables import cells, time
from leaklint.trace.kinds import TimeKind
from leaklint.trace.marks import ANY, outside_row


def _indicator(call: Call) -> Value:
    prices = cells.function(call)
    if not is_table(prices) or prices.data.single:
        return prices
    data = prices.data
    trailing = time.moved(call.run, data, -1, 0, TimeKind.WINDOW)
    if data.series or not call.name.startswith("add_"):
        # Which columns of a frame an indicator reads is not known.
        return Table(trailing if data.series else trailing.vector(outside_row(trailing.marks)))
    return Table(data.assign(ANY, outside_row(trailing.marks)))


LIBRARY = Library(
    packages=("talib", "ta", "pandas_ta", "finta", "tulipy"),
    fallback=lambda dotted: _indicator,
)
