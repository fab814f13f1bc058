// What the user has answered "don't ask again" to. Each grant is an allow rule, for this run or kept for the project.

import { join } from "node:path";
import { withLock } from "../support/files.ts";
import { readVersioned, writeVersioned } from "../support/json.ts";
import { scoped } from "../support/scoped.ts";
import { mainCheckout } from "../workspace/workspace.ts";
import type { Runtime } from "./context.ts";

export interface Grant {
  /** As `--allow` takes it. */
  rule: string;
  /** The same in a few words, such as `make test` or `file edits`. */
  label: string;
  lasts: "session" | "project";
}

const sessionGrants = scoped((_runtime: Runtime) => new Map<string, Grant>());

/** Under the home folder, so that a repository cannot bring grants of its own. */
const grantsFile = ({ workspace }: Runtime): string => join(mainCheckout(workspace).stateDir, "permissions.json");

/** Read afresh each time, so that withdrawing a grant reaches every cadet that runs in the project. */
function projectGrants(runtime: Runtime): Grant[] {
  const saved = readVersioned<{ grants?: Grant[] }>(grantsFile(runtime))?.grants;
  return Array.isArray(saved) ? saved.filter((grant) => typeof grant?.rule === "string") : [];
}

export function grantsOf(runtime: Runtime): Grant[] {
  return [...projectGrants(runtime), ...sessionGrants(runtime).values()];
}

function replaceProjectGrants(runtime: Runtime, rules: string[], replacements: Grant[]): Promise<void> {
  return withLock(grantsFile(runtime), () => {
    const kept = projectGrants(runtime).filter(({ rule }) => !rules.includes(rule));
    writeVersioned(grantsFile(runtime), { grants: [...kept, ...replacements] });
  });
}

export async function addGrant(runtime: Runtime, grant: Grant): Promise<void> {
  if (grant.lasts === "session") sessionGrants(runtime).set(grant.rule, grant);
  else await replaceProjectGrants(runtime, [grant.rule], [grant]);
}

export async function withdrawGrants(runtime: Runtime, rules: string[]): Promise<void> {
  for (const rule of rules) sessionGrants(runtime).delete(rule);
  if (projectGrants(runtime).some(({ rule }) => rules.includes(rule))) await replaceProjectGrants(runtime, rules, []);
}
