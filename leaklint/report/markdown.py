"""The findings as Markdown, for the summary of a CI job."""

from __future__ import annotations

from collections.abc import Iterator

from leaklint.report import summary
from leaklint.report.results import Entry, Report
from leaklint.report.text import as_markdown, count, place

# GitHub rejects a whole summary of over 1 MiB.
_MOST_BYTES = 1_000_000


def render(report: Report) -> str:
    text = f"## leaklint\n\n{summary.closing_line(report, fixable=False)}\n"
    items, room = list(_items(report)), _MOST_BYTES
    for number, item in enumerate(items):
        room -= len(item.encode())
        if room < 0:
            return text + f"\nThe log has {count(len(items) - number, 'more item')}.\n"
        text += item
    return text


def _items(report: Report) -> Iterator[str]:
    for path, message in report.errors:
        yield f"- **Not checked:** {as_markdown(f'{path}: {message}' if path else message)}\n"
    yield from map(_finding, report.entries)
    for path, lost in report.untraced:
        yield f"- **Not followed:** {as_markdown(summary.loss(path, lost))}\n"


def _finding(entry: Entry) -> str:
    d = entry.diagnostic
    notes = [f"at {place(at)}: {at.message}" for at in d.related]
    notes += [f"help: {d.help}"] if d.help else []
    head = f"- **{d.code} {d.severity}** {as_markdown(f'{place(d)}: {d.message}')}\n"
    return head + "".join(f"  - {as_markdown(note)}\n" for note in notes)
