/** Finds the language server and keeps one client running. */

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import * as vscode from "vscode";
import { LanguageClient, State } from "vscode-languageclient/node";
import type { Git } from "./git";
import { follow, reviewed, type Reviewed } from "./protocol";

const INSTALL = "pipx install /path/to/your/clone/of/ccrep";

function findServer(): string | undefined {
  const named = vscode.workspace.getConfiguration("ccrep").get<string>("serverPath", "");
  const name = process.platform === "win32" ? "ccrep-lsp.exe" : "ccrep-lsp";
  // An editor started from the desktop often lacks pipx's folder on its PATH.
  const folders = [...(process.env.PATH ?? "").split(delimiter), join(homedir(), ".local", "bin")];
  const candidates = named ? [named] : folders.map((folder) => join(folder, name));
  // A relative path would let a workspace supply the program.
  return candidates.find((path) => isAbsolute(path) && existsSync(path));
}

async function explainInstall(): Promise<void> {
  const choice = await vscode.window.showErrorMessage(
    `ccrep-lsp was not found. Install it with "${INSTALL}", or set ccrep.serverPath.`,
    "Copy Command",
  );
  if (choice) {
    await vscode.env.clipboard.writeText(INSTALL);
  }
}

export class Server {
  private starting: Promise<LanguageClient | undefined> = Promise.resolve(undefined);
  private readonly log = vscode.window.createOutputChannel("ccrep", { log: true });

  constructor(
    private readonly git: Git,
    private readonly onReviewed: (news: Reviewed) => void,
  ) {}

  /** The running client. If there is none, it tries again: the server may be installed by now. */
  async client(): Promise<LanguageClient | undefined> {
    const client = await this.starting;
    return client?.isRunning() ? client : this.restart();
  }

  /** Restarts are queued, so that two can never leave two servers. */
  restart(): Promise<LanguageClient | undefined> {
    this.starting = this.stop().then(() => this.start());
    return this.starting;
  }

  async stop(): Promise<void> {
    const client = await this.starting;
    await client?.dispose().catch((error: unknown) => {
      this.log.warn(String(error));
    });
  }

  async follow(root: vscode.Uri): Promise<void> {
    const client = await this.starting;
    await client?.sendNotification(follow, { root: root.toString() });
  }

  private async start(): Promise<LanguageClient | undefined> {
    const command = findServer();
    if (!command) {
      void explainInstall();
      return undefined;
    }
    const client = new LanguageClient(
      "ccrep",
      { command, options: { cwd: homedir() } },
      {
        documentSelector: [{ language: "scminput" }, { language: "git-commit" }],
        outputChannel: this.log,
      },
    );
    client.onNotification(reviewed, this.onReviewed);
    client.onDidChangeState(({ newState }) => {
      // Also after a crash, when the client has started a new server by itself.
      for (const repository of newState === State.Running ? this.git.repositories : []) {
        void this.follow(repository.rootUri);
      }
    });
    // The client has shown the user why it failed.
    return client.start().then(
      () => client,
      () => undefined,
    );
  }
}
