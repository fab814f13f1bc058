import type { Emit } from "../events.ts";
import type { Settings } from "../settings/schema.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { type RecordedAction, type RecordedTask, type Report, unrecorded } from "./action.ts";
import type { Tracker } from "./tracker.ts";

export interface Recorder {
  /**
   * Prepares in the background once the model has been thinking for a moment. It never delays a request.
   * Call what it returns when the reply has come.
   */
  warm(): () => void;
  /** Runs one action between two checkpoints. `changed` is told the absolute paths, also when the action throws. */
  record<T>(action: RecordedAction, work: () => Promise<T>, changed: Report): Promise<T>;
  /**
   * From now on keeps enough for the task's `Timeline`: the whole project, and what others change in it.
   * Each call also records what has changed since the last look. It gives false when that cannot be done.
   */
  observe(task: RecordedTask): Promise<boolean>;
  close(): Promise<void>;
}

const thinkingMs = 150;

/** Loads nothing and touches no file until it has work. */
export function createRecorder(
  workspace: Workspace,
  settings: Settings,
  emit: Emit,
  isCredential: (path: string) => boolean,
): Recorder {
  let loading: Promise<Tracker> | undefined;
  let closed = false;
  const tracker = () => {
    loading ??= import("./tracker.ts").then(({ Tracker }) => new Tracker(workspace, settings, emit, isCredential));
    return loading;
  };
  const enabled = () => settings["checkpoints.enabled"] && !closed;
  return {
    warm() {
      const timer = setTimeout(async () => enabled() && (await tracker()).warm(), thinkingMs).unref();
      return () => clearTimeout(timer);
    },
    record: async (action, work, changed) =>
      enabled() ? (await tracker()).record(action, work, changed) : unrecorded(action, work, changed),
    observe: async (task) => enabled() && (await tracker()).observe(task),
    async close() {
      closed = true;
      (await loading)?.close();
    },
  };
}
