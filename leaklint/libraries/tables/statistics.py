"""Statistics: reductions that pool rows, and so learn from them."""

from __future__ import annotations

from leaklint.interpreter import choices, scoring
from leaklint.interpreter.call import Call
from leaklint.interpreter.containers import Seq, pair, strings
from leaklint.interpreter.library import Handler
from leaklint.interpreter.values import Const, Scalar, Table, Value
from leaklint.libraries.common import each
from leaklint.libraries.tables.storing import MISSING
from leaklint.trace.data import Data
from leaklint.trace.facts import (
    Choose,
    Inference,
    Learn,
    LearnKind,
    Prediction,
    Score,
    Spread,
    Stored,
    Timing,
)
from leaklint.trace.marks import (
    ANY,
    Flag,
    Marks,
    Origin,
    detached,
    has,
    keep,
    only,
    pooled,
    without,
)
from leaklint.trace.rows import Rows, Source

WHAT = {
    **each("mean nanmean average avg fmean", "the mean"),
    **each("median nanmedian", "the median"),
    **each("mode", "the commonest value"),
    **each("std nanstd stdev stddev var nanvar variance mad sem ptp iqr", "the spread"),
    **each("min amin nanmin", "the minimum"),
    **each("max amax nanmax", "the maximum"),
    **each("quantile percentile nanpercentile nanquantile approxQuantile", "a quantile"),
    **each("sum nansum prod", "a total"),
    **each("count size len nunique n_unique value_counts bincount", "a count"),
    **each("corr corrwith cov corrcoef", "a correlation"),
    **each("svd", "the projection"),
    **each("skew kurt kurtosis describe", "a summary"),
    **each("idxmax idxmin argmax argmin nanargmax nanargmin", "the extreme row"),
}
BEST = frozenset(["min", "amin", "nanmin", "max", "amax", "nanmax", "nlargest", "nsmallest"])
RANKS = frozenset(["sort_values", "sort", "nlargest", "nsmallest"])
WHICH_IS_BEST = frozenset(
    ["idxmax", "idxmin", "argmax", "argmin", "nanargmax", "nanargmin", "argsort"]
)


def _where_present(data: Data) -> Data:
    """A statistic of one column learns nothing from rows on which it was blanked out."""
    for flag in only(Flag, data.marks) if data.series else ():
        if flag.value is None and (rows := data.rows.without(flag.rows)):
            data = data._replace(rows=rows)
    return data


def learn(
    call: Call,
    data: Data,
    what: str,
    *,
    by: frozenset[str] | None = None,
    kind: LearnKind = "statistic",
    subject: str | None = None,
) -> Learn:
    run, data = call.run, _where_present(data)
    name = run.words(call.node) if call.node else call.name
    subject = subject or (call.receiver_words if call.receiver else call.words(0))
    fact = Learn(run.site, kind, data, name, subject, what, by=by or data.by, certain=data.certain)
    return run.trace.add(fact)


def of_scores(call: Call, marks: Marks) -> Marks:
    """What a reduction of some scores depends on."""
    if call.name in RANKS and call.const(0) != 1:
        return marks | choices.rank(call, marks)
    if call.name in BEST:
        return marks | choices.pick(call, marks)
    if call.name in WHICH_IS_BEST:
        return without(Score, marks) | choices.pick(call, marks)
    scores = tuple(only(Score, marks))
    if call.name == "sem":
        call.run.trace.add(Inference(call.run.site, scores, "given a standard error"))
    elif WHAT.get(call.name) == "the spread":
        return marks | {Spread(call.run.site, scores)}
    return marks


def scalar_statistic(call: Call) -> Value:
    assert call.receiver is not None
    marks = call.receiver.marks | call.marks
    return Scalar(of_scores(call, marks) if has(Score, marks) else marks)


def across_rows(axis: Value | None) -> bool:
    """Whether an `axis` argument surely makes a reduction run down the rows."""
    if isinstance(axis, Seq):
        return any(across_rows(item) for item in axis.items)
    return axis is None or (isinstance(axis, Const) and axis.value in (0, "index", "rows"))


def statistic(call: Call) -> Value:
    data = call.table.data
    marks = data.marks
    if has(Score, marks):
        return Scalar(of_scores(call, detached(marks)))
    takes_first = WHAT.get(call.name) in ("a quantile", "a correlation")
    axis = call.get(1 if takes_first else 0, "axis", "dim")
    if data.single or not across_rows(None if WHAT.get(call.name) == "a correlation" else axis):
        return Table(data.vector(marks | detached(call.marks)))
    if has(Prediction, marks) and data.series:
        return Table(data) if axis else Scalar(keep(Choose, marks))
    if data.name == MISSING or (has(Timing, marks) and data.series):
        return Scalar(key=hash((call.name, data.rows, marks, call.key)))
    fact = learn(call, data, WHAT.get(call.name, "a statistic"))
    if WHAT.get(call.name) == "a correlation":
        fact.target = call.data(0) or (None if data.series else data)
    # A summary of many columns is later used column by column, so it must not mix their marks.
    of_one = data.series or (data.rest is None and len(data.columns) == 1)
    found = pooled(marks, fact) if of_one and not fact.target else frozenset([fact])
    found = without((Stored, Timing), found)
    return Scalar(found | detached(call.marks), hash((call.name, data.rows, marks, call.key)))


def aggregate(call: Call, data: Data, keys: Data | None, fact: Learn) -> Data:
    """A table with a row for each group: the keys, and then a statistic of each column."""
    source = Source(call.run.site, "an aggregate", aggregate=True)
    table = data.each(lambda marks: without(Timing, pooled(marks, fact))).as_table()
    key_marks = keys.columns if keys else {}
    dated = any(has(Timing, marks) for marks in key_marks.values())
    columns = {
        **{name: keep(Timing, m) | {Origin(source, name)} for name, m in key_marks.items()},
        **{name: m for name, m in table.columns.items() if name not in key_marks},
    }
    history = keep(Timing, data.history) if dated else frozenset()
    return Data(Rows.of(source), columns, table.rest, history, complete=False, frame=True)


def value_counts(call: Call) -> Value:
    data = call.table.data
    if data.single or data.name == MISSING:
        return Scalar()
    keys = frozenset([data.name or ANY] if data.series else strings(call.get(0, "subset"))[0])
    fact = learn(call, data, "a count", by=keys | (data.by or frozenset()))
    return Table(aggregate(call, data.vector(frozenset()), None, fact).vector(frozenset([fact])))


def whole_column(what: str, kind: LearnKind = "statistic", *, default_axis: int = 0) -> Handler:
    """A function such as `zscore`, which learns from a table and applies the result at once."""

    def handle(call: Call) -> Value:
        value = call.receiver or (call.values[0] if call.values else None)
        data = value.as_data() if value else None
        if data is None:
            return Scalar(call.marks)
        if data.single or not across_rows(call.get(None, "axis") or Const(default_axis)):
            return Table(data.plus(frozenset()))
        if has((Prediction, Score), data.marks) and data.series:
            return Table(data)
        fact = learn(call, data, what, kind=kind)
        fact.applied = fact.site
        return Table(data.plus(frozenset([fact])))

    return handle


def with_fitted_value(handler: Handler) -> Handler:
    """For a function that returns what it fitted next to the transformed table."""

    def handle(call: Call) -> Value:
        result = handler(call)
        return pair(result, Scalar(keep(Learn, result.marks)))

    return handle


def as_function(handler: Handler) -> Handler:
    """`np.mean(x)` from the model of `x.mean()`."""

    def handle(call: Call) -> Value:
        value = call.get(0, "a", "x", "data", "input")
        if value is None:
            return Scalar(call.marks)
        marks = value.marks
        if has(Score, marks) or not (data := _table_in(value)):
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
    if isinstance(value, Seq) and has(Prediction, value.marks):
        # Several models' predictions for the same rows, about to be averaged or voted on.
        first = next(c for c in value.children() if isinstance(c, Table))
        return first.data.vector(value.marks)
    return value.as_data()
