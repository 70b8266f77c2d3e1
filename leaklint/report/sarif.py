"""SARIF 2.1.0, in the form that GitHub's code scanning reads."""

from __future__ import annotations

import os
import re
from pathlib import Path
from urllib.parse import quote

from leaklint import paths
from leaklint.report.results import Entry, Excerpt, Report
from leaklint.report.text import as_json, in_cell
from leaklint.ruleset.selection import RuleInfo
from leaklint.version import __version__

Json = dict[str, object]

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_MOST_LINES = 3


def render(report: Report) -> str:
    indexes = {rule.code: index for index, rule in enumerate(report.rules)}
    driver = {"name": "leaklint", "version": __version__, "rules": list(map(_rule, report.rules))}
    invocation = {
        "executionSuccessful": not report.errors,
        "toolExecutionNotifications": [_notification(*error) for error in report.errors],
    }
    run = {
        "tool": {"driver": driver},
        "invocations": [invocation],
        "columnKind": "unicodeCodePoints",
        "results": [_result(entry, indexes[entry.diagnostic.code]) for entry in report.entries],
    }
    return as_json({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


def _rule(rule: RuleInfo) -> Json:
    page = rule.page.strip() or rule.summary
    return {
        "id": rule.code,
        "name": rule.name,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.summary},
        "help": {"text": page, "markdown": page},
        "defaultConfiguration": {"level": rule.severity, "enabled": rule.default},
        "properties": {"tags": ["correctness", "data-leakage"]},
    }


def _result(entry: Entry, index: int) -> Json:
    d = entry.diagnostic
    own, *others = entry.excerpts
    notes = [in_cell(e.location, e.location.message) for e in others]
    # GitHub shows a related location only if the message links to it.
    links = [f"[{_bracketed(note)}]({n})" for n, note in enumerate(notes, 1)]
    return {
        "ruleId": d.code,
        "ruleIndex": index,
        "level": d.severity,
        "message": _message(in_cell(d, f"{d.message}\n{d.help}".strip()), *links),
        "locations": [_location(own)],
        "relatedLocations": [
            {"id": n, **_location(excerpt), "message": _message(note)}
            for n, (excerpt, note) in enumerate(zip(others, notes, strict=True), 1)
        ],
        # `primaryLocationLineHash` is left to GitHub, which warns about any value but its own.
        "partialFingerprints": {"leaklintFingerprint/v1": d.fingerprint},
        "properties": {"confidence": d.confidence},
    }


def _location(excerpt: Excerpt) -> Json:
    at, (first, last) = excerpt.location, excerpt.file_lines
    # GitHub shows an alert on a pull request only if all of its lines are in the diff.
    short = last - first < _MOST_LINES
    region = {"startLine": first, "endLine": last if short else first}
    if at.cell is None:
        end = at.end_column if short else len(excerpt.lines[0]) + 1
        region |= {"startColumn": at.column, "endColumn": end}
    return {"physicalLocation": {"artifactLocation": _artifact(at.path), "region": region}}


def _artifact(path: str) -> Json:
    name = paths.in_repository(path)
    if os.path.isabs(name):
        return {"uri": Path(name).as_uri()}
    return {"uri": quote(os.fsencode(name)), "uriBaseId": "%SRCROOT%"}


def _notification(path: str | None, message: str) -> Json:
    places = [{"physicalLocation": {"artifactLocation": _artifact(path)}}] if path else []
    text = f"{path}: {message}" if path else message
    return {"level": "error", "message": _message(text), "locations": places}


def _message(text: str, *links: str) -> Json:
    """In SARIF, `{0}` is a placeholder and `[a](b)` a link; users' code may look like either."""
    text = "\n".join([_bracketed(text) if "](" in text else text, *links])
    return {"text": text.replace("{", "{{").replace("}", "}}")}


def _bracketed(text: str) -> str:
    return re.sub(r"[\\\[\]]", r"\\\g<0>", text)
