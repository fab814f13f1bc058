import { existsSync, statSync } from "node:fs";
import type { Mark } from "./store.ts";

export interface RecordedTask {
  id: string;
  title: string;
}

export interface RecordedAction {
  task: RecordedTask;
  /** It is stored, so it must hold no secret. */
  label: string;
  /** The files that a file tool will write. Absent for a command that may change anything in the project. */
  paths?: string[];
  /** Where the conversation stood before the action, for a restore of the task. */
  mark?: Mark;
  /** The id of the model's step. */
  step?: string;
  /** It starts a job that goes on after it. */
  background?: boolean;
}

/** Told the files that an action changed, and the id of its checkpoint if it has one. */
export type Report = (paths: string[], checkpoint?: number) => void;

function stamp(path: string): string {
  const stats = existsSync(path) ? statSync(path) : undefined;
  return `${stats?.ino} ${stats?.size} ${stats?.ctimeMs}`;
}

/** Without checkpoints, only the changes to named files are known. */
export async function unrecorded<T>(
  { paths = [] }: RecordedAction,
  work: () => Promise<T>,
  changed: Report,
): Promise<T> {
  const before = paths.map(stamp);
  return work().finally(() => changed(paths.filter((path, index) => stamp(path) !== before[index])));
}
