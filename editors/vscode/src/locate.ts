/** Finds leaklint: by the setting, then in the selected Python environment, then on PATH. */

import { execFile } from "node:child_process";
import { realpath } from "node:fs/promises";
import { homedir } from "node:os";
import * as path from "node:path";
import { promisify } from "node:util";
import * as vscode from "vscode";
import which from "which";
import { selectedPython } from "./python";

const PROBE_MILLISECONDS = 60_000;
const HOW_TO_INSTALL =
  "Install it from its repository with `pip install path/to/clone` or `pip install git+URL` " +
  "(the package of that name on PyPI is another tool), or set `leaklint.path`.";

export interface Program {
  command: string;
  args: string[];
  cwd: string;
}

/** Its message tells the user what to do. */
export class NotFound extends Error {}

export async function locate(log: vscode.LogOutputChannel): Promise<Program> {
  const setting = vscode.workspace.getConfiguration("leaklint").get<unknown>("path");
  if (typeof setting === "string" && setting) {
    const program = await serverAt(expanded(setting), log);
    if (program) return program;
    // Another leaklint in its place would hide the mistake.
    if (vscode.workspace.isTrusted) {
      throw new NotFound(`\`leaklint.path\` is ${setting}, which does not run leaklint.`);
    }
  }
  const python = await selectedPython(log);
  // Without -P, a `leaklint.py` or `click.py` in the workspace would be imported.
  const installed = python && (await probed(python, ["-P", "-m", "leaklint"], log));
  if (installed) return installed;
  const onPath = await serverAt("leaklint", log);
  if (onPath) return onPath;
  const where = vscode.workspace.isTrusted
    ? "in the selected Python environment or on PATH."
    : "on PATH. Python environments are not searched until you trust this workspace.";
  throw new NotFound(`leaklint was not found ${where} ${HOW_TO_INSTALL}`);
}

function folders(): string[] {
  return (vscode.workspace.workspaceFolders ?? []).map((folder) => folder.uri.fsPath);
}

/** A bare name stays as it is, to be sought on PATH. */
function expanded(setting: string): string {
  const root = folders()[0] ?? homedir();
  const name = setting.replace(/^~(?=[/\\])/, homedir).replace(/\$\{workspaceFolder\}/, () => root);
  return path.basename(name) === name ? name : path.resolve(root, name);
}

async function serverAt(name: string, log: vscode.LogOutputChannel): Promise<Program | undefined> {
  for (const command of (await which(name, { all: true, nothrow: true })) ?? []) {
    if (!vscode.workspace.isTrusted && (await belongsToWorkspace(command))) {
      log.info(`Passed over ${command}, because the workspace is not trusted.`);
      continue;
    }
    const program = await probed(path.resolve(command), [], log);
    if (program) return program;
  }
  return undefined;
}

/** A relative entry of PATH depends on the working folder, which may be the workspace. */
async function belongsToWorkspace(command: string): Promise<boolean> {
  if (!path.isAbsolute(command)) return true;
  const withTargets = async (names: string[]) => [
    ...names,
    ...(await Promise.all(names.map((name) => realpath(name).catch(() => name)))),
  ];
  const places = await withTargets([command, path.dirname(command)]);
  return (await withTargets(folders())).some((folder) =>
    places.some((place) => {
      const way = path.relative(folder, place);
      return way.split(path.sep)[0] !== ".." && !path.isAbsolute(way);
    }),
  );
}

/** Asks for the server's help, which an environment without leaklint or its namesake lacks. */
async function probed(
  command: string,
  before: string[],
  log: vscode.LogOutputChannel,
): Promise<Program | undefined> {
  // A version manager's shim runs the Python that a file in the working folder names.
  const cwd = (vscode.workspace.isTrusted && folders()[0]) || __dirname;
  const args = [...before, "server"];
  try {
    const options = { cwd, timeout: PROBE_MILLISECONDS };
    const { stdout } = await promisify(execFile)(command, [...args, "--help"], options);
    if (stdout.includes("language server")) return { command, args, cwd };
    log.info(`${command} is another program.`);
  } catch (error) {
    log.info(String(error));
  }
  return undefined;
}
