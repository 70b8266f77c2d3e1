"""Each finding with its code, the places that explain it, its help and its rewrite."""

from __future__ import annotations

from collections.abc import Iterator

from leaklint.report.results import Entry, Excerpt, Report
from leaklint.report.style import SEVERITY_COLOURS, Paint
from leaklint.report.text import count, inert, inert_lines, place, text_width

_MOST_LINES = 4
_MOST_PLACES = 10
_MOST_COLUMNS = 160
_INDENT = " " * len("help: ")


def render(report: Report, paint: Paint) -> str:
    return "".join(render_entry(entry, paint) + "\n" for entry in report.entries)


def render_entry(entry: Entry, paint: Paint) -> str:
    d = entry.diagnostic
    colour = SEVERITY_COLOURS[d.severity]
    width = len(str(max(excerpt.location.end_line for excerpt in entry.excerpts)))
    margin = " " * width
    bar = paint(f"{margin} |", "blue")
    own, *others = entry.excerpts
    lines = [
        paint(f"{d.severity}[{d.code}]", colour, bold=True)
        + paint(f": {inert(d.message)}", bold=True),
        paint(f"{margin}--> ", "blue") + place(d),
        bar,
        *_excerpt(own, width, "^", colour, paint),
        bar,
    ]
    for other in others[:_MOST_PLACES]:
        at = other.location
        elsewhere = at.path != own.location.path or at.cell is None
        lines.append(paint(f"{margin}::: ", "blue") + place(at, path=elsewhere))
        lines += [*_excerpt(other, width, "-", "blue", paint), bar]
    if more := others[_MOST_PLACES:]:
        lines.append(paint(f"{margin}::: ", "blue") + f"and {count(len(more), 'more place')}")
    if d.help:
        first, *rest = inert_lines(d.help)
        lines += [paint("help: ", "cyan", bold=True) + first, *(_INDENT + line for line in rest)]
    lines += _fix(entry, paint)
    return "".join(line.rstrip(" ") + "\n" for line in lines)


def _fix(entry: Entry, paint: Paint) -> Iterator[str]:
    if (fix := entry.diagnostic.fix) is None:
        return
    word = "fix" if fix.applicable else "idea"
    yield paint(f"{word}:".ljust(len(_INDENT)), "cyan", bold=True) + inert(fix.title)
    if not fix.applicable:
        yield f"{_INDENT}not applied by --fix" + (f": {inert(fix.reason)}" if fix.reason else "")
    if entry.diff:
        yield from (_INDENT + paint.diff_line(line) for line in inert_lines(entry.diff))


def _excerpt(excerpt: Excerpt, width: int, mark: str, colour: str, paint: Paint) -> Iterator[str]:
    at = excerpt.location
    numbered = list(enumerate(excerpt.lines, at.line))
    hidden = numbered[_MOST_LINES - 2 : -1] if len(numbered) > _MOST_LINES else []
    last = numbered[-1][0]
    for number, text in numbered:
        if hidden and hidden[0][0] <= number <= hidden[-1][0]:
            if number == hidden[0][0]:
                yield paint("...", "blue")
            continue
        start = at.column - 1 if number == at.line else len(text) - len(text.lstrip())
        end = at.end_column - 1 if number == at.end_line else len(text)
        before, marked, after = _shorten(text[:start], text[start:end], text[end:])
        yield paint(f"{number:>{width}} | ", "blue") + before + marked + after
        label = f" {inert(at.message)}" if at.message and number == last else ""
        if marked or number == last:
            underline = paint(mark * max(text_width(marked), 1) + label, colour, bold=True)
            yield paint(f"{'':>{width}} | ", "blue") + " " * text_width(before) + underline


def _shorten(before: str, marked: str, after: str) -> tuple[str, str, str]:
    """The three parts of a line, ready to print, and cut down around the mark if it is long."""
    if len(before) + len(marked) + len(after) > _MOST_COLUMNS:
        side = _MOST_COLUMNS // 4
        before = before if len(before) <= side else "..." + before[-side:]
        marked = marked if len(marked) <= 3 * side else f"{marked[: 2 * side]}...{marked[-side:]}"
        after = after if len(after) <= side else after[:side] + "..."
    before, marked, after = (inert(part.replace("\t", "    ")) for part in (before, marked, after))
    return before, marked, after
