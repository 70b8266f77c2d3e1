/** The Python extension, which need not be installed. */

import { PVSC_EXTENSION_ID, PythonExtension } from "@vscode/python-extension";
import * as vscode from "vscode";

type Environments = PythonExtension["environments"];

/** An untrusted workspace could select a program of its own as the interpreter. */
function usable(): boolean {
  return vscode.workspace.isTrusted && !!vscode.extensions.getExtension(PVSC_EXTENSION_ID);
}

async function environments(): Promise<Environments | undefined> {
  return usable() ? (await PythonExtension.api()).environments : undefined;
}

export async function selectedPython(log: vscode.LogOutputChannel): Promise<string | undefined> {
  try {
    const api = await environments();
    const selected = api?.getActiveEnvironmentPath(vscode.workspace.workspaceFolders?.[0]);
    return selected && (await api?.resolveEnvironment(selected))?.executable.uri?.fsPath;
  } catch (error) {
    log.warn(`The Python extension named no environment: ${error}`);
    return undefined;
  }
}

/** Also calls `listener` when the extension becomes usable: once it is installed or enabled. */
export function onPythonChange(listener: () => void): vscode.Disposable {
  let watch: Promise<vscode.Disposable | undefined> | undefined;

  function subscribe(): boolean {
    if (watch || !usable()) return false;
    watch = environments().then(
      (api) => api?.onDidChangeActiveEnvironmentPath(listener),
      () => undefined,
    );
    return true;
  }

  subscribe();
  return vscode.Disposable.from(
    vscode.extensions.onDidChange(() => subscribe() && listener()),
    vscode.workspace.onDidGrantWorkspaceTrust(subscribe),
    { dispose: async () => (await watch)?.dispose() },
  );
}
