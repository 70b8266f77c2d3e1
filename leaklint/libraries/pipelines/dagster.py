"""Dagster. An asset's parameters name the assets that it is made from; a job calls its ops."""

from __future__ import annotations

import ast
from functools import partial

from leaklint.interpreter.core import NONE, Call, Context, Value, is_table
from leaklint.interpreter.dicts import Dict
from leaklint.interpreter.functions import Decorator, Function, Native
from leaklint.interpreter.library import Library
from leaklint.interpreter.lists import Seq
from leaklint.interpreter.modules import Module
from leaklint.interpreter.values import copied, text_of
from leaklint.libraries.common import each
from leaklint.libraries.settings import by_name, records

_SUPPLIED = ("context", "_context", "_", "config")


class NamedOutput(Value):
    """`Output(value, output_name=...)`."""

    def __init__(self, name: str, value: Value) -> None:
        self.name, self.value = name, value


def _output(call: Call) -> Value:
    value, name = call.get(0, "value") or NONE, call.get(1, "output_name")
    call.run.show((call.get("metadata") or NONE).marks)
    return NamedOutput(text_of(name), value) if name else value


def _last_part(call: Call) -> Value:
    """Of an asset's key, only the last part is its name."""
    key = call.get(0, "key") or NONE
    return key.items[-1] if isinstance(key, Seq) and key.items else key


def _results(run: Context, function: Function, names: list[str], result: Value) -> dict[str, Value]:
    parts = list(result.children()) if isinstance(result, Seq) else []
    if named := {part.name: part.value for part in parts if isinstance(part, NamedOutput)}:
        return named
    if len(names) > 1:
        return dict(zip(names, result.unpack(run, len(names)), strict=True))
    yields = any(isinstance(node, ast.Yield) for node in ast.walk(function.node))
    return {names[0]: parts[-1] if yields and parts else result}


def _configure(run: Context, function: Function) -> None:
    for parameter in function.parameters:
        if parameter.arg == "config" and (cls := records.class_of(run, function, parameter)):
            function.defaults["config"] = records.built(run, cls, run.unknown("a run's settings"))


class Asset(Value):
    """It is made once, however many assets read it."""

    def __init__(self, call: Call, function: Function) -> None:
        self.run, self.function = call.run, function
        outs, ins, name = call.get("outs"), call.get("ins"), call.get("name")
        own = text_of(name) if name else function.name
        self.names = list(outs.named) if isinstance(outs, Dict) and outs.named else [own]
        self.inputs = ins.named if isinstance(ins, Dict) else {}
        self.after = (call.get("deps") or NONE).children()
        self._values: dict[str, Value] | None = None

    def materialize(self) -> dict[str, Value]:
        if self._values is None:
            run, self._values = self.run, {}
            for other in self.after:
                _upstream(run, other.name if isinstance(other, Function) else text_of(other))
            given = {}
            for name in (p.arg for p in self.function.parameters if p.arg not in _SUPPLIED):
                key = self.inputs.get(name, NONE)
                if value := _upstream(run, name if key is NONE else text_of(key)):
                    given[name] = copied(value) if is_table(value) else value
            _configure(run, self.function)
            result = run.call(self.function, **given)
            self._values = _results(run, self.function, self.names, result)
            for value in self._values.values():
                run.catalogue.hooks.handed_over(run, value)
        return self._values


def _key(name: str) -> str:
    return f"dagster.asset.{name}"


def _upstream(run: Context, name: str) -> Value | None:
    if _key(name) not in run.settings:
        own = run.program
        with_assets = run.search(["dagster"], (".py",))
        for path in run.search([f"def {name}(", f'"{name}"', f"'{name}'"], (".py",)):
            module = by_name.module_at(run, path) if path != own and path in with_assets else None
            if isinstance(module, Module) and module.scope and _key(name) in run.settings:
                break
    asset = run.settings.get(_key(name))
    return asset.materialize().get(name) if isinstance(asset, Asset) else None


def _asset(call: Call, function: Function) -> Value:
    asset = Asset(call, function)
    for name in asset.names:
        call.run.settings.setdefault(_key(name), asset)
    function.launch = asset.materialize
    return function


def _call_op(function: Function, outputs: list[str], call: Call) -> Value:
    """A job passes an op only its inputs."""
    names = (p.arg for p in function.parameters if p.arg not in _SUPPLIED)
    given = dict(zip(names, call.args, strict=False), **call.kwargs)
    _configure(call.run, function)
    results = _results(call.run, function, outputs, function.call(call.with_args(**given)))
    values = [results.get(name, NONE) for name in outputs]
    for value in values:
        call.run.show(value.marks)
    return Seq(values, is_tuple=True) if len(values) > 1 else next(iter(results.values()))


def _op(call: Call, function: Function) -> Value:
    out = call.get("out")
    outputs = list(out.named) if isinstance(out, Dict) and out.named else ["result"]
    return Native(partial(_call_op, function, outputs))


LIBRARY = Library(
    packages=("dagster",),
    calls={
        **each("asset multi_asset graph_asset", Decorator(_asset)),
        "op": Decorator(_op),
        "Output": _output,
        **each("AssetIn AssetKey AssetDep", _last_part),
        "MaterializeResult": _output,
    },
    learns=True,
)
