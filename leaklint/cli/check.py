"""`leaklint check`: from the options to a report and an exit status."""

from __future__ import annotations

import os
import sys
from contextlib import closing, redirect_stdout
from dataclasses import replace
from pathlib import Path

from leaklint import paths
from leaklint.cli import console, output
from leaklint.cli.options import Options
from leaklint.cli.stdin import read_stdin
from leaklint.cli.tasks import TaskMaker
from leaklint.config import ConfigError, Overrides, Settings, SettingsCache, valid_patterns
from leaklint.project.baseline import Checked, write_baseline
from leaklint.project.cache import FOLDER, Cache
from leaklint.project.causes import merge
from leaklint.project.dependents import confirm, is_program, possible_dependents
from leaklint.project.discovery import Finder
from leaklint.project.runner import Runner
from leaklint.project.task import Detail, Task
from leaklint.report.results import FileResult, Report
from leaklint.report.text import count, inert
from leaklint.ruleset.selection import UNUSED_SUPPRESSION, RuleIndex, Selection
from leaklint.source.project import Project, is_code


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
    maker = TaskMaker(options, finder.settings, rule_index)
    given = [maker.task(path, data) for path, data in sorted(inputs.items())]
    tasks = [t for t in given if not options.with_dependents or t.data or is_program(t.path)]
    for output_file in filter(None, (options.output_file, options.summary_file)):
        _refuse_to_overwrite(output_file, given)

    fixed = None
    with closing(console.Progress(enabled=not options.quiet)) as progress:
        runner = Runner(cache, options.jobs, progress.update)
        known: dict[str, FileResult] = {}
        if options.with_dependents:
            tasks, known = _with_dependents(given, tasks, finder, maker, runner)
        if maker.baselines and (fixing or options.diff):
            plain = runner.check([replace(task, detail=Detail.PLAIN) for task in tasks])
            tasks = maker.sparing_accepted(tasks, plain)
        if fixing:
            fixed = runner.fix(tasks)
            results = fixed.results
        elif options.diff:
            results = runner.plan(tasks)
        else:
            results = [known[task.path] for task in tasks] if known else runner.check(tasks)
        # A comment in a helper is in use if it silences a finding of any program.
        idle = [t for t, result in zip(tasks, results, strict=True) if _has_idle_comment(result)]
        callers = runner.check(_candidates(idle, tasks, finder, maker))

    merged = merge(results, maker.codes_for, maker.accepts, callers)
    remaining = merged.files
    unread = [FileResult(paths.shown(p), errors=(why,)) for p, why in finder.errors.items()]
    report = Report(
        files=tuple(sorted([*remaining, *unread], key=lambda file: file.path)),
        rules=rule_index.rules,
        failures=rule_index.failures,
        baselined=merged.baselined,
    )
    if options.write_baseline:
        _accept(options.write_baseline, options, tasks, report)
        return 2 if report.errors else 0
    output.present(report, options, fixed)
    if report.errors:
        return 2
    return int(any(map(_fails, tasks, remaining)))


def _fails(task: Task, result: FileResult) -> bool:
    if result.untraced and task.settings.fail_on_untraced:
        return True
    return any(task.settings.fails_on(entry.diagnostic.severity) for entry in result.entries)


def _with_dependents(
    changed: list[Task], programs: list[Task], finder: Finder, maker: TaskMaker, runner: Runner
) -> tuple[list[Task], dict[str, FileResult]]:
    """The programs and those that depend on a changed file, with the results that showed it."""
    candidates = _candidates(changed, programs, finder, maker)
    known = confirm((task.path for task in changed), programs, candidates, runner)
    tasks = (task for task in (*programs, *candidates) if task.path in known)
    return sorted(tasks, key=lambda task: task.path), known


def _candidates(
    changed: list[Task], taken: list[Task], finder: Finder, maker: TaskMaker
) -> list[Task]:
    """The programs that may depend on `changed`, other than those that are `taken` already."""
    by_project: dict[Project, list[str]] = {}
    for task in changed:
        by_project.setdefault(task.project, []).append(task.path)
    seen = {os.path.realpath(task.path) for task in taken} if changed else set()
    found = []
    for project, files in by_project.items():
        for path in finder.among(Path(project.root), possible_dependents(files, project)):
            if (real := os.path.realpath(path)) not in seen:
                seen.add(real)
                found.append(maker.task(paths.shown(path)))
    return found


def _has_idle_comment(result: FileResult) -> bool:
    return any(entry.diagnostic.code == UNUSED_SUPPRESSION for entry in result.entries)


def _refuse_to_overwrite(report: Path, tasks: list[Task]) -> None:
    """A report must not replace the user's code, or anything else that the run reads."""
    if not os.path.isfile(report):
        return
    read = {file for t in tasks for file in (t.path, t.settings.file, t.settings.baseline) if file}
    is_read = any(os.path.exists(file) and report.samefile(file) for file in read)
    if is_read or is_code(os.path.realpath(report)):
        raise ConfigError(
            f"{paths.shown(report)}: the report would overwrite this file; "
            "choose another name for it"
        )


def _load_rule_index() -> RuleIndex:
    from leaklint.ruleset import registry

    with redirect_stdout(sys.stderr):
        return registry.rule_index()


def _finder(options: Options, rule_index: RuleIndex) -> Finder:
    selection = Selection(options.select, options.extend_select or (), options.ignore or ())
    overrides = Overrides(
        options.config,
        selection,
        options.fail_on,
        options.baseline,
        options.check_tests,
        options.fail_on_untraced,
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


def _accept(path: Path, options: Options, tasks: list[Task], report: Report) -> None:
    """A file that could not be checked in full keeps what the baseline held for it."""
    path = paths.absolute(path)
    settings = {task.path: task.settings for task in tasks}
    checked = [
        Checked(
            file.path,
            frozenset() if file.errors else settings[file.path].codes_for(Path(file.path)),
            file.entries,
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
