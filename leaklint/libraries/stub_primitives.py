"""The models of `stubs/primitives.pyi`."""

from __future__ import annotations

from leaklint.interpreter.core import NONE, Call, Table, Value
from leaklint.interpreter.library import Library
from leaklint.interpreter.values import text_of
from leaklint.libraries.common import first_argument, metric
from leaklint.libraries.learning.models import Model
from leaklint.libraries.learning.samples import features_and_target


def _new_model(call: Call) -> Value:
    kind, *settings = call.args or [NONE]
    model = Model(Call(call.run, text_of(kind), settings))
    model.composable = False
    return model


def _some_columns(call: Call) -> Value:
    given = first_argument(call)
    table = Table(features_and_target(call.run, given, None)[0].blurred())
    table.label = given.label
    return table


LIBRARY = Library(
    packages=("leaklint",),
    calls={
        "primitives.new_model": _new_model,
        "primitives.some_columns": _some_columns,
        "primitives.metric": metric,
    },
)
