"""Features and labels that travel together: a `DMatrix`, a `Pool`, a dataset or a loader."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from leaklint.interpreter.classes import Instance
from leaklint.interpreter.core import (
    NONE,
    Call,
    Const,
    Context,
    Elements,
    Scalar,
    Table,
    Tracked,
    Value,
    is_table,
)
from leaklint.interpreter.dicts import Dict
from leaklint.interpreter.journal import State, first_set
from leaklint.interpreter.lists import Seq, pair
from leaklint.interpreter.signature import Signature
from leaklint.interpreter.values import Slice
from leaklint.libraries.tables import selecting, shapes
from leaklint.trace.data import Data
from leaklint.trace.facts import Learn
from leaklint.trace.kinds import ValueKind
from leaklint.trace.marks import list_marks, select_marks
from leaklint.trace.node import Node
from leaklint.trace.site import Site
from leaklint.trace.table_facts import Timing


class Samples(Tracked):
    category = ValueKind.SAMPLES
    target: State[Data | None] = State(first_set)
    layout: Seq | Dict | None = None
    """One sample as the user's data set gives it, where that is more than `(features, label)`."""
    whole: Samples | None = None
    """The data set that this is a subset or a loader of."""
    reshuffled_at: Site | None = None
    """Where it is told to come in another order each time that it is read."""

    def __init__(self, features: Data, target: Data | None) -> None:
        self.features, self.target = features, target

    def truth(self) -> bool:
        return True

    def children(self) -> Iterable[Value]:
        return self.batch.items

    @property
    def batch(self) -> Seq:
        return pair(Table(self.features), Table(self.target or self.features.some_column()))

    @property
    def sample(self) -> Value:
        layout = self.layout
        if isinstance(layout, Dict):
            return Dict((key, self._field(part)) for key, part in layout.entries.values())
        return pair(*map(self._field, layout.items)) if layout else self.batch

    def _field(self, part: Value) -> Table:
        assert self.layout is not None
        features, data = self.features, part.as_data()
        if part is next(p for p in _fields(self.layout) if p.as_data()):
            return Table(features)
        if data is None:
            return Table(features.vector(part.marks))
        return Table(data._replace(single=False).on(features.rows, features.history))

    def as_data(self) -> Data:
        return self.features

    def changed(self, change: Callable[[Data], Data]) -> Samples:
        features = change(self.features)
        target = self.target and self.target.on(features.rows, features.history)
        changed = Samples(features, target)
        changed.layout, changed.reshuffled_at = self.layout, self.reshuffled_at
        return changed

    def subset(self, change: Callable[[Data], Data]) -> Samples:
        part = self.changed(change)
        part.whole = self
        return part

    def _sliced(self, run: Context, key: Slice) -> Samples:
        features = self.features
        if self.reshuffled_at:
            with run.back_at(self.reshuffled_at):
                features = shapes.shuffled(run, features, unseeded=True)
        part = self.changed(lambda _: selecting.pick_rows(run, features, key))
        part.reshuffled_at = None
        return part

    def elements(self, run: Context) -> Elements:
        return Elements((), self.sample if self.target else Table(self.features))

    def item(self, run: Context, key: Value) -> Value:
        return self.changed(lambda data: selecting.pick_rows(run, data, key)).sample

    def attribute(self, run: Context, name: str) -> Value:
        if name in ("classes", "labels", "targets", "y"):
            return self.batch.items[1]
        return self.whole or self if name == "dataset" else Scalar()

    def set_attribute(self, run: Context, name: str, value: Value) -> None:
        if is_table(value) or isinstance(value, Seq) or name in ("data", "samples", "imgs"):
            # `dataset.data = dataset.data[:500]`: which rows it has now is not known.
            self.features = self.features._replace(certain=False)

    def method(self, call: Call) -> Value:
        run, first = call.run, call.get(0)
        match call.name:
            case "get_label" | "get_labels":
                return self.batch.items[1]
            case "set_label" if first:
                self.target = first.as_data()
            case "take":
                return self._sliced(run, Slice(None, first, None))
            case "skip":
                return self._sliced(run, Slice(first, None, None))
            case "shuffle":
                mixed = self.changed(lambda data: shapes.shuffled(run, data))
                anew = call.const(2, "reshuffle_each_iteration", default=True) is True
                mixed.reshuffled_at = run.site if anew and call.get(0, "buffer_size") else None
                return mixed
            case "set_postfix" | "set_postfix_str" | "set_description":
                # A progress bar around a loader.
                return Scalar(call.marks)
            case "cache":
                kept = self.changed(lambda data: data)
                kept.reshuffled_at = None
                return kept
            case "create_valid":
                return samples(call.using(Signature("data as X, label as y")))
        return self


def samples(call: Call) -> Samples:
    """A container of features and labels, given in that order."""
    value = call.get("X") or NONE
    return Samples(*features_and_target(call.run, value, call.get("y")))


def as_samples(run: Context, value: Value) -> Samples:
    found = _of_dataset(run, value)
    if isinstance(found, Samples):
        return found.changed(lambda data: data)
    return Samples(*features_and_target(run, found, None))


def _of_dataset(run: Context, value: Value) -> Value:
    if not (isinstance(value, Instance) and value.cls.find("__getitem__")):
        return value
    counter = Scalar()
    counter.slides, counter.offset = True, 0
    made_before = Node().id
    return _one_sample(value.item(run, counter), made_before)


def features_and_target(
    run: Context, value: Value, labels: Value | None
) -> tuple[Data, Data | None]:
    value = _of_dataset(run, value)
    if isinstance(value, Samples):
        return value.features, value.target
    if labels is None and (both := _as_pair(value)):
        value, labels = both
    features = run.rows_in(value)
    target = labels.as_data() if labels and not isinstance(labels, Const) else None
    if (
        target
        and features.rows.source.site is None
        and target.rows.source.site is not None
        and not features.rows.sides
    ):
        # The features' rows were lost, but the labels still say which rows these are.
        features = features.on(target.rows, target.history)
    return features, target


def _as_pair(value: Value) -> tuple[Value, Value] | None:
    """`(X, y)`, or a generator of such batches."""
    listed = isinstance(value, Seq) and not value.is_tuple and value.more
    value = listed or value
    if isinstance(value, Seq) and (value.is_tuple or listed) and len(value.items) > 1:
        return value.items[0], value.items[1]
    return None


def _one_sample(value: Value, made_before: int) -> Value:
    """What a dataset's `__getitem__` returns, as all of its rows."""
    parts = _fields(value)
    found = [data._replace(single=False) for part in parts if (data := part.as_data())]
    if not found:
        return value
    # A file that is read for one sample has rows of its own, such as the points of a cloud.
    own = {f for f in list_marks(Learn, found[0].marks) if f.rows.source.id > made_before}
    if own:
        found[0] = found[0].each(lambda marks: marks - own)
    features = found[0].on(found[0].rows, select_marks(Timing, found[0].marks))
    result = Samples(features, found[-1] if len(found) > 1 else None)
    has_more = isinstance(value, Dict) or len(parts) > 2
    if isinstance(value, Dict | Seq) and value.closed and has_more and len(found) > 1:
        result.layout = value
    return result


def _fields(sample: Value) -> list[Value]:
    return sample.contents if isinstance(sample, Dict) else list(sample.children()) or [sample]
