import { refuseStaleWrites } from "../actions/files.ts";
import { recorderOf } from "../actions/recording.ts";
import type { Action, Context } from "../runtime/context.ts";
import type { CommandResult } from "../runtime/result.ts";
import { succeeded } from "../runtime/result.ts";
import { mapStrings } from "../support/json.ts";
import { scoped } from "../support/scoped.ts";
import { headline } from "../support/text.ts";
import { displayPath } from "../workspace/workspace.ts";
import { timelineOf } from "./before.ts";
import type { EntryOf, GatedAction } from "./record/entries.ts";
import type { HarnessRun } from "./state.ts";

/** Whether the gate's rules apply. Workers may change anything, while a delegate can only read. */
export function isGoverned({ readOnly, access, name }: Action): boolean {
  return !readOnly || (name !== "delegate" && access.some(({ kind }) => kind === "subagent"));
}

function subjectOf({ environment }: HarnessRun, { access, verb, input }: Action): string {
  const subjects = access.flatMap((each) => {
    if ("command" in each) return each.command;
    if ("path" in each) return displayPath(environment.workspace, each.path);
    return "url" in each ? each.url : "subject" in each ? each.subject : [];
  });
  const words = () => Object.values(input as object).filter((value) => typeof value === "string");
  const { pattern } = input as { pattern?: unknown };
  const parts = subjects.length > 0 ? [typeof pattern === "string" && pattern, ...subjects] : [verb, ...words()];
  return [...new Set(parts)].filter(Boolean).join(" ");
}

export function labelOf(run: HarnessRun, action: Action): string {
  return headline(run.context.runtime.secrets.redact(`${action.tool ?? action.name} ${subjectOf(run, action)}`), 120);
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
    command: subjectOf(run, action),
    input: action.input,
    paths: [...new Set(written)].map((path) => displayPath(run.environment.workspace, path)),
    applies: await applies(action, context),
    irreversible: action.irreversible,
  };
  return mapStrings(gated, context.runtime.secrets.redact);
}

interface Watch {
  starting?: Promise<boolean>;
  started?: boolean;
  lastCheckpoint: number;
}

const watchOf = scoped((_run: HarnessRun): Watch => ({ lastCheckpoint: 0 }));

/** From now on, checkpoints keep the whole project. */
export async function startWatching(run: HarnessRun): Promise<void> {
  const { task } = run.context;
  const watch = watchOf(run);
  watch.starting ??= recorderOf(run.context).observe({ id: task.id, title: task.title });
  await watch.starting;
  watch.started = true;
}

/** Records what the user, a job, a worker or the check changed since the run's last action, up to a checkpoint. */
export function recordExternal(run: HarnessRun, until?: number): void {
  const watch = watchOf(run);
  if (!watch.started) return;
  const timeline = timelineOf(run.environment, run.context.task.id);
  const paths = new Set(timeline.changedByOthersBefore(until));
  for (let id = watch.lastCheckpoint + 1; id !== until; id++) {
    const outside = timeline.changedByOthersBefore(id);
    if (!outside) break;
    for (const path of [...outside, ...(timeline.changedBy(id) ?? [])]) paths.add(path);
  }
  watch.lastCheckpoint = until ?? watch.lastCheckpoint;
  const changed = [...paths].map((path) => displayPath(run.environment.workspace, path)).sort();
  if (changed.length > 0) run.ledger.append({ type: "external", changed });
}

type Effects = Pick<EntryOf<"outcome">, "changed" | "checkpoint" | "fingerprint">;

/** What an action's checkpoint shows. Without one, only a file tool's changes are known. */
export function effectsOf(run: HarnessRun, { access }: Action, { paths }: GatedAction, result: CommandResult): Effects {
  const id = result.execution?.checkpoint;
  if (id === undefined) {
    const reachesAnything = access.some(({ kind }) => kind === "shell" || kind === "effect");
    return { changed: reachesAnything ? undefined : succeeded(result) ? paths : [] };
  }
  recordExternal(run, id);
  const task = run.context.task.id;
  const timeline = timelineOf(run.environment, task);
  const changed = timeline.changedBy(id)?.map((path) => displayPath(run.environment.workspace, path));
  return { changed: changed?.sort(), checkpoint: { task, id }, fingerprint: timeline.fingerprint(id) };
}
