import { refuseStaleWrites } from "../actions/files.ts";
import { actionLabel, actionSubject } from "../actions/label.ts";
import type { Action, Context } from "../runtime/context.ts";
import type { CommandResult } from "../runtime/result.ts";
import { succeeded } from "../runtime/result.ts";
import { mapStrings } from "../support/json.ts";
import { scoped } from "../support/scoped.ts";
import { headline } from "../support/text.ts";
import { stampOf } from "../workspace/tree.ts";
import { displayPath, statName } from "../workspace/workspace.ts";
import { timelineOf } from "./before.ts";
import type { EntryOf, GatedAction } from "./record/entries.ts";
import type { HarnessRun } from "./state.ts";

/** Whether the gate's rules apply. Workers may change anything, while a delegate can only read. */
export function isGoverned({ readOnly, access, name }: Action): boolean {
  return !readOnly || (name !== "delegate" && access.some(({ kind }) => kind === "subagent"));
}

export function labelOf({ context, environment }: HarnessRun, action: Action): string {
  return headline(context.runtime.secrets.redact(actionLabel(action, environment.workspace)), 120);
}

async function applies({ command, input }: Action, context: Context): Promise<boolean> {
  try {
    refuseStaleWrites(context, (await command.plan?.(input, context)) ?? []);
    return true;
  } catch {
    return false;
  }
}

/** An action as the ledger will hold it, so that a rule sees the same now and in every replay. */
export async function describeAction(run: HarnessRun, action: Action, context: Context): Promise<GatedAction> {
  const written = action.access.flatMap((each) => (each.kind === "write" ? each.path : []));
  const gated: GatedAction = {
    tool: action.tool ?? action.name,
    command: actionSubject(action, run.environment.workspace),
    input: action.input,
    paths: [...new Set(written)].map((path) => displayPath(run.environment.workspace, path)),
    applies: await applies(action, context),
    irreversible: action.irreversible,
  };
  return mapStrings(gated, context.runtime.secrets.redact);
}

const watchOf = scoped((_run: HarnessRun) => ({
  lastCheckpoint: 0,
  /** A stamp of each file that the agent has read or written, as of the last look. */
  stamps: new Map<string, string | undefined>(),
}));

/** Of the files that the agent has read or written, those that have changed since the last look. */
function changedAmongSeen(run: HarnessRun): string[] {
  const { stamps } = watchOf(run);
  return [...stamps.keys()].filter((path) => {
    const stamp = stampOf(path);
    const isChanged = stamps.get(path) !== stamp;
    stamps.set(path, stamp);
    return isChanged;
  });
}

/** Begins to follow the files that an action names. Nothing else shows what the user changes during a run. */
export function followFiles(run: HarnessRun, { access }: Action): void {
  for (const each of access) {
    if ("path" in each && !statName(each.path)?.isDirectory())
      watchOf(run).stamps.getOrInsertComputed(each.path, stampOf);
  }
}

/** Records what the task's jobs, workers, hooks and check have changed since the run's last action, and the user too. */
export function recordExternal(run: HarnessRun): void {
  const { environment, context, ledger } = run;
  const watch = watchOf(run);
  const timeline = timelineOf(environment, context.task.id);
  const paths = new Set([...timeline.changedAfter(watch.lastCheckpoint), ...changedAmongSeen(run)]);
  const changed = [...paths].map((path) => displayPath(environment.workspace, path)).sort();
  if (changed.length > 0) ledger.append({ type: "external", changed });
  watch.lastCheckpoint = timeline.lastCheckpoint();
}

type Effects = Pick<EntryOf<"outcome">, "changed" | "checkpoint" | "fingerprint">;

/** What an action's checkpoint shows. Without one, only a file tool's changes are known. */
export function effectsOf(run: HarnessRun, { access }: Action, { paths }: GatedAction, result: CommandResult): Effects {
  const id = result.execution?.checkpoint;
  changedAmongSeen(run);
  if (id === undefined) {
    const reachesAnything = access.some(({ kind }) => kind === "shell" || kind === "effect");
    return { changed: reachesAnything ? undefined : succeeded(result) ? paths : [] };
  }
  watchOf(run).lastCheckpoint = id;
  const task = run.context.task.id;
  const timeline = timelineOf(run.environment, task);
  const changed = timeline.changedBy(id)?.map((path) => displayPath(run.environment.workspace, path));
  return { changed: changed?.sort(), checkpoint: { task, id }, fingerprint: timeline.fingerprint(id) };
}
