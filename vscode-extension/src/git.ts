/** The part of the built-in Git extension's API that ccrep uses. */

import * as vscode from "vscode";

export interface Repository {
  readonly rootUri: vscode.Uri;
  readonly inputBox: { value: string };
  readonly ui: { readonly selected: boolean; readonly onDidChange: vscode.Event<void> };
}

export interface Git {
  readonly repositories: Repository[];
  readonly onDidOpenRepository: vscode.Event<Repository>;
  getRepository(uri: vscode.Uri): Repository | null;
}

interface GitExtension {
  readonly enabled: boolean;
  getAPI(version: 1): Git;
}

export function findGit(): Git | undefined {
  const extension = vscode.extensions.getExtension<GitExtension>("vscode.git")?.exports;
  return extension?.enabled ? extension.getAPI(1) : undefined;
}

export function currentRepository(git: Git): Repository | undefined {
  const selected = git.repositories.filter((repository) => repository.ui.selected);
  if (selected.length === 1) {
    return selected[0];
  }
  const file = vscode.window.activeTextEditor?.document.uri;
  return (file && git.getRepository(file)) ?? undefined;
}

/** A button passes the source control that it belongs to; the keyboard passes nothing. */
export async function chooseRepository(
  git: Git,
  clicked?: { rootUri?: vscode.Uri },
): Promise<Repository | undefined> {
  if (clicked?.rootUri) {
    return git.getRepository(clicked.rootUri) ?? undefined;
  }
  if (git.repositories.length === 0) {
    void vscode.window.showInformationMessage("ccrep: no git repository is open.");
    return undefined;
  }
  const obvious = git.repositories.length === 1 ? git.repositories[0] : currentRepository(git);
  const choices = git.repositories.map((repository) => ({
    label: repository.rootUri.fsPath,
    repository,
  }));
  return obvious ?? (await vscode.window.showQuickPick(choices))?.repository;
}

/** Which files the Commit button takes when nothing is staged. */
export function commitFallback(repository: Repository): "all" | "tracked" {
  const settings = vscode.workspace.getConfiguration("git", repository.rootUri);
  const takesUntracked =
    settings.get("smartCommitChanges") !== "tracked" &&
    settings.get<string>("untrackedChanges", "mixed") === "mixed";
  return takesUntracked ? "all" : "tracked";
}
