"""DVC: its parameters, and the arguments with which a stage runs the program."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator
from functools import reduce
from itertools import islice, product, takewhile

from leaklint.interpreter.core import Call, Const, Context, Value
from leaklint.libraries.settings import parsing
from leaklint.libraries.settings.interpolation import Interpolation, merged
from leaklint.libraries.settings.mapping import as_value, unknown_setting
from leaklint.trace.marks import ANY

# The program is followed once for each of the stages that run it.
MAX_STAGES = 6
_SHELL_OPERATOR = re.compile(r"&&|\|\|?|;|\d?[<>].*")


def parameters(call: Call) -> Value:
    """`dvc.api.params_show`."""
    names = [arg.text for arg in call.args if isinstance(arg, Const) and arg.text]
    found = [parsing.read(call.run, name) for name in names or ["params.yaml"]]
    if len(names) < len(call.args) or None in found:
        return unknown_setting(call.run)
    return as_value(call.run, reduce(merged, filter(None, found), {}), overridable=False)


def _commands(run: Context, plan: parsing.Plain) -> Iterator[str]:
    known = parsing.read(run, "params.yaml") or {}
    for extra in _listed(plan.get("vars")):
        values = parsing.read(run, extra.partition(":")[0]) if isinstance(extra, str) else extra
        known = merged(known, values) if isinstance(values, dict) else known
    stages = plan.get("stages")
    for stage in stages.values() if isinstance(stages, dict) else ():
        body = stage.get("do", stage) if isinstance(stage, dict) else None
        if not isinstance(body, dict):
            continue
        for variant in islice(_variants(stage, known), MAX_STAGES):
            for command in _listed(body.get("cmd")):
                yield str(Interpolation({**known, **variant}).resolve(command))


def _variants(stage: parsing.Plain, known: parsing.Plain) -> Iterator[parsing.Plain]:
    """`item` and `key` for each stage that a `foreach` or a `matrix` stands for."""
    listed, matrix = (Interpolation(known).resolve(stage.get(k)) for k in ("foreach", "matrix"))
    if isinstance(matrix, dict):
        for values in product(*map(_listed, matrix.values())):
            yield {"item": dict(zip(matrix, values, strict=True))}
    elif isinstance(listed, dict):
        yield from ({"key": key, "item": item} for key, item in listed.items())
    else:
        yield from ({"item": item} for item in _listed(listed) or [ANY])


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _names_program(word: str, program: str) -> bool:
    path = word if word.endswith(".py") else f"{word.replace('.', '/')}.py"
    return program.endswith("/" + os.path.normpath(path).replace(os.sep, "/").lstrip("./"))


def arguments(run: Context) -> list[str] | None:
    """The words after the program's name, in the stage that is being followed."""
    plan = parsing.read(run, "dvc.yaml")
    program = run.program.replace(os.sep, "/")
    found: list[list[str]] = []
    for command in _commands(run, plan) if plan else ():
        try:
            words = shlex.split(command.replace("\\\n", " "))
        except ValueError:
            continue
        for place, word in enumerate(words):
            is_run = place == 0 or words[place - 1] == "-m" or word.endswith(".py")
            if is_run and _names_program(word, program):
                rest = words[place + 1 :]
                found.append(list(takewhile(lambda w: not _SHELL_OPERATOR.fullmatch(w), rest)))
    if not found:
        return None
    distinct = list(dict.fromkeys(map(tuple, found)))[:MAX_STAGES]
    run.launches = len(distinct)
    return list(distinct[run.launch])
