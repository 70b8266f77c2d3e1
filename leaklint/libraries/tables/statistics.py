"""Statistics: reductions that pool rows, and so learn from them."""

from __future__ import annotations

import ast

from leaklint.interpreter.alternatives import tables_in
from leaklint.interpreter.core import Call, Const, Context, Handler, Scalar, Table, Value
from leaklint.interpreter.lists import Seq, pair, strings
from leaklint.libraries.common import each
from leaklint.libraries.roles import choices, scoring
from leaklint.trace.data import Data, Opened, Varies
from leaklint.trace.facts import Inference, Learn, Prediction, Score, Spread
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
from leaklint.trace.node import FrozenDict
from leaklint.trace.rows import Rows, Source
from leaklint.trace.table_facts import Lead, Stored, Timing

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
_UNINFORMATIVE = (Content.MISSING_MASK, Content.COEFFICIENTS)
RANKS = frozenset(["sort_values", "sort", "nlargest", "nsmallest"])
WHICH_IS_BEST = frozenset(
    ["idxmax", "idxmin", "argmax", "argmin", "nanargmax", "nanargmin", "argsort"]
)


class Described(Scalar):
    """What `describe` gives. Which columns it covers depends only on their types."""

    def attribute(self, run: Context, name: str) -> Value:
        return Scalar() if name == "columns" else super().attribute(run, name)


def _where_present(data: Data) -> Data:
    """A statistic of one column learns nothing from rows on which it was blanked out."""
    for flag in list_marks(Flag, data.marks) if data.series else ():
        if flag.value is None and (rows := data.rows.without(flag.rows)):
            data = data._replace(rows=rows)
    return data


def _record_loop(run: Context, data: Data, depth: int = 0) -> Varies | None:
    """The loop over records whose current one holds all of `data`.

    That is so for a table that is an element of a list, such as the atoms of one molecule, and for
    a list that each pass makes anew, such as the prices in one basket. `depth` is that list's.
    """
    opened = [mark.loop for mark in list_marks(Opened, data.marks) if mark.loop.running]
    if opened and data.rows.source.assumed:
        # The signal in `signal, rate = load(path)`.
        return opened[-1]
    for number, loop in enumerate(run.loops):
        held = [
            part for part in tables_in(run.records.get(loop)) if not (part.positions or part.by)
        ]
        if number < depth and (held or loop.row):
            return loop
        if any(not part.single and part.rows == data.rows for part in held):
            return loop
    return None


def learn(
    call: Call,
    data: Data,
    what: str,
    *,
    by: frozenset[str] | None = None,
    kind: LearnKind = LearnKind.STATISTIC,
    subject: str | None = None,
    target: Data | None = None,
) -> Learn:
    run, data = call.run, _where_present(data)
    name = run.words(call.node) if call.node else call.name
    subject = subject or (call.receiver_words if call.receiver else call.words("table"))
    fact = Learn(
        *(run.site, kind, data, name, subject, what),
        target=target,
        by=by or data.by,
        certain=data.certain,
        statistic=what if isinstance(what, Statistic) else None,
        within=_record_loop(run, data),
    )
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


def type_test(left: Value, right: Value) -> Value | None:
    """A column's range or its texts' length, against a constant, tells what type of column it is.

    That is the same on any part of the rows, so `col.max() <= 1` learns nothing.
    """
    figure, bound = (right, left) if isinstance(left, Const) else (left, right)
    if not (isinstance(figure, Scalar) and isinstance(bound, Const)):
        return None
    learns = list_marks(Learn, figure.marks)
    types = [learn for learn in learns if _tells_type(learn)]
    if not types:
        return None
    left_over = remove_marks(Origin, figure.marks).difference(types)
    return Scalar(left_over | bound.marks)


def _tells_type(learn: Learn) -> bool:
    is_range = learn.statistic in (Statistic.MINIMUM, Statistic.MAXIMUM) and not learn.by
    return is_range or learn.data.content == Content.LENGTHS


def across_rows(axis: Value | None) -> bool:
    """Whether an `axis` argument surely makes a reduction run down the rows."""
    if isinstance(axis, Seq):
        return any(across_rows(item) for item in axis.items)
    return axis is None or (isinstance(axis, Const) and axis.value in (0, "index", "rows"))


def is_per_row(data: Data) -> bool:
    """Whether a table holds an error for each scored row, rather than a figure for each model."""
    scores = list_marks(Score, data.marks)
    return bool(scores) and all(score.rows.sources & data.rows.sources for score in scores)


def statistic(call: Call) -> Value:
    data = call.table.data
    marks = data.marks
    if has_mark(Score, marks):
        if is_per_row(data) and not across_rows(call.get("axis")):
            return Table(data.vector(marks))
        return Scalar(of_scores(call, outside_row(marks)))
    what, axis = STATISTICS.get(call.name, Statistic.OTHER), call.get("axis")
    if data.single or not across_rows(None if what == Statistic.CORRELATION else axis):
        return Table(data.vector(marks | outside_row(call.marks)))
    if has_mark(Prediction, marks) and data.series:
        return Table(data) if axis else Scalar(scoring.left_in_summary(marks | call.marks, data))
    if data.content in _UNINFORMATIVE or (has_mark(Timing, marks) and data.series):
        return Scalar(key=hash((call.name, data.rows, marks, call.key)))
    other = call.data("other") or (None if data.series else data)
    fact = learn(call, data, what, target=other if what == Statistic.CORRELATION else None)
    # A summary of many columns is later used column by column, so it must not mix their marks.
    of_one = data.series or (data.rest is None and len(data.columns) == 1)
    found = pooled_by(marks, fact) if of_one and not fact.target else frozenset([fact])
    found = remove_marks((Stored, Timing, Lead), found)
    kind = Described if what == Statistic.SUMMARY else Scalar
    return kind(found | outside_row(call.marks), hash((call.name, data.rows, marks, call.key)))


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
    return Data(
        Rows.of(source),
        FrozenDict(columns),
        table.rest,
        history,
        complete=False,
        frame=True,
        type=data.type,
    )


def value_counts(call: Call) -> Value:
    data = call.table.data
    if data.single or data.content == Content.MISSING_MASK:
        return Scalar()
    keys = frozenset([data.name or ANY] if data.series else strings(call.get("subset"))[0])
    fact = learn(call, data, Statistic.COUNT, by=keys | (data.by or frozenset()))
    return Table(aggregate(call, data.vector(frozenset()), None, fact).vector(frozenset([fact])))


def whole_column(what: str, kind: LearnKind = LearnKind.STATISTIC) -> Handler:
    """A function such as `zscore`, which learns from a table and applies the result at once."""

    def handle(call: Call) -> Value:
        value = call.receiver or call.get("table") or call.get(0)
        data = value.as_data() if value else None
        if data is None:
            return Scalar(call.marks)
        if data.single or not across_rows(call.get("axis")):
            return Table(data.plus(frozenset()))
        if has_mark((Prediction, Score), data.marks) and data.series:
            return Table(data)
        fact = learn(call, data, what, kind=kind)
        return Table(data.plus(call.run.applied(frozenset([fact]))))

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
        value = call.get("table")
        if value is None:
            return Scalar(call.marks)
        if STATISTICS.get(call.name) == Statistic.MAXIMUM and _lists_lengths(value):
            # The longest sample only says how far to pad the others.
            return Scalar()
        marks = value.marks
        if has_mark(Score, marks) or not (data := _table_in(value)):
            return scalar_statistic(call.as_method(value))
        if call.name in ("corrcoef", "cov") and scoring.meets_labels(call.args):
            return Scalar(scoring.grade(call.run, call.values))
        if isinstance(value, Seq) and value.lists_columns and call.const("axis") != 1:
            return Table(data.vector(data.marks))
        result = handler(call.as_method(Table(data)))
        if isinstance(value, Seq) and (loop := _record_loop(call.run, data, value.loops)):
            for fact in list_marks(Learn, result.marks - marks):
                fact.within = loop
        return result

    return handle


def _lists_lengths(value: Value) -> bool:
    key = value.more.key if isinstance(value, Seq) and value.more else None
    return type(key) is tuple and len(key) > 1 and key[0] in ("size", "length")


def _table_in(value: Value) -> Data | None:
    if isinstance(value, Seq) and not any(isinstance(c, Table) for c in value.children()):
        return value.as_data() if value.holds_rows else None
    if isinstance(value, Seq) and has_mark(Prediction, value.marks):
        # Several models' predictions for the same rows, about to be averaged or voted on.
        first = next(c for c in value.children() if isinstance(c, Table))
        return first.data.vector(value.marks)
    return value.as_data()


def tally(run: Context, keys: Data, value: Value, depth: int) -> Scalar:
    """`totals[key] += ...` in a loop over rows is a statistic for each key."""
    what = Statistic.TOTAL if has_mark(Origin, value.marks) else Statistic.COUNT
    by = frozenset([keys.name or ANY])
    rows = keys._replace(single=False)
    statement = run.site.statement
    entry = statement.targets[0] if isinstance(statement, ast.Assign) else None
    entry = statement.target if isinstance(statement, ast.AugAssign) else entry
    learn = Learn(
        run.site,
        LearnKind.STATISTIC,
        rows,
        run.words(entry.value) if isinstance(entry, ast.Subscript) else "",
        "",
        what,
        by=by,
        certain=keys.certain,
        statistic=what,
        within=_record_loop(run, rows, depth),
    )
    return Scalar(pooled_by(remove_marks(Varies, value.marks), run.trace.add(learn)))


def ranking(call: Call, marks: Marks) -> Marks:
    """A ranking by tallies stands for them all, since it is the line that picks what is kept."""
    tallies = [fact for fact in list_marks(Learn, marks) if fact.by and not fact.subject]
    if not tallies or any(fact.rows != tallies[0].rows for fact in tallies):
        return marks
    fact = learn(call, tallies[0].data, "the ranking", subject=tallies[0].name)
    fact.within = tallies[0].within
    return remove_marks(Origin, marks).difference(tallies) | {fact}


of_argument = as_function(statistic)
