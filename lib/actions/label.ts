import type { Action } from "../runtime/context.ts";
import { displayPath, type Workspace } from "../workspace/workspace.ts";

/** What an action acts on: its shell line, its files or its address, or else its words. */
export function actionSubject({ access, verb, input }: Action, workspace: Workspace): string {
  const subjects = access.flatMap((each) => {
    if ("command" in each) return each.command;
    if ("path" in each) return displayPath(workspace, each.path);
    return "url" in each ? each.url : "subject" in each ? each.subject : [];
  });
  const words = () => Object.values(input as object).filter((value) => typeof value === "string");
  const { pattern } = input as { pattern?: unknown };
  const parts = subjects.length > 0 ? [typeof pattern === "string" && pattern, ...subjects] : [verb, ...words()];
  return [...new Set(parts)].filter(Boolean).join(" ");
}

/** How checkpoints and the harness's ledger name an action. It may hold a secret, and be of any length. */
export function actionLabel(action: Action, workspace: Workspace): string {
  return `${action.tool ?? action.name} ${actionSubject(action, workspace)}`;
}
