"""`leaklint measure`: says what it will run, asks, runs both versions, and reports."""

from __future__ import annotations

import os
import shlex
import shutil
import sys
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path

import click

from leaklint import paths
from leaklint.cli import console
from leaklint.config import Overrides, SettingsCache, settings_for
from leaklint.diagnostic import Diagnostic
from leaklint.measure import report, workspace
from leaklint.measure.pairing import Measured, pair
from leaklint.measure.running import Values, run_once
from leaklint.measure.setting import RunFailed, Setting
from leaklint.measure.versions import Experiment, Variant, prepare
from leaklint.project.file_check import read_bytes
from leaklint.report.text import count, inert
from leaklint.source import SkippedSource, SourceError, read_source, run_deep

_ADVICE = {
    "ModuleNotFoundError": "name an interpreter that has the package with --python",
    "FileNotFoundError": "if the file lies outside the project, try --in-place",
}


@dataclass(frozen=True)
class MeasureOptions:
    file: str
    arguments: tuple[str, ...]
    yes: bool
    python: str | None
    repeats: int
    timeout: float
    in_place: bool
    output_format: str
    config: Path | None


class _Stop(Exception):
    """Nothing more can be run."""


def run_measure(options: MeasureOptions) -> int:
    path, errors = paths.shown(options.file), list[str]()
    scores: list[Measured] = []
    left: list[report.Unmeasured] = []
    try:
        experiment, root = _experiment(path, options, errors)
        left = [(d, _why_not_fixed(d)) for d in experiment.left]
        reached = any(s in experiment.mended for p in experiment.before.probes for s in p.scores)
        if reached:
            setting = _setting(options, experiment, root)
            _ask(options, setting)
            scores = pair(experiment, *_runs(experiment, setting, options.repeats))
        measured = {d for score in scores for d in score.findings}
        why = "no score that it reaches was recorded as a number in both versions"
        left += [(d, why) for d in experiment.rewritten if d not in measured]
    except (SourceError, SkippedSource, workspace.TooLarge, _Stop) as error:
        errors.append(str(error))
    except OSError as error:
        errors.append(f"could not be run: {error}")
    if options.output_format == "json":
        console.write(sys.stdout, report.as_data(path, scores, left, errors).encode())
    else:
        console.write(sys.stdout, report.as_text(scores, left, console.painter(sys.stdout)))
    for message in errors:
        console.tell("error", f"{path}: {message}")
    if not (scores or errors):
        console.tell(
            "note", f"{path}: nothing to compare" + ", since it has no findings" * (not left)
        )
    return 2 if errors else int(not scores)


def _experiment(path: str, options: MeasureOptions, errors: list[str]) -> tuple[Experiment, Path]:
    with redirect_stdout(sys.stderr):
        settings = settings_for(Path(path), SettingsCache(overrides=Overrides(options.config)))
        project = settings.project_of(path, os.getcwd() if paths.below(path, Path.cwd()) else None)
        source = read_source(path, read_bytes(path))
        experiment = run_deep(lambda: prepare(source.parse(), settings, project, errors))
    return experiment, Path(project.root)


def _why_not_fixed(d: Diagnostic) -> str:
    return d.no_fix or "its rewrite no longer applies after that of another finding"


def _setting(options: MeasureOptions, experiment: Experiment, root: Path) -> Setting:
    """A script runs from the working folder, as it would by hand, and a notebook from its own."""
    is_notebook = experiment.before.trace.document.runs_in_kernel
    if is_notebook and not find_spec("nbclient"):
        raise _Stop("running a notebook needs nbclient: install leaklint with its `measure` extra")
    if is_notebook and options.arguments:
        raise _Stop("a notebook takes no arguments")
    python = shutil.which(options.python or sys.executable)
    if python is None:
        raise _Stop(f"--python {options.python} is not a program that can be run")
    home = paths.absolute(options.file).parent
    folder = Path.cwd() if Path.cwd().is_relative_to(root) and not is_notebook else home
    entries = None if options.in_place else workspace.contents(root)
    arguments, timeout = options.arguments, options.timeout
    return Setting(os.path.abspath(python), root, folder, entries, arguments, timeout)


def _ask(options: MeasureOptions, setting: Setting) -> None:
    command = shlex.join([setting.python, paths.shown(options.file), *options.arguments])
    where = f"a temporary copy of {setting.root}" if setting.entries is not None else setting.root
    lines = [
        f"This runs your code {count(2 * options.repeats, 'time')}, as written and as rewritten:",
        f"  {command}",
        f"  in {where}",
        "That is no sandbox: the code can reach all that you can.",
    ]
    console.write(sys.stderr, "".join(inert(line) + "\n" for line in lines))
    if options.yes:
        return
    if not console.is_terminal(sys.stdin):
        raise _Stop("nothing was run; with no terminal to ask on, pass --yes")
    with suppress(click.Abort):
        if click.confirm("Run it?", err=True):
            return
    raise _Stop("nothing was run")


def _runs(
    experiment: Experiment, setting: Setting, repeats: int
) -> tuple[list[Values], list[Values]]:
    before, after = [], []
    for seed in range(repeats):
        of = f", seed {seed + 1} of {repeats}" * (repeats > 1)
        before.append(_run(experiment.before, setting, seed, of))
        after.append(_run(experiment.after, setting, seed, of))
    return before, after


def _run(variant: Variant, setting: Setting, seed: int, of: str) -> Values:
    title, live = f"Running it {variant.name}{of}", console.is_terminal(sys.stderr)

    def progress(step: str) -> None:
        console.write(sys.stderr, f"\r{title}: {step}" * live)

    console.write(sys.stderr, title)
    try:
        try:
            return run_once(variant, replace(setting, progress=progress), seed)
        finally:
            console.write(sys.stderr, "\n")
    except RunFailed as failure:
        where = f" at {failure.where}," * bool(failure.where)
        advice = f"; {_ADVICE[failure.kind]}" if failure.kind in _ADVICE else ""
        message = f"the version {variant.name},{where} {failure.what}{advice}"
        if isinstance(failure.__cause__, KeyboardInterrupt):
            console.tell("error", message)
            raise failure.__cause__ from None
        raise _Stop(message) from failure
