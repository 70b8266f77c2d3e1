"""Transformers and samplers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from leaklint.interpreter.core import (
    Call,
    Const,
    Context,
    Describe,
    Handler,
    Scalar,
    Table,
    Value,
    is_table,
)
from leaklint.interpreter.lists import strings
from leaklint.libraries.learning.estimator import ADDS_UP, Estimator, Fit
from leaklint.libraries.tables import selecting
from leaklint.libraries.tables.types import ARRAY, ARRAY_OR_SPARSE, SPARSE
from leaklint.trace.data import UNKNOWN_TYPE, Data, TableType
from leaklint.trace.description import positional
from leaklint.trace.facts import Learn, Resample
from leaklint.trace.kinds import LearnKind, RowEffect, ValueKind
from leaklint.trace.marks import NO_MARKS, UNSURE, Marks, pooled_by
from leaklint.trace.rows import union

_COLUMNS = ("cols", "variables", "inputCol", "inputCols", "featuresCol")
GIVEN = object()
"""In `idle_if`, stands for any value but `None`."""


@dataclass(frozen=True)
class StepKind:
    """One line of a library's table of transformers.

    `what` is what the step learns, and is empty if it learns nothing. A step that `mixes` makes
    each output from several columns. `stateless_if` names an argument that turns learning off,
    and `given_by` those that hand the step what it would otherwise learn. `output` is the
    type of what it gives. It is `invertible` if `inverse_transform` takes out all that it learned,
    and `draws` if it may draw random numbers. It learns `only_if` it has all of those arguments,
    and with all those of `idle_if`, its output does not depend on what it learned.
    """

    what: str = ""
    kind: LearnKind = LearnKind.STEP
    mixes: bool = False
    supervised: bool = False
    cross_fitted: bool = False
    stateless_if: tuple[tuple[str, object], ...] = ()
    given_by: tuple[str, ...] = ()
    certain: bool = True
    output: TableType = UNKNOWN_TYPE
    invertible: bool = False
    draws: bool = True
    only_if: tuple[tuple[str, object], ...] = ()
    idle_if: tuple[tuple[str, object], ...] = ()

    def __call__(self, call: Call) -> Value:
        return Step(call, self)


class Step(Estimator):
    category = ValueKind.STEP
    imported_as = ""

    def __init__(self, call: Call, spec: StepKind) -> None:
        super().__init__(call)
        self.spec = spec

    @property
    def learned(self) -> Learn | None:
        return next(reversed(self.possible_fits(Learn)), None)

    def description(self, describe: Describe) -> dict[str, object]:
        draws = self.spec.draws and not isinstance(self.param("random_state"), int)
        guess = {"guessed": not self.spec.certain, "imported_as": self.imported_as}
        return {**super().description(describe), **guess, "draws": draws}

    @property
    def output(self) -> TableType:
        return self.output_type(self.spec.output)

    def _columns(self) -> list[str]:
        """The columns that the step was told to work on, if it was."""
        listed = (self.params.get(name) for name in _COLUMNS)
        names, closed = strings(next(filter(None, listed), None))
        return list(names) if closed else []

    def _has(self, arguments: tuple[tuple[str, object], ...]) -> bool:
        return all(
            name in self.params and self.params[name].truth() is not False
            if value is GIVEN
            else self.param(name) == value
            for name, value in arguments
        )

    def fit(self, fit: Fit) -> None:
        spec = self.spec
        if not spec.what or any(self.param(name) == value for name, value in spec.stateless_if):
            return
        if not self._has(spec.only_if):
            return
        given = (self.params.get(name) for name in spec.given_by)
        if any(value and not isinstance(value, Const) for value in given):
            return
        features = fit.features
        if features.single and fit.call.name != "partial_fit":
            return
        if fit.call.name in ADDS_UP and (before := self.learned):
            features = features.on(union([before.rows, features.rows]), before.data.history)
        learn = Learn(
            *(fit.run.site, LearnKind(spec.kind), features, fit.name, fit.subject, spec.what),
            step=fit.run.describe(self),
            target=fit.target if spec.supervised or not spec.certain else None,
            cross_fitted=spec.cross_fitted and fit.call.name != "fit",
            certain=spec.certain and features.certain,
            invertible=spec.invertible,
        )
        self.record_fit(learn)

    def fitted(self) -> Marks:
        inner = self.params.get(positional(0)) or self.params.get("estimator")
        if self.param("prefit") and isinstance(inner, Estimator):
            return inner.fitted()
        return NO_MARKS.union(*map(_left_by, self.possible_fits(Learn)))

    def transform(self, run: Context, data: Data) -> Data:
        idle = self.spec.idle_if and self._has(self.spec.idle_if)
        marks = self.own if idle else self.fitted() | self.own
        if self.param("drop_original"):
            data = data.blurred()
        columns = self._columns() if not data.series else []
        outputs = strings(self.params.get("outputCol") or self.params.get("outputCols"))[0]
        if outputs:
            read = data.select(columns).marks if columns else data.blurred().marks | {UNSURE}
            for name in outputs:
                data = data.assign(name, read | marks)
            return data
        for name in columns:
            data = data.assign(name, data.marks_of(name) | marks)
        if columns:
            return data
        keeps_frame = self.spec.kind == LearnKind.TARGET_ENCODER or "variables" in self.params
        result = (data.mixed() if self.spec.mixes else data).plus(marks)
        frame = data.frame if keeps_frame or data.frame is False else None
        return result._replace(frame=frame, type=self._type_for(data), test=None)

    def _type_for(self, data: Data) -> TableType:
        # Most steps that give arrays leave a sparse matrix sparse.
        may_stay_sparse = self.spec.output == ARRAY and data.type in (SPARSE, ARRAY_OR_SPARSE)
        return self.output_type(ARRAY_OR_SPARSE) if may_stay_sparse else self.output

    def undone(self, value: Value) -> Value:
        """Scaling is taken out again. A projection is not: what it dropped stays dropped."""
        if self.spec.invertible and is_table(value) and (learned := self.fitted()):
            unscaled = value.data.each(lambda marks: marks - learned)
            return Table(unscaled._replace(type=self._type_for(value.data)))
        return value

    def method(self, call: Call) -> Value:
        result = super().method(call)
        in_place = call.const("copy", default=self.param("copy")) is False and not self.spec.mixes
        if in_place and call.name in ("transform", "fit_transform"):
            return overwrite(call.get(0, "X"), result)
        return result

    def attribute(self, run: Context, name: str) -> Value:
        if self.learned and name in ("labels_", "embedding_"):
            return Table(self.predict(run, self.learned.data, ""))
        return super().attribute(run, name)

    def call(self, call: Call) -> Value:
        data = call.data(0)
        return Table(self.transform(call.run, data)) if data else Scalar()


def overwrite(given: Value | None, result: Value) -> Value:
    """With `copy=False` the result is written into an array. A frame is copied all the same."""
    if is_table(given) and is_table(result) and given.data.type == ARRAY:
        given.data = result.data._replace(type=ARRAY)
    return result


class ColumnPicker(Step):
    """A step that keeps the columns that it is told to, or `drops` them."""

    def __init__(self, call: Call, *, drops: bool) -> None:
        super().__init__(call, StepKind(draws=False))
        self.columns, self.drops = call.get("columns"), drops

    def transform(self, run: Context, data: Data) -> Data:
        if self.columns is None:
            return data
        if self.drops:
            return without(data, [self.columns]).plus(self.own)
        return selecting.pick_columns(run, data, self.columns).as_table()


def without(data: Data, keys: Sequence[Value | None]) -> Data:
    """What is left of a table once the columns that `keys` pick are taken out."""
    listed = [strings(key) for key in keys]
    left = data.drop(name for names, _ in listed for name in names)
    return left if all(closed for _, closed in listed) else left.blurred()


def _left_by(learn: Learn) -> Marks:
    encodes_target = learn.kind == LearnKind.TARGET_ENCODER
    return (
        pooled_by(learn.target.marks, learn)
        if encodes_target and learn.target
        else frozenset([learn])
    )


class Sampler(Estimator):
    def __init__(self, call: Call, *, grows: bool) -> None:
        super().__init__(call)
        self.grows = grows

    def resample(self, fit: Fit) -> Fit:
        run = fit.run
        fact = run.trace.add(
            Resample(run.site, fit.features, fit.name, fit.subject, self.grows, run.describe(self))
        )

        def resampled(data: Data) -> Data:
            return data.on(fit.features.rows, [fact]).after(run.site, RowEffect.RESAMPLED)

        return fit.on(resampled(fit.features), fit.target and resampled(fit.target))


def sampler(*, grows: bool) -> Handler:
    return lambda call: Sampler(call, grows=grows)
