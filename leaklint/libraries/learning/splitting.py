"""Library splitters. Cross-validation is one symbolic fold: a training and a held-out side."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from leaklint.interpreter.core import (
    UNKNOWN,
    Call,
    Const,
    Context,
    Elements,
    Scalar,
    Table,
    Value,
    is_table,
    key_of,
)
from leaklint.interpreter.lists import Seq, pair
from leaklint.interpreter.signature import Signature
from leaklint.libraries.learning.samples import Samples
from leaklint.libraries.tables import seeds
from leaklint.libraries.tables.positions import positions_in, row_numbers
from leaklint.trace.data import Data
from leaklint.trace.facts import Learn, Split
from leaklint.trace.kinds import CutKind, Order
from leaklint.trace.marks import NO_MARKS, has_mark, list_marks
from leaklint.trace.rows import Side, same_rows
from leaklint.trace.site import Site
from leaklint.trace.table_facts import Reorder

SPLIT = Signature("X, y, groups")
USUAL_SEED = "seed of splits"
"""In `run.settings`, the seed of a split whose own is missing or not known."""
_SPLITTER = Signature("n_splits")
_USUAL_FOLDS = Const(5)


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
        self.made = call if call.signature else call.using(_SPLITTER)
        self.spec = spec
        self.site: Site | None = call.run.site
        """Where the code makes it. A number given as `cv` has no such place."""
        self.own = call.marks

    def split(self, run: Context, data: Data, target: Data | None, groups: Data | None) -> Split:
        made, spec = self.made, self.spec
        shuffle = made.const("shuffle", default=spec.shuffles)
        seed = made.get("random_state")
        gap = made.const("gap", default=0)
        repeatable = seed is not None or not shuffle
        count = made.get("n_splits")
        key = (made.name, key_of(count or _USUAL_FOLDS), shuffle is True, key_of(seed), data.rows)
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
            several=not spec.shuffles or made.const("n_splits") not in (1, UNKNOWN),
        )
        return run.trace.add(split)

    def method(self, call: Call) -> Value:
        if call.name != "split":
            return Scalar()
        call = call.using(SPLIT)
        run, target = call.run, call.data("y")
        data = row_numbers(run, call.get("X"))
        if target and not data.marks:
            data = target
        return folds_of(self.split(run, data, target, call.data("groups")))

    def elements(self, run: Context) -> Elements:
        """Before version 0.18, a splitter was given the rows and was itself the folds."""
        data = row_numbers(run, self.made.get(0) or self.made.get("n") or self.made.get("y"))
        return folds_of(self.split(run, data, None, None)).elements(run)


def side_of(split: Split, data: Data, number: int) -> Data:
    part = data.on(data.rows.on(Side(split.cut, number)), [split])
    shuffles = split.shuffled and split.cut.kind == CutKind.RANDOM
    return part.reordered(Reorder(split.site, Order.SHUFFLED)) if shuffles else part


def folds_of(split: Split) -> Seq:
    index = positions_in(split.data.rows)
    return Seq((), pair(*(Table(side_of(split, index, number)) for number in (0, 1))))


def folds_for(
    run: Context,
    cv: Value | None,
    data: Data,
    target: Data | None,
    groups: Data | None,
    classifier: bool,
) -> Split:
    """The folds that a `cv=` argument means."""
    if isinstance(cv, Splitter):
        return cv.split(run, data, target, groups)
    fold = (cv.more or next(iter(cv.items), None)) if isinstance(cv, Seq) else None
    if (
        isinstance(fold, Seq)
        and fold.items
        and (splits := list_marks(Split, run.rows_in(fold.items[0]).history))
    ):
        return splits[-1]
    counted = cv is None or isinstance(cv, Scalar)
    name = ("StratifiedKFold" if classifier else "KFold") if counted else "folds"
    spec = SplitterKind(stratified=classifier, opaque=not counted)
    splitter = Splitter(Call(run, name, [cv] if cv else []), spec)
    splitter.site = None
    return splitter.split(run, data, target, groups)


def hold_out(
    call: Call,
    data: Data,
    *,
    shuffle: object,
    seed: Value | None,
    target: Data | None = None,
    splitter: str = "",
) -> Split:
    """A split into two parts. With one seed and one size, the same rows go the same way."""
    run = call.run
    seed = seed if isinstance(seed, Const) else run.settings.get(USUAL_SEED, seed)
    stratify = call.get("stratify")
    sizes = tuple(
        seeds.key_of_size(call.get(name)) for name in ("test_size", "train_size", "sizes")
    )
    repeatable = seed is not None or shuffle is False
    if shuffle is False:
        cut = run.cut(CutKind.POSITION, (data.rows, sizes), ("position", data.rows.sides))
    else:
        cut = seeds.random_cut(run, data.rows, seed, (sizes, stratify is None))
        share = call.const("test_size") if call.name == "train_test_split" else None
        if isinstance(seed, Const) and isinstance(share, float) and stratify is None:
            # One seed gives one order, so a smaller test part is the end of a larger one.
            cut.share = 1 - share
    split = Split(
        run.site,
        cut,
        data,
        splitter or call.name,
        target=target,
        shuffled=shuffle is not False or data.shuffled,
        seeded=repeatable,
        stratified=stratify is not None,
        opaque=shuffle is UNKNOWN or call.spread is not None,
        keeps_groups=data.positions and data.by is not None,
        settings=seed.marks if seed else frozenset(loop for loop in run.loops if loop.counts),
    )
    return run.trace.add(split)


def parts_of(run: Context, split: Split, value: Value) -> list[Value]:
    if isinstance(value, Samples):
        return [value.subset(partial(side_of, split, number=number)) for number in (0, 1)]
    data = run.rows_in(value)
    same_rows(split.data.rows, data.rows)
    is_lost = data.rows.source.site is None and not has_mark(Learn, data.marks)
    if is_lost and not data.rows.sides and data.rows.sources != split.data.rows.sources:
        # Arrays that are split together line up, wherever this one's rows were lost.
        data = data.on(split.data.rows, split.data.history)
    return [Table(side_of(split, data._replace(single=False), number)) for number in (0, 1)]


def train_test_split(call: Call) -> Value:
    run = call.run
    if not call.args:
        return run.unknown("the arguments of the split are not known")
    arrays = [run.rows_in(value) for value in call.args]
    shuffle = call.const("shuffle", default=True)
    seed = call.get("random_state")
    target = arrays[1] if len(arrays) > 1 else None
    split = hold_out(call, arrays[0], shuffle=shuffle, seed=seed, target=target)
    return Seq(part for value in call.args for part in parts_of(run, split, value))


def random_split(call: Call) -> Value:
    """A random split into as many parts as there are sizes; the first part is for training."""
    run = call.run
    value = call.receiver or call.get("dataset") or Scalar()
    sizes = call.get("sizes")
    count = len(sizes.items) if isinstance(sizes, Seq) and sizes.closed else 2
    seed = call.get("seed")
    parts: list[Value] = []
    for _ in range(count - 1):
        split = hold_out(call, run.rows_in(value), shuffle=True, seed=seed)
        part, value = parts_of(run, split, value)
        parts.append(part)
    return Seq([*parts, value])


def unknown_splitter(call: Call) -> Value | None:
    """An unknown object whose `split` is given a table makes folds of some kind."""
    first = call.using(SPLIT).get("X")
    if is_table(first):
        return Splitter(Call(call.run, "folds"), SplitterKind(opaque=True))
    return None


def own_split(call: Call) -> Value:
    """A team's function that returns parts as `train_test_split` does, by a method of its own."""
    tables = [value for value in call.args if isinstance(value, Table)]
    return train_test_split(call.with_args(*tables, shuffle=Scalar()))
