"""YAML, JSON, TOML and INI files that the code loads, and dicts that are read by attribute."""

from __future__ import annotations

from leaklint.interpreter.core import NONE, Call, Const, Context, Handler, Scalar, Table, Value
from leaklint.interpreter.dicts import Dict
from leaklint.interpreter.library import Library, takes
from leaklint.interpreter.values import Unknown, is_fixed, text_of
from leaklint.libraries.common import each, first_argument
from leaklint.libraries.settings import parsing
from leaklint.libraries.settings.mapping import (
    SettingsMap,
    as_value,
    from_file,
    likely,
    unknown_setting,
    wrapped,
)
from leaklint.libraries.storage.streams import path_of
from leaklint.libraries.tables import files
from leaklint.source.project import CODE

# Settings list names by the hundred, but not records or numbers.
MAX_RECORDS = 32
MAX_KEYS = 200


def _holds_data(plain: parsing.Plain) -> bool:
    for value in (value for level in parsing.levels(plain) for value in level):
        if isinstance(value, list) and len(value) > MAX_RECORDS:
            if len(value) > MAX_KEYS or not all(isinstance(item, str) for item in value):
                return True
        elif isinstance(value, dict) and len(value) > MAX_KEYS:
            return True
    return False


def _from_disk(run: Context, path: Value, syntax: str) -> Value | None:
    plain = parsing.read(run, text_of(path), syntax)
    if plain is None or _holds_data(plain):
        return None
    return as_value(run, plain, overridable=not is_fixed(path_of(path)))


def _may_be_written(run: Context, syntax: str) -> bool:
    """Looking for a file's writer costs a trace of each candidate, and few projects write YAML."""
    writers = (f"{syntax}.dump", "safe_dump")
    return syntax == "json" or bool(run.written.children() or run.search(writers, CODE))


def loader(syntax: str) -> Handler:
    """A file holds settings unless a program writes it, or it has the shape of data."""

    def load(call: Call) -> Value:
        run, path = call.run, call.get("path")
        if call.name == "loads" and not (isinstance(path, Scalar) and path.text):
            parsed = run.unknown_call(call, name=f"{syntax}.loads")
            # Text that a loop parses piece by piece, as in JSON Lines, holds one record each.
            is_record = run.repeats and run.loops and isinstance(path, Scalar)
            return Table(run.rows_in(parsed).one_at_a_time(run.loops[-1])) if is_record else parsed
        if path and not _may_be_written(run, syntax):
            return _from_disk(run, path, syntax) or files.recall(call, path, frame=None)
        stored = files.recall(call, path, frame=None)
        if path is None or not isinstance(stored, Unknown) or stored.known or stored.marks:
            return stored
        return _from_disk(run, path, syntax) or stored

    return takes("fp|stream|f|s|filename as path", load)


_SAVE = takes("data|obj as value, stream|fp as path", files.save)


def _dump(call: Call) -> Value:
    return _SAVE(call) if call.get(1, "stream") else Scalar(call.marks)


class YamlReader(Value):
    """`ruamel.yaml.YAML()`."""

    def method(self, call: Call) -> Value:
        return loader("yaml")(call) if call.name == "load" else _dump(call)


class IniParser(SettingsMap):
    """All its values are only likely, since it may read several files."""

    def method(self, call: Call) -> Value:
        run, first = call.run, first_argument(call)
        if call.name in ("read", "read_file"):
            for path in first.children() or [first]:
                self.merge(likely(from_file(run, path, "ini") or NONE))
            return Scalar()
        if call.name.startswith("get") and len(call.args) > 1:
            option = Const(text_of(call.args[1]).lower())
            section = self.item(run, first)
            if not isinstance(section, SettingsMap):
                return unknown_setting(run)
            return section.method(call.with_args(option, **call.kwargs).to(section))
        return super().method(call)


def attribute_dict(call: Call) -> Value:
    first = call.get(0) or Dict()
    if not isinstance(first, Dict):
        return first
    mapping = wrapped(first, overridable=call.spread is not None)
    mapping.update(Dict((Const(name), value) for name, value in call.kwargs.items()))
    return mapping


def _environment(run: Context, name: Value) -> Value:
    return run.files.setdefault(("environment", name.key), unknown_setting(run))


def _get_environment(call: Call) -> Value:
    default = call.get(1, "default")
    return likely(default) if default else _environment(call.run, first_argument(call))


LIBRARIES = (
    Library(("json",), each("load loads", loader("json"))),
    Library(
        ("yaml", "ruamel"),
        {
            **each("load safe_load full_load unsafe_load", loader("yaml")),
            **each("dump safe_dump", _dump),
            "YAML": lambda call: YamlReader(),
        },
    ),
    Library(("tomllib", "tomli", "toml", "tomlkit"), each("load loads parse", loader("toml"))),
    Library(
        ("configparser",),
        each("ConfigParser RawConfigParser", lambda call: IniParser(overridable=True)),
    ),
    Library(
        ("easydict", "box", "munch", "addict", "dotmap", "yacs", "ml_collections", "argparse"),
        {
            **each(
                "EasyDict box.Box ConfigBox Munch munchify Munch.fromDict addict.Dict DotMap "
                "CfgNode ConfigDict Namespace",
                attribute_dict,
            ),
            "from_yaml": loader("yaml"),
        },
        local=True,
    ),
    Library(
        ("os",),
        {
            **each("os.getenv environ.get", _get_environment),
            "environ.__getitem__": lambda call: _environment(call.run, first_argument(call)),
        },
    ),
)
