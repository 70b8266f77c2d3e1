"""Library splitters. Cross-validation is one symbolic fold: a training and a held-out side."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from leaklint.interpreter.call import UNKNOWN, Call
from leaklint.interpreter.containers import Seq, pair
from leaklint.interpreter.run import Run
from leaklint.interpreter.values import Elements, Scalar, Table, Value, key_of
from leaklint.libraries import numpy
from leaklint.libraries.learning.samples import Samples
from leaklint.trace.data import Data
from leaklint.trace.facts import Reorder, Split
from leaklint.trace.kinds import CutKind, Order
from leaklint.trace.marks import NO_MARKS, list_marks
from leaklint.trace.rows import Side, same_rows


@dataclass(frozen=True)
class SplitterKind:
    """One line of a library's table of splitters. `shuffles` is what it does by default."""

    shuffles: bool = False
    stratified: bool = False
    groups: bool = False
    temporal: bool = False
    opaque: bool = False

    def __call__(self, call: Call) -> Value:
        return Splitter(call, self)


class Splitter(Value):
    def __init__(self, call: Call, spec: SplitterKind) -> None:
        self.made, self.spec, self.site = call, spec, call.run.site
        self.own = call.marks

    def split(self, run: Run, data: Data, target: Data | None, groups: Data | None) -> Split:
        made, spec = self.made, self.spec
        shuffle = made.const(None, "shuffle", default=spec.shuffles)
        if made.name.endswith("KFold") and made.const(1) is True:
            shuffle = True
        seed = made.get(None, "random_state", "seed")
        gap = made.const(None, "gap", default=0)
        repeatable = seed is not None or not shuffle
        count = made.get(0, "n_splits")
        key = (made.name, key_of(count) or (5,), shuffle is True, key_of(seed), data.rows)
        split = Split(
            run.site,
            run.cut(CutKind.FOLDS, key if repeatable else None),
            data,
            made.name,
            self.site,
            target,
            shuffled=shuffle is True or (not spec.temporal and data.shuffled),
            seeded=repeatable,
            stratified=spec.stratified,
            temporal=spec.temporal,
            gap=gap if isinstance(gap, int) else None,
            groups=groups,
            keeps_groups=spec.groups,
            opaque=spec.opaque or shuffle is UNKNOWN,
            settings=seed.marks if seed else NO_MARKS,
        )
        return run.trace.add(split)

    def method(self, call: Call) -> Value:
        if call.name != "split":
            return Scalar()
        run, target = call.run, call.data(1, "y")
        data = numpy.positions(run, call.get(0, "X"))
        if target and not data.marks:
            data = target
        return folds_of(self.split(run, data, target, call.data(2, "groups")))

    def elements(self, run: Run) -> Elements:
        """Before version 0.18, a splitter was given the rows and was itself the folds."""
        data = numpy.positions(run, self.made.get(0, "n", "y"))
        return folds_of(self.split(run, data, None, None)).elements(run)


def side_of(split: Split, data: Data, number: int) -> Data:
    part = data.on(data.rows.on(Side(split.cut, number)), [split])
    shuffles = split.shuffled and split.cut.kind == CutKind.RANDOM
    return part.reordered(Reorder(split.site, Order.SHUFFLED)) if shuffles else part


def folds_of(split: Split) -> Seq:
    index = Data(split.data.rows, {}, NO_MARKS, series=True, frame=False, positions=True)
    return Seq((), pair(*(Table(side_of(split, index, number)) for number in (0, 1))))


def folds_for(
    run: Run,
    cv: Value | None,
    data: Data,
    target: Data | None,
    groups: Data | None,
    classifier: bool,
) -> Split:
    """The folds that a `cv=` argument means."""
    if isinstance(cv, Splitter):
        return cv.split(run, data, target, groups)
    if (
        isinstance(cv, Seq)
        and isinstance(cv.more, Seq)
        and cv.more.items
        and (splits := list_marks(Split, run.rows_in(cv.more.items[0]).history))
    ):
        return splits[-1]
    counted = cv is None or isinstance(cv, Scalar)
    name = ("StratifiedKFold" if classifier else "KFold") if counted else "folds"
    spec = SplitterKind(stratified=classifier, opaque=not counted)
    split = Splitter(Call(run, name, [cv] if cv else []), spec).split(run, data, target, groups)
    split.made_at = None
    return split


def hold_out(
    call: Call, data: Data, *, shuffle: object, seed: Value | None, target: Data | None = None
) -> Split:
    """A split into two parts. With one seed and one size, the same rows go the same way."""
    run = call.run
    stratify = call.get(None, "stratify", "stratify_by_column")
    sizes = tuple(key_of(call.get(None, name)) for name in ("test_size", "train_size"))
    repeatable = seed is not None or shuffle is False
    key = (data.rows, key_of(seed), sizes, stratify is None) if repeatable else None
    if shuffle is False:
        cut = run.cut(CutKind.POSITION, key, ("position", data.rows.sides))
    else:
        cut = run.cut(CutKind.RANDOM, key, ("seed", key_of(seed)) if seed else None)
    split = Split(
        run.site,
        cut,
        data,
        call.name,
        target=target,
        shuffled=shuffle is not False or data.shuffled,
        seeded=repeatable,
        stratified=stratify is not None,
        opaque=shuffle is UNKNOWN or call.spread is not None,
        keeps_groups=data.positions and data.by is not None,
        settings=seed.marks if seed else frozenset(loop for loop in run.loops if loop.counts),
    )
    return run.trace.add(split)


def parts_of(run: Run, split: Split, value: Value) -> list[Value]:
    if isinstance(value, Samples):
        return [value.changed(partial(side_of, split, number=number)) for number in (0, 1)]
    data = run.rows_in(value)
    same_rows(split.data.rows, data.rows)
    return [Table(side_of(split, data._replace(single=False), number)) for number in (0, 1)]


def train_test_split(call: Call) -> Value:
    run = call.run
    if not call.args:
        return run.unknown("the arguments of the split are not known")
    arrays = [run.rows_in(value) for value in call.args]
    shuffle = call.const(None, "shuffle", default=True)
    seed = call.get(None, "random_state", "seed")
    target = arrays[1] if len(arrays) > 1 else None
    split = hold_out(call, arrays[0], shuffle=shuffle, seed=seed, target=target)
    return Seq(part for value in call.args for part in parts_of(run, split, value))


def random_split(call: Call) -> Value:
    """A random split into as many parts as there are sizes; the first part is for training."""
    run = call.run
    value = call.receiver or call.get(0, "dataset") or Scalar()
    sizes = call.get(0 if call.receiver else 1, "lengths", "weights")
    count = len(sizes.items) if isinstance(sizes, Seq) and sizes.closed else 2
    parts: list[Value] = []
    for _ in range(count - 1):
        split = hold_out(call, run.rows_in(value), shuffle=True, seed=None)
        part, value = parts_of(run, split, value)
        parts.append(part)
    return Seq([*parts, value])


def unknown_splitter(call: Call) -> Value | None:
    """An unknown object whose `split` is given a table makes folds of some kind."""
    first = call.get(0, "X")
    if isinstance(first, Table) and first.known:
        return Splitter(Call(call.run, "folds"), SplitterKind(opaque=True))
    return None


def own_split(call: Call) -> Value:
    """A team's function that returns parts as `train_test_split` does, by a method of its own."""
    tables = [value for value in call.args if isinstance(value, Table)]
    return train_test_split(call.with_args(*tables, shuffle=Scalar()))
