import type { Workspace } from "../workspace/workspace.ts";
import type { RecordedAction, RecordedTask } from "./action.ts";
import { type JournalWriter, startJournal } from "./store.ts";
import type { Change } from "./version.ts";

/** An action that has begun. */
export interface OpenAction {
  action: RecordedAction;
  log: TaskLog;
  id: number;
  changes: Change[];
  uncovered?: string;
}

/** Writes one task's journal. */
export class TaskLog {
  readonly journal: JournalWriter;
  private actions = 0;

  constructor(workspace: Workspace, task: RecordedTask) {
    this.journal = startJournal(workspace, { id: task.id, title: task.title, kind: "task" });
  }

  begin(action: RecordedAction): OpenAction {
    const { label, step, mark } = action;
    const id = ++this.actions;
    this.journal.append({ type: "begin", action: id, at: Date.now(), label, step, mark });
    return { action, log: this, id, changes: [] };
  }

  /** Without an action, the changes are someone else's. */
  add(changes: Change[], open?: OpenAction): void {
    if (changes.length === 0) return;
    if (open) open.changes = open.changes.concat(changes);
    this.journal.append({ type: "changes", action: open?.id, changes });
  }

  end({ id, uncovered }: OpenAction): void {
    this.journal.append({ type: "end", action: id, uncovered });
  }
}
