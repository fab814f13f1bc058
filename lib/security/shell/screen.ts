import type { Workspace } from "../../workspace/workspace.ts";

/** What a shell line would do, as far as that can be told without running it. */
export interface Screening {
  /** Every simple command that would start, as text, with wrappers such as `env` and `timeout` looked through. */
  commands: ScreenedCommand[];
  /** Real, absolute paths that it visibly reads. */
  reads: string[];
  /** Real, absolute paths that it visibly writes or removes. */
  writes: string[];
  /** Why it may never run: a dangerous program, a protected path or a credential file. */
  refusal?: string;
  /** What could not be read, such as a program named by a variable. */
  unreadable?: string;
}

export interface ScreenedCommand {
  program: string;
  /** The program and its arguments, for allow and deny rules to match. */
  text: string;
  /**
   * - `read`: proved to change nothing, options included, and to read only what `reads` lists.
   * - `change`: anything that undo and confinement cover.
   * - `commit`: covered, but a commit is not taken back by undo.
   * - `uncovered`: push, publish, docker, `git clean -x`, `git stash drop`.
   * - `remote`: runs on another machine, as ssh does.
   * - `force-push`: can discard commits on a remote.
   */
  effect: "read" | "change" | "commit" | "uncovered" | "remote" | "force-push";
}

export function screenShell(line: string, _workspace: Workspace): Screening {
  return { commands: [{ program: line.split(" ")[0] ?? "", text: line, effect: "change" }], reads: [], writes: [] };
}
