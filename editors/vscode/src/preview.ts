/** Shows a rewrite as one diff over all its cells, and applies the whole of it on request. */

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import type { TextEdit, VersionedTextDocumentIdentifier } from "vscode-languageclient/node";

export const PREVIEW_COMMAND = "leaklint.previewRewrite";
const SCHEME = "leaklint-rewrite";

interface Rewrite {
  title: string;
  before: string;
  after: string;
  edit: { documentChanges: { textDocument: VersionedTextDocumentIdentifier; edits: TextEdit[] }[] };
}

export function rewritePreviews(): vscode.Disposable {
  // By the query of the two addresses that a diff is made of.
  const rewrites = new Map<string, Rewrite & { cells: string }>();

  async function preview(rewrite: Rewrite): Promise<void> {
    const query = randomUUID();
    rewrites.set(query, { ...rewrite, cells: cellVersions(rewrite) });
    const side = (name: string) => vscode.Uri.from({ scheme: SCHEME, path: `/${name}.py`, query });
    await vscode.commands.executeCommand(
      "vscode.diff",
      side("before"),
      side("after"),
      `Preview: ${rewrite.title}`,
      { preview: false },
    );
  }

  async function apply(): Promise<void> {
    const tab = vscode.window.tabGroups.activeTabGroup.activeTab;
    const shown = tab?.input instanceof vscode.TabInputTextDiff ? tab.input.modified : undefined;
    if (!tab || shown?.scheme !== SCHEME) return;
    const rewrite = rewrites.get(shown.query);
    const edit = rewrite && rewrite.cells === cellVersions(rewrite) && editUnlessStale(rewrite);
    rewrites.delete(shown.query);
    await vscode.window.tabGroups.close(tab);
    if (!edit || !(await vscode.workspace.applyEdit(edit))) {
      const message = "The code has changed since this preview. Ask for the quick fix again.";
      void vscode.window.showWarningMessage(`leaklint: ${message}`);
    }
  }

  return vscode.Disposable.from(
    vscode.commands.registerCommand(PREVIEW_COMMAND, preview),
    vscode.commands.registerCommand("leaklint.applyRewrite", apply),
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: (uri) =>
        rewrites.get(uri.query)?.[uri.path === "/before.py" ? "before" : "after"] ?? "",
    }),
  );
}

/** A rewrite also rests on the cells that it leaves alone, and on their order. */
function cellVersions(rewrite: Rewrite): string {
  const edited = rewrite.edit.documentChanges[0]?.textDocument.uri;
  const cells = vscode.workspace.notebookDocuments
    .map((notebook) => notebook.getCells().map((cell) => cell.document))
    .find((documents) => documents.some(({ uri }) => `${uri}` === edited));
  return (cells ?? []).map(({ uri, version }) => `${uri} ${version}`).join("\n");
}

function editUnlessStale(rewrite: Rewrite): vscode.WorkspaceEdit | undefined {
  const edit = new vscode.WorkspaceEdit();
  for (const { textDocument, edits } of rewrite.edit.documentChanges) {
    const document = vscode.workspace.textDocuments.find((d) => `${d.uri}` === textDocument.uri);
    if (document?.version !== textDocument.version) return undefined;
    for (const { range, newText } of edits) {
      const { start, end } = range;
      const span = new vscode.Range(start.line, start.character, end.line, end.character);
      edit.replace(document.uri, span, newText);
    }
  }
  return edit;
}
