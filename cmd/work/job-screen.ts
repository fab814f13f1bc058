/* Waits for a job on a terminal to answer. No terminal tells when a program waits for input, so this goes by silence. */

import { isRunning, type Job, jobData, jobState } from "../../lib/agent/jobs.ts";
import type { JobScreen } from "../../lib/process/screen.ts";
import type { Context } from "../../lib/runtime/context.ts";
import type { CommandResult } from "../../lib/runtime/result.ts";
import { plural } from "../../lib/support/text.ts";
import { sleep } from "../../lib/support/time.ts";

const pollMs = 20;
const maxLinesShown = 200;

/** How long a program must be silent at a prompt, and anywhere else, and the longest wait when none is given. */
const [atPromptMs, silentMs, usualWaitMs] = [200, 2000, 10_000];

export async function pollUntil(condition: () => boolean, limitMs: number, signal: AbortSignal): Promise<void> {
  for (const deadline = performance.now() + limitMs; !condition() && performance.now() < deadline; ) {
    await sleep(pollMs, signal);
  }
}

/** A prompt that its reader has seen may be a slow step's unfinished line, so it ends a wait only after this long. */
const atSeenPromptMs = 15_000;

/** Whether a job seems to want input, for a wait that began at `since`. */
export function isAskingForInput({ terminal }: Job, since: number): boolean {
  if (!terminal?.screen.looksLikePrompt) return false;
  const { hasUnreadOutput, lastOutputAt } = terminal.screen;
  return performance.now() > (hasUnreadOutput ? lastOutputAt + silentMs : since + atSeenPromptMs);
}

export function cursorNote({ isFullScreen, cursor }: JobScreen): string | undefined {
  return isFullScreen ? `The cursor is at row ${cursor.row}, column ${cursor.column}.` : undefined;
}

/** What is new on a job's screen. */
export function screenChanges(job: Job, screen: JobScreen, { runtime }: Context): CommandResult {
  // The job may have made a credential file since it was started.
  runtime.secrets.refresh("anything");
  const { text, droppedLines } = screen.readChanges(maxLinesShown);
  const { id } = job;
  job.announced ||= !isRunning(job);
  const notes = [
    text === "" && "Nothing new is on the screen.",
    droppedLines > 0 && `${plural(droppedLines, "earlier line")} left out: \`job output ${id} --all\`.`,
    cursorNote(screen),
    isRunning(job) && !screen.looksLikePrompt && `${id} shows no prompt. If it is busy, use \`job wait ${id}\`.`,
    !isRunning(job) && `${id} ${jobState(job)}.`,
    job.hint,
  ];
  return { text, note: notes.filter(Boolean).join(" ") || undefined, data: jobData(job) };
}

/** Waits for the answer to what happened at `since`. Given `seconds`, it waits that long for a prompt. */
export async function answerOf(
  job: Job,
  screen: JobScreen,
  { since, seconds }: { since: number; seconds?: number },
  context: Context,
): Promise<CommandResult> {
  function hasAnswered(): boolean {
    const silence = performance.now() - Math.max(since, screen.lastOutputAt);
    const isAtPrompt = screen.lastOutputAt > since && screen.looksLikePrompt;
    return !isRunning(job) || (isAtPrompt ? silence > atPromptMs : seconds === undefined && silence > silentMs);
  }
  await pollUntil(hasAnswered, seconds === undefined ? usualWaitMs : seconds * 1000, context.signal);
  await screen.drawn();
  return screenChanges(job, screen, context);
}
