"""Plays an editor: pytest-lsp's client, talking to `leaklint server` over a pipe."""

from __future__ import annotations

import asyncio
import re
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from lsprotocol import types
from pytest_lsp import LanguageClient, client_capabilities
from pytest_lsp.client import DEFAULT_CLIENT_FEATURES, register_lsp_features

from scratch import COMMAND, environment

PATIENCE_SECONDS = 30


def span(line: int, start: int, end_line: int, end: int) -> types.Range:
    return types.Range(types.Position(line, start), types.Position(end_line, end))


def applied(text: str, edits: Sequence[Any]) -> str:
    """The protocol's reading of edits, in UTF-16, written apart from the server's."""
    lines = [line.encode("utf-16-le") for line in re.split(r"(?<=\n)", text)]
    data = b"".join(lines)
    for edit in sorted(edits, key=lambda e: e.range.start, reverse=True):
        start, end = (
            sum(map(len, lines[: at.line])) + 2 * at.character
            for at in (edit.range.start, edit.range.end)
        )
        data = data[:start] + edit.new_text.encode("utf-16-le") + data[end:]
    return data.decode("utf-16-le")


@asynccontextmanager
async def started(
    folder: Path,
    *,
    capabilities: types.ClientCapabilities | None = None,
    debounce: int = 5,
    env: dict[str, str] | None = None,
    options: dict[str, Any] | None = None,
) -> AsyncIterator[Editor]:
    if capabilities is None:
        capabilities = client_capabilities("visual-studio-code")
        sync = types.NotebookDocumentSyncClientCapabilities()
        capabilities.notebook_document = types.NotebookDocumentClientCapabilities(sync)
    client = LanguageClient()
    published: list[types.PublishDiagnosticsParams] = []

    def on_publish(client: LanguageClient, params: types.PublishDiagnosticsParams) -> None:
        published.append(params)
        client.diagnostics[params.uri] = params.diagnostics

    statuses: dict[str, Any] = {}

    @client.feature("leaklint/status")
    def on_status(params: Any) -> None:
        statuses[params.uri] = params

    features = DEFAULT_CLIENT_FEATURES | {types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS: on_publish}
    register_lsp_features(client, features)
    await client.start_io(*COMMAND, "server", cwd=folder, env=env or environment())
    try:
        options = {"debounce": debounce, **(options or {})}
        params = types.InitializeParams(
            capabilities, root_uri=folder.as_uri(), initialization_options=options
        )
        result = await asyncio.wait_for(client.initialize_session(params), PATIENCE_SECONDS)
        yield Editor(client, result.capabilities, published, statuses)
    finally:
        await asyncio.wait_for(client.shutdown_session(), PATIENCE_SECONDS)
        await client.stop()  # type: ignore[no-untyped-call]


@dataclass
class Editor:
    client: LanguageClient
    offered: types.ServerCapabilities
    published: list[types.PublishDiagnosticsParams]
    statuses: dict[str, Any]
    texts: dict[str, str] = field(default_factory=dict)
    versions: dict[str, int] = field(default_factory=dict)
    notebooks: list[Notebook] = field(default_factory=list)

    def item(self, uri: str, text: str, language: str = "python") -> types.TextDocumentItem:
        self.texts[uri], self.versions[uri] = text, 1
        return types.TextDocumentItem(uri, language, 1, text)

    def open(self, where: Path | str, text: str, language: str = "python") -> str:
        uri = where if isinstance(where, str) else where.as_uri()
        params = types.DidOpenTextDocumentParams(self.item(uri, text, language))
        self.client.text_document_did_open(params)
        return uri

    def open_notebook(self, path: Path, *sources: str) -> Notebook:
        """A title in Markdown comes first, so that `cells[1]` holds the first source."""
        notebook = Notebook(self, path.as_uri())
        made = [notebook.new("# Title", "markdown"), *map(notebook.new, sources)]
        notebook.cells = [cell.document for cell, _ in made]
        document = types.NotebookDocument(notebook.uri, "jupyter-notebook", 1, [c for c, _ in made])
        params = types.DidOpenNotebookDocumentParams(document, [item for _, item in made])
        self.client.notebook_document_did_open(params)
        self.notebooks.append(notebook)
        return notebook

    def edit(self, uri: str, where: types.Range | None, text: str) -> None:
        """Replace a range of a script or cell, or all of it."""
        change: types.TextDocumentContentChangeEvent
        if where is None:
            change, self.texts[uri] = types.TextDocumentContentChangeWholeDocument(text), text
        else:
            change = types.TextDocumentContentChangePartial(where, text)
            self.texts[uri] = applied(self.texts[uri], [types.TextEdit(where, text)])
        self.versions[uri] += 1
        document = types.VersionedTextDocumentIdentifier(self.versions[uri], uri)
        for notebook in self.notebooks:
            if uri in notebook.cells:
                content = types.NotebookDocumentCellContentChanges(document, [change])
                notebook.change(text_content=[content])
                return
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))

    def close(self, uri: str) -> None:
        del self.texts[uri]
        params = types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(uri))
        self.client.text_document_did_close(params)

    def close_all(self) -> None:
        for notebook in list(self.notebooks):
            notebook.close()
        for uri in list(self.texts):
            self.close(uri)

    async def hover(self, uri: str, at: types.Position) -> Any:
        params = types.HoverParams(types.TextDocumentIdentifier(uri), at)
        return await asyncio.wait_for(
            self.client.text_document_hover_async(params), PATIENCE_SECONDS
        )

    async def diagnostics(self, uri: str) -> list[types.Diagnostic]:
        """The server answers a request only after publishing for the text that it was made on."""
        await self.hover(uri, types.Position(0, 0))
        return list(self.client.diagnostics[uri])

    async def codes(self, uri: str) -> list[Any]:
        return [d.code for d in await self.diagnostics(uri)]

    async def actions(self, uri: str, where: types.Range, *only: str) -> list[Any]:
        context = types.CodeActionContext([], only=list(only) or None)
        params = types.CodeActionParams(types.TextDocumentIdentifier(uri), where, context)
        return list(await self.client.text_document_code_action_async(params) or ())

    async def picture(self, uri: Any) -> str | None:
        asked = self.client.protocol.send_request_async("leaklint/picture", {"uri": uri})
        page = await asyncio.wait_for(asked, PATIENCE_SECONDS)
        return page and page.html

    async def status(self, uri: str) -> tuple[str, str]:
        await self.picture(uri)
        return self.statuses[uri].state, self.statuses[uri].message

    def apply(self, action: types.CodeAction) -> None:
        assert action.edit and action.edit.document_changes
        for change in action.edit.document_changes:
            assert isinstance(change, types.TextDocumentEdit)
            uri = change.text_document.uri
            assert change.text_document.version == self.versions[uri]
            self.edit(uri, None, applied(self.texts[uri], change.edits))

    async def until(self, holds: Callable[[], object]) -> None:
        async with asyncio.timeout(PATIENCE_SECONDS):
            while not holds():
                await asyncio.sleep(0.02)


@dataclass
class Notebook:
    editor: Editor
    uri: str
    cells: list[str] = field(default_factory=list)
    _serial: count[int] = field(default_factory=count)

    def new(
        self, text: str, language: str = "python"
    ) -> tuple[types.NotebookCell, types.TextDocumentItem]:
        uri = f"{self.uri.replace('file:', 'vscode-notebook-cell:')}#W{next(self._serial)}%3D"
        kind = types.NotebookCellKind["Markup" if language == "markdown" else "Code"]
        return types.NotebookCell(kind, uri), self.editor.item(uri, text, language)

    def change(self, **changes: Any) -> None:
        self.editor.client.notebook_document_did_change(
            types.DidChangeNotebookDocumentParams(
                types.VersionedNotebookDocumentIdentifier(next(self._serial), self.uri),
                types.NotebookDocumentChangeEvent(
                    cells=types.NotebookDocumentCellChanges(**changes)
                ),
            )
        )

    def splice(self, start: int, deleted: int, cells: Sequence[str], **documents: Any) -> None:
        self.cells[start : start + deleted] = cells
        added = [types.NotebookCell(types.NotebookCellKind.Code, uri) for uri in cells]
        array = types.NotebookCellArrayChange(start, deleted, added)
        self.change(structure=types.NotebookDocumentCellChangeStructure(array, **documents))

    def insert(self, index: int, text: str, language: str = "python") -> str:
        _, item = self.new(text, language)
        self.splice(index, 0, [item.uri], did_open=[item])
        return item.uri

    def delete(self, index: int) -> None:
        self.splice(index, 1, [], did_close=[types.TextDocumentIdentifier(self.cells[index])])

    def close(self) -> None:
        self.editor.notebooks.remove(self)
        self.editor.client.notebook_document_did_close(
            types.DidCloseNotebookDocumentParams(
                types.NotebookDocumentIdentifier(self.uri),
                [types.TextDocumentIdentifier(uri) for uri in self.cells],
            )
        )

    async def codes(self) -> dict[int, list[Any]]:
        """By the index of each cell that has any."""
        await self.editor.hover(self.cells[-1], types.Position(0, 0))
        published = [self.editor.client.diagnostics.get(uri, ()) for uri in self.cells]
        return {index: [d.code for d in own] for index, own in enumerate(published) if own}
