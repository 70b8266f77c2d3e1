"""Turns files into tasks, with the configuration and the baseline that hold for each."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from leaklint import paths
from leaklint.check.fingerprint import local_part
from leaklint.cli.options import Options
from leaklint.config import Settings, SettingsCache
from leaklint.diagnostic import Diagnostic
from leaklint.project.baseline import Baseline, read_baseline
from leaklint.project.causes import is_accepted
from leaklint.project.task import Task
from leaklint.report.results import FileResult
from leaklint.ruleset.selection import RuleIndex


class TaskMaker:
    def __init__(self, options: Options, settings: SettingsCache, rule_index: RuleIndex) -> None:
        self._options, self._configurations, self._rule_index = options, settings, rule_index
        self._folders = [os.path.abspath(name) for name in options.paths if os.path.isdir(name)]
        self._settings: dict[str, Settings] = {}
        self.baselines: dict[Path | None, Baseline] = {}

    def task(self, path: str, data: bytes | None = None) -> Task:
        options = self._options
        settings = self._configurations.for_folder(paths.absolute(path).parent)
        self._settings[path] = settings
        accepted: frozenset[str] = frozenset()
        if settings.baseline and not (options.no_baseline or options.write_baseline):
            if settings.baseline not in self.baselines:
                self.baselines[settings.baseline] = read_baseline(settings.baseline)
            accepted = self.baselines[settings.baseline].accepted(path)
        # The quick look for ML knows only the built-in libraries.
        hints = settings.hints
        extended = (
            self._rule_index.extended or hints.learned_steps or hints.splitters or hints.models
        )
        parse_all = options.parse_all or bool(extended)
        holding = (folder for folder in self._folders if paths.below(path, folder))
        project = settings.project_of(path, min(holding, key=len, default=None))
        return Task(path, settings, project, options.detail, parse_all, accepted, data)

    def codes_for(self, path: str) -> frozenset[str]:
        return self._settings[path].codes_for(Path(path))

    def accepts(self, diagnostic: Diagnostic) -> bool:
        """A cause may stand in a file that has no task. Any of the run's baselines may hold it."""
        baselines: Iterable[Baseline | None] = self.baselines.values()
        if settings := self._settings.get(diagnostic.path):
            baselines = [self.baselines.get(settings.baseline)]
        return any(baseline and baseline.accepts(diagnostic) for baseline in baselines)

    def sparing_accepted(self, tasks: Sequence[Task], results: Sequence[FileResult]) -> list[Task]:
        """Keeps `--fix` from what a baseline holds at the cause, or under an old file name."""
        spared = []
        for task, result in zip(tasks, results, strict=True):
            held = (e.diagnostic for e in result.entries if is_accepted(e, self.accepts))
            marks = {local_part(diagnostic.fingerprint) for diagnostic in held}
            spared.append(replace(task, accepted=task.accepted | marks))
        return spared
