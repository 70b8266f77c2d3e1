"""A finding as a cell's output: HTML, and plain text for front ends that show none."""

from __future__ import annotations

import html
import re
from dataclasses import replace
from functools import partial

from leaklint import paths
from leaklint.diagnostic import Location, Severity
from leaklint.editor.session import Live, RunsAnalysis
from leaklint.report.diff import fix_diff
from leaklint.report.full import render_entry
from leaklint.report.picture import text
from leaklint.report.results import Entry, Excerpt
from leaklint.report.style import Paint
from leaklint.report.templating import template
from leaklint.report.text import inert, inert_lines

_MOST_LINES = 4
_HUNK = re.compile(r"^@@ cell (\d+),", re.MULTILINE)
_CODE = re.compile(r"`([^`]+)`")

# Translucent, so that they suit light and dark themes alike.
_COLOURS = {Severity.ERROR: "220,50,47", Severity.WARNING: "230,145,0", Severity.NOTE: "38,139,210"}
_DIFF_STYLES = {
    "+": "background:rgba(46,160,67,.2)",
    "-": "background:rgba(248,81,73,.2)",
    "@": "opacity:.65",
}
_BLOCK = "margin:2px 0 6px;padding:0;background:none;white-space:pre-wrap"


def bundle(live: Live) -> dict[str, str]:
    entry = _entry(live)
    plain, drawn = render_entry(entry, Paint(False)), ""
    if picture := live.picture:
        name = partial(_short_place, live.view)
        plain += "\n" + text.render(picture, name, Paint(False))
        drawn = template("cell_output.html").render(picture=picture, name=name)
    return {"text/plain": plain.rstrip("\n"), "text/html": _html(entry, drawn)}


def _short_place(view: RunsAnalysis, at: Location) -> str:
    if at.path == paths.shown(view.document.path):
        return f"In [{view.prompts[at.cell]}]:{at.line}"
    return text.short_place(at, home="")


def _entry(live: Live) -> Entry:
    d, view = live.diagnostic, live.view
    own = Location(d.path, d.cell, d.line, d.column, d.end_line, d.end_column, d.label)
    excerpts = tuple(_excerpt(at, view) for at in (own, *d.related))
    diff = fix_diff(view.document, d.fix) if d.fix else ""
    diff = _HUNK.sub(lambda hunk: f"@@ In [{view.prompts[int(hunk[1])]}],", diff)
    return Entry(replace(d, path=excerpts[0].location.path, cell=None), excerpts, diff)


def _excerpt(at: Location, view: RunsAnalysis) -> Excerpt:
    """A kernel does not know where a cell stands, so the cell is named by its prompt."""
    lines = view.outcome.cells[at.path, at.cell].lines[at.line - 1 : at.end_line]
    if at.path == view.document.path:
        named = replace(at, path=f"In [{view.prompts[at.cell]}]", cell=None)
    else:
        named = replace(at, path=paths.shown(at.path))
    return Excerpt(named, tuple(line.rstrip("\r\n") for line in lines), (at.line, at.end_line))


def _html(entry: Entry, picture: str) -> str:
    d = entry.diagnostic
    colour = _COLOURS[d.severity]
    parts = [f"<div><b>leaklint {d.severity} {_escaped(d.code)}</b>: {_prose(d.message)}</div>"]
    for excerpt in entry.excerpts:
        at = excerpt.location
        where = at.path + ("" if at.cell is None else f", cell {at.cell}") + f", line {at.line}"
        label = f": {_prose(at.message)}" if at.message else ""
        lines = [_escaped(line) for line in excerpt.lines]
        if len(lines) > _MOST_LINES:
            lines[_MOST_LINES - 1 :] = ["..."]
        parts += [f'<div style="opacity:.75">{_escaped(where)}{label}</div>', _block(lines)]
    parts.append(picture)
    if d.help:
        parts.append(f'<div style="white-space:pre-wrap"><b>Help</b>: {_prose(d.help)}</div>')
    if d.fix:
        word = "Rewrite" if d.fix.applicable else "Idea"
        caveat = f" ({_prose(d.fix.reason)})" if d.fix.reason else ""
        parts.append(f"<div><b>{word}</b>: {_prose(d.fix.title)}{caveat}</div>")
    if entry.diff:
        parts.append(_block([_diff_line(line) for line in inert_lines(entry.diff)]))
    style = f"border-left:4px solid rgb({colour});background:rgba({colour},.08);padding:6px 10px"
    # The classes keep MathJax from reading a `$` in the user's text as mathematics.
    classes = "leaklint tex2jax_ignore mathjax_ignore"
    return f'<div class="{classes}" style="{style};line-height:1.5">{"".join(parts)}</div>'


def _block(lines: list[str]) -> str:
    return f'<pre style="{_BLOCK}">' + "\n".join(lines) + "</pre>"


def _diff_line(line: str) -> str:
    return f'<span style="{_DIFF_STYLES.get(line[:1], "")}">{_escaped(line)}</span>'


def _prose(text: str) -> str:
    return "\n".join(_CODE.sub(r"<code>\1</code>", _escaped(line)) for line in inert_lines(text))


def _escaped(text: str) -> str:
    return html.escape(inert(text))
