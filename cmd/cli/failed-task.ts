// `cadet "task" || cadet undo -f` must never take back an earlier task. So a task that fails before it has begun, even
// over a mistyped option, still becomes the last one.

import { existsSync } from "node:fs";
import { registerTask } from "../../lib/actions/task-changes.ts";
import { entriesOf } from "../../lib/commands/lookup.ts";
import type { Context } from "../../lib/runtime/context.ts";
import { configFolder } from "../../lib/settings/files.ts";
import { uniqueId } from "../../lib/support/files.ts";
import { startJournal, storeFolder } from "../../lib/undo/store/journal.ts";
import { openWorkspace } from "../../lib/workspace/workspace.ts";
import { ai } from "../ai/group.ts";
import { harness } from "../harness/group.ts";
import { groups } from "../registry.ts";

function isTask(command: string): boolean {
  const entry = entriesOf(groups).find(({ name }) => name === command);
  if (!entry || ["bash", "execute", "resume"].includes(command)) return true;
  if (["undo", "redo", "commit", "push", "runs", "mode"].includes(command)) return false;
  return entry.changes === true || [...ai.commands, ...harness.commands].includes(entry);
}

export function registerFailedTask(command: string, context: Context): void {
  if (isTask(command)) registerTask(context);
}

/** For a failure before there is a runtime. Nothing could redact the request yet, so it is not stored. */
export function registerFailedStart(command: string, configDir: string | undefined): void {
  try {
    const workspace = openWorkspace(process.cwd(), configFolder(process.cwd(), configDir));
    const hasHistory = existsSync(storeFolder(workspace));
    if (hasHistory && isTask(command))
      startJournal(workspace, { id: uniqueId(), title: "A run that could not start", kind: "task" });
  } catch {
    // Where no journal can be written, `undo` cannot run either.
  }
}
