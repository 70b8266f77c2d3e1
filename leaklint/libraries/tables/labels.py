"""The names of a table's columns as a value, and what else a list can do in array libraries."""

from __future__ import annotations

from leaklint.interpreter.core import Call, Const, Context, Scalar, Table, Value
from leaklint.interpreter.lists import ElementKey, OtherNames, Seq, strings
from leaklint.interpreter.values import text_of
from leaklint.libraries.common import first_argument
from leaklint.trace.data import UNKNOWN_TYPE
from leaklint.trace.marks import ANY, is_named


class ColumnLabels(Seq):
    """`df.columns`, which unlike a list cannot be changed."""

    def method(self, call: Call) -> Value:
        if call.name == "isin" and (wanted := call.get(0)):
            return ColumnMask(self, wanted)
        return with_elements(call.to(self)) if call.name == "append" else super().method(call)


class ColumnMask(ElementKey):
    """`columns == name` or `columns.isin(names)`, as the names for which it holds."""

    def __init__(self, columns: Seq, wanted: Value, *, inverse: bool = False) -> None:
        listed = wanted.children() if isinstance(wanted, Seq) else [wanted]
        super().__init__(listed)
        self.columns, self.wanted, self.inverse = columns, wanted, inverse
        if inverse:
            gone, closed = strings(wanted)
            self.items = [item for item in columns.items if text_of(item) not in gone]
            self.sure = columns.sure and closed
            if isinstance(columns.more, OtherNames):
                self.more = OtherNames(columns.more.listed.union(gone))


def of_table(run: Context, table: Table) -> Value:
    data = table.data
    named = [name for name in data.columns if ANY not in name and is_named(name)]
    open_ended = data.rest is not None or len(named) < len(data.columns)
    more = OtherNames(frozenset(named) | data.dropped) if open_ended else None
    labels = ColumnLabels(map(Const, named), more)
    labels.sure = data.exact
    return labels


def _receiver(call: Call) -> Seq:
    assert isinstance(call.receiver, Seq)
    return call.receiver


def same_elements(call: Call) -> Seq:
    return _receiver(call).like(_receiver(call).items)


def with_elements(call: Call) -> Value:
    both = same_elements(call)
    for other in call.values[:1]:
        both.extend(call.run, other)
    return both


def without_elements(call: Call) -> Value:
    left, unwanted = same_elements(call), first_argument(call)
    for gone in unwanted.children() if isinstance(unwanted, Seq) else [unwanted]:
        left.remove(call.run, gone)
    return left.marked(unwanted.own)


def as_array(call: Call) -> Value:
    """`np.array(values)` stays a list where that says more, so a list has an array's methods."""
    listed = _receiver(call)
    is_method = call.name in call.run.catalogue.table_methods
    if is_method and not isinstance(listed, ColumnLabels) and (data := listed.as_data()):
        table = Table(data._replace(type=UNKNOWN_TYPE))
        return table.method(call.to(table))
    return Scalar(listed.marks | call.marks)


def attribute(call: Call) -> Value:
    return _receiver(call) if call.name == "values" else Scalar(_receiver(call).marks)
