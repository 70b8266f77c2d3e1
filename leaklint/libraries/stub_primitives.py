"""The models of `stubs/primitives.pyi`."""

from __future__ import annotations

import ast
from dataclasses import replace

from leaklint.interpreter.classes import Class, Instance
from leaklint.interpreter.core import NONE, Call, Const, Describe, Scalar, Table, Value
from leaklint.interpreter.dicts import Dict
from leaklint.interpreter.functions import Function, Partial, Reference
from leaklint.interpreter.library import Library, takes
from leaklint.interpreter.lists import Seq, pair
from leaklint.interpreter.values import Either, copied, text_of
from leaklint.libraries import tuners
from leaklint.libraries.common import first_argument, metric, shows
from leaklint.libraries.frameworks.driven import DrivenNetwork
from leaklint.libraries.learning import splitting
from leaklint.libraries.learning.composite import as_estimator
from leaklint.libraries.learning.estimator import Fit
from leaklint.libraries.learning.models import Model
from leaklint.libraries.learning.samples import features_and_target
from leaklint.libraries.tables import files
from leaklint.libraries.torch import TorchNetwork
from leaklint.trace.kinds import ScoreKind


class StubModel(Model):
    composable = False
    picks_inputs = True

    def __init__(self, call: Call) -> None:
        kind, *settings = call.args
        super().__init__(Call(call.run, text_of(kind), settings))
        self.owner = call.get("owner") or self

    def description(self, describe: Describe) -> dict[str, object]:
        return {**super().description(describe), "label": self.owner.label}

    def fit(self, fit: Fit) -> None:
        # After `best = compare_models()`, the model is `best` and not the function.
        super().fit(replace(fit, name=""))


def _some_columns(call: Call) -> Value:
    given = first_argument(call)
    table = Table(features_and_target(call.run, given, None)[0].blurred())
    table.label = given.label
    return table


def _surely(call: Call) -> Value:
    given = first_argument(call)
    return Const(bool(given.value) if isinstance(given, Const) else given.truth() is True)


def _options(value: Value) -> list[Value]:
    return list(value.options) if isinstance(value, Either) else [value]


def _is_a(call: Call) -> Value:
    value, kind = call.args
    if isinstance(kind, Class):
        found = (isinstance(v, Instance) and kind in v.cls.lineage for v in _options(value))
        return Const(any(found))
    assert isinstance(kind, Reference)
    value = _options(value)[0]
    if isinstance(value, Seq):
        return Const(kind.name == ("tuple" if value.is_tuple else "list"))
    if isinstance(value, Scalar):
        return Const(kind.name == "str" and value.text is not None)
    return Const(kind.name == "dict" and isinstance(value, Dict))


def _defines(call: Call) -> Value:
    value, name = call.args
    classes = (option.cls for option in _options(value) if isinstance(option, Instance))
    return Const(any(cls.find(text_of(name)) for cls in classes))


def _reads_arguments(call: Call) -> Value:
    method = first_argument(call)
    if not (isinstance(method, Partial) and isinstance(method.target, Function)):
        return Const(True)
    given = {parameter.arg for parameter in method.target.parameters[1:]}
    nodes = ast.walk(method.target.node)
    return Const(any(isinstance(node, ast.Name) and node.id in given for node in nodes))


def _hold_out(call: Call) -> Value:
    table, callee = call.get("table") or NONE, call.node.func if call.node else None
    name = callee.attr if isinstance(callee, ast.Attribute) else call.receiver_words
    rows, shuffle = call.run.rows_in(table), call.const("shuffle")
    split = splitting.hold_out(call, rows, shuffle=shuffle, seed=Const(name), splitter=name)
    return pair(*splitting.parts_of(call.run, split, table))


def _repeatably(call: Call) -> Value:
    run, (function, *given) = call.run, call.args
    run.settings[splitting.USUAL_SEED] = Const(splitting.USUAL_SEED)
    try:
        return run.call(function, *given)
    finally:
        run.settings.pop(splitting.USUAL_SEED, None)


def _store(call: Call) -> Value:
    path, value = call.args
    if call.get(0):
        files.note_written(call.run, path, copied(value))
    return NONE


def _search_score(call: Call) -> Value:
    run, (model, rows) = call.run, call.args
    scores = as_estimator(run, model).score(run, run.rows_in(rows), rows.label, ScoreKind.SEARCH)
    return Scalar(scores)


def _save_hyperparameters(call: Call) -> Value:
    """The arguments of the constructor that calls it become `self.hparams`."""
    run, owner = call.run, call.receiver
    made = owner.cls.find("__init__") if isinstance(owner, Instance) else None
    if owner and isinstance(made, Function):
        found = ((Const(p.arg), run.variable(p.arg)) for p in made.parameters[1:])
        saved = Dict((name, value) for name, value in found if value)
        for given in call.args:
            saved.update(given)
        owner.set_attribute(run, "hparams", saved)
    return NONE


LIBRARY = Library(
    packages=("leaklint",),
    calls={
        "primitives.new_model": StubModel,
        "primitives.some_columns": _some_columns,
        "primitives.metric": metric,
        "primitives.show": shows,
        "primitives.surely": _surely,
        "primitives.is_a": _is_a,
        "primitives.defines": _defines,
        "primitives.reads_arguments": _reads_arguments,
        "primitives.hold_out": takes("table, shuffle=True", _hold_out),
        "primitives.best_of": takes("attempt as objective", tuners.minimize),
        "primitives.repeatably": _repeatably,
        "primitives.store": _store,
        "primitives.stored": lambda call: files.stored(call.run, call.get(0)) or NONE,
        "primitives.search_score": _search_score,
        "primitives.Network": TorchNetwork,
        "primitives.Driven": DrivenNetwork,
        "Hyperparameters.save_hyperparameters": _save_hyperparameters,
    },
)
