"""Hydra and OmegaConf. A command line may override any of Hydra's values."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Sequence

from leaklint.interpreter.classes import Class, Instance
from leaklint.interpreter.core import NONE, Call, Const, Context, Value
from leaklint.interpreter.dicts import Dict
from leaklint.interpreter.functions import Decorator, Function, Partial
from leaklint.interpreter.library import Library
from leaklint.interpreter.lists import Seq, strings
from leaklint.interpreter.values import is_fixed, text_of
from leaklint.libraries.common import each, first_argument
from leaklint.libraries.settings import by_name, parsing, records, stages
from leaklint.libraries.settings.interpolation import Interpolation, merged, nested
from leaklint.libraries.settings.mapping import SettingsMap, as_value, unknown_setting, wrapped
from leaklint.libraries.storage.streams import path_of

MAX_FILES = 100
_PACKAGE = re.compile(rb"^#\s*@package\s+([\w.]+)", re.MULTILINE)
_FOLDER, _STORED = "hydra.folder", "hydra.stored:"


class ConfigStore(Value):
    """What the code stores here is found as a file of that group and name would be."""

    def method(self, call: Call) -> Value:
        name, node, group = call.get(0, "name"), call.get(1, "node"), call.get(2, "group")
        if call.name == "store" and name and node:
            path = posixpath.join(text_of(group) if group else "", text_of(name))
            call.run.settings[_STORED + path] = node
        return self


class Composition:
    """Follows the defaults lists from one primary file. `choices` override a group's option."""

    def __init__(self, run: Context, folder: str, choices: dict[str, object]) -> None:
        self.run, self.folder, self.choices = run, folder, choices
        self.groups: set[str] = set()
        self._left = MAX_FILES

    def load(self, name: str, package: list[str], *, placed: bool = False) -> parsing.Plain | None:
        self._left -= 1
        path = posixpath.join(
            self.folder, name if name.endswith((".yaml", ".yml")) else f"{name}.yaml"
        )
        plain = parsing.read(self.run, path) if self._left >= 0 else None
        stored = self.run.settings.get(_STORED + name.removesuffix(".yaml"))
        if plain is None and stored and self._left >= 0:
            found = records.as_plain(self.run, stored)
            plain = found if isinstance(found, dict) else None
        if plain is None:
            return None
        header = None if placed else _PACKAGE.search(self.run.read_file(path) or b"")
        if header and header[1] != b"_group_":
            package = _inside([], header[1].decode())
        own = nested(package, {key: value for key, value in plain.items() if key != "defaults"})
        assert isinstance(own, dict)
        listed = plain.get("defaults")
        entries = listed if isinstance(listed, list) else []
        for key, option in (pair for e in entries if isinstance(e, dict) for pair in e.items()):
            if str(key).startswith("override "):
                self.choices.setdefault(key.split()[-1].lstrip("/"), option)
        result: parsing.Plain = {}
        for entry in entries if "_self_" in entries else [*entries, "_self_"]:
            part = (
                own if entry == "_self_" else self._entry(entry, posixpath.dirname(name), package)
            )
            result = merged(result, part)
        return result

    def _entry(self, entry: object, here: str, package: list[str]) -> parsing.Plain:
        if isinstance(entry, dict) and len(entry) == 1:
            ((key, options),) = entry.items()
            *keywords, target = str(key).split() or [""]
            group, _, place = target.partition("@")
            if "override" in keywords:
                return {}
        else:
            name, _, place = str(entry).partition("@")
            group, options = posixpath.split(name)
        folder = posixpath.join(here, group).strip("/")
        if isinstance(entry, dict):
            self.groups.add(folder)
            options = self.choices.get(folder, options)
        inner = _inside(package, place or group.replace("/", "."))
        result: parsing.Plain = {}
        for option in options if isinstance(options, list) else [options]:
            if option is not None:
                found = self.load(posixpath.join(folder, str(option)), inner, placed=bool(place))
                result = merged(result, found or {})
        return result


def _inside(package: list[str], place: str) -> list[str]:
    names = [name for name in place.split(".") if name and name != "_here_"]
    return names[1:] if names[:1] == ["_global_"] else [*package, *names]


def _compose(run: Context, folder: str, name: Value | None, words: Sequence[str]) -> Value:
    pairs = (word.lstrip("+").partition("=") for word in words)
    overrides: dict[str, object] = {key: value for key, equals, value in pairs if equals}
    primary = text_of(name or NONE)
    # A later file may override the choice of an earlier group, so the first pass only finds those.
    first = Composition(run, folder, dict(overrides))
    first.load(primary, [])
    plain = Composition(run, folder, first.choices).load(primary, [])
    if plain is None:
        return unknown_setting(run)
    for key, value in overrides.items():
        if key not in first.groups and isinstance(change := nested(key.split("."), value), dict):
            plain = merged(plain, change)
    return as_value(run, Interpolation(plain).resolve(plain), overridable=True)


def _beside_code(run: Context, folder: Value | None) -> str:
    home = os.path.dirname(os.path.abspath(run.site.cell.path))
    return os.path.join(home, text_of(folder) if folder else "")


def _main(call: Call, function: Function) -> Value:
    run, name = call.run, call.get(1, "config_name")
    folder = _beside_code(run, call.get(0, "config_path"))
    for parameter in function.parameters[:1]:
        settings = _compose(run, folder, name, stages.arguments(run) or ())
        # Settings that were not found are likely to be the dataclass that is asked for.
        schema = None if isinstance(settings, Dict) else records.class_of(run, function, parameter)
        function.defaults[parameter.arg] = (
            records.built(run, schema, settings) if schema else settings
        )
    return function


def _initialize(call: Call) -> Value:
    folder = _beside_code(call.run, call.get(0, "config_path", "config_dir"))
    call.run.settings[_FOLDER] = Const(folder)
    return NONE


def _compose_call(call: Call) -> Value:
    folder = text_of(call.run.settings.get(_FOLDER, NONE))
    overrides = strings(call.get(1, "overrides"))[0]
    return _compose(call.run, folder, call.get(0, "config_name"), overrides)


def _build(call: Call, node: Value, depth: int, *, top: bool = False) -> Value:
    run = call.run
    if depth > parsing.MAX_DEPTH:
        return node
    if isinstance(node, Seq):
        return node.like(_build(call, item, depth + 1) for item in node.items)
    if not isinstance(node, Dict):
        return node
    given = {**node.named, **(call.kwargs if top else {})}
    options = {name: given.pop(name) for name in list(given) if re.fullmatch(r"_\w+_", name)}
    flags = {name: value.value for name, value in options.items() if isinstance(value, Const)}
    if flags.get("_recursive_") is not False:
        given = {name: _build(call, value, depth + 1) for name, value in given.items()}
    if "_target_" not in options:
        return wrapped(Dict((Const(k), v) for k, v in given.items()), overridable=not node.closed)
    listed = _build(call, options.get("_args_", Seq()), depth + 1).children()
    args = (call.args[1:] if top else ()) or list(listed)
    target = by_name.located(run, options["_target_"])
    if flags.get("_partial_"):
        return Partial(target, args, given)
    return target.call(Call(run, "", args, given, node=call.node, in_stub=True))


def _instantiate(call: Call) -> Value:
    node = records.as_mapping(call)
    return (
        _build(call, node, 0, top=True)
        if isinstance(node, Dict | Seq)
        else call.run.unknown_call(call)
    )


def _load(call: Call) -> Value:
    path = first_argument(call)
    plain = parsing.read(call.run, text_of(path), "yaml")
    if plain is None:
        return unknown_setting(call.run)
    return as_value(
        call.run, Interpolation(plain).resolve(plain), overridable=not is_fixed(path_of(path))
    )


def _merge(call: Call) -> Value:
    result = SettingsMap(overridable=False)
    for part in call.args:
        record = call.run.call(part) if isinstance(part, Class) else part
        result.merge(
            records.fields_of(call.run, record) if isinstance(record, Instance) else record
        )
    return result


def _select(call: Call) -> Value:
    value = first_argument(call)
    for name in text_of(call.get(1, "key") or NONE).split("."):
        value = value.attribute(call.run, name)
    return value


LIBRARIES = (
    Library(
        ("hydra",),
        {
            "hydra.main": Decorator(_main),
            **each("initialize initialize_config_dir", _initialize),
            **each("ConfigStore ConfigStore.instance", lambda call: ConfigStore()),
            "compose": _compose_call,
            **each("instantiate utils.call", _instantiate),
            **each(
                "get_class get_method get_object",
                lambda call: by_name.located(call.run, first_argument(call)),
            ),
            "to_absolute_path": first_argument,
            "get_original_cwd": lambda call: Const("."),
        },
        learns=True,
    ),
    Library(
        ("omegaconf",),
        {
            "OmegaConf.load": _load,
            **each("OmegaConf.merge OmegaConf.create OmegaConf.structured DictConfig", _merge),
            **each("to_container to_object", first_argument),
            "OmegaConf.select": _select,
        },
    ),
)
