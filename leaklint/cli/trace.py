"""`leaklint trace`: what the analysis understood, as pictures or as a list of facts."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout
from dataclasses import replace
from functools import partial
from pathlib import Path

from leaklint import paths
from leaklint.cli import console
from leaklint.cli.stdin import read_stdin
from leaklint.config import Overrides, SettingsCache
from leaklint.diagnostic import Location
from leaklint.project.discovery import Finder
from leaklint.project.runner import Runner
from leaklint.project.task import Detail, Task
from leaklint.report import summary
from leaklint.report.picture import text
from leaklint.report.picture.model import Picture
from leaklint.report.results import FileResult, Report
from leaklint.report.style import Paint
from leaklint.report.text import inert, place
from leaklint.ruleset import registry

_NOTHING_TO_DRAW = (
    "No split or held-out score here. Trace the folder to see where this file leads,\n"
    "or add --facts for all that was understood.\n"
)


def run_trace(
    names: Sequence[str], overrides: Overrides, stdin_filename: str | None, *, facts: bool
) -> int:
    with redirect_stdout(sys.stderr):
        rule_index = registry.rule_index()
    finder = Finder(SettingsCache(rule_index, overrides))
    tasks = list(_tasks(names, finder, stdin_filename, Detail.FACTS if facts else Detail.PICTURES))
    results = Runner(None, None, lambda done, total: None).check(tasks)
    unread = [FileResult(paths.shown(p), errors=(why,)) for p, why in finder.errors.items()]
    report = Report((*results, *unread), rule_index.rules, rule_index.failures)
    paint = console.painter(sys.stdout)
    named = {task.path for task in tasks if task.parse_all}
    shown = [
        r for r in results if r.digest and (r.path in named or r.pictures or r.untraced or r.facts)
    ]
    pieces = (_listing(r, paint) for r in shown) if facts else _drawings(shown, named, paint)
    console.write(sys.stdout, "\n".join(pieces))
    for result in results:
        if result.notice:
            console.tell("note", f"{result.path}: {result.notice}")
    for path, message in report.errors:
        console.tell("error", f"{path}: {message}" if path else message)
    if not (shown or report.errors or named):
        console.tell("note", "found no program that evaluates a model")
    return 2 if report.errors else 0


def _tasks(
    names: Sequence[str], finder: Finder, stdin_filename: str | None, detail: Detail
) -> Iterator[Task]:
    """A file that is named is parsed even if it shows no sign of ML."""
    inputs: dict[str, bytes | None] = dict.fromkeys(
        map(paths.shown, finder.find([Path(name) for name in names if name != "-"]))
    )
    if "-" in names:
        inputs.update([read_stdin(stdin_filename)])
    named = {*map(paths.shown, names)} | {path for path in inputs if inputs[path] is not None}
    folders = [os.path.abspath(name) for name in names if os.path.isdir(name)]
    for path, data in inputs.items():
        settings = finder.settings.for_folder(paths.absolute(path).parent)
        folder = min((f for f in folders if paths.below(path, f)), key=len, default=None)
        yield Task(
            path, settings, settings.project_of(path, folder), detail, path in named, data=data
        )


def _drawings(results: list[FileResult], named: set[str], paint: Paint) -> Iterator[str]:
    units = text.BLOCKS if console.can_show(sys.stdout, text.BLOCKS.values()) else text.ASCII
    drawn: list[Picture] = []
    for result in results:
        # In a folder, another program's score is drawn under that program.
        pictures = [p for p in result.pictures if result.path in named or not p.borrowed]
        name = partial(text.short_place, home=result.path)
        parts = [text.render(picture, name, paint, units) for picture in pictures]
        if result.untraced:
            parts.append(text.paragraph(summary.not_followed(Report((result,), ()))))
        elif not parts and result.path in named:
            parts.append(_NOTHING_TO_DRAW)
        if parts:
            yield paint(inert(result.path), bold=True) + "\n" + "\n".join(parts)
        drawn += pictures
    if drawn:
        yield text.legend(drawn, units) + "\n"


def _listing(result: FileResult, paint: Paint) -> str:
    places = [_place(at, result.path) if at else "" for at, _ in result.facts]
    width = max(map(len, places), default=0)
    lines = [paint(inert(result.path), bold=True)]
    for where, (_, words) in zip(places, result.facts, strict=True):
        margin = f"  {paint(where.ljust(width), 'blue')}  " if where else ""
        lines.append(margin + inert(words))
    return "".join(line + "\n" for line in lines)


def _place(at: Location, path: str) -> str:
    return place(replace(at, path=paths.shown(at.path)), path=at.path != path)
