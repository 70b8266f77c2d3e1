"""Loads rules and library models from entry points, the built-in rules among them."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

from leaklint.diagnostic import Severity
from leaklint.interpreter.library import Library
from leaklint.ruleset.installed import LIBRARIES_GROUP, RULES_GROUP, Plugin, plugins
from leaklint.ruleset.rule import Rule
from leaklint.ruleset.selection import RuleIndex, RuleInfo
from leaklint.ruleset.unused_suppression import RULE as UNUSED_RULE

T = TypeVar("T")

# A plugin that calls `sys.exit` has failed like any other.
PLUGIN_FAILURES = (Exception, SystemExit)

_CODE = re.compile(r"[A-Z]+[0-9]+")
_NAME = re.compile(r"[a-z][a-z0-9-]*")


@dataclass(frozen=True)
class Registry:
    """`owners` maps the code of each third-party rule to its plugin."""

    rules: tuple[Rule, ...]
    owners: dict[str, str]
    libraries: tuple[Library, ...]
    failures: tuple[str, ...]

    def blame(self, rule: Rule) -> str:
        owner = self.owners.get(rule.code)
        return f"{rule.code} ({rule.name})" + (f" of plugin {owner}" if owner else "")


def rules() -> tuple[Rule, ...]:
    """Every installed rule, in the order of their codes."""
    return load().rules


@cache
def rule_index() -> RuleIndex:
    registry = load()
    return RuleIndex(
        tuple(
            RuleInfo(r.code, r.name, r.summary, r.page, Severity(r.severity), r.default)
            for r in registry.rules
        ),
        extended=any(not plugin.builtin for plugin in plugins()),
        failures=registry.failures,
    )


@cache
def load() -> Registry:
    """A plugin that cannot be loaded is left out whole, and named in `failures`."""
    found = [UNUSED_RULE]
    owners: dict[str, str] = {}
    libraries: tuple[Library, ...] = ()
    failures = []
    if not any(plugin.builtin for plugin in plugins()):
        failures.append("the built-in rules were not found; install leaklint with pip")
    for plugin in plugins():
        try:
            if plugin.group == RULES_GROUP:
                added = _offered(plugin, Rule)
                _validate(added, found)
                found += added
                if not plugin.builtin:
                    owners |= {rule.code: plugin.label for rule in added}
            elif plugin.group == LIBRARIES_GROUP:
                libraries += _offered(plugin, Library)
        except PLUGIN_FAILURES as error:
            failures.append(f"plugin {plugin.label} could not be loaded: {explain(error)}")
    found.sort(key=lambda rule: rule.code)
    return Registry(tuple(found), owners, libraries, tuple(failures))


def explain(error: BaseException) -> str:
    """An exception on one line, with the place that raised it."""
    import traceback

    if os.environ.get("LEAKLINT_TRACEBACK"):
        traceback.print_exception(error)
    text = f"{type(error).__name__}: {error}" if str(error) else type(error).__name__
    if frames := traceback.extract_tb(error.__traceback__, limit=-1):
        return f"{text} (at {os.path.basename(frames[0].filename)}:{frames[0].lineno})"
    return text


def _offered(plugin: Plugin, kind: type[T]) -> tuple[T, ...]:
    value = plugin.entry_point.load()
    items = tuple(value) if isinstance(value, Sequence) else (value,)
    if not all(isinstance(item, kind) for item in items):
        raise TypeError(f"`{plugin.entry_point.value}` is not a {kind.__name__} or a list of them")
    return items


def _validate(added: Sequence[Rule], known: Sequence[Rule]) -> None:
    taken = {word for rule in known for word in (rule.code, rule.name)}
    for rule in added:
        if not _CODE.fullmatch(rule.code):
            raise ValueError(f"the code `{rule.code}` is not capitals followed by digits")
        if not _NAME.fullmatch(rule.name):
            raise ValueError(f"the name `{rule.name}` is not lower-case words joined by hyphens")
        if clash := taken & {rule.code, rule.name}:
            raise ValueError(f"another rule is already called `{min(clash)}`")
        if rule.severity not in tuple(Severity):
            raise ValueError(f"{rule.code} has the unknown severity `{rule.severity}`")
        taken |= {rule.code, rule.name}
