import * as vscode from "vscode";
import { chooseRepository, findGit, type Repository } from "./git";
import { fillBox, pickSuggestion } from "./messages";
import type { Suggestion } from "./protocol";
import { RiskStatus } from "./risk";
import { Server } from "./server";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const git = findGit();
  if (!git) {
    return;
  }
  const status = new RiskStatus(git);
  const render = status.render.bind(status);
  const server = (running = new Server(git, status.update.bind(status)));

  const fill =
    (choose: (suggestions: Suggestion[]) => Promise<Suggestion | undefined>) =>
    async (clicked?: { rootUri?: vscode.Uri }) => {
      const repository = await chooseRepository(git, clicked);
      if (repository) {
        await vscode.commands.executeCommand("workbench.view.scm");
        await fillBox(server, repository, choose);
      }
    };
  const follow = (repository: Repository) => {
    context.subscriptions.push(repository.ui.onDidChange(render));
    void server.follow(repository.rootUri);
  };

  git.repositories.forEach(follow);
  context.subscriptions.push(
    status,
    git.onDidOpenRepository(follow),
    vscode.window.onDidChangeActiveTextEditor(render),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("ccrep.serverPath")) {
        void server.restart();
      }
    }),
    vscode.commands.registerCommand("ccrep.suggest", fill(([best]) => Promise.resolve(best))),
    vscode.commands.registerCommand("ccrep.chooseSuggestion", fill(pickSuggestion)),
    vscode.commands.registerCommand("ccrep.showRisk", () => status.explain()),
    vscode.commands.registerCommand("ccrep.restart", () => server.restart()),
  );
  void server.restart();
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
