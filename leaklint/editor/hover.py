"""What hovering over a finding shows: the finding, its help, and its rule's page."""

from __future__ import annotations

import re
from collections.abc import Sequence

from leaklint.diagnostic import Diagnostic
from leaklint.report.text import inert_lines
from leaklint.ruleset import registry

_CODE_OR_SIGN = re.compile(r"(`[^`]+`)|([\\`*_~<>\[\]&#|$!:])")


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
    """Messages quote the user's code, which must not turn into links, images or HTML."""
    escaped = (
        _CODE_OR_SIGN.sub(lambda found: found[1] or f"\\{found[2]}", line)
        for line in inert_lines(text)
    )
    # A paragraph each, so that no code span can run on into the next line.
    return "\n\n".join(escaped)
