"""Code actions: apply a finding's rewrite, or suppress the finding.

All are quick fixes. Editors run `source.fixAll` on saving, and a rewrite changes results.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from lsprotocol import types

from leaklint.diagnostic import Diagnostic, Edit
from leaklint.editor.buffers import Buffer
from leaklint.editor.review import Review
from leaklint.report.lsp import position
from leaklint.ruleset.suppression import find_suppressions
from leaklint.source import Cell, Document, SourceCell, apply_edits, split_lines
from leaklint.source.edits import edited_texts
from leaklint.source.parsing.cell_parser import reparse_cell
from leaklint.source.syntax.walking import walk


@dataclass(frozen=True)
class Abilities:
    """What the editor said that it can do. `preview_command` is one of its own commands."""

    encoding: str = "utf-16"
    markdown: bool = False
    versioned_edits: bool = False
    disabled_actions: bool = False
    status: bool = False
    preview_command: str | None = None


def actions_for(
    review: Review, diagnostic: Diagnostic, published: types.Diagnostic, abilities: Abilities
) -> Iterator[types.CodeAction]:
    """Call it inside `run_deep`."""

    def action(title: str, edits: Sequence[Edit], reason: str | None = None) -> types.CodeAction:
        return types.CodeAction(
            title=title,
            kind=types.CodeActionKind.QuickFix,
            diagnostics=[published],
            edit=None if reason else _workspace_edit(review, edits, abilities),
            disabled=types.CodeActionDisabled(reason) if reason else None,
        )

    if fix := review.fix_for(diagnostic):
        if fix.applicable:
            yield (rewrite := action(fix.title, fix.edits))
            if command := abilities.preview_command:
                yield _preview(rewrite, _changed_texts(review, fix.edits), command)
        elif abilities.disabled_actions:
            yield action(fix.title, (), fix.reason or "this rewrite is only a suggestion")
    draft = review.drafts[diagnostic.cell]
    cell = reparse_cell(draft.cell, draft.buffer.text) if draft.mended else draft.cell
    if edit := _suppression(cell, diagnostic):
        yield action(f"Ignore {diagnostic.code} for this statement", [edit])


def _preview(rewrite: types.CodeAction, texts: dict[Buffer, str], command: str) -> types.CodeAction:
    """Hands the editor both versions as one text each, and the edit to apply if the user agrees.

    The protocol's own `needsConfirmation` would let a user apply half of a rewrite.
    """

    def joined(text_of: Callable[[Buffer], str]) -> str:
        return "\n\n".join(
            ("" if buffer.number is None else f"# %% cell {buffer.number}\n") + text_of(buffer)
            for buffer in sorted(texts, key=lambda buffer: buffer.number or 0)
        )

    title = f"Preview: {rewrite.title}"
    preview = {
        "title": rewrite.title,
        "before": joined(lambda buffer: buffer.text),
        "after": joined(texts.__getitem__),
        "edit": rewrite.edit,
    }
    return types.CodeAction(
        title,
        rewrite.kind,
        rewrite.diagnostics,
        command=types.Command(title, command, arguments=[preview]),
    )


def _suppression(cell: Cell, diagnostic: Diagnostic) -> Edit | None:
    """A comment above the statement, or else after a line of it, wherever it alters no code."""
    at = diagnostic.line, diagnostic.column - 1
    starts = [
        node.lineno
        for node in walk(ast.Module(list(cell.body), []))
        if isinstance(node, ast.stmt)
        and (node.lineno, node.col_offset) <= at < (node.end_lineno or 0, node.end_col_offset or 0)
    ]
    if not starts:
        return None
    first, comment = max(starts), f"# leaklint: ignore[{diagnostic.code}]"
    line = cell.lines[first - 1]
    candidates = []
    continued = first > 1 and cell.lines[first - 2].rstrip().endswith("\\")
    # IPython knows a cell magic only on the first line.
    if not continued and not line.lstrip().startswith("%%"):
        indent = line[: len(line) - len(line.lstrip(" \t"))]
        candidates.append(Edit(cell.number, first, 1, first, 1, f"{indent}{comment}\n"))
    for number in (diagnostic.line, diagnostic.end_line):
        end = len(cell.lines[number - 1].rstrip("\r\n")) + 1
        candidates.append(Edit(cell.number, number, end, number, end, f"  {comment}"))
    code, count = _meaning(cell)
    for edit in candidates:
        if _meaning(reparse_cell(cell, apply_edits(cell.text, [edit]))) == (code, count + 1):
            return edit
    return None


def _meaning(cell: Cell) -> tuple[list[str], int]:
    """A cell's code without its layout, and how many suppressions it holds."""
    suppressions = find_suppressions(Document(cell.path, "script", (cell,)))
    return [ast.dump(statement) for statement in cell.body], len(suppressions)


def _changed_texts(review: Review, edits: Sequence[Edit]) -> dict[Buffer, str]:
    buffers = {buffer.number: buffer for buffer in review.snapshot.buffers}
    sources = [SourceCell(buffer.number, buffer.text) for buffer in buffers.values()]
    return {buffers[number]: text for number, text in edited_texts(sources, edits).items()}


def _workspace_edit(
    review: Review, edits: Sequence[Edit], abilities: Abilities
) -> types.WorkspaceEdit:
    changes = {
        buffer: list(_text_edits(buffer.text, text, abilities.encoding))
        for buffer, text in _changed_texts(review, edits).items()
    }
    if not abilities.versioned_edits:
        return types.WorkspaceEdit(changes={buffer.uri: own for buffer, own in changes.items()})
    return types.WorkspaceEdit(
        document_changes=[
            types.TextDocumentEdit(
                types.OptionalVersionedTextDocumentIdentifier(buffer.uri, buffer.version), own
            )
            for buffer, own in changes.items()
        ]
    )


def _text_edits(before: str, after: str, encoding: str) -> Iterator[types.TextEdit]:
    """Taken from the two texts, so that the editor ends up with exactly what `--fix` writes."""
    old, new = split_lines(before), split_lines(after)

    def start_of(index: int) -> types.Position:
        if index == len(old) and old and not before.endswith(("\n", "\r")):
            return types.Position(**position(old[-1], index, len(old[-1]) + 1, encoding))
        return types.Position(index, 0)

    for tag, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if tag != "equal":
            span = types.Range(start_of(start), start_of(end))
            yield types.TextEdit(span, "".join(new[new_start:new_end]))
