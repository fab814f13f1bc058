// One request runs at a time. This holds those that wait, and the messages that steer the one that runs.

import { describeError } from "../lib/support/errors.ts";
import { Activity } from "./activity.ts";
import { note, type Request, type RunningRequest, type Shell, showHint } from "./state.ts";

const mostQueued = 8;

/** Runs a request now, or after those before it. False when the queue is full. */
export function enqueue(shell: Shell, request: Request): boolean {
  if (shell.queue.length >= mostQueued) {
    showHint(shell, `${mostQueued} requests are already waiting`);
    return false;
  }
  shell.queue.push(request);
  runNext(shell);
  return true;
}

/** Stopping a run sends nothing: the messages that waited for it go back to the composer. */
function returnMessages(shell: Shell, { inbox }: RunningRequest): void {
  const messages = [...inbox.splice(0), ...shell.queue.filter(({ isMessage }) => isMessage)];
  shell.queue = shell.queue.filter(({ isMessage }) => !isMessage);
  for (const { typed = "" } of messages.reverse()) shell.composer.putBack(typed);
}

function endRun(shell: Shell, run: RunningRequest): void {
  shell.running = undefined;
  shell.dialogs.warning = undefined;
  if (shell.nextMode) shell.dispatcher?.setMode(shell.nextMode);
  shell.nextMode = undefined;
  if (run.abort.signal.aborted || run.result?.status === "stopped") returnMessages(shell, run);
  else shell.queue.unshift(...run.inbox.map(({ typed }) => shell.requestFor(typed)));
  runNext(shell);
  if (!shell.running && !shell.closing) shell.onIdle(run);
}

export function runNext(shell: Shell): void {
  const { dispatcher, screen } = shell;
  screen.redraw();
  const request = dispatcher && !shell.running && !shell.closing ? shell.queue.shift() : undefined;
  if (!dispatcher || !request) return;
  const abort = new AbortController();
  const inbox: RunningRequest["inbox"] = [];
  const finished = Promise.resolve()
    .then(() => request.run(dispatcher, abort.signal, inbox))
    .catch((error) => abort.signal.aborted || note(shell, "error", describeError(error)))
    .then(() => endRun(shell, run));
  const run: RunningRequest = { request, activity: new Activity(), abort, inbox, finished };
  shell.running = run;
}

export function interrupt({ running }: Shell): void {
  running?.abort.abort();
}

/** Puts the last of the waiting lines back in the composer. False when none waits. */
export function takeBack(shell: Shell): boolean {
  const index = shell.queue.findLastIndex(({ typed }) => typed !== undefined);
  const typed = (index === -1 ? shell.running?.inbox.pop() : shell.queue.splice(index, 1)[0])?.typed;
  if (typed !== undefined) shell.composer.putBack(typed);
  return typed !== undefined;
}

export function toggleMode(shell: Shell): void {
  const { dispatcher } = shell;
  if (!dispatcher) return;
  const mode = (shell.nextMode ?? dispatcher.status().mode) === "agent" ? "plan" : "agent";
  if (!shell.running) dispatcher.setMode(mode);
  else {
    shell.nextMode = mode;
    showHint(shell, `${mode === "plan" ? "Plan" : "Agent"} mode applies when this run ends`);
  }
}
