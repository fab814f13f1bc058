/* A job on a terminal: starting it, and typing at it. */

import type { ProgramLaunch } from "../actions/launching.ts";
import { keySequence } from "../process/keys.ts";
import { type RunningProcess, startProcess } from "../process/run.ts";
import { JobScreen, screenSize } from "../process/screen.ts";
import type { Launch } from "../process/spawn.ts";
import type { TypedLine } from "../process/typed-line.ts";
import type { ActionContext } from "../runtime/context.ts";
import { sleep } from "../support/time.ts";

export interface JobTerminal {
  screen: JobScreen;
  type(text: string): void;
  /** What has been typed since the last Enter, which is screened again along with the rest of its line. */
  unfinishedLine: TypedLine;
  confined: boolean;
  recordFor: ProgramLaunch["recordFor"];
}

export function startOnTerminal(launch: Launch & ProgramLaunch, { runtime, confined }: ActionContext) {
  const type = (text: string) => void starting.then((running) => running.type?.(text)).catch(() => {});
  const screen = new JobScreen(type, runtime.secrets.redact);
  const size = { COLUMNS: `${screenSize.cols}`, LINES: `${screenSize.rows}` };
  // From 3.13, Python's prompt indents each line by itself, on top of the indentation that was sent.
  const env = { ...launch.env, ...size, TERM: "xterm-256color", PYTHON_BASIC_REPL: "1" };
  const starting: Promise<RunningProcess> = startProcess({
    ...launch,
    env,
    terminal: screenSize,
    onOutput: (text) => screen.add(text),
  });
  const terminal: JobTerminal = { screen, type, unfinishedLine: { text: "" }, confined, recordFor: launch.recordFor };
  return { output: screen, terminal, starting };
}

/** Programs take text and a key that arrive together for a paste, and Escape with what follows it for one key. */
const keyGapMs = 30;

/** Gives the moment of the last keystroke, by `performance.now()`. */
export async function typeAt(
  terminal: JobTerminal,
  text: string,
  keys: string[],
  signal: AbortSignal,
): Promise<number> {
  if (text !== "") terminal.type(text.replaceAll("\n", "\r"));
  for (const [index, key] of keys.entries()) {
    if (text !== "" || index > 0) await sleep(keyGapMs, signal);
    terminal.type(keySequence(key, terminal.screen.applicationCursor));
  }
  return performance.now();
}
