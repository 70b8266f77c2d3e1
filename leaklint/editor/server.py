"""`leaklint server`: the protocol's messages, and what each one sets off."""

from __future__ import annotations

import signal
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial, reduce
from typing import Any

from lsprotocol import types
from lsprotocol.converters import get_converter
from pygls.exceptions import JsonRpcInvalidParams
from pygls.lsp.server import LanguageServer

from leaklint.diagnostic import Diagnostic
from leaklint.editor.actions import Abilities, actions_for
from leaklint.editor.buffers import Buffers
from leaklint.editor.hover import explanation
from leaklint.editor.picture_page import picture_page
from leaklint.editor.places import for_editor
from leaklint.editor.protocol import AnsweringProtocol
from leaklint.editor.review import Review
from leaklint.editor.scheduler import Scheduler
from leaklint.editor.status import status_of
from leaklint.report.text import inert
from leaklint.source import run_deep
from leaklint.version import __version__

DEBOUNCE_SECONDS = 0.2
STATUS = "leaklint/status"
PICTURE = "leaklint/picture"

_NOTEBOOKS = types.NotebookDocumentSyncOptions(
    notebook_selector=[
        # With its Markdown cells, so that cells have the numbers that the command line gives them.
        types.NotebookDocumentFilterWithNotebook(notebook="jupyter-notebook"),
        # Clients built on lsprotocol cannot decode a filter that names no notebook.
        types.NotebookDocumentFilterWithNotebook("*", [types.NotebookCellLanguage("python")]),
    ]
)


def serve() -> None:
    # Python's own handler would wait for the thread that is blocked on standard input.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    server = LanguageServer(
        "leaklint", __version__, notebook_document_sync=_NOTEBOOKS, protocol_cls=AnsweringProtocol
    )
    Handlers(server).register()
    stdin, stdout = sys.stdin.buffer, sys.stdout.buffer
    # A plugin that prints must not spoil the stream. The deep stack is for decoding JSON: an
    # analysis raises the recursion limit of every thread.
    with redirect_stdout(sys.stderr):
        run_deep(lambda: server.start_io(stdin, stdout))


class Handlers:
    def __init__(self, server: LanguageServer) -> None:
        self._server = server
        self._converter = get_converter()
        self._buffers = Buffers()
        self._scheduler = Scheduler(self._buffers, self._publish)
        self._abilities = Abilities()
        self._debounce = DEBOUNCE_SECONDS
        self._published: dict[str, Review] = {}

    def register(self) -> None:
        synchronisation: dict[str, Callable[[Any], None]] = {
            types.TEXT_DOCUMENT_DID_OPEN: self._open,
            types.TEXT_DOCUMENT_DID_CHANGE: self._change,
            types.TEXT_DOCUMENT_DID_CLOSE: self._close,
            types.NOTEBOOK_DOCUMENT_DID_OPEN: self._open_notebook,
            types.NOTEBOOK_DOCUMENT_DID_CHANGE: self._change_notebook,
            types.NOTEBOOK_DOCUMENT_DID_CLOSE: self._close_notebook,
        }
        # pygls sets attributes on a handler, which a partial allows and a bound method does not.
        feature = self._server.feature
        for method, handler in synchronisation.items():
            # `Buffers` takes the place of pygls's own store.
            del self._server.protocol.fm.builtin_features[method]
            feature(method)(partial(handler))
        feature(types.INITIALIZE)(partial(self._initialize))
        feature(types.TEXT_DOCUMENT_DID_SAVE)(partial(self._look_at_disk))
        feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)(partial(self._look_at_disk))
        feature(types.WORKSPACE_DID_CHANGE_CONFIGURATION)(partial(self._look_at_disk))
        feature(types.TEXT_DOCUMENT_HOVER)(partial(self._hover))
        options = types.CodeActionOptions(code_action_kinds=[types.CodeActionKind.QuickFix])
        feature(types.TEXT_DOCUMENT_CODE_ACTION, options)(partial(self._code_actions))
        feature(PICTURE)(partial(self._picture))

    def _initialize(self, params: types.InitializeParams) -> None:
        capabilities: Any = params.capabilities

        def can(name: str) -> Any:
            return reduce(lambda on, a: getattr(on, a, None), name.split("."), capabilities)

        options = params.initialization_options
        options = options if isinstance(options, dict) else {}
        preview = options.get("previewCommand")
        encoding = self._server.workspace.position_encoding or "utf-16"
        self._buffers.encoding = types.PositionEncodingKind(encoding).value
        self._abilities = Abilities(
            encoding=self._buffers.encoding,
            markdown=types.MarkupKind.Markdown in (can("text_document.hover.content_format") or ()),
            versioned_edits=bool(can("workspace.workspace_edit.document_changes")),
            disabled_actions=bool(can("text_document.code_action.disabled_support")),
            status=options.get("status") is True,
            preview_command=preview if isinstance(preview, str) else None,
        )
        match options:
            case {"debounce": int(milliseconds) | float(milliseconds)} if milliseconds >= 0:
                self._debounce = min(milliseconds, 60_000) / 1000
        self._scheduler.keep_looking()

    def _open(self, params: types.DidOpenTextDocumentParams) -> None:
        self._buffers.open(params.text_document)
        self._scheduler.schedule(self._buffers.owner(params.text_document.uri))

    def _change(self, params: types.DidChangeTextDocumentParams) -> None:
        self._buffers.edit(params.text_document, params.content_changes)
        self._scheduler.schedule(self._buffers.owner(params.text_document.uri), self._debounce)

    def _close(self, params: types.DidCloseTextDocumentParams) -> None:
        self._buffers.close(params.text_document.uri)
        self._scheduler.schedule(self._buffers.owner(params.text_document.uri))

    def _open_notebook(self, params: types.DidOpenNotebookDocumentParams) -> None:
        self._buffers.open_notebook(params)
        self._scheduler.schedule(params.notebook_document.uri)

    def _change_notebook(self, params: types.DidChangeNotebookDocumentParams) -> None:
        if params.change.cells:
            self._buffers.edit_notebook(params.notebook_document.uri, params.change.cells)
            self._scheduler.schedule(params.notebook_document.uri, self._debounce)

    def _close_notebook(self, params: types.DidCloseNotebookDocumentParams) -> None:
        self._buffers.close_notebook(params.notebook_document.uri)
        self._scheduler.schedule(params.notebook_document.uri)

    def _look_at_disk(self, _params: object) -> None:
        self._scheduler.look_at_disk()

    async def _hover(self, params: types.HoverParams) -> types.Hover | None:
        at = types.Range(params.position, params.position)
        review, found = await self._findings(params.text_document.uri, at)
        if review is None or not found:
            return None
        markdown = self._abilities.markdown
        kind = types.MarkupKind.Markdown if markdown else types.MarkupKind.PlainText
        text = explanation([diagnostic for diagnostic, _ in found], markdown=markdown)
        return types.Hover(types.MarkupContent(kind, text), found[0][1].range)

    async def _code_actions(self, params: types.CodeActionParams) -> list[types.CodeAction]:
        only = params.context.only
        if only and not any(kind in ("", types.CodeActionKind.QuickFix) for kind in only):
            return []
        # Whole lines, so that the cursor need not be on the call itself.
        start, end = params.range.start, params.range.end
        lines = types.Range(types.Position(start.line, 0), types.Position(end.line, 2**31 - 1))
        review, found = await self._findings(params.text_document.uri, lines)
        if review is None or not found:
            return []

        def collect() -> list[types.CodeAction]:
            return [a for pair in found for a in actions_for(review, *pair, self._abilities)]

        return await self._scheduler.work(lambda: run_deep(collect))

    async def _picture(self, params: object) -> dict[str, str] | None:
        uri = getattr(params, "uri", None)
        if not isinstance(uri, str):
            raise JsonRpcInvalidParams("`uri` must name an open script, notebook or cell")
        review = await self._scheduler.current(self._buffers.owner(uri))
        if review is None:
            return None
        return {"html": await self._scheduler.work(lambda: run_deep(lambda: picture_page(review)))}

    async def _findings(
        self, uri: str, within: types.Range
    ) -> tuple[Review | None, list[tuple[Diagnostic, types.Diagnostic]]]:
        review = await self._scheduler.current(self._buffers.owner(uri))
        if review is None:
            return None, []
        own = [d for d in review.diagnostics if review.drafts[d.cell].buffer.uri == uri]
        pairs = [(d, self._converted(review, d)) for d in own]
        return review, [
            (d, sent)
            for d, sent in pairs
            if sent.range.start <= within.end and within.start <= sent.range.end
        ]

    def _converted(self, review: Review, diagnostic: Diagnostic) -> types.Diagnostic:
        plain = for_editor(diagnostic, review, self._published.values(), self._abilities.encoding)
        return self._converter.structure(plain, types.Diagnostic)

    def _publish(self, uri: str, review: Review | None) -> None:
        told = {problem for each in self._published.values() for problem in each.problems}
        previous = self._published.pop(uri, None)
        buffers = review.snapshot.buffers if review else ()
        remaining = {buffer.uri for buffer in buffers}
        for buffer in previous.snapshot.buffers if previous else ():
            if buffer.uri not in remaining:
                self._send(buffer.uri, None, [])
        if self._abilities.status and (review or previous):
            self._server.protocol.notify(STATUS, {"uri": uri, **status_of(review)._asdict()})
        if review is None:
            return
        self._published[uri] = review
        for problem in review.problems:
            if problem not in told:
                # VS Code would turn `[words](command:...)` from a project's files into a link.
                message = f"leaklint: {inert(problem)}".replace("](", "] (")
                self._server.window_show_message(
                    types.ShowMessageParams(types.MessageType.Error, message)
                )
        for buffer in buffers:
            own = [
                self._converted(review, d) for d in review.diagnostics if d.cell == buffer.number
            ]
            self._send(buffer.uri, buffer.version, own)

    def _send(self, uri: str, version: int | None, diagnostics: list[types.Diagnostic]) -> None:
        self._server.text_document_publish_diagnostics(
            types.PublishDiagnosticsParams(uri, diagnostics, version)
        )
