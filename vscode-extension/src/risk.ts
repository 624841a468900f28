/** The staged change's risk in the status bar, with its reasons a click away. */

import * as vscode from "vscode";
import { currentRepository, type Git, type Repository } from "./git";
import type { DefectRisk, Hotspot, Reviewed } from "./protocol";

export class RiskStatus implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem("ccrep.risk", vscode.StatusBarAlignment.Left);
  private readonly risks = new Map<Repository, DefectRisk>();

  constructor(private readonly git: Git) {
    this.item.name = "ccrep defect risk";
    this.item.command = "ccrep.showRisk";
  }

  dispose(): void {
    this.item.dispose();
  }

  update({ root, review }: Reviewed): void {
    const repository = this.git.getRepository(vscode.Uri.parse(root));
    if (repository) {
      this.risks.delete(repository); // So that the latest review is always the last entry.
      if (review) {
        this.risks.set(repository, review.defect_risk);
      }
    }
    this.render();
  }

  render(): void {
    const shown = this.shown();
    if (!shown) {
      this.item.hide();
      return;
    }
    const [repository, risk] = shown;
    const name = this.git.repositories.length > 1 ? ` in ${repository.rootUri.path.split("/").at(-1) ?? ""}` : "";
    this.item.text = `$(pulse) Risk${name}: ${risk.band}`;
    this.item.tooltip = [summary(risk), ...risk.reasons].join("\n");
    this.item.backgroundColor =
      risk.band === "high" ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
    this.item.show();
  }

  async explain(): Promise<void> {
    const shown = this.shown();
    if (!shown) {
      void vscode.window.showInformationMessage("ccrep: stage a change to see its risk.");
      return;
    }
    const [repository, risk] = shown;
    const kind = vscode.QuickPickItemKind.Separator;
    const items: (vscode.QuickPickItem & { spot?: Hotspot })[] = [
      { label: "Read first", kind },
      ...risk.hotspots.map((spot) => ({ label: `$(go-to-file) ${spot.path}:${spot.first_line}`, spot })),
      { label: "Why", kind },
      ...risk.reasons.map((reason) => ({ label: reason })),
    ];
    const spot = (await vscode.window.showQuickPick(items, { title: summary(risk) }))?.spot;
    if (spot) {
      await vscode.window.showTextDocument(vscode.Uri.joinPath(repository.rootUri, spot.path), {
        selection: new vscode.Range(spot.first_line - 1, 0, spot.last_line, 0),
      });
    }
  }

  private shown(): [Repository, DefectRisk] | undefined {
    const current = currentRepository(this.git);
    const entries = [...this.risks];
    return entries.find(([repository]) => repository === current) ?? entries.at(-1);
  }
}

function summary(risk: DefectRisk): string {
  const chance = risk.probability < 0.01 ? "Under 1" : Math.round(100 * risk.probability);
  return `${chance}% chance that a fix will change the staged code within a year`;
}
