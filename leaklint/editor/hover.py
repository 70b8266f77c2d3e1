"""What hovering over a finding shows: the finding, its help, and its rule's page."""

from __future__ import annotations

from collections.abc import Sequence

from leaklint.diagnostic import Diagnostic
from leaklint.report.text import as_markdown, inert_lines
from leaklint.ruleset import registry


def explanation(diagnostics: Sequence[Diagnostic], *, markdown: bool) -> str:
    pages = {rule.code: rule.page.strip() or rule.summary for rule in registry.rules()}
    show = _as_markdown if markdown else _as_text
    parts = []
    for d in diagnostics:
        title = f"{d.code} {d.rule}"
        parts += [f"**{title}**" if markdown else title, show(d.message), show(d.help)]
        parts.append(pages.pop(d.code, ""))
    return "\n\n".join(filter(None, parts))


def _as_text(text: str) -> str:
    return "\n".join(inert_lines(text))


def _as_markdown(text: str) -> str:
    # A paragraph each, so that no code span can run on into the next line.
    return "\n\n".join(map(as_markdown, inert_lines(text)))
