/** The status item, which keeps "no findings" apart from "not followed" and "not running". */

import * as vscode from "vscode";
import { activeFile, isCode } from "./files";
import type { FileStatus, Server } from "./server";

const LOOKS: Record<FileStatus["state"], { text: string; warns?: boolean }> = {
  followed: { text: "leaklint: followed" },
  noScore: { text: "leaklint: no score" },
  excluded: { text: "leaklint: excluded" },
  notFollowed: { text: "leaklint: not followed", warns: true },
  failed: { text: "leaklint: not checked", warns: true },
};

export function statusItem(server: Server): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Left);
  item.name = "leaklint";

  function show(text: string, tooltip: string, command: string, warns = false): void {
    const colour = warns ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
    item.text = warns ? `$(warning) ${text}` : text;
    Object.assign(item, { tooltip, command, backgroundColor: colour });
    item.show();
  }

  function update(): void {
    const file = activeFile();
    const status = file && server.statusOf(file);
    const editor = vscode.window.activeTextEditor;
    if (status) {
      const { text, warns } = LOOKS[status.state];
      show(text, status.message, "leaklint.showPicture", warns);
    } else if (server.problem && editor && isCode(editor.document)) {
      show("leaklint: not running", server.problem, "leaklint.restart", true);
    } else {
      item.hide();
    }
  }

  return vscode.Disposable.from(
    item,
    server.onDidChange(update),
    vscode.window.onDidChangeActiveTextEditor(update),
    vscode.window.tabGroups.onDidChangeTabs(update),
    vscode.window.tabGroups.onDidChangeTabGroups(update),
  );
}
