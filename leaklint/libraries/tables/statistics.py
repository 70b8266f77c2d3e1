"""Statistics: reductions that pool rows, and so learn from them."""

from __future__ import annotations

from leaklint.interpreter import choices, scoring
from leaklint.interpreter.call import Call
from leaklint.interpreter.containers import Seq, pair, strings
from leaklint.interpreter.library import Handler
from leaklint.interpreter.values import Const, Scalar, Table, Value
from leaklint.libraries.common import each
from leaklint.trace.data import Data
from leaklint.trace.facts import Choose, Inference, Learn, Prediction, Score, Spread, Stored, Timing
from leaklint.trace.kinds import Content, LearnKind, Statistic
from leaklint.trace.marks import (
    ANY,
    Flag,
    Marks,
    Origin,
    has_mark,
    list_marks,
    outside_row,
    pooled_by,
    remove_marks,
    select_marks,
)
from leaklint.trace.rows import Rows, Source

STATISTICS = {
    **each("mean nanmean average avg fmean", Statistic.MEAN),
    **each("median nanmedian", Statistic.MEDIAN),
    **each("mode", Statistic.MODE),
    **each("std nanstd stdev stddev var nanvar variance mad sem ptp iqr", Statistic.SPREAD),
    **each("min amin nanmin", Statistic.MINIMUM),
    **each("max amax nanmax", Statistic.MAXIMUM),
    **each("quantile percentile nanpercentile nanquantile approxQuantile", Statistic.QUANTILE),
    **each("sum nansum prod", Statistic.TOTAL),
    **each("count size len nunique n_unique value_counts bincount", Statistic.COUNT),
    **each("corr corrwith cov corrcoef", Statistic.CORRELATION),
    **each("svd", Statistic.PROJECTION),
    **each("skew kurt kurtosis describe", Statistic.SUMMARY),
    **each("idxmax idxmin argmax argmin nanargmax nanargmin", Statistic.EXTREME_ROW),
}
BEST = frozenset(["min", "amin", "nanmin", "max", "amax", "nanmax", "nlargest", "nsmallest"])
RANKS = frozenset(["sort_values", "sort", "nlargest", "nsmallest"])
WHICH_IS_BEST = frozenset(
    ["idxmax", "idxmin", "argmax", "argmin", "nanargmax", "nanargmin", "argsort"]
)


def _where_present(data: Data) -> Data:
    """A statistic of one column learns nothing from rows on which it was blanked out."""
    for flag in list_marks(Flag, data.marks) if data.series else ():
        if flag.value is None and (rows := data.rows.without(flag.rows)):
            data = data._replace(rows=rows)
    return data


def learn(
    call: Call,
    data: Data,
    what: str,
    *,
    by: frozenset[str] | None = None,
    kind: LearnKind = LearnKind.STATISTIC,
    subject: str | None = None,
) -> Learn:
    run, data = call.run, _where_present(data)
    name = run.words(call.node) if call.node else call.name
    subject = subject or (call.receiver_words if call.receiver else call.words(0))
    fact = Learn(run.site, kind, data, name, subject, what, by=by or data.by, certain=data.certain)
    fact.statistic = what if isinstance(what, Statistic) else None
    return run.trace.add(fact)


def of_scores(call: Call, marks: Marks) -> Marks:
    """What a reduction of some scores depends on."""
    if call.name in RANKS and call.const(0) != 1:
        return marks | choices.rank(call, marks)
    if call.name in BEST:
        return marks | choices.pick(call, marks)
    if call.name in WHICH_IS_BEST:
        return remove_marks(Score, marks) | choices.pick(call, marks)
    scores = tuple(list_marks(Score, marks))
    if call.name == "sem":
        call.run.trace.add(Inference(call.run.site, scores, "given a standard error"))
    elif STATISTICS.get(call.name) == Statistic.SPREAD:
        return marks | {Spread(call.run.site, scores)}
    return marks


def scalar_statistic(call: Call) -> Value:
    assert call.receiver is not None
    marks = call.receiver.marks | call.marks
    return Scalar(of_scores(call, marks) if has_mark(Score, marks) else marks)


def across_rows(axis: Value | None) -> bool:
    """Whether an `axis` argument surely makes a reduction run down the rows."""
    if isinstance(axis, Seq):
        return any(across_rows(item) for item in axis.items)
    return axis is None or (isinstance(axis, Const) and axis.value in (0, "index", "rows"))


def statistic(call: Call) -> Value:
    data = call.table.data
    marks = data.marks
    if has_mark(Score, marks):
        return Scalar(of_scores(call, outside_row(marks)))
    takes_first = STATISTICS.get(call.name) in (Statistic.QUANTILE, Statistic.CORRELATION)
    axis = call.get(1 if takes_first else 0, "axis", "dim")
    if data.single or not across_rows(
        None if STATISTICS.get(call.name) == Statistic.CORRELATION else axis
    ):
        return Table(data.vector(marks | outside_row(call.marks)))
    if has_mark(Prediction, marks) and data.series:
        return Table(data) if axis else Scalar(select_marks(Choose, marks))
    if data.content == Content.MISSING_MASK or (has_mark(Timing, marks) and data.series):
        return Scalar(key=hash((call.name, data.rows, marks, call.key)))
    fact = learn(call, data, STATISTICS.get(call.name, Statistic.OTHER))
    if STATISTICS.get(call.name) == Statistic.CORRELATION:
        fact.target = call.data(0) or (None if data.series else data)
    # A summary of many columns is later used column by column, so it must not mix their marks.
    of_one = data.series or (data.rest is None and len(data.columns) == 1)
    found = pooled_by(marks, fact) if of_one and not fact.target else frozenset([fact])
    found = remove_marks((Stored, Timing), found)
    return Scalar(found | outside_row(call.marks), hash((call.name, data.rows, marks, call.key)))


def aggregate(call: Call, data: Data, keys: Data | None, fact: Learn) -> Data:
    """A table with a row for each group: the keys, and then a statistic of each column."""
    source = Source(call.run.site, "an aggregate", aggregate=True)
    table = data.each(lambda marks: remove_marks(Timing, pooled_by(marks, fact))).as_table()
    key_marks = keys.columns if keys else {}
    dated = any(has_mark(Timing, marks) for marks in key_marks.values())
    columns = {
        **{name: select_marks(Timing, m) | {Origin(source, name)} for name, m in key_marks.items()},
        **{name: m for name, m in table.columns.items() if name not in key_marks},
    }
    history = select_marks(Timing, data.history) if dated else frozenset()
    return Data(Rows.of(source), columns, table.rest, history, complete=False, frame=True)


def value_counts(call: Call) -> Value:
    data = call.table.data
    if data.single or data.content == Content.MISSING_MASK:
        return Scalar()
    keys = frozenset([data.name or ANY] if data.series else strings(call.get(0, "subset"))[0])
    fact = learn(call, data, Statistic.COUNT, by=keys | (data.by or frozenset()))
    return Table(aggregate(call, data.vector(frozenset()), None, fact).vector(frozenset([fact])))


def whole_column(
    what: str, kind: LearnKind = LearnKind.STATISTIC, *, default_axis: int = 0
) -> Handler:
    """A function such as `zscore`, which learns from a table and applies the result at once."""

    def handle(call: Call) -> Value:
        value = call.receiver or (call.values[0] if call.values else None)
        data = value.as_data() if value else None
        if data is None:
            return Scalar(call.marks)
        if data.single or not across_rows(call.get(None, "axis") or Const(default_axis)):
            return Table(data.plus(frozenset()))
        if has_mark((Prediction, Score), data.marks) and data.series:
            return Table(data)
        fact = learn(call, data, what, kind=kind)
        fact.applied = fact.site
        return Table(data.plus(frozenset([fact])))

    return handle


def with_fitted_value(handler: Handler) -> Handler:
    """For a function that returns what it fitted next to the transformed table."""

    def handle(call: Call) -> Value:
        result = handler(call)
        return pair(result, Scalar(select_marks(Learn, result.marks)))

    return handle


def as_function(handler: Handler) -> Handler:
    """`np.mean(x)` from the model of `x.mean()`."""

    def handle(call: Call) -> Value:
        value = call.get(0, "a", "x", "data", "input")
        if value is None:
            return Scalar(call.marks)
        marks = value.marks
        if has_mark(Score, marks) or not (data := _table_in(value)):
            return scalar_statistic(call.as_method(value))
        if call.name in ("corrcoef", "cov") and scoring.meets_labels(call.args):
            return Scalar(scoring.grade(call.run, call.marks))
        if isinstance(value, Seq) and value.lists_columns and call.const(1, "axis") != 1:
            return Table(data.vector(data.marks))
        table = Table(data)
        method = call.as_method(table)
        method.kwargs = {k: v for k, v in call.kwargs.items() if v is not value}
        return handler(method)

    return handle


def _table_in(value: Value) -> Data | None:
    if isinstance(value, Seq) and not any(isinstance(c, Table) for c in value.children()):
        return value.as_data() if value.holds_rows else None
    if isinstance(value, Seq) and has_mark(Prediction, value.marks):
        # Several models' predictions for the same rows, about to be averaged or voted on.
        first = next(c for c in value.children() if isinstance(c, Table))
        return first.data.vector(value.marks)
    return value.as_data()
