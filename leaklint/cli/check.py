"""`leaklint check`: from the options to a report and an exit status."""

from __future__ import annotations

import os
import sys
from contextlib import closing, redirect_stdout
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from leaklint import paths
from leaklint.check.fingerprint import local_part
from leaklint.cli import console, output
from leaklint.cli.options import Options
from leaklint.cli.stdin import read_stdin
from leaklint.config import ConfigError, Overrides, Settings, SettingsCache, valid_patterns
from leaklint.project.baseline import Baseline, Checked, read_baseline, write_baseline
from leaklint.project.cache import FOLDER, Cache
from leaklint.project.discovery import SUFFIXES, Finder
from leaklint.project.runner import Runner
from leaklint.project.task import Task
from leaklint.report.results import FileResult, Report
from leaklint.report.text import count, inert
from leaklint.ruleset.selection import RuleIndex, Selection


def run_check(options: Options) -> int:
    cwd = Path.cwd()
    folder = options.cache_dir or (paths.repository_root(cwd) or cwd) / FOLDER
    cache = None if options.no_cache else Cache(folder, _load_rule_index)
    rule_index = cache.rule_index if cache else _load_rule_index()
    finder = _finder(options, rule_index)
    inputs = _inputs(options, finder)
    fixing = options.fix and not options.diff
    if options.reads_stdin and options.force_exclude:
        ((path, data),) = inputs.items()
        if finder.refuses(paths.absolute(path)):
            inputs = {}
            if fixing:
                console.write(sys.stdout, data or b"")
                return 0
    baselines: dict[Path, Baseline] = {}
    tasks = [
        _task(path, data, options, finder.settings, rule_index, baselines)
        for path, data in sorted(inputs.items())
    ]
    if options.output_file:
        _refuse_to_overwrite(options.output_file, tasks)

    fixed = None
    with closing(console.Progress(enabled=not options.quiet)) as progress:
        runner = Runner(cache, options.jobs, progress.update)
        if fixing:
            fixed = runner.fix(tasks)
            results = fixed.results
        else:
            results = runner.plan(tasks) if options.diff else runner.check(tasks)

    remaining = [_unaccepted(result, task) for task, result in zip(tasks, results, strict=True)]
    unread = [FileResult(paths.shown(p), errors=(why,)) for p, why in finder.errors.items()]
    report = Report(
        files=tuple(sorted([*remaining, *unread], key=lambda file: file.path)),
        rules=rule_index.rules,
        failures=rule_index.failures,
        baselined=sum(
            len(a.entries) - len(b.entries) for a, b in zip(results, remaining, strict=True)
        ),
    )
    if options.write_baseline:
        _accept(options.write_baseline, options, tasks, report)
        return 2 if report.errors else 0
    output.present(report, options, fixed)
    if report.errors:
        return 2
    return int(
        any(
            task.settings.fails_on(entry.diagnostic.severity)
            for task, result in zip(tasks, remaining, strict=True)
            for entry in result.entries
        )
    )


def _refuse_to_overwrite(report: Path, tasks: list[Task]) -> None:
    """A report must not replace the user's code, or anything else that the run reads."""
    if not os.path.isfile(report):
        return
    read = {file for t in tasks for file in (t.path, t.settings.file, t.settings.baseline) if file}
    is_code = os.path.realpath(report).lower().endswith(SUFFIXES)
    if is_code or any(os.path.exists(file) and report.samefile(file) for file in read):
        raise ConfigError(
            f"{paths.shown(report)}: the report would overwrite this file; "
            "give --output-file another name"
        )


def _load_rule_index() -> RuleIndex:
    from leaklint.ruleset import registry

    with redirect_stdout(sys.stderr):
        return registry.rule_index()


def _finder(options: Options, rule_index: RuleIndex) -> Finder:
    selection = Selection(options.select, options.extend_select or (), options.ignore or ())
    overrides = Overrides(
        options.config, selection, options.fail_on, options.baseline, options.check_tests
    )
    try:
        exclude = valid_patterns(tuple(map(_pattern, options.exclude or ())), "--exclude")
    except ValueError as error:
        raise ConfigError(str(error)) from error
    return Finder(
        SettingsCache(rule_index, overrides),
        exclude=exclude,
        force_exclude=options.force_exclude,
        gitignore=not options.no_respect_gitignore,
    )


def _pattern(given: str) -> str:
    """The shell may have completed a pattern to an absolute path."""
    inside = paths.below(given, Path.cwd()) if os.path.isabs(given) else None
    return f"/{inside}" if inside else given


def _inputs(options: Options, finder: Finder) -> dict[str, bytes | None]:
    if options.reads_stdin:
        return dict([read_stdin(options.stdin_filename)])
    files = finder.find([Path(path) for path in options.paths or (".",)])
    return dict.fromkeys(map(paths.shown, files))


def _task(
    path: str,
    data: bytes | None,
    options: Options,
    configurations: SettingsCache,
    rule_index: RuleIndex,
    baselines: dict[Path, Baseline],
) -> Task:
    settings = configurations.for_folder(paths.absolute(path).parent)
    accepted: frozenset[str] = frozenset()
    if settings.baseline and not (options.no_baseline or options.write_baseline):
        if settings.baseline not in baselines:
            baselines[settings.baseline] = read_baseline(settings.baseline)
        accepted = baselines[settings.baseline].accepted(path)
    # The quick look for ML knows only the built-in libraries.
    hints = settings.hints
    extended = rule_index.extended or hints.learned_steps or hints.splitters
    project = settings.project_of(path, _folder_given_for(path, options.paths))
    parse_all = options.parse_all or bool(extended)
    return Task(path, settings, project, options.detail, parse_all, accepted, data)


def _folder_given_for(path: str, given: tuple[str, ...]) -> str | None:
    """The outermost of the folders on the command line that hold a file."""
    holding = (folder for folder in _folders_among(given) if paths.below(path, folder))
    return min(holding, key=len, default=None)


@lru_cache(maxsize=1)
def _folders_among(given: tuple[str, ...]) -> list[str]:
    return [os.path.abspath(name) for name in given if os.path.isdir(name)]


def _unaccepted(result: FileResult, task: Task) -> FileResult:
    if not task.accepted:
        return result
    entries = (
        e for e in result.entries if local_part(e.diagnostic.fingerprint) not in task.accepted
    )
    return replace(result, entries=tuple(entries))


def _accept(path: Path, options: Options, tasks: list[Task], report: Report) -> None:
    """A file that could not be checked in full keeps what the baseline held for it."""
    path = paths.absolute(path)
    settings = {task.path: task.settings for task in tasks}
    checked = [
        Checked(
            file.path,
            frozenset() if file.errors else settings[file.path].codes_for(Path(file.path)),
            [entry.diagnostic for entry in file.entries],
        )
        for file in report.files
    ]
    searched = () if options.reads_stdin else options.paths or (".",)
    output.tell_errors(report, options)
    write_baseline(path, checked, [Path(given) for given in searched if os.path.isdir(given)])
    if options.quiet:
        return
    files = count(sum(bool(file.entries) for file in report.files), "file")
    findings = count(len(report.entries), "finding")
    console.write(
        sys.stderr, inert(f"Accepted {findings} in {files} into {paths.shown(path)}.") + "\n"
    )
    if tasks and not any(task.settings.baseline == path for task in tasks):
        console.tell("note", _how_to_use(path, tasks[0].settings), options.color)


def _how_to_use(baseline: Path, settings: Settings) -> str:
    name = os.path.relpath(baseline, settings.root).replace(os.sep, "/")
    file = settings.file or settings.root / "leaklint.toml"
    table = "[tool.leaklint] in " if file.name == "pyproject.toml" else ""
    return f'to use it, add `baseline = "{name}"` to {table}{paths.shown(file)}'
