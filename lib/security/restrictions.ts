// The paths that a model may not read, change or remove, whoever approves. Only `--full-access` lifts these, and
// for a credential file an allow rule that names it.

import { relative } from "node:path";
import { isWithin } from "../support/files.ts";
import { displayPath, realHome } from "../workspace/workspace.ts";
import { isClosedCredential } from "./closed-files.ts";
import type { PathUse } from "./path-rules.ts";
import type { PathPolicy } from "./policy.ts";
import { readRefusal, removalRefusal, writeRefusal } from "./protected-paths.ts";

/** A refusal that `--full-access` lifts: nothing under it, and otherwise the reason and the flag. */
export function unlessFullAccess({ fullAccess }: PathPolicy, reason: string | undefined): string | undefined {
  if (fullAccess || !reason) return undefined;
  return `${reason} On a disposable machine the user can pass --full-access.`;
}

/** A path as a rule would spell it. */
export function ruleSpelling({ workspace: { root } }: PathPolicy, path: string): string {
  if (isWithin(root, path)) return relative(root, path);
  const home = realHome();
  return isWithin(home, path) ? `~/${relative(home, path)}` : path;
}

export function credentialReason(shown: string, rule: string): string {
  return `${shown} is a credential file. The user can open it with --allow '${rule}', and its secrets are still redacted.`;
}

function closedCredential(policy: PathPolicy, path: string, use: PathUse): string | undefined {
  if (policy.fullAccess || !isClosedCredential(policy, path, use)) return undefined;
  const rule = `${use === "read" ? "read" : "edit"}(${ruleSpelling(policy, path)})`;
  return credentialReason(displayPath(policy.workspace, path), rule);
}

/** Why a model may not see what this real path holds. */
export function readRestriction(policy: PathPolicy, path: string): string | undefined {
  return unlessFullAccess(policy, closedCredential(policy, path, "read") ?? readRefusal(policy.workspace, path));
}

/** Why a model may not rewrite this real path. Replacing a credential file would lose secrets that it has not seen. */
export function writeRestriction(policy: PathPolicy, path: string): string | undefined {
  return unlessFullAccess(policy, writeRefusal(policy.workspace, path) ?? closedCredential(policy, path, "write"));
}

/** Why a model may not add to this real path, or copy another file to it. In the project, undo covers both. */
export function additionRestriction(policy: PathPolicy, path: string): string | undefined {
  if (!isWithin(policy.workspace.root, path) || isWithin(policy.workspace.root, realHome())) {
    return writeRestriction(policy, path);
  }
  return unlessFullAccess(policy, writeRefusal(policy.workspace, path));
}

/** Why a model may not remove or move this real path, with all that is under it. */
export function removalRestriction(policy: PathPolicy, path: string): string | undefined {
  return unlessFullAccess(policy, removalRefusal(policy.workspace, path) ?? closedCredential(policy, path, "write"));
}
