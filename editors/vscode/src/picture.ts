/** The picture of the rows, in a panel beside the file that is drawn again after each edit. */

import * as path from "node:path";
import * as vscode from "vscode";
import { activeFile } from "./files";
import type { Server } from "./server";

export class PicturePanel {
  private shown: { panel: vscode.WebviewPanel; file: vscode.Uri } | undefined;

  constructor(private readonly server: Server) {}

  async show(): Promise<void> {
    const file = activeFile() ?? this.shown?.file;
    const html = file && (await this.server.picture(file));
    if (!file || !html) {
      const advice = "Open a Python script or a notebook to see the picture of its rows.";
      void vscode.window.showInformationMessage(this.server.problem ?? advice);
      return;
    }
    const panel = this.shown?.panel ?? this.create();
    this.shown = { panel, file };
    panel.title = `Rows of ${path.posix.basename(file.path)}`;
    panel.webview.html = html;
    panel.reveal(panel.viewColumn, true);
  }

  /** Call it when the file at `uri` has been analysed again. */
  async refresh(uri?: string): Promise<void> {
    const shown = this.shown;
    if (!shown?.panel.visible || (uri && uri !== shown.file.toString())) return;
    const html = await this.server.picture(shown.file).catch(() => undefined);
    if (html && shown === this.shown) shown.panel.webview.html = html;
  }

  dispose(): void {
    this.shown?.panel.dispose();
  }

  private create(): vscode.WebviewPanel {
    const panel = vscode.window.createWebviewPanel(
      "leaklint.picture",
      "Rows",
      { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true },
      { enableScripts: false, localResourceRoots: [] },
    );
    panel.onDidChangeViewState(() => this.refresh());
    panel.onDidDispose(() => {
      this.shown = undefined;
    });
    return panel;
  }
}
