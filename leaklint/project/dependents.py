"""Finds the programs whose findings a change to some files may alter.

Text gives the candidates. Only a candidate's analysis shows whether it does depend on the files.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from leaklint.project.runner import Runner
from leaklint.project.task import Task
from leaklint.report.results import FileResult
from leaklint.source.project import CODE, SETTINGS, Project, files_in, is_code, text_of_file
from leaklint.source.unit_tests import holds_only_tests

_WORD = re.compile(r"\w+")
_STARTS_AN_IMPORT = re.compile(rb"^(?:import \w|from [\w.]+ import )", re.MULTILINE)
_OTHER_SCRIPTS = ("", ".pyi", ".pyw", ".pyt", ".wsgi", ".tac")
# A program may load settings that it never names: from an argument, or through a framework.
_YAML_LOADERS = (b"yaml", b"yml", b"hydra", b"omegaconf", b"kedro", b"dvc")
_LOADERS = {
    ".yaml": _YAML_LOADERS,
    ".yml": _YAML_LOADERS,
    ".toml": (b"toml",),
    ".json": (b"json.load",),
    ".cfg": (b"configparser",),
    ".ini": (b"configparser",),
}


def is_program(path: str) -> bool:
    """A hook is also given settings and prose, and a script may have no suffix."""
    if is_code(path) or not os.path.exists(path):
        return True
    if os.path.splitext(path)[1].lower() not in _OTHER_SCRIPTS:
        return False
    return _STARTS_AN_IMPORT.search(text_of_file(os.path.abspath(path))) is not None


def confirm(
    changed: Iterable[str], programs: Sequence[Task], candidates: Sequence[Task], runner: Runner
) -> dict[str, FileResult]:
    """The results of the programs, and of those candidates that depend on a changed file."""
    files = set(map(os.path.realpath, changed))
    always = {task.path for task in programs}

    def depends(result: FileResult) -> bool:
        return result.path in always or not files.isdisjoint(map(os.path.realpath, result.inputs))

    # Most readers are known to be unrelated, and stay so unless what they read is now written.
    resting = {
        task.path: {path.rpartition("/")[2] for path in earlier.reach.reads}
        for task in candidates
        if runner.cache and (earlier := runner.cache.unless_relinked(task)) and not depends(earlier)
    }
    found: dict[str, FileResult] = {}
    waiting = [*programs, *(task for task in candidates if task.path not in resting)]
    while waiting:
        found |= {result.path: result for result in runner.check(waiting) if depends(result)}
        written = {part for r in found.values() for p in r.reach.writes for part in p.split("/")}
        waiting = [task for task in candidates if written & resting.get(task.path, set())]
        for task in waiting:
            del resting[task.path]
    return found


def possible_dependents(changed: Iterable[str], project: Project) -> set[str]:
    """Absolute paths of scripts and notebooks, without the changed ones."""
    from leaklint.project.mentions import reading_words, writing_words

    files = _ProjectText(project)
    start = {os.path.abspath(path) for path in changed}
    found = files.with_users(start)
    # A helper may do the writing for a script, and likewise the reading.
    if not found.isdisjoint(files.with_users(files.holding(writing_words()))):
        found |= files.with_users(files.holding(reading_words()))
    return {path for path in found - start if path.lower().endswith(CODE)}


class _ProjectText:
    def __init__(self, project: Project) -> None:
        texts = {path: text_of_file(path) for path in files_in(project.root)}
        self._settings = {p: text for p, text in texts.items() if p.lower().endswith(SETTINGS)}
        self._code = {
            path: text
            for path, text in texts.items()
            if path not in self._settings
            and (project.check_tests or not holds_only_tests(path, text))
        }

    def holding(self, words: tuple[bytes, ...]) -> set[str]:
        return {path for path, text in self._code.items() if any(map(text.__contains__, words))}

    def with_users(self, files: set[str]) -> set[str]:
        """The files, those that import or load one of them, and so on."""
        found, waiting = set(files), list(files)
        while waiting:
            path = waiting.pop()
            users = self._loaders(path) if path.lower().endswith(SETTINGS) else self._namers(path)
            waiting += users - found
            found |= users
        return found

    def _namers(self, path: str) -> set[str]:
        return self._by_name.get(_module_name(path), set())

    def _loaders(self, path: str) -> set[str]:
        name, text = os.path.basename(path), text_of_file(path)
        words = (os.fsencode(name), *_LOADERS.get(os.path.splitext(name)[1].lower(), ()))
        # A file of stages names the scripts that it gives arguments to.
        named = {script for script in self._code if os.fsencode(os.path.basename(script)) in text}
        return named | self.holding(words)

    @cached_property
    def _by_name(self) -> dict[str, set[str]]:
        """For the name of a module, the files that may import it."""
        from leaklint.project import mentions

        by_name: dict[str, set[str]] = {}
        for path, text in self._code.items():
            names = set()
            for level, dotted in mentions.imports_in(text):
                names.update(dotted.split("."))
                names.update(path.split(os.sep)[-1 - level :][:1] if level else ())
            if mentions.holds_any(text, mentions.RUNS_OTHER_FILES + mentions.IMPORTS_BY_NAME):
                names |= self._stems_in(text)
            for name in names:
                by_name.setdefault(name, set()).add(path)
        for path, text in self._settings.items():
            for name in self._stems_in(text):
                by_name.setdefault(name, set()).add(path)
        return by_name

    def _stems_in(self, text: bytes) -> set[str]:
        """Names that stand in `lab.models.Net`, `"models"` or `%run 01-load.ipynb`."""
        words = set(_WORD.findall(text.decode(errors="replace")))
        return {stem for stem in self._stems if words.issuperset(self._stems[stem])}

    @cached_property
    def _stems(self) -> dict[str, list[str]]:
        return {stem: _WORD.findall(stem) for stem in map(_module_name, self._code)}


def _module_name(path: str) -> str:
    folder, name = os.path.split(os.path.splitext(path)[0])
    return os.path.basename(folder) if name == "__init__" else name
