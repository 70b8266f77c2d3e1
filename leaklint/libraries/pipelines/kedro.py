"""Kedro. A pipeline's nodes run when it is handed to Kedro, each after those that feed it."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce

from leaklint.interpreter.core import NONE, Call, Const, Context, Value, is_table
from leaklint.interpreter.dicts import Dict
from leaklint.interpreter.library import Library, takes
from leaklint.interpreter.lists import Seq
from leaklint.interpreter.values import copied, text_of
from leaklint.libraries.common import each
from leaklint.libraries.settings import by_name, parsing
from leaklint.libraries.settings.interpolation import Interpolation, lookup, merged
from leaklint.libraries.settings.mapping import as_value
from leaklint.libraries.tables import files
from leaklint.trace.marks import ANY

MAX_NODES = 200
# Matching a name to a pattern backtracks once for each placeholder.
MAX_PLACEHOLDERS, MAX_NAME = 4, 100
_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_FRAMES = ("pandas.", "polars.", "spark.")


@dataclass(eq=False)
class KedroNode(Value):
    """Data sets by parameter or by key of the result, and by position where there is none."""

    function: Value
    inputs: dict[int | str, str]
    outputs: dict[int | str, str]
    unpacks: bool


def _data_sets(value: Value | None) -> dict[int | str, str]:
    if isinstance(value, Dict):
        return {key: text_of(name) for key, name in value.named.items()}
    listed = value.children() if isinstance(value, Seq) else [value] if value else []
    return dict(enumerate(map(text_of, listed)))


def _node(call: Call) -> Value:
    inputs, outputs = call.get("inputs"), call.get("outputs")
    unpacks = isinstance(outputs, Seq | Dict)
    return KedroNode(call.get("func") or NONE, _data_sets(inputs), _data_sets(outputs), unpacks)


class KedroPipeline(Value):
    def __init__(self, nodes: Sequence[KedroNode]) -> None:
        self.nodes = nodes[:MAX_NODES]

    def children(self) -> Sequence[KedroNode]:
        return self.nodes

    def operate(self, run: Context, apply: Callable[[Value], Value]) -> Value | None:
        """`a + b` and `a | b` are worked out on the lists of nodes."""
        return KedroPipeline(_nodes_in(apply(Seq(self.nodes))))

    def method(self, call: Call) -> Value:
        return self

    def hand_over(self, run: Context) -> None:
        session = run.settings.setdefault("kedro.session", KedroSession(run))
        assert isinstance(session, KedroSession)
        session.run_nodes(self.nodes)


def _nodes_in(value: Value) -> list[KedroNode]:
    parts = (each for part in value.children() for each in (part, *part.children()))
    return list(dict.fromkeys(part for part in parts if isinstance(part, KedroNode)))


def _pipeline(call: Call) -> Value:
    """A namespace goes in front of every name that is not mapped to another."""
    namespace, nodes = call.get("namespace"), _nodes_in(call.get("nodes") or NONE)
    mapped: dict[str, str] = {}
    for role, prefix in (("inputs", ""), ("outputs", ""), ("parameters", "params:")):
        for key, name in _data_sets(call.get(role)).items():
            old = key if isinstance(key, str) else name
            mapped[prefix + old.removeprefix(prefix)] = prefix + name.removeprefix(prefix)
    if call.const("prefix_datasets_with_namespace") is False:
        namespace = None

    def renamed(names: dict[int | str, str]) -> dict[int | str, str]:
        return {
            key: mapped.get(name) or _in_namespace(name, namespace) for key, name in names.items()
        }

    if mapped or namespace:
        nodes = [replace(n, inputs=renamed(n.inputs), outputs=renamed(n.outputs)) for n in nodes]
    return KedroPipeline(nodes)


def _in_namespace(name: str, namespace: Value | None) -> str:
    if namespace is None or name == "parameters":
        return name
    prefix = "params:" if name.startswith("params:") else ""
    return f"{prefix}{text_of(namespace)}.{name.removeprefix(prefix)}"


class KedroSession(Value):
    """The data sets of one run. What follows `@` in a name only says how it is stored."""

    def __init__(self, run: Context) -> None:
        self._run = run
        self._makers: dict[str, KedroNode] = {}
        self._started: set[KedroNode] = set()
        self._values: dict[str, Value] = {}

    def run_nodes(self, nodes: Sequence[KedroNode]) -> None:
        self._makers.update(_by_output(nodes))
        for node in nodes:
            self._start(node)

    def _start(self, node: KedroNode) -> None:
        if node in self._started:
            return
        self._started.add(node)
        run = self._run
        given = {key: self._load(name.partition("@")[0]) for key, name in node.inputs.items()}
        args = [value for key, value in given.items() if isinstance(key, int)]
        kwargs = {key: value for key, value in given.items() if isinstance(key, str)}
        result = run.call(node.function, *args, **kwargs)
        parts = result.unpack(run, len(node.outputs)) if node.unpacks else [result]
        for (key, name), part in zip(node.outputs.items(), parts, strict=False):
            value = result.item(run, Const(key)) if isinstance(key, str) else part
            self._values[name.partition("@")[0]] = value
            if path := self._path(name):
                files.remember(Call(run, "save"), path, value)

    def _load(self, name: str) -> Value:
        run = self._run
        if name == "parameters" or name.startswith("params:"):
            keys = name.partition(":")[2].split(".") if ":" in name else []
            return as_value(run, lookup(self._parameters, keys), overridable=True)
        if name not in self._values and ANY not in name:
            maker = self._makers.get(name) or self._other_makers.get(name)
            if maker:
                self._start(maker)
        if name not in self._values:
            is_frame = str(self._option(name, "type")).startswith(_FRAMES)
            path = self._path(name) or Const(name)
            self._values[name] = files.recall(Call(run, "load"), path, frame=is_frame or None)
        # Each node gets a table of its own.
        value = self._values[name]
        return copied(value) if is_table(value) else value

    def _path(self, name: str) -> Value | None:
        path = self._option(name, "filepath")
        return Const(path) if isinstance(path, str) and ANY not in path else None

    def _option(self, name: str, option: str) -> object:
        """From the data set's own entry, or else from the most specific factory that matches."""
        if name in self._catalogue:
            return lookup(self._catalogue, [name, option])
        for pattern in sorted(self._catalogue, key=lambda text: -len(_PLACEHOLDER.sub("", text))):
            if (parts := _placeholders(pattern, name)) is not None:
                text = str(lookup(self._catalogue, [pattern, option]))
                return _filled(text, parts)
        return ANY

    @cached_property
    def _other_makers(self) -> dict[str, KedroNode]:
        """The nodes of the project's other pipelines, as `find_pipelines` would find them."""
        run, own = self._run, self._run.program
        nodes: list[KedroNode] = []
        for path in run.search(["def create_pipeline"], (".py",)):
            if path != own:
                nodes += _nodes_in(run.send(by_name.module_at(run, path), "create_pipeline"))
        return _by_output(nodes)

    def _configuration(self, kind: str) -> parsing.Plain:
        run, found = self._run, []
        paths = run.search([":"], (".yml", ".yaml"))
        for folder in run.project.folders_above(run.program):
            base = os.path.join(folder, "conf", "base", "")
            inside = (path for path in paths if path.startswith(base))
            if found := [path for path in inside if f"{os.sep}{kind}" in path[len(base) - 1 :]]:
                break
        plain: parsing.Plain = reduce(merged, (parsing.read(run, path) or {} for path in found), {})
        resolved = Interpolation(plain).resolve(plain)
        return resolved if isinstance(resolved, dict) else {}

    @cached_property
    def _parameters(self) -> parsing.Plain:
        return self._configuration("parameters")

    @cached_property
    def _catalogue(self) -> parsing.Plain:
        return self._configuration("catalog")


def _placeholders(pattern: str, name: str) -> dict[str, str] | None:
    """What each `{part}` of a factory's pattern stands for in a name."""
    literals, parts = (pieces := _PLACEHOLDER.split(pattern))[::2], pieces[1::2]
    if len(parts) > MAX_PLACEHOLDERS or len(name) > MAX_NAME:
        return None
    match = re.fullmatch("(.+?)".join(map(re.escape, literals)), name)
    return dict(zip(parts, match.groups(), strict=True)) if match else None


def _filled(text: str, parts: dict[str, str]) -> str:
    return _PLACEHOLDER.sub(lambda found: parts.get(found[1], ANY), text)


def _by_output(nodes: Sequence[KedroNode]) -> dict[str, KedroNode]:
    return {name.partition("@")[0]: node for node in nodes for name in node.outputs.values()}


class KedroRunner(Value):
    def method(self, call: Call) -> Value:
        (call.get(0, "pipeline") or NONE).hand_over(call.run)
        return call.run.unknown("the outputs of a pipeline")


LIBRARY = Library(
    packages=("kedro",),
    calls={
        **each("node Node", takes("func, inputs, outputs", _node)),
        **each("pipeline Pipeline", takes("nodes|pipe as nodes", _pipeline)),
        **each("SequentialRunner ThreadRunner ParallelRunner", lambda call: KedroRunner()),
    },
    learns=True,
)
