/** The language server's own methods, beyond LSP. */

import { NotificationType, RequestType } from "vscode-languageclient/node";

export interface Suggestion {
  subject: string;
  body: string;
  confidence: number;
}

export interface Hotspot {
  path: string;
  first_line: number;
  last_line: number;
}

export interface DefectRisk {
  probability: number;
  band: "low" | "medium" | "high";
  reasons: string[];
  hotspots: Hotspot[];
}

export interface Reviewed {
  root: string;
  review: { defect_risk: DefectRisk } | null;
}

export const suggest = new RequestType<
  { root: string; prefix: string; fallback: "all" | "tracked" },
  { suggestions: Suggestion[]; staged: boolean },
  void
>("ccrep/suggest");
export const follow = new NotificationType<{ root: string }>("ccrep/follow");
export const reviewed = new NotificationType<Reviewed>("ccrep/reviewed");
