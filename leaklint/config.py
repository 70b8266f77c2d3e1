"""Finds and reads `leaklint.toml` and `[tool.leaklint]`."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path

from leaklint import paths
from leaklint.diagnostic import Severity
from leaklint.ruleset.selection import RuleIndex, Selection, suggestion
from leaklint.source.project import Project
from leaklint.trace.hints import Hints

FAIL_ON = (*(severity.value for severity in Severity), "never")
FILE_NAMES = ("leaklint.toml", "pyproject.toml")

_HINT_KEYS = {hint.name.replace("_", "-"): hint.name for hint in fields(Hints)}
_DOTTED_KEYS = ("learned-steps", "stateless-steps", "splitters", "models", "readers")
_KEYS = (
    *("select", "extend-select", "ignore", "exclude", "per-file-ignores", "fail-on", "baseline"),
    *("check-tests", "fail-on-untraced"),
    *_HINT_KEYS,
)

Table = dict[str, object]


class ConfigError(Exception):
    """A configuration, an option or a baseline is wrong. The message names it."""


@dataclass(frozen=True)
class Settings:
    """What holds for the files under `root`. `file` is None where there is no configuration."""

    root: Path
    file: Path | None
    selected: frozenset[str]
    per_file_ignores: tuple[tuple[str, frozenset[str]], ...] = ()
    exclude: tuple[str, ...] = ()
    fail_on: str = "warning"
    baseline: Path | None = None
    hints: Hints = field(default_factory=Hints)
    check_tests: bool = False
    fail_on_untraced: bool = False

    @cached_property
    def repository(self) -> Path:
        """The folder from which fingerprints name files."""
        return paths.repository_root(self.root) or self.root

    def excludes(self, path: Path, *, folder: bool = False) -> bool:
        return paths.matches(self.exclude, self.root, path, folder=folder)

    def codes_for(self, path: Path) -> frozenset[str]:
        """The selected rules, less those that `per-file-ignores` turns off for `path`."""
        codes = self.selected
        for pattern, ignored in self.per_file_ignores:
            if paths.matches([pattern.removeprefix("!")], self.root, path) != (pattern[:1] == "!"):
                codes -= ignored
        return codes

    def project_of(self, path: str, checked: str | None = None) -> Project:
        return Project.around(path, checked, check_tests=self.check_tests)

    def fails_on(self, severity: Severity) -> bool:
        return FAIL_ON.index(severity) >= FAIL_ON.index(self.fail_on)


@dataclass(frozen=True)
class Overrides:
    """Options of the command line, which win over any file."""

    config: Path | None = None
    selection: Selection = field(default_factory=Selection)
    fail_on: str | None = None
    baseline: Path | None = None
    check_tests: bool = False
    fail_on_untraced: bool = False


class SettingsCache:
    """Looks at each folder and reads each configuration once. Make a new one to see changes."""

    def __init__(self, rule_index: RuleIndex | None = None, overrides: Overrides | None = None):
        if rule_index is None:
            from leaklint.ruleset import registry

            rule_index = registry.rule_index()
        self._rule_index = rule_index
        self._overrides = overrides or Overrides()
        self._nearest: dict[Path, Settings | None] = {}
        self._defaults: dict[Path, Settings] = {}
        self._forced: Settings | None = None
        with _blaming("on the command line"):
            rule_index.apply(self._overrides.selection, frozenset())
        if self._overrides.config is not None:
            file = paths.absolute(self._overrides.config)
            table = _read(file)
            if table is None:
                raise ConfigError(f"{paths.shown(file)}: has no [tool.leaklint] table")
            self._forced = self._build(table, file.parent, file)

    def for_folder(self, folder: Path) -> Settings:
        """`folder` must be absolute."""
        if found := self._forced or self._search(folder):
            return found
        if folder not in self._defaults:
            if os.path.exists(folder / ".git"):
                self._defaults[folder] = self._build({}, folder, None)
            elif folder.parent == folder:
                self._defaults[folder] = self._build({}, Path.cwd(), None)
            else:
                self._defaults[folder] = self.for_folder(folder.parent)
        return self._defaults[folder]

    def _search(self, folder: Path) -> Settings | None:
        if folder not in self._nearest:
            for file in (folder / name for name in FILE_NAMES):
                if os.path.isfile(file) and (table := _read(file)) is not None:
                    self._nearest[folder] = self._build(table, folder, file)
                    break
            else:
                parent = folder.parent
                self._nearest[folder] = None if parent == folder else self._search(parent)
        return self._nearest[folder]

    def _build(self, table: Table, root: Path, file: Path | None) -> Settings:
        rule_index, overrides = self._rule_index, self._overrides
        with _blaming(paths.shown(file) if file else "the configuration"):
            for key in table:
                if key not in _KEYS:
                    raise ValueError(f"unknown key `{key}`; {suggestion(key, _KEYS)}")
            selection = Selection(
                _strings(table, "select") if "select" in table else None,
                _strings(table, "extend-select"),
                _strings(table, "ignore"),
            )
            selected = rule_index.apply(selection, rule_index.defaults)
            fail_on, baseline = _fail_on(table), _baseline(table, root)
            return Settings(
                root=root,
                file=file,
                selected=rule_index.apply(overrides.selection, selected),
                per_file_ignores=_per_file_ignores(table, rule_index),
                exclude=valid_patterns(_strings(table, "exclude"), "exclude"),
                fail_on=overrides.fail_on or fail_on,
                baseline=paths.absolute(overrides.baseline) if overrides.baseline else baseline,
                hints=_hints(table),
                check_tests=_flag(table, "check-tests") or overrides.check_tests,
                fail_on_untraced=_flag(table, "fail-on-untraced") or overrides.fail_on_untraced,
            )


def settings_for(path: Path, cache: SettingsCache | None = None) -> Settings:
    """The settings of the configuration nearest to a file or folder, which need not exist."""
    path = paths.absolute(path)
    return (cache or SettingsCache()).for_folder(path if os.path.isdir(path) else path.parent)


def valid_patterns(patterns: tuple[str, ...], key: str) -> tuple[str, ...]:
    for pattern in patterns:
        if not paths.is_pattern(pattern):
            raise ValueError(f"`{pattern}` in `{key}` is not a valid pattern")
    return patterns


@contextmanager
def _blaming(place: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ConfigError(f"{place}: {error}") from error


def _read(file: Path) -> Table | None:
    """None for a `pyproject.toml` that says nothing about leaklint."""
    shared = file.name == "pyproject.toml"
    try:
        data = file.read_bytes()
    except OSError as error:
        raise ConfigError(f"{paths.shown(file)}: cannot be read: {error.strerror}") from error
    # Someone else's file may be a template that is not even TOML.
    # UTF-16 puts a null byte between the letters.
    if shared and b"leaklint" not in data.replace(b"\0", b""):
        return None
    import tomllib

    with _blaming(paths.shown(file)):
        try:
            document: Table = tomllib.loads(data.decode("utf-8-sig"))
        except UnicodeDecodeError as error:
            raise ValueError("is not UTF-8, which TOML requires; save it as UTF-8") from error
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise ValueError(f"is not valid TOML: {error}") from error
        match document:
            case {"tool": {"leaklint": dict(table)}}:
                if not shared and (stray := sorted(document.keys() & set(_KEYS))):
                    raise ValueError(f"`{stray[0]}` stands outside the [tool.leaklint] table")
                return table
            case {"tool": {"leaklint": _}}:
                raise ValueError("`tool.leaklint` must be a table")
        return None if shared else document


def _strings(table: Table, key: str) -> tuple[str, ...]:
    value = table.get(key, [])
    if isinstance(value, list) and all(isinstance(item, str) and item for item in value):
        return tuple(value)
    example = f', such as ["{value}"]' if isinstance(value, str) and value else ""
    raise ValueError(f"`{key}` must be a list of strings that are not empty{example}")


def _flag(table: Table, key: str) -> bool:
    value = table.get(key, False)
    if isinstance(value, bool):
        return value
    raise ValueError(f"`{key}` must be true or false")


def _fail_on(table: Table) -> str:
    value = table.get("fail-on", "warning")
    if isinstance(value, str) and value in FAIL_ON:
        return value
    raise ValueError(
        f"`fail-on` is `{value}`, not one of {', '.join(FAIL_ON)}; "
        + suggestion(str(value), FAIL_ON)
    )


def _baseline(table: Table, root: Path) -> Path | None:
    match table.get("baseline"):
        case None:
            return None
        case str(name) if name and "\0" not in name:
            return paths.absolute(root / name)
    raise ValueError("`baseline` must be the path of a file")


def _per_file_ignores(
    table: Table, rule_index: RuleIndex
) -> tuple[tuple[str, frozenset[str]], ...]:
    ignores = table.get("per-file-ignores", {})
    if not isinstance(ignores, dict):
        raise ValueError('`per-file-ignores` must be a table, such as {"old/*" = ["LL101"]}')
    return tuple(
        (pattern, frozenset().union(*map(rule_index.codes, _strings(ignores, pattern))))
        for pattern in valid_patterns(tuple(ignores), "per-file-ignores")
    )


def _hints(table: Table) -> Hints:
    for key in _DOTTED_KEYS:
        for name in _strings(table, key):
            if not all(part.isidentifier() for part in name.split(".")):
                raise ValueError(f"`{name}` in `{key}` is not a dotted name like `team.prep.Scale`")
    hints = Hints(**{name: frozenset(_strings(table, key)) for key, name in _HINT_KEYS.items()})
    if both := hints.learned_steps & hints.stateless_steps:
        raise ValueError(f"`{min(both)}` is in both `learned-steps` and `stateless-steps`")
    return hints
