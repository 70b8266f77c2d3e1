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
  options: { cwd: string; env: NodeJS.ProcessEnv };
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
    : "on PATH. Until you trust this workspace, its folders and Python environments do not count.";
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
async function belongsToWorkspace(file: string): Promise<boolean> {
  if (!path.isAbsolute(file)) return true;
  const withTargets = async (names: string[]) => [
    ...names,
    ...(await Promise.all(names.map((name) => realpath(name).catch(() => name)))),
  ];
  const places = await withTargets([file, path.dirname(file)]);
  return (await withTargets(folders())).some((folder) =>
    places.some((place) => {
      const way = path.relative(folder, place);
      return way.split(path.sep)[0] !== ".." && !path.isAbsolute(way);
    }),
  );
}

/** A version manager's shim runs what the working folder names, and a script what PATH holds. */
async function surroundings(): Promise<Program["options"]> {
  if (vscode.workspace.isTrusted) return { cwd: folders()[0] ?? homedir(), env: process.env };
  const entries = (process.env.PATH ?? "").split(path.delimiter);
  const inside = await Promise.all(entries.map(belongsToWorkspace));
  const PATH = entries.filter((_, index) => !inside[index]).join(path.delimiter);
  return { cwd: __dirname, env: { ...process.env, PATH } };
}

/** Asks for the server's help, which an environment without leaklint or its namesake lacks. */
async function probed(
  command: string,
  before: string[],
  log: vscode.LogOutputChannel,
): Promise<Program | undefined> {
  const options = await surroundings();
  const args = [...before, "server"];
  try {
    const limited = { ...options, timeout: PROBE_MILLISECONDS };
    const { stdout } = await promisify(execFile)(command, [...args, "--help"], limited);
    if (stdout.includes("language server")) return { command, args, options };
    log.info(`${command} is another program.`);
  } catch (error) {
    log.info(String(error));
  }
  return undefined;
}
