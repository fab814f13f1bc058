import { accessPolicyOf } from "../runtime/access-policy.ts";
import type { ActionContext, Context } from "../runtime/context.ts";
import type { CommandResult } from "../runtime/result.ts";
import { withNote } from "../runtime/result.ts";
import { contentRefusal } from "../security/paths.ts";

import { CadetError } from "../support/errors.ts";
import { applyChanges, describeChange, type PlannedChange } from "../workspace/changes.ts";
import { withEditLock } from "../workspace/edit-lock.ts";
import { existingSpelling } from "../workspace/spelling.ts";
import { displayPath } from "../workspace/workspace.ts";

/** Whether the caller may see the content of a file that was found by a walk, and so was not named in its access. */
export function mayShow(context: Context, path: string): boolean {
  return context.caller === "person" || !contentRefusal(accessPolicyOf(context), path);
}

/** The `prepare` of a command whose `path` must exist. Access is then decided, and hooks are run, on the real name. */
export function respellPath<Input extends { path?: string }>(input: Input, { workspace }: Context): Input {
  return input.path === undefined ? input : { ...input, path: existingSpelling(workspace, input.path) };
}

/** The most characters of one result that the caller is given. */
export function resultLimit({ caller, settings, actor }: Context): number {
  const limits = caller === "model" ? [settings["agent.maxOutputChars"], actor.resultChars] : [];
  return Math.min(...limits.map((limit) => limit || Number.POSITIVE_INFINITY));
}

/** The characters that a listing may have, so that it ends at a line and not where the dispatch path would cut it. */
export const roomFor = (context: Context): number => 0.8 * resultLimit(context);

/** To apply before a line is cut: the dispatch path would not know half of a secret. */
export function redactorFor({ caller, runtime }: Context): (text: string) => string {
  return caller === "model" ? runtime.secrets.redact : (text) => text;
}

/** Remembers a file as the calling model has now seen it. */
export function markSeen({ caller, actor }: Context, path: string, content: Uint8Array | undefined): void {
  if (caller !== "model") return;
  // Entered afresh, so that the files last worked in are the last in the map.
  actor.seen.delete(path);
  if (content) actor.seen.set(path, Bun.hash(content));
}

export function refuseStaleWrites({ caller, actor, workspace }: Context, planned: PlannedChange[]): void {
  if (caller !== "model") return;
  for (const { path, before } of planned) {
    const seen = actor.seen.get(path);
    if (before && seen !== undefined && seen !== Bun.hash(before)) {
      throw new CadetError(
        `${displayPath(workspace, path)} changed since you read it. Read it again, then redo the change.`,
      );
    }
  }
}

/** A line for each change, with its diff. */
export async function reportChanges({ workspace }: Context, planned: PlannedChange[]): Promise<CommandResult> {
  const changes = await Promise.all(planned.map((change) => describeChange(workspace, change)));
  const lines = changes.map(({ path, added, removed }, index) => {
    const { before, after } = planned[index] as PlannedChange;
    return `${before ? (after ? "Changed" : "Deleted") : "Created"} ${path} (+${added} -${removed})`;
  });
  return { text: lines.join("\n"), changes, data: changes };
}

/** The `run` of every command that has a `plan`: writes what was approved, and says what changed. */
export async function writePlanned(_input: unknown, context: ActionContext): Promise<CommandResult> {
  const { workspace, planned = [] } = context;
  const paths = planned.map(({ path }) => path);
  await withEditLock(workspace, paths, () => applyChanges(workspace, planned));
  for (const { path, after, isLink } of planned) markSeen(context, path, isLink ? undefined : after);
  const { syntaxNote } = await import("./syntax.ts");
  return withNote(await reportChanges(context, planned), await syntaxNote(context, planned));
}
