import { statSync } from "node:fs";
import { isCredentialFile } from "../security/credential-files.ts";
import { readBytesIfPresent } from "../support/files.ts";
import { scoped } from "../support/scoped.ts";
import { headline } from "../support/text.ts";
import { createRecorder } from "../workspace/checkpoints/recorder.ts";
import { fileSizeLimit } from "../workspace/text-file.ts";
import { displayPath } from "../workspace/workspace.ts";
import type { CommandResult } from "./command.ts";
import type { Action, Context, Runtime } from "./context.ts";
import { markSeen } from "./file-command.ts";

export const recorderOf = scoped((runtime: Runtime) => {
  const recorder = createRecorder(runtime.workspace, runtime.settings, runtime.front.emit, isCredentialFile);
  runtime.cleanups.push(() => recorder.close());
  return recorder;
});

function labelOf({ name, tool, access }: Action, { workspace, runtime }: Context): string {
  const subjects = access.map((each) =>
    "command" in each ? each.command : "path" in each ? displayPath(workspace, each.path) : "",
  );
  return headline(runtime.secrets.redact([tool ?? name, ...subjects].join(" ")), 120);
}

/** Runs an action between checkpoints if it may change files, and notes which it changed. */
export function recorded(action: Action, context: Context, run: () => Promise<CommandResult>): Promise<CommandResult> {
  const { runtime, task, actor, settings } = context;
  const paths = action.access.flatMap((each) => (each.kind === "write" ? each.path : []));
  const reachesAnything = action.access.some(({ kind }) => kind === "effect" || kind === "shell");
  if (action.readOnly || (paths.length === 0 && !reachesAnything)) return run();

  function noteChanged(changed: string[]): void {
    for (const path of changed) {
      task.changedFiles.add(path);
      // What an agent's own command did to a file, as a formatter does, is no reason to refuse its next edit.
      if (!reachesAnything || !actor.seen.has(path)) continue;
      const stats = statSync(path, { throwIfNoEntry: false });
      markSeen(
        context,
        path,
        stats?.isFile() && stats.size <= fileSizeLimit(settings) ? readBytesIfPresent(path) : undefined,
      );
    }
  }
  async function runAndNote(): Promise<CommandResult> {
    const result = await run();
    for (const { path } of context.planned ?? []) task.changedFiles.add(path);
    return result;
  }
  const { session } = runtime;
  const entry = {
    task: { id: task.id, title: task.title },
    step: context.step,
    background: action.access.some((each) => each.kind === "shell" && each.background),
    label: labelOf(action, context),
    paths: reachesAnything ? undefined : paths,
    mark: session && { session: session.id, offset: session.offset },
  };
  return recorderOf(runtime).record(entry, runAndNote, noteChanged);
}
