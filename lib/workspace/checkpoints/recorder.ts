import type { Emit } from "../../events.ts";
import type { Settings } from "../../settings/schema.ts";
import type { Workspace } from "../workspace.ts";

export interface RecordedAction {
  task: { id: string; title: string };
  label: string;
  /** The files that a file tool will write. Absent for a command that may change anything in the project. */
  paths?: string[];
  /** Where the conversation stood before the action, for a restore of the task. */
  mark?: { session: string; offset: number };
}

export interface Recorder {
  /** Prepares in the background while the model is thinking. It never delays a request. */
  warm(): void;
  /** Runs one action between two checkpoints. `changed` is told the absolute paths, also when the action throws. */
  record<T>(action: RecordedAction, work: () => Promise<T>, changed: (paths: string[]) => void): Promise<T>;
  close(): Promise<void>;
}

export function createRecorder(_workspace: Workspace, _settings: Settings, _emit: Emit): Recorder {
  return { warm() {}, record: (_action, work) => work(), async close() {} };
}
