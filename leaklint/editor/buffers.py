"""The unsaved text of what an editor has open.

pygls has a store of its own, but it counts U+2028 and form feed as line ends, which editors do
not, and it loses a cell that one change both closes and opens.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

from lsprotocol import types

from leaklint.source import split_lines
from leaklint.source.markdown.front_matter import declares_notebook, is_markdown

_PYTHON = ("python", "ipython")
_UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


@dataclass(frozen=True)
class Buffer:
    """A script (`number` is then `None`), or a cell of Python."""

    uri: str
    version: int
    text: str
    number: int | None = None
    tags: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Snapshot:
    """A script or notebook at one moment, safe to hand to another thread."""

    uri: str
    kind: Literal["script", "notebook"]
    buffers: tuple[Buffer, ...]


@dataclass
class Buffers:
    """Changes to what is not open are ignored."""

    encoding: str = "utf-16"
    _texts: dict[str, types.TextDocumentItem] = field(default_factory=dict)
    _notebooks: dict[str, list[types.NotebookCell]] = field(default_factory=dict)

    def open(self, item: types.TextDocumentItem) -> None:
        self._texts[item.uri] = item

    def close(self, uri: str) -> None:
        self._texts.pop(uri, None)

    def edit(
        self,
        document: types.VersionedTextDocumentIdentifier,
        changes: Iterable[types.TextDocumentContentChangeEvent],
    ) -> None:
        if item := self._texts.get(document.uri):
            item.version = document.version
            for change in changes:
                item.text = _changed(item.text, change, self.encoding)

    def open_notebook(self, params: types.DidOpenNotebookDocumentParams) -> None:
        self.close_notebook(params.notebook_document.uri)
        self._notebooks[params.notebook_document.uri] = list(params.notebook_document.cells)
        for item in params.cell_text_documents:
            self.open(item)

    def close_notebook(self, uri: str) -> None:
        for cell in self._notebooks.pop(uri, ()):
            self.close(cell.document)

    def edit_notebook(self, uri: str, changes: types.NotebookDocumentCellChanges) -> None:
        if (cells := self._notebooks.get(uri)) is None:
            return
        if structure := changes.structure:
            start = structure.array.start
            cells[start : start + structure.array.delete_count] = structure.array.cells or ()
            remaining = {cell.document for cell in cells}
            for closed in structure.did_close or ():
                if closed.uri not in remaining:
                    self.close(closed.uri)
            for item in structure.did_open or ():
                self.open(item)
        if updated := {cell.document: cell for cell in changes.data or ()}:
            cells[:] = [updated.get(cell.document, cell) for cell in cells]
        for content in changes.text_content or ():
            self.edit(content.document, content.changes)

    def owner(self, uri: str) -> str:
        """The notebook that holds a cell; for anything else, `uri` itself."""
        for notebook, cells in self._notebooks.items():
            if any(cell.document == uri for cell in cells):
                return notebook
        return uri

    def snapshot(self, uri: str) -> Snapshot | None:
        """None unless `uri` is an open notebook, text notebook or Python script."""
        if uri not in self._notebooks:
            script = self._python(uri)
            return Snapshot(uri, "script", (script,)) if script else None
        buffers = tuple(
            replace(buffer, number=number, tags=_tags(cell.metadata))
            for number, cell in enumerate(self._notebooks[uri], 1)
            if cell.kind == types.NotebookCellKind.Code and (buffer := self._python(cell.document))
        )
        return Snapshot(uri, "notebook", buffers)

    def _python(self, uri: str) -> Buffer | None:
        item = self._texts.get(uri)
        if item and (
            item.language_id.lower().startswith(_PYTHON)
            or uri.endswith(".py")
            or (is_markdown(uri) and declares_notebook(uri, item.text))
        ):
            return Buffer(uri, item.version, item.text)
        return None


def _changed(text: str, change: types.TextDocumentContentChangeEvent, encoding: str) -> str:
    if not isinstance(change, types.TextDocumentContentChangePartial):
        return change.text
    lines = split_lines(text)
    start, end = sorted(
        _offset(lines, at, encoding) for at in (change.range.start, change.range.end)
    )
    return text[:start] + change.text + text[end:]


def _offset(lines: list[str], at: types.Position, encoding: str) -> int:
    """A position past the end of its line, or of the text, stands for that end."""
    above = sum(map(len, lines[: at.line]))
    if at.line >= len(lines):
        return above
    codec, width = _UNITS[encoding]
    line, room = lines[at.line].rstrip("\r\n"), at.character * width
    if line.isascii():
        return above + min(at.character, len(line))
    for column, character in enumerate(line):
        room -= len(character.encode(codec, "surrogatepass"))
        if room < 0:
            return above + column
    return above + len(line)


def _tags(metadata: object) -> frozenset[str]:
    """VS Code wraps the cell's own metadata, in a way that depends on its version."""
    match metadata:
        case (
            {"tags": [*tags]}
            | {"metadata": {"tags": [*tags]}}
            | {"custom": {"metadata": {"tags": [*tags]}}}
        ):
            return frozenset(tag for tag in tags if isinstance(tag, str))
    return frozenset()
