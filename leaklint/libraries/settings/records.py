"""Dataclasses, attrs and pydantic. The interpreter itself fills a class's annotated fields."""

from __future__ import annotations

import ast
import copy

from leaklint.interpreter.classes import Class, Instance
from leaklint.interpreter.core import NONE, Call, Const, Context, Handler, Value
from leaklint.interpreter.dicts import Dict
from leaklint.interpreter.functions import Function
from leaklint.interpreter.library import Library
from leaklint.interpreter.lists import Seq
from leaklint.interpreter.modules import resolved
from leaklint.libraries.common import each, first_argument
from leaklint.libraries.settings.mapping import likely, unknown_setting
from leaklint.libraries.settings.parsing import MAX_DEPTH, MAX_VALUES
from leaklint.trace.marks import ANY


def _field(call: Call) -> Value:
    if factory := call.get(None, "default_factory", "factory"):
        return call.run.call(factory)
    default = call.args[0] if call.args else call.kwargs.get("default")
    required = default is None or (isinstance(default, Const) and default.value is ...)
    return default if default and not required else unknown_setting(call.run)


def fields_of(run: Context, record: Instance) -> Dict:
    names = dict.fromkeys([*record.cls.fields, *record.fields])
    return Dict((Const(name), record.attribute(run, name)) for name in names)


def as_plain(run: Context, value: Value) -> object:
    """A record, or the defaults of its class, as the data that a settings file would hold."""
    left = MAX_VALUES

    def convert(value: Value, depth: int) -> object:
        nonlocal left
        left -= 1
        if left < 0 or depth > MAX_DEPTH:
            return ANY
        value = run.call(value) if isinstance(value, Class) else value
        value = fields_of(run, value) if isinstance(value, Instance) else value
        if isinstance(value, Dict):
            return {name: convert(inner, depth + 1) for name, inner in value.named.items()}
        if isinstance(value, Seq):
            return [convert(inner, depth + 1) for inner in value.items]
        return value.value if isinstance(value, Const) else ANY

    return convert(value, 0)


def as_mapping(call: Call) -> Value:
    """`vars` and `asdict`."""
    value = call.receiver or first_argument(call)
    return fields_of(call.run, value) if isinstance(value, Instance) else value


def _replace(call: Call) -> Value:
    record = call.receiver or first_argument(call)
    if not isinstance(record, Instance):
        return call.run.unknown_call(call)
    twin, update = copy.copy(record), call.get("update")
    twin.fields = {**twin.fields, **(update.named if isinstance(update, Dict) else call.kwargs)}
    return twin


def built(run: Context, cls: Value, values: Value) -> Value:
    known = values.named if isinstance(values, Dict) else {}
    closed = isinstance(values, Dict) and values.closed
    return cls.call(Call(run, "", (), known, spread=None if closed else values))


def class_of(run: Context, function: Function, parameter: ast.arg) -> Class | None:
    """The project's class that a parameter is annotated with."""
    kind = parameter.annotation
    found = function.scope.get(kind.id) if isinstance(kind, ast.Name) else None
    cls = found and resolved(run, found)
    return cls if isinstance(cls, Class) else None


def _validate(call: Call) -> Value:
    return built(call.run, call.receiver or NONE, first_argument(call))


def _convert_sections(call: Call) -> Value:
    """pydantic turns a mapping into the model that the field is annotated with."""
    run, record = call.run, call.receiver
    if not isinstance(record, Instance):
        return NONE
    for name, annotation in record.cls.fields.items():
        value = record.fields.get(name)
        if annotation and isinstance(value, Dict):
            cls = resolved(run, annotation)
            if isinstance(cls, Class):
                record.set_attribute(run, name, built(run, cls, value))
    return NONE


def _from_environment(call: Call) -> Value:
    run, record = call.run, call.receiver
    if not isinstance(record, Instance):
        return NONE
    for name in [name for name in record.cls.fields if name not in record.fields]:
        record.set_attribute(run, name, likely(record.attribute(run, name)))
    return _convert_sections(call)


_MODEL_METHODS: dict[str, Handler] = {
    "__init__": _convert_sections,
    **each("model_dump dict", as_mapping),
    **each("model_validate parse_obj", _validate),
    **each("model_copy copy", _replace),
}

LIBRARY = Library(
    packages=("dataclasses", "attr", "attrs", "pydantic", "pydantic_settings"),
    calls={
        **each("field Field ib", _field),
        "asdict": as_mapping,
        **each("replace evolve", _replace),
        **{
            f"{base}.{name}": handler
            for base in ("BaseModel", "BaseSettings")
            for name, handler in _MODEL_METHODS.items()
        },
        "BaseSettings.__init__": _from_environment,
    },
)
