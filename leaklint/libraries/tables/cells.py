"""Operations that work cell by cell or row by row, and leave the rows as they are."""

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
    key_of,
)
from leaklint.interpreter.dicts import Dict
from leaklint.interpreter.formulas import rounded
from leaklint.interpreter.functions import Function, Partial, Reference
from leaklint.interpreter.lists import Seq, strings
from leaklint.interpreter.values import Unknown
from leaklint.libraries.tables import arithmetic, comparisons, time
from leaklint.libraries.tables.statistics import learn
from leaklint.libraries.tables.storing import incoming, with_column
from leaklint.libraries.tables.types import ARRAY
from leaklint.trace.data import Data, Varies
from leaklint.trace.facts import Learn, Score
from leaklint.trace.kinds import Content, CutKind, LearnKind, RowEffect, TimeKind
from leaklint.trace.marks import (
    ANY,
    NO_MARKS,
    UNSURE,
    Flag,
    Marks,
    has_mark,
    outside_row,
    remove_marks,
)
from leaklint.trace.rows import Side
from leaklint.trace.table_facts import Grouping


class TableView(Table):
    """A column or a part of a table. A change in place goes through to that table."""

    def __init__(self, data: Data, write: Callable[[Table], None]) -> None:
        self.data, self.write = data, write


class Levels(Seq):
    """The distinct values of a column. Parting them parts the rows by entity."""

    def __init__(self, column: Data) -> None:
        super().__init__((), Scalar())
        self.column = column

    def as_data(self) -> Data:
        column = self.column
        return column.vector(NO_MARKS, column.name)._replace(
            positions=True, frame=False, type=ARRAY, by=frozenset([column.name or ""])
        )

    def like(self, items: object) -> Seq:
        return Levels(self.column)

    @property
    def holds_rows(self) -> bool:
        return True


def change(table: Table, data: Data) -> None:
    table.data = data
    if isinstance(table, TableView):
        table.write(table)


def in_place(operation: Callable[[Call], Data]) -> Handler:
    """A method that gives a new table, or with `inplace=True` changes its own."""

    def handle(call: Call) -> Value:
        data = operation(call)
        if call.const("inplace") in (None, False):
            return Table(data)
        change(call.table, data)
        return NONE

    return handle


def drop_some_rows(call: Call) -> Data:
    """`dropna`: which rows go depends on the data, so they cannot be told from those that stay."""
    data = call.table.data
    by_column = call.const("axis") in (1, "columns")
    return data if by_column else data.after(call.run.site, RowEffect.FILTERED)


def _flowing_in(call: Call, data: Data, *values: Value) -> Marks:
    marks = frozenset().union(*(incoming(call.run, data, value) for value in values))
    return remove_marks(Flag, marks if data.series else outside_row(marks))


def cellwise(call: Call, *, by_column: bool = False) -> Data:
    """The arguments flow into every cell; a dict keyed by column flows into its own columns."""
    data, spec = call.table.data, call.get("value")
    if isinstance(spec, Dict) and spec.named and spec.closed and not data.series:
        for name, value in spec.named.items():
            if (by_column or isinstance(value, Dict | Table)) and value.marks:
                data = with_column(call.run, data, name, value, partly=True)
            elif value.marks:
                data = data.plus(_flowing_in(call, data, value))
        return data
    return data.plus(_flowing_in(call, data, *call.values))._replace(test=None, positions=False)


def where(call: Call) -> Data:
    """With nothing to put in their place, the other rows are blanked out."""
    data, mask = call.table.data, call.data("cond")
    if not (data.series and mask and mask.test and call.get("other") is None):
        return cellwise(call)
    blanked = arithmetic.inverted(call.run, mask) if call.name == "where" else mask
    return data.plus(frozenset([Flag(data.rows.on(*blanked.test or ()), None)]))


def fill(call: Call) -> Data:
    if call.const("method") in ("bfill", "backfill", "backward"):
        return time.back_fill(call)
    if call.const("method") in ("ffill", "pad", "forward"):
        return time.forward_fill(call)
    data, spec = call.table.data, call.get("value")
    # `df.fillna(df[cols].mean())` fills only the columns that the statistic has.
    stats = [fact for fact in spec.marks if isinstance(fact, Learn)] if spec else []
    if len(stats) == 1 and isinstance(spec, Scalar) and not data.series:
        read = stats[0].data
        if read.rest is None and len(read.columns) > 1:
            for name in read.columns:
                data = with_column(call.run, data, name, spec, partly=True)
            return data
    return cellwise(call, by_column=True)


def function(call: Call) -> Value:
    """A NumPy function of one or more arrays, such as `np.log` or `np.where`."""
    values = [_as_array(value) for value in call.values]
    tables = [value for value in values if is_table(value)]
    if not tables:
        key = hash((call.name, call.key))
        first, scored = next(iter(values), NONE), has_mark(Score, call.marks)
        unknown = first if isinstance(first, Unknown) and not scored else None
        number = unknown.derived(call.marks, key=key) if unknown else Scalar(call.marks, key)
        return rounded(number, first) if call.name in _ROUNDINGS else number
    result = tables[0]
    for other in values:
        if other is not tables[0] and other.marks:
            result = Table(arithmetic.combine(call.run, result, other, compares=_compares(call)))
    assert isinstance(result, Table)
    table = Table(result.data._replace(test=None))
    return rounded(table, values[0]) if call.name in _ROUNDINGS else table


_ROUNDINGS = ("int", "round", "floor", "ceil")


def _compares(call: Call) -> bool:
    return call.name in ("subtract", "sub", "equal", "eq", "ne", "not_equal", "isclose")


def _as_array(value: Value) -> Value:
    if isinstance(value, Levels) or (
        isinstance(value, Seq) and any(map(is_table, value.children()))
    ):
        return Table(data) if (data := value.as_data()) else value
    return value


def with_others(call: Call) -> Value:
    """`a.sub(b)` and its like."""
    return function(call.with_args(call.table, *call.args))


def is_missing(call: Call) -> Value:
    data = call.table.data
    missing = call.name in ("isna", "isnull", "isnan", "is_null", "isNull")
    if flagged := comparisons.flagged_rows(data, lambda flag: (flag is None) == missing):
        return Table(flagged.after(call.run.site, RowEffect.UNSTACKED))
    cut = call.run.cut(CutKind.CONDITION, ("missing", data.name, data.marks))
    mask = data.each(lambda marks: remove_marks((Learn, Flag), marks))
    return Table(
        mask._replace(test=(Side(cut, int(missing)),), name=None, content=Content.MISSING_MASK)
    )


def is_in(call: Call) -> Value:
    data, other = call.table.data, call.get("values") or NONE
    index = other.as_data() if is_table(other) else None
    if index and index.positions:
        if data.positions:
            return Table(index)
        # Entities were parted, and each brings all of its rows along.
        sides = tuple(index.rows.sides - data.rows.sides)
        if sides:
            whole = [Grouping(call.run.site, data.rows, index.by, unique=True)] if index.by else []
            return Table(
                data._replace(test=sides, history=data.history.union(index.history, whole))
            )
    cut = call.run.cut(CutKind.CONDITION, (data.name, data.marks, _members_key(other)))
    mask = data.plus(call.run.applied(outside_row(call.marks)))
    return Table(mask._replace(test=(Side(cut, 1),), positions=False))


def _members_key(value: Value) -> object:
    closed = isinstance(value, Seq) and value.closed
    return tuple(map(key_of, value.children())) if closed else key_of(value)


def apply(call: Call) -> Value:
    """`map` and `apply`: a lookup, or a function of each cell, row or column."""
    if call.name == "transform" and not call.table.known and is_table(call.get("func")):
        # No table transforms another, so this is a step that was fitted elsewhere.
        return call.run.unknown_call(call, call.table.marks)
    run, data = call.run, call.table.data
    mapper = call.get("func")
    if isinstance(mapper, Reference) and mapper.dotted == "builtins.len" and data.series:
        return Table(data._replace(content=Content.LENGTHS, test=None, positions=False))
    if not isinstance(mapper, Function | Partial | Reference):
        marks = run.applied(outside_row(call.marks)).union([UNSURE] if is_table(mapper) else [])
        return Table(data.plus(marks)._replace(test=None, positions=False))
    by_row = call.const("axis") in (1, "columns")
    by_column = not data.series and not by_row and call.name in ("apply", "transform", "agg")
    extra = call.get("args")
    keywords = {k: v for k, v in call.kwargs.items() if k not in _APPLY_OPTIONS}
    single = data.single or not (by_column or (call.name == "transform" and data.series))
    turn = Varies(run.site)
    argument = Table(data.one_at_a_time(turn) if single else data._replace(by_column=True))
    result = run.call(mapper, argument, *(extra.children() if extra else ()), **keywords)
    turn.running = False
    if is_table(result):
        if result.data.rows.sources == data.rows.sources and not (by_row and result.data.series):
            changed = result.data.on(data.rows)._replace(
                single=data.single, turn=data.turn, positions=False, by_column=data.by_column
            )
            changed = changed._replace(certain=data.certain, guesses=data.guesses, exact=data.exact)
            return Table(changed._replace(type=data.type, row_order=data.row_order))
        marks = result.marks if by_row else outside_row(result.marks)
    elif by_column:
        return Scalar(result.marks)
    else:
        marks = result.marks
    run.applied(marks)
    return Table(
        data.vector(marks) if by_row else data.plus(marks if data.series else outside_row(marks))
    )


_APPLY_OPTIONS = ("axis", "args", "func", "arg", "raw", "result_type", "na_action", "return_dtype")


@dataclass(eq=False)
class Accessor(Value):
    """`.str`, `.dt` or `.cat`: whatever is asked of it gives a column over the same rows."""

    data: Data
    kind: str

    def _part(self, run: Context, name: str) -> Table:
        data = self.data._replace(test=None)
        if self.kind == "dt" and name not in ("days", "seconds", "total_seconds"):
            return Table(time.timed(run, data, TimeKind.CALENDAR))
        if name in ("to_datetime", "to_date", "strptime"):
            return Table(time.timed(run, data, TimeKind.DATE))
        if name in ("len", "len_chars", "len_bytes"):
            return Table(data._replace(content=Content.LENGTHS))
        if name in ("split", "slice", "extract", ""):
            return Table(time.cut_from_date(run, data))
        return Table(data)

    def attribute(self, run: Context, name: str) -> Value:
        return self._part(run, name)

    def item(self, run: Context, key: Value) -> Value:
        return self._part(run, "")

    def method(self, call: Call) -> Value:
        data = self._part(call.run, call.name).data
        return Table(data.plus(_flowing_in(call, data, *call.values)))


def as_type(call: Call) -> Value:
    data, wanted = call.table.data, call.get("dtype")
    if isinstance(wanted, Const) and str(wanted.value).startswith("datetime"):
        return time.to_dates(call)
    return Table(data)


def split_text(call: Call) -> Value:
    return Table(time.cut_from_date(call.run, call.table.data))


def dummies(call: Call) -> Value:
    data = call.data("table")
    if data is None:
        return Scalar(call.marks)
    fact = frozenset([learn(call, data, "the list of categories", kind=LearnKind.CATEGORIES)])
    encoded = strings(call.get("columns"))[0]
    if data.series:
        return Table(data.plus(fact).mixed()._replace(complete=False))
    if not encoded:
        return Table(data.plus(fact)._replace(complete=False))
    for name in encoded:
        data = data.assign(f"{name}_{ANY}", data.column(name).marks | fact).drop([name])
    return Table(data)
