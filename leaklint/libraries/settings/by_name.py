"""Classes and functions that the code picks by a name: `getattr`, `importlib`, `globals()`."""

from __future__ import annotations

import os
import re

from leaklint.interpreter.classes import Class
from leaklint.interpreter.core import NONE, Call, Const, Context, Scalar, Value
from leaklint.interpreter.dicts import Dict
from leaklint.interpreter.functions import Function
from leaklint.interpreter.library import Library
from leaklint.interpreter.modules import Module, resolved
from leaklint.interpreter.values import is_fixed, join, text_of
from leaklint.libraries.common import first_argument
from leaklint.libraries.settings.mapping import SettingsMap, likely
from leaklint.trace.marks import ANY

# Each candidate is followed wherever the result is used.
MAX_CANDIDATES = 6
_DOTTED = re.compile(r"\w+(\.\w+)*")


def _not_known(run: Context) -> Value:
    return run.unknown("an attribute whose name is not known")


def located(run: Context, name: Value) -> Value:
    dotted = text_of(name)
    return run.import_name(dotted) if _DOTTED.fullmatch(dotted) else _not_known(run)


def module_at(run: Context, path: str) -> Value:
    """The module in one of the project's files."""
    folders = run.project.folders_above(run.program)
    names = (os.path.relpath(os.path.splitext(path)[0], folder) for folder in folders)
    name = next((name for name in names if not name.startswith("..")), "")
    return located(run, Const(name.replace(os.sep, ".").removesuffix(".__init__")))


def _candidate(run: Context, members: dict[str, Value], name: Value) -> Value:
    """Any of the classes, or else functions, that a name with unknown parts may mean."""
    parts = text_of(name).split(ANY)
    fitting = [
        value
        for key, value in members.items()
        if key.startswith(parts[0]) and key.endswith(parts[-1]) and not key.startswith("_")
    ]
    found = [resolved(run, value) for value in fitting[: 4 * MAX_CANDIDATES]]
    classes = [value for value in found if isinstance(value, Class)]
    bases = {base for cls in classes for base in cls.lineage[1:]}
    options: list[Value] = [cls for cls in classes if cls not in bases]
    options = options or [value for value in found if isinstance(value, Function)]
    return join(options) if 0 < len(options) <= MAX_CANDIDATES else _not_known(run)


def get_attribute(call: Call) -> Value:
    run, owner, name = call.run, first_argument(call), call.get(1)
    if isinstance(name, Const) and name.text is not None:
        default = call.get(2)
        if default and isinstance(owner, Dict) and name.key not in owner.entries:
            return default if owner.holds(name) is False else likely(default)
        return owner.attribute(run, name.text)
    if name and isinstance(owner, Module):
        return _candidate(run, dict(owner.scope.names), name)
    return _not_known(run)


def has_attribute(call: Call) -> Value:
    owner, name = first_argument(call), call.get(1)
    is_there = owner.holds(name) if isinstance(owner, SettingsMap) and is_fixed(name) else None
    return Scalar() if is_there is None or hasattr(dict, text_of(name or NONE)) else Const(is_there)


class GlobalNames(Value):
    def item(self, run: Context, key: Value) -> Value:
        found = run.variable(text_of(key))
        return resolved(run, found) if found else _not_known(run)

    def method(self, call: Call) -> Value:
        return (
            self.item(call.run, first_argument(call))
            if call.name == "get"
            else super().method(call)
        )


def global_names(call: Call) -> Value:
    return GlobalNames()


def evaluate_name(call: Call) -> Value:
    """`eval`, where it only looks a name up."""
    text = text_of(first_argument(call))
    first, *others = text.split(".")
    if not _DOTTED.fullmatch(text) or not (found := call.run.variable(first)):
        return call.run.unknown_call(call, name="eval")
    value = resolved(call.run, found)
    for name in others:
        value = value.attribute(call.run, name)
    return value


def _import_module(call: Call) -> Value:
    name, package = text_of(first_argument(call)), call.get(1, "package")
    if name.startswith(".") and package:
        name = text_of(package) + name
    return located(call.run, Const(name))


LIBRARY = Library(
    packages=("importlib", "pydoc", "pkgutil"),
    calls={
        "import_module": _import_module,
        "pydoc.locate": lambda call: located(call.run, first_argument(call)),
    },
)
