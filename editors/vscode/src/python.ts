/** The Python extension, which need not be installed. */

import { PVSC_EXTENSION_ID, PythonExtension } from "@vscode/python-extension";
import * as vscode from "vscode";

type Environments = PythonExtension["environments"];

/** An untrusted workspace could select a program of its own as the interpreter. */
async function environments(): Promise<Environments | undefined> {
  const usable = vscode.workspace.isTrusted && vscode.extensions.getExtension(PVSC_EXTENSION_ID);
  return usable ? (await PythonExtension.api()).environments : undefined;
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

export async function onPythonChange(listener: () => void): Promise<vscode.Disposable | undefined> {
  const api = await environments().catch(() => undefined);
  return api?.onDidChangeActiveEnvironmentPath(listener);
}
