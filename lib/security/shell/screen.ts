// The shell screen reads a line as bash would, and reports what it would run and touch. It decides nothing:
// `shell-access.ts` weighs its report against the run's options and rules.

import type { Workspace } from "../../workspace/workspace.ts";
import type { ScreenedCommand, ScreenFindings, TouchedPath, Use } from "./findings.ts";
import { walkSource } from "./walk.ts";
import { startingScope } from "./words.ts";

export type { ScreenedCommand, TouchedPath };

/** What a shell line would do, as far as that can be told without running it. */
export interface Screening {
  /**
   * Every simple command that would start, as text, with wrappers such as `env` and `timeout` looked through.
   * A redirection to a file is listed too, as `> file`, and a variable that steers programs as `export NAME=value`.
   */
  commands: ScreenedCommand[];
  /** Every path that it visibly uses. */
  paths: TouchedPath[];
  /** The folders in which git may print any file of any commit. */
  histories: string[];
  /** It may print what it reads in a form in which a secret would not be recognised, as `cut` and `base64` do. */
  reshapes: boolean;
  /** Why it was not screened to its end. */
  pastLimit?: string;
  /** Why it could harm the machine or change cadet's setup. */
  dangerous?: string;
  /** What could not be read, such as a program named by a variable. */
  unreadable?: string;
}

/** Syntax nodes and folder entries looked at for one line. */
const budget = 200_000;

export function screenShell(line: string, workspace: Workspace): Screening {
  const findings: ScreenFindings = {
    workspace,
    commands: new Map(),
    paths: new Map(),
    histories: new Set(),
    reshapes: false,
    budget,
  };
  walkSource(line, startingScope(workspace.cwd), findings);
  const { commands, paths, histories, reshapes, pastLimit, dangerous, unreadable } = findings;
  return {
    commands: [...commands.values()],
    paths: [...paths.values()],
    histories: [...histories],
    reshapes,
    pastLimit,
    dangerous,
    unreadable: unreadable ?? pastLimit,
  };
}

/** The real paths that a line uses in one of these ways. */
export function pathsUsed({ paths }: Screening, ...uses: Use[]): string[] {
  return [...new Set(paths.flatMap(({ use, path }) => (path !== undefined && uses.includes(use) ? path : [])))];
}
