import { formatCount } from "../../support/text.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { Findings, ScreenedCommand } from "./findings.ts";
import { walkSource } from "./walk.ts";
import { startingScope } from "./words.ts";

export type { ScreenedCommand };

/** What a shell line would do, as far as that can be told without running it. */
export interface Screening {
  /**
   * Every simple command that would start, as text, with wrappers such as `env` and `timeout` looked through.
   * A redirection to a file is listed too, as `> file`, and a variable that steers programs as `export NAME=value`.
   */
  commands: ScreenedCommand[];
  /** Real, absolute paths that it visibly reads or lists. */
  reads: string[];
  /** Real, absolute paths that it visibly writes or removes. */
  writes: string[];
  /** The reads under which any file's content may be printed, as by `grep -r`. */
  searches: string[];
  /** git may print the content of any tracked file. */
  showsHistory: boolean;
  /** Files that are named to a program which the screen does not know. */
  mentions: string[];
  /** It may print what it reads in a form in which a secret would not be recognised, as `cut` and `base64` do. */
  reshapes: boolean;
  /** Why it may never run: a dangerous program, a protected path or a credential file. */
  refusal?: string;
  /** What could not be read, such as a program named by a variable. */
  unreadable?: string;
}

/** Linux passes no longer argument to a program, so bash could not be given more. */
const maxLineBytes = 131_071;

/** Syntax nodes and folder entries looked at for one line. */
const budget = 200_000;

export function screenShell(line: string, workspace: Workspace): Screening {
  const findings: Findings = {
    workspace,
    commands: new Map(),
    reads: new Set(),
    writes: new Set(),
    mentions: new Set(),
    searches: new Set(),
    showsHistory: false,
    reshapes: false,
    budget,
  };
  if (Buffer.byteLength(line) > maxLineBytes) {
    findings.refusal = `The line is longer than ${formatCount(maxLineBytes)} bytes. Put it in a script file.`;
  } else if (line.includes("\0")) findings.refusal = "A shell line cannot contain a NUL character.";
  else walkSource(line, startingScope(workspace.cwd), findings);
  const { commands, reads, writes, mentions, searches, showsHistory, reshapes, refusal, unreadable } = findings;
  return {
    commands: [...commands.values()],
    reads: [...reads],
    writes: [...writes],
    mentions: [...mentions],
    searches: [...searches],
    showsHistory,
    reshapes,
    refusal,
    unreadable,
  };
}
