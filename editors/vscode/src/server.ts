/** Starts and stops `leaklint server`, and carries the two messages that are leaklint's own. */

import * as vscode from "vscode";
import { LanguageClient, State } from "vscode-languageclient/node";
import { SELECTOR } from "./files";
import { locate, NotFound } from "./locate";
import { PREVIEW_COMMAND } from "./preview";

export interface FileStatus {
  uri: string;
  state: "followed" | "notFollowed" | "noScore" | "excluded" | "failed";
  message: string;
}

interface Closed {
  uri: string;
  state: "closed";
}

const STOPPED = "leaklint's server is not running. The Output view says why, under leaklint.";

export class Server {
  /** Why nothing is being checked. */
  problem: string | undefined;
  private client: LanguageClient | undefined;
  private queue = Promise.resolve();
  private readonly statuses = new Map<string, FileStatus>();
  private readonly changes = new vscode.EventEmitter<string | undefined>();
  /** Fires with a file's URI after its analysis, and without one when the server starts or stops. */
  readonly onDidChange = this.changes.event;

  constructor(private readonly log: vscode.LogOutputChannel) {}

  /** One at a time, so that two changes of settings do not leave two servers. */
  restart(): Promise<void> {
    this.queue = this.queue.then(async () => {
      await this.stop();
      try {
        await this.start();
      } catch (error) {
        this.log.error(String(error));
        this.reset(error instanceof NotFound ? error.message : STOPPED);
      }
    });
    return this.queue;
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    // It throws if the server has crashed, or is too busy to answer. The process ends either way.
    await client?.dispose().catch((error) => this.log.warn(String(error)));
  }

  statusOf(file: vscode.Uri): FileStatus | undefined {
    return this.statuses.get(file.toString());
  }

  /** A page of HTML; nothing for a file that the server does not check. */
  async picture(file: vscode.Uri): Promise<string | undefined> {
    await this.queue;
    if (!this.client?.isRunning()) return undefined;
    const params = { uri: file.toString() };
    const page = await this.client.sendRequest<{ html: string } | null>("leaklint/picture", params);
    return page?.html;
  }

  private async start(): Promise<void> {
    const program = await locate(this.log);
    this.log.info(`Starting ${[program.command, ...program.args].join(" ")}`);
    const client = new LanguageClient("leaklint", program, {
      documentSelector: SELECTOR,
      outputChannel: this.log,
      initializationOptions: { status: true, previewCommand: PREVIEW_COMMAND },
    });
    client.onNotification("leaklint/status", (status: FileStatus | Closed) => {
      if (status.state === "closed") this.statuses.delete(status.uri);
      else this.statuses.set(status.uri, status);
      this.changes.fire(status.uri);
    });
    client.onDidChangeState(({ newState }) => {
      const crashed = newState === State.Stopped && client === this.client;
      if (newState !== State.Running) this.reset(crashed ? STOPPED : undefined);
    });
    this.client = client;
    await client.start();
  }

  private reset(problem: string | undefined): void {
    this.problem = problem;
    this.statuses.clear();
    this.changes.fire(undefined);
  }
}
