/** Joins the parts, and decides when the server starts. All analysis is the server's. */

import * as vscode from "vscode";
import { isCode, needsServer } from "./files";
import { PicturePanel } from "./picture";
import { rewritePreviews } from "./preview";
import { onPythonChange } from "./python";
import { Server } from "./server";
import { statusItem } from "./status";

const TOLD = "toldProblem";
const RETRY = "Try Again";
const SETTING = "Open Setting";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const { subscriptions, workspaceState } = context;
  const log = vscode.window.createOutputChannel("leaklint", { log: true });
  const server = new Server(log);
  const picture = new PicturePanel(server);

  /** Once for each workspace. After that, the status item is the reminder. */
  async function tellProblem(): Promise<void> {
    const { problem } = server;
    if (problem === workspaceState.get(TOLD)) return;
    if (problem && !vscode.workspace.textDocuments.some(isCode)) return;
    void workspaceState.update(TOLD, problem);
    const choice = problem && (await vscode.window.showErrorMessage(problem, RETRY, SETTING));
    if (choice === RETRY) await vscode.commands.executeCommand("leaklint.restart");
    if (choice === SETTING) {
      await vscode.commands.executeCommand("workbench.action.openSettings", "leaklint.path");
    }
  }

  async function restart(): Promise<void> {
    if (!running) subscriptions.push(onPythonChange(restart));
    running = server;
    await server.restart();
    void tellProblem();
  }

  function opened(document: vscode.TextDocument): void {
    if (!running && needsServer(document)) void restart();
    else if (server.problem) void tellProblem();
  }

  subscriptions.push(
    log,
    picture,
    statusItem(server),
    rewritePreviews(),
    server.onDidChange((uri) => uri && picture.refresh(uri)),
    vscode.commands.registerCommand("leaklint.showPicture", () => picture.show()),
    vscode.commands.registerCommand("leaklint.restart", async () => {
      await workspaceState.update(TOLD, undefined);
      await restart();
    }),
    vscode.workspace.onDidOpenTextDocument(opened),
    vscode.workspace.onDidSaveTextDocument(opened),
    vscode.workspace.onDidGrantWorkspaceTrust(() => running && restart()),
    vscode.workspace.onDidChangeConfiguration(
      (change) => running && change.affectsConfiguration("leaklint.path") && restart(),
    ),
  );
  vscode.workspace.textDocuments.forEach(opened);
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
