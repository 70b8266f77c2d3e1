"""Sends each part of the result of `leaklint check` to where it belongs."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from leaklint import paths
from leaklint.cli import console
from leaklint.cli.options import Options
from leaklint.project.runner import Fixed
from leaklint.report import markdown, summary
from leaklint.report.results import Report
from leaklint.report.style import Paint
from leaklint.report.text import inert, without_commands

_MOST_UNTRACED = 5


def present(report: Report, options: Options, fixed: Fixed | None) -> None:
    stream = sys.stdout
    if fixed and fixed.output is not None:
        # As a filter, standard output carries the code and nothing else.
        console.write(sys.stdout, fixed.output)
        stream = sys.stderr
    paint = Paint(False) if options.output_file else console.painter(stream, options.color)
    pieces = _render(report, options, paint)
    prose = options.for_people and not options.diff
    if options.output_file:
        _save(options.output_file, "wb", "".join(pieces))
    else:
        if options.output_format != "github" or options.diff:
            pieces = map(without_commands, pieces)
        # Programs expect UTF-8, whatever the console's encoding is.
        for text in pieces:
            console.write(stream, text if prose or paint.enabled else text.encode())
    if options.summary_file:
        _save(options.summary_file, "ab", markdown.render(report))
    tell_errors(report, options)
    if options.statistics and not prose:
        console.write(sys.stderr, summary.statistics(report))
    if not options.quiet:
        beside_report = prose and not options.output_file
        console.write(stream if beside_report else sys.stderr, _closing(report, options, fixed))


def _save(file: Path, mode: str, text: str) -> None:
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open(mode) as stream:
            stream.write(text.encode())
    except OSError as error:
        message = f"{paths.shown(file)}: cannot be written: {error.strerror}"
        raise console.OutputError(message) from error


def tell_errors(report: Report, options: Options) -> None:
    for path, message in report.errors:
        console.tell("error", f"{path}: {message}" if path else message, options.color)
    if options.quiet:
        return
    for file in report.files:
        if file.notice:
            console.tell("note", f"{file.path}: {file.notice}", options.color)
    if not report.files and not (options.force_exclude or options.with_dependents):
        console.tell("warning", "found no scripts or notebooks to check", options.color)


def _render(report: Report, options: Options, paint: Paint) -> Iterable[str]:
    """Where the format allows it, a file at a time: a long report is never in memory whole."""
    if options.diff:
        return (_diff(file.plan.diff, paint) for file in report.files if file.plan)
    if options.statistics and options.for_people:
        return [summary.statistics(report)]
    render = import_module(f"leaklint.report.{options.output_format}").render
    if not options.for_people:
        return [render(report)]
    return (render(replace(report, files=(file,)), paint) for file in report.files if file.entries)


def _diff(diff: str, paint: Paint) -> str:
    """Line ends are kept, or the patch for a file from Windows would not apply."""
    lines = []
    for line in diff.removesuffix("\n").split("\n"):
        body = line.removesuffix("\r")
        lines.append(paint.diff_line(inert(body)) + line[len(body) :] + "\n")
    return "".join(lines)


def _closing(report: Report, options: Options, fixed: Fixed | None) -> str:
    done = ""
    if options.diff:
        done = summary.would_fix({file.path: file.plan for file in report.files if file.plan})
    elif fixed:
        done = summary.fixed(fixed.plans, report)
    fixable = not done and options.detail.has_rewrites
    if fixable and options.for_people:
        done = summary.next_steps(report)
    if not options.statistics:
        done += summary.not_followed(report, None if options.fail_on_untraced else _MOST_UNTRACED)
    return done + summary.closing_line(report, fixable=fixable)
