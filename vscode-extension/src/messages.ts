/** Fills the Source Control box. What the user typed is continued, never replaced. */

import * as vscode from "vscode";
import { commitFallback, type Repository } from "./git";
import { suggest, type Suggestion } from "./protocol";
import type { Server } from "./server";

/** What the user had typed in each box, for as long as it holds ccrep's continuation unedited. */
const filled = new WeakMap<Repository, { typed: string; text: string }>();

export async function fillBox(
  server: Server,
  repository: Repository,
  choose: (suggestions: Suggestion[]) => Promise<Suggestion | undefined>,
): Promise<void> {
  const before = repository.inputBox.value;
  const last = filled.get(repository);
  const typed = last?.text === before ? last.typed : before;
  const subject = /^[^\r\n]*/.exec(typed)?.[0] ?? "";
  const suggestions = await ask(server, repository, subject);
  const chosen = suggestions && (await choose(suggestions));
  if (!chosen || repository.inputBox.value !== before) {
    return; // Cancelled, or the user typed on meanwhile.
  }
  const rest = typed.slice(subject.length);
  const wantsBody = vscode.workspace.getConfiguration("ccrep").get<boolean>("body");
  const text = chosen.subject + (wantsBody && chosen.body && !rest.trim() ? `\n\n${chosen.body}` : rest);
  repository.inputBox.value = text;
  filled.set(repository, { typed, text });
}

export async function pickSuggestion(suggestions: Suggestion[]): Promise<Suggestion | undefined> {
  const items = suggestions.map((suggestion) => ({
    label: suggestion.subject,
    description: `confidence ${Math.round(100 * suggestion.confidence)}%`,
    suggestion,
  }));
  return (await vscode.window.showQuickPick(items, { title: "Commit message" }))?.suggestion;
}

async function ask(
  server: Server,
  repository: Repository,
  prefix: string,
): Promise<Suggestion[] | undefined> {
  const question = { root: repository.rootUri.toString(), prefix, fallback: commitFallback(repository) };
  try {
    const answer = await vscode.window.withProgress(
      { location: vscode.ProgressLocation.SourceControl },
      async () => (await server.client())?.sendRequest(suggest, question),
    );
    if (answer && !answer.staged) {
      const files = question.fallback === "all" ? "all changes" : "all changes to tracked files";
      void vscode.window.showInformationMessage(`ccrep: nothing is staged, so this describes ${files}.`);
    }
    return answer?.suggestions;
  } catch (error) {
    const cause = error instanceof Error ? error.message : String(error);
    // A notification would turn `[text](command:...)` in a path into a link.
    void vscode.window.showWarningMessage(`ccrep: ${cause.replaceAll("](", "] (")}`);
    return undefined;
  }
}
