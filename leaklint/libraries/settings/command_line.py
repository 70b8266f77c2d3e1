"""Options: argparse, click, typer, fire, absl and `sys.argv`.

An option holds what a DVC stage passes for it, or else its default. Both are only likely.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence
from typing import NamedTuple

from leaklint.interpreter.classes import Class, Instance
from leaklint.interpreter.core import NONE, Call, Const, Context, Scalar, Value, key_of
from leaklint.interpreter.dicts import Dict
from leaklint.interpreter.functions import Decorator, Function
from leaklint.interpreter.library import Library
from leaklint.interpreter.lists import Seq, pair, strings
from leaklint.interpreter.values import join, text_of
from leaklint.libraries.common import each, first_argument
from leaklint.libraries.settings import stages
from leaklint.libraries.settings.mapping import SettingsMap, as_value, likely, unknown_setting
from leaklint.trace.marks import Marks

_FLAG = re.compile(r"--?[^\W\d].*", re.DOTALL)
_NO_FLAG = ""
_INTEGER = re.compile(r"-?\d{1,15}")
_DECIMAL = re.compile(r"-?\d*\.\d+")


class Option(NamedTuple):
    """It is positional if it has no `flags`. A `switch` takes no word, and `many` takes several."""

    name: str
    flags: Sequence[str]
    default: Value | None
    switch: bool = False
    many: bool = False
    convert: Value | None = None


def _word(run: Context, word: str) -> Value:
    number = (
        int(word) if _INTEGER.fullmatch(word) else float(word) if _DECIMAL.fullmatch(word) else None
    )
    return as_value(run, word if number is None else number, overridable=True)


def _given(options: Sequence[Option], words: Sequence[str]) -> dict[str, list[str]]:
    by_flag = {flag: option for option in options for flag in option.flags}
    waiting = [option for option in options if not option.flags]
    given: dict[str, list[str]] = {}
    current: Option | None = None
    for word in words:
        text: str | None = word
        if _FLAG.fullmatch(word):
            flag, equals, attached = word.partition("=")
            current, text = by_flag.get(flag, Option("", (), None)), attached if equals else None
            current = None if current.switch else current
        elif current is None and waiting:
            current = waiting.pop(0)
        if current and text is not None:
            given.setdefault(current.name, []).append(text)
            current = current if current.many else None
    return given


def values_of(run: Context, options: Sequence[Option]) -> dict[str, Value]:
    given = _given(options, stages.arguments(run) or ())
    found: dict[str, list[Value]] = {}
    for option in options:
        if option.name in given:
            words = [_word(run, word) for word in given[option.name]]
            value = Seq(words) if option.many else words[-1]
        elif option.switch:
            value = Scalar()
        else:
            value = likely(option.default) if option.default else unknown_setting(run)
        if isinstance(option.convert, Function) and isinstance(value, Const) and value.text:
            value = run.call(option.convert, value)
        found.setdefault(option.name, []).append(value)
    return {name: join(values) for name, values in found.items()}


def _identifier(flags: Sequence[str]) -> str:
    first = next((flag for flag in flags if flag.startswith("--")), flags[0])
    return first.lstrip("-").replace("-", "_")


class Namespace(SettingsMap):
    """Parsed options. A run may give them other values, but cannot add one."""

    def holds(self, key: Const) -> bool | None:
        known = self.more is None and all(isinstance(k, Const) for k, _ in self.entries.values())
        return key.key in self.entries or (False if known else None)

    def loosen(self) -> None:
        super().loosen()
        self.more = self.more or Scalar()


class ArgumentParser(Value):
    """Its groups and the parsers of its subcommands are the parser itself."""

    def __init__(self, call: Call) -> None:
        self.options: list[Option] = []
        self.is_whole = True
        """Whether each of its options is known by name."""
        self._inherit(call)

    def _inherit(self, call: Call) -> None:
        for parent in (call.get("parents") or NONE).children():
            if isinstance(parent, ArgumentParser):
                self.options += [each for each in parent.options if each not in self.options]
            self.is_whole &= isinstance(parent, ArgumentParser) and parent.is_whole

    def method(self, call: Call) -> Value:
        match call.name:
            case "add_argument":
                self._add(call)
            case "set_defaults":
                for name, value in call.kwargs.items():
                    self._set_default(name, value)
            case "parse_args" | "parse_intermixed_args":
                return self._parse(call)
            case "parse_known_args":
                return pair(self._parse(call), Seq((), Scalar()))
            case name if name.startswith("add_"):
                self._inherit(call)
                return self
        return Scalar()

    def _add(self, call: Call) -> None:
        names, closed = strings(Seq(call.args))
        if not (names and closed):
            self.is_whole = False
            return
        action, count, dest = call.get("action"), call.const("nargs"), call.const("dest")
        kind = text_of(action) if action else "store"
        if kind in ("append", "extend") or count not in (None, "?"):
            many, switch = True, False
        else:
            many, switch = False, kind != "store"
        name = dest if isinstance(dest, str) else _identifier(names)
        flags = [flag for flag in names if flag.startswith("-")]
        default = None if kind in ("append", "extend") else call.get("default")
        self.options.append(Option(name, flags, default, switch, many, call.get("type")))

    def _set_default(self, name: str, value: Value) -> None:
        for place, option in enumerate(self.options):
            if option.name == name and _NO_FLAG not in option.flags:
                self.options[place] = option._replace(default=value)
                return
        # Each subcommand may set its own, and a command line cannot name it.
        self.options.append(Option(name, [_NO_FLAG], value))

    def _parse(self, call: Call) -> Value:
        options, own_words = self.options, strings(call.get(0, "args"))[0]
        values = values_of(call.run, options)
        for name, words in _given(options, own_words).items():
            values[name] = _word(call.run, words[0]) if len(words) == 1 else Seq(map(Const, words))
        is_whole = self.is_whole and not call.get(1, "namespace")
        namespace = Namespace(overridable=True) if is_whole else SettingsMap(overridable=True)
        namespace.update(Dict((Const(name), value) for name, value in values.items()))
        return namespace


def _click_parameter(call: Call, function: Function) -> Value:
    declared = strings(Seq(call.args))[0]
    flags = [flag.partition("/")[0] for flag in declared if flag.startswith("-")]
    if not declared:
        return function
    plain = [name for name in declared if not name.startswith("-")]
    switch = bool(call.get("is_flag") or call.get("count") or "/" in declared[0])
    many = bool(call.get("multiple") or call.get("nargs"))
    option = Option(_identifier(plain or flags).lower(), flags, call.get("default"), switch, many)
    # Decorators are applied from the bottom up.
    _declared(call.run, function).insert(0, option)
    return function


def _declared(run: Context, function: Function) -> list[Option]:
    parser = run.files.setdefault(("options", function), ArgumentParser(Call(run, "")))
    assert isinstance(parser, ArgumentParser)
    return parser.options


def _click_command(call: Call, function: Function) -> Value:
    function.defaults.update(values_of(call.run, _declared(call.run, function)))
    return function


class Commands(Value):
    """A `typer.Typer`, or a click group. Its commands run as any function that nothing calls."""

    def __init__(self, decorator: Decorator) -> None:
        self.decorator = decorator

    def method(self, call: Call) -> Value:
        if call.name == "group":
            return _CLICK_GROUP(call)
        return self.decorator(call) if call.name in ("command", "callback") else Scalar()

    def attribute(self, run: Context, name: str) -> Value:
        return self.decorator if name == "command" else Scalar()

    def call(self, call: Call) -> Value:
        return NONE


def _click_group(call: Call, function: Function) -> Value:
    _click_command(call, function)
    return Commands(Decorator(_click_command))


_CLICK_GROUP = Decorator(_click_group)


class TyperParameter(Scalar):
    """`typer.Option(default, flags...)` or `typer.Argument(default)`."""

    def __init__(self, call: Call) -> None:
        super().__init__()
        default = call.get(0, "default")
        self.default = None if isinstance(default, Const) and default.value is ... else default
        self.flags = strings(Seq(call.args[1:]))[0]
        self.positional = call.name == "Argument"


def _from_signature(call: Call, function: Function) -> Value:
    """typer and fire make an option of each parameter."""
    options = []
    for parameter in function.parameters[1 if function.owner else 0 :]:
        name, default = parameter.arg, function.defaults.get(parameter.arg)
        flags = [f"--{name}", f"--{name.replace('_', '-')}"]
        annotation = ast.dump(parameter.annotation) if parameter.annotation else ""
        positional = "'Argument'" in annotation or (
            default is None and "'Option'" not in annotation
        )
        if isinstance(default, TyperParameter):
            flags, positional = [*default.flags, *flags], default.positional
            default = default.default
        held = default.value if isinstance(default, Const) else 0
        named = any(word.partition("=")[0] in flags for word in stages.arguments(call.run) or ())
        options.append(
            Option(
                name,
                () if positional and not named else flags,
                None if held is None else default,
                isinstance(held, bool),
            )
        )
    function.defaults.update(values_of(call.run, options))
    return function


def _expose(call: Call) -> Value:
    """`typer.run(main)` and `fire.Fire(main)`."""
    target = first_argument(call)
    cls = target.cls if isinstance(target, Instance) else target
    for part in cls.members.values() if isinstance(cls, Class) else [target, *target.children()]:
        if isinstance(part, Function):
            _from_signature(call, part)
    return NONE


def _argument(call: Call) -> Value:
    run, words = call.run, stages.arguments(call.run)
    if words is None:
        return run.files.setdefault(
            (run.program, "argument", key_of(first_argument(call))), unknown_setting(run)
        )
    given = [as_value(run, word, overridable=True) for word in words]
    return Seq([Scalar(), *given]).item(run, first_argument(call))


FLAGS = "absl.flags.FLAGS"


def _flag_values(run: Context) -> Value:
    return run.settings.setdefault(FLAGS, SettingsMap(overridable=True))


def _define_flag(call: Call) -> Value:
    name, switch = text_of(call.get(0, "name") or NONE), call.name.startswith("DEFINE_bool")
    option = Option(name, [f"--{name}"], call.get(1, "default"), switch)
    value = values_of(call.run, [option])[name]
    if call.name == "DEFINE_list" and isinstance(value, Const):
        value = call.run.send(value, "split", Const(","))
    _flag_values(call.run).set_attribute(call.run, name, value)
    return Dict([(Const("value"), value)])


class FlagValues(Value):
    """`flags.FLAGS`, which all runs share, so the values are kept by each run."""

    def marked(self, marks: Marks) -> Value:
        return self

    def attribute(self, run: Context, name: str) -> Value:
        return _flag_values(run).attribute(run, name)

    def set_attribute(self, run: Context, name: str, value: Value) -> None:
        _flag_values(run).set_attribute(run, name, value)

    def set_item(self, run: Context, key: Value, value: Value) -> None:
        _flag_values(run).set_item(run, key, value)


def _run_main(call: Call) -> Value:
    main = call.get(0, "main") or call.run.variable("main")
    return call.run.call(main, Seq((), Scalar())) if main else NONE


_FLAG_MODULES = "absl.flags tensorflow.flags tensorflow.app.flags tensorflow.compat.v1.flags"
_FLAG_KINDS = "string integer float bool boolean enum list multi_string"

LIBRARIES = (
    Library(("argparse", "configargparse"), {"ArgumentParser": ArgumentParser}),
    Library(
        ("click", "rich_click"),
        {
            **each("option argument", Decorator(_click_parameter)),
            "command": Decorator(_click_command),
            "group": _CLICK_GROUP,
        },
    ),
    Library(
        ("typer", "fire"),
        {
            "Typer": lambda call: Commands(Decorator(_from_signature)),
            **each("typer.Option typer.Argument", TyperParameter),
            **each("typer.run Fire", _expose),
        },
        local=True,
    ),
    Library(
        ("absl", "tensorflow"),
        {
            **{f"flags.DEFINE_{kind}": _define_flag for kind in _FLAG_KINDS.split()},
            "app.run": _run_main,
        },
        constants={f"{module}.FLAGS": FlagValues() for module in _FLAG_MODULES.split()},
    ),
    Library(("sys",), {"argv.__getitem__": _argument}),
    Library(("dvc",), {"params_show": stages.parameters}, local=True),
)
