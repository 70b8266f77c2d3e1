"""Plotting libraries. A plot shows scores, but only its text reports the best one as a figure."""

from __future__ import annotations

from leaklint.interpreter.core import Call, Context, Elements, Scalar, Value, is_table
from leaklint.interpreter.library import Library, takes
from leaklint.libraries.common import each
from leaklint.libraries.tables import files
from leaklint.libraries.tables.types import PANDAS, giving
from leaklint.trace.facts import Choose, Score
from leaklint.trace.marks import NO_MARKS, select_marks

_METHODS = "plot hist boxplot bar barh line scatter"


class Figure(Value):
    """A figure, or any part of one."""

    def attribute(self, run: Context, name: str) -> Value:
        return self

    def item(self, run: Context, key: Value) -> Value:
        return self

    def elements(self, run: Context) -> Elements:
        return Elements((), self)

    def method(self, call: Call) -> Value:
        return plot(call)


def plot(call: Call) -> Value:
    for table in filter(is_table, (call.receiver, *call.values)):
        for side in table.data.rows.sides:
            side.cut.plotted = True
    if call.run.trace.count(Score) and not call.name.endswith(("lim", "ticks")):
        values = [*call.values, *([call.receiver] if call.receiver else ())]
        texts = (v.marks for v in values if isinstance(v, Scalar) and v.text is not None)
        drawn = (select_marks(Score, value.marks) for value in values)
        call.run.show(select_marks((Score, Choose), NO_MARKS.union(*texts, *drawn)))
    return Figure()


LIBRARY = Library(
    packages=("matplotlib", "seaborn", "plotly", "pylab", "altair", "bokeh", "missingno", "shap"),
    aliases={"plt": "matplotlib.pyplot", "sns": "seaborn"},
    calls={
        "seaborn.load_dataset": takes("name as path", giving(PANDAS, files.reader(frame=True))),
        "imread": takes("fname as path", files.reader(frame=None)),
    },
    fallback=lambda dotted: plot,
    table_methods=each("plot hist boxplot", plot),
    scalar_methods=each(_METHODS, plot),
)
