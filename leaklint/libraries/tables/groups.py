"""`groupby`, and the windows that share its methods."""

from __future__ import annotations

from dataclasses import dataclass, replace

from leaklint.interpreter.core import (
    NONE,
    Call,
    Const,
    Context,
    Elements,
    Scalar,
    Table,
    Value,
    is_table,
)
from leaklint.interpreter.dicts import Dict
from leaklint.interpreter.functions import Function, Partial, Reference
from leaklint.interpreter.lists import Seq, pair, strings
from leaklint.interpreter.signature import Signature
from leaklint.libraries.tables import selecting, statistics
from leaklint.trace.data import Data
from leaklint.trace.facts import Choose, Learn, Score
from leaklint.trace.kinds import RowEffect, Statistic, TimeKind
from leaklint.trace.marks import (
    ANY,
    NO_MARKS,
    Marks,
    has_mark,
    list_marks,
    pooled_by,
    select_marks,
    shift_origins,
    source_columns,
)
from leaklint.trace.table_facts import Grouping, Timing

ONE_EACH = frozenset(["first", "last", "head", "tail", "nth"])
IN_ORDER = frozenset(
    [
        "shift",
        "diff",
        "pct_change",
        "rolling",
        "expanding",
        "ewm",
        "cumsum",
        "cumcount",
        "cummax",
        "cummin",
        "cumprod",
        "ffill",
        "bfill",
        "fillna",
        "interpolate",
        "rank",
        "sample",
        "resample",
    ]
)


APPLIES = Signature("func")
"""That of `agg`, `apply` and `transform`."""


def group_by(call: Call) -> Value:
    data = call.table.data
    by = Seq(call.args) if len(call.args) > 1 else call.get("by") or Scalar()
    keys = data.as_table().select(())
    for key in by.children() if isinstance(by, Seq) else [by]:
        if selecting.is_unknown_name(key, data) and not isinstance(key, Scalar):
            keys = keys.assign(name := selecting.symbol(key), data.as_table().column(name).marks)
        elif is_table(key):
            keys = keys.assign(
                key.data.name or min(source_columns(key.marks), default=ANY), key.marks
            )
        elif isinstance(key, Scalar):
            name = key.text or selecting.symbol(key)
            keys = keys.assign(name, data.as_table().column(name).marks)
    call.run.trace.add(Grouping(call.run.site, data.rows, frozenset(keys.columns)))
    return Grouped(data, keys, call.receiver_words)


@dataclass(eq=False)
class Grouped(Value):
    data: Data
    keys: Data
    subject: str

    @property
    def by(self) -> frozenset[str]:
        return frozenset(self.keys.columns) or frozenset([ANY])

    @property
    def one_group(self) -> Table:
        return Table(self.data._replace(by=self.by))

    def item(self, run: Context, key: Value) -> Value:
        if selecting.is_unknown_name(key, self.data) and not has_mark((Learn, Choose), key.marks):
            return replace(self, data=self.data.column(selecting.symbol(key)))
        columns = Seq(key.items) if isinstance(key, Seq) and key.is_tuple else key
        return replace(self, data=selecting.pick_columns(run, self.data, columns))

    def attribute(self, run: Context, name: str) -> Value:
        return Scalar() if name in ("groups", "ngroups", "indices") else self.item(run, Const(name))

    def elements(self, run: Context) -> Elements:
        return Elements((), pair(Scalar(), self.one_group))

    def method(self, call: Call) -> Value:
        call = call.using(APPLIES)
        if has_mark(Score, self.data.marks):
            return Scalar(self.data.marks)
        if call.name in ONE_EACH:
            return Table(one_row_each(call.run, self.data, self.by))
        if call.name == "cumcount":
            return Table(self.data.vector(NO_MARKS))
        if call.name in IN_ORDER:
            return ungrouped(call.run.send(self.one_group, call.name, call=call))
        match call.name:
            case "transform" | "apply" | "map" | "pipe":
                return self._apply(call)
            case "agg" | "aggregate":
                return Table(self._aggregate_many(call))
            case "filter" | "get_group":
                return Table(self.data.after(call.run.site, RowEffect.FILTERED))
            case "ngroup":
                return Table(self.data.vector(self.keys.marks))
            case "size" | "len":
                return Table(self._aggregate(call, self.data.vector(NO_MARKS), "size"))
        if call.name in statistics.STATISTICS:
            named = strings(Seq(call.args))[0]
            data = self.data.select(named) if named and not self.data.series else self.data
            return Table(self._aggregate(call, data, call.name))
        return Scalar()

    def _learn(self, call: Call, function: str) -> Learn:
        what = statistics.STATISTICS.get(function, Statistic.OTHER)
        return statistics.learn(call, self.data, what, by=self.by, subject=self.subject)

    def _aggregate(self, call: Call, data: Data, function: str) -> Data:
        if _counts(function):
            data = data.each(lambda _: NO_MARKS)
        return statistics.aggregate(call, data, self.keys, self._learn(call, function))

    def _aggregate_many(self, call: Call) -> Data:
        outputs = self._outputs(call)
        if not outputs:
            return self._aggregate(call, self.data, _function_name(call.get("func")))
        counted = all(_counts(function) for _, function in outputs.values())
        fact = self._learn(call, "count" if counted else next(iter(outputs.values()))[1])
        table = self.data.as_table().select(())
        for name, (marks, function) in outputs.items():
            table = table.assign(name, NO_MARKS if _counts(function) else marks)
        return statistics.aggregate(call, table, self.keys, fact)

    def _outputs(self, call: Call) -> dict[str, tuple[Marks, str]]:
        """For each column that `agg` makes, the marks of what it reads and its function."""
        data, spec = self.data, call.get("func")
        outputs: dict[str, tuple[Marks, str]] = {}
        for name, value in call.kwargs.items():
            if isinstance(value, Seq) and len(value.items) == 2:
                column = selecting.pick_columns(call.run, data, value.items[0])
                outputs[name] = column.marks, _function_name(value.items[1])
            elif data.series and name != "func":
                outputs[name] = data.marks, _function_name(value)
        if isinstance(spec, Dict):
            for key, functions in spec.entries.values():
                column = data if data.series else selecting.pick_columns(call.run, data, key)
                named = strings(key)[0] or [selecting.symbol(key)]
                for number, function in enumerate(functions.children() or [functions]):
                    suffix = f"_{_function_name(function)}" if number else ""
                    outputs[named[0] + suffix] = column.marks, _function_name(function)
        elif isinstance(spec, Seq) and data.series:
            outputs = {(n := _function_name(f)) or ANY: (data.marks, n) for f in spec.items}
        listed = (*call.args, *(spec.children() if isinstance(spec, Seq) else ()))
        for name, expression in (*(("", value) for value in listed), *call.kwargs.items()):
            column_value = expression.operate(call.run, lambda real: real)
            if column_value and is_table(result := call.run.call(column_value, self.one_group)):
                made = {name or result.data.name or ANY: result.marks, **result.data.columns}
                outputs.update({key: (marks, "") for key, marks in made.items()})
        return outputs

    def _apply(self, call: Call) -> Value:
        function = call.get("func")
        if isinstance(function, Function | Partial):
            result = call.run.call(function, self.one_group, *call.args[1:])
            if is_table(result) and result.data.rows.sources == self.data.rows.sources:
                # `apply` hands the rows back group by group.
                moved = result.data.after(call.run.site, RowEffect.REORDERED)
                return ungrouped(result if call.name == "transform" else Table(moved))
            if facts := list_marks(Learn, result.marks):
                column = self.data.vector(result.marks, self.data.name)
                if call.name == "transform":
                    return Table(column)
                return Table(statistics.aggregate(call, column, self.keys, facts[-1]))
        name = _function_name(function)
        if name in IN_ORDER:
            return self.method(call.with_args().to(self, name))
        if call.name != "transform":
            return Table(self._aggregate(call, self.data, name))
        if name in ONE_EACH:
            away = 1 if name == "last" else -1
            return Table(self.data.each(lambda marks: shift_origins(marks, away, away)))
        if name not in statistics.STATISTICS:
            return Table(self.data)
        fact = self._learn(call, name)
        return Table(self.data.each(lambda m: pooled_by(NO_MARKS if _counts(name) else m, fact)))


def ungrouped(value: Value) -> Value:
    return Table(value.data._replace(by=None)) if isinstance(value, Table) else value


def _counts(function: str) -> bool:
    """A count of a column says nothing about the column's values."""
    return function in ("count", "size", "len")


def _function_name(value: Value | None) -> str:
    if isinstance(value, Seq) and value.items:
        found = [_function_name(item) for item in value.items]
        return next((name for name in found if not _counts(name)), found[0])
    if isinstance(value, Reference):
        return value.name
    return value.text or "" if isinstance(value, Const) else ""


def one_row_each(run: Context, data: Data, keys: frozenset[str]) -> Data:
    """After this the rows are entities; a date only decided which row stands for each."""
    timings, data = list_marks(Timing, data.history), data.after(run.site, RowEffect.FILTERED)
    if any(timing.column in keys for timing in timings) or len(keys) != 1:
        return data
    sorted_by = {timing.column for timing in timings if timing.kind == TimeKind.SORTED}
    history = data.history.difference(t for t in timings if t.column in sorted_by)
    data = data.each(lambda marks: marks - (select_marks(Timing, marks) - history))
    return data._replace(history=history | {Grouping(run.site, data.rows, keys, unique=True)})


def pivot_table(call: Call) -> Value:
    grouped = group_by(call.with_args(by=call.get("index") or Scalar()))
    if values := call.get("values"):
        grouped = grouped.item(call.run, values)
    return grouped.method(call.with_args(call.get("aggfunc") or NONE).to(grouped, "agg"))
