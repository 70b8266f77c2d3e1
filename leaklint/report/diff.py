"""Rewrites as unified diffs, cell by cell in a notebook."""

from __future__ import annotations

import difflib
from dataclasses import replace
from typing import TYPE_CHECKING

from leaklint.diagnostic import Edit, Fix
from leaklint.report.text import inert
from leaklint.source import apply_edits
from leaklint.source.document import split_lines

if TYPE_CHECKING:
    from leaklint.source.document import Document


def fix_diff(document: Document, fix: Fix, context: int = 1) -> str:
    """A fix as plain text to read: each hunk starts with `@@ cell 4, line 2 @@` or `@@ line 2 @@`.

    The text is the user's own, so escape it for wherever it is shown.
    """
    lines = []
    for cell in document.cells:
        edits = sorted((e for e in fix.edits if e.cell == cell.number), key=lambda e: e.line)
        where = "" if cell.number is None else f"cell {cell.number}, "
        for near in _near_each_other(edits, 2 * context + 1):
            # Comparing only the lines around the edits keeps a long script quick.
            skipped = max(0, near[0].line - 1 - context)
            text = "".join(cell.lines[skipped : max(edit.end_line for edit in near) + context])
            moved = [replace(e, line=e.line - skipped, end_line=e.end_line - skipped) for e in near]
            old, new = _bare(text), _bare(apply_edits(text, moved))
            for hunk in difflib.SequenceMatcher(None, old, new).get_grouped_opcodes(context):
                lines.append(f"@@ {where}line {skipped + hunk[0][1] + 1} @@")
                for tag, start, end, new_start, new_end in hunk:
                    lines += [(" " if tag == "equal" else "-") + line for line in old[start:end]]
                    if tag != "equal":
                        lines += ["+" + line for line in new[new_start:new_end]]
    return "".join(line + "\n" for line in lines) + "".join(other.diff for other in fix.diffs)


def _near_each_other(edits: list[Edit], distance: int) -> list[list[Edit]]:
    groups: list[list[Edit]] = []
    for edit in edits:
        if groups and edit.line - max(other.end_line for other in groups[-1]) <= distance:
            groups[-1].append(edit)
        else:
            groups.append([edit])
    return groups


def document_diff(before: Document, after: Document) -> str:
    """A unified diff. That of a script can be given to `patch -p0`."""
    texts = {cell.number: cell.text for cell in after.cells}
    lines: list[str] = []
    for cell in before.cells:
        text = texts.get(cell.number, "")
        if text == cell.text:
            continue
        name = inert(before.path)
        if cell.number is None:
            # `patch` needs the tab to find the end of a name with spaces.
            name += "\t" if " " in name else ""
            old, new = split_lines(cell.text), split_lines(text)
        else:
            name += f":cell {cell.number}"
            old, new = ([line + "\n" for line in _bare(side)] for side in (cell.text, text))
        for line in difflib.unified_diff(old, new, name, name):
            lines.append(line if line.endswith("\n") else line + "\n\\ No newline at end of file\n")
    return "".join(lines)


def _bare(text: str) -> list[str]:
    return [line.rstrip("\r\n") for line in split_lines(text)]
