// Answers the paused calls of every program that cadet intercepts. It waits in the kernel and not in its event loop,
// so it fetches its messages itself.

import { readSync } from "node:fs";
import { type MessagePort, receiveMessageOnPort } from "node:worker_threads";
import { answerCall, processOf, receiveCall } from "../../process/intercept/paused-call.ts";
import { Sessions } from "../../process/intercept/sessions.ts";
import type { CallSource } from "../../process/launcher.ts";
import { libc } from "../../process/libc.ts";
import type { KernelGuard } from "../../security/kernel-guard.ts";
import { prepareGuard } from "../../security/kernel-guard.ts";
import { describeError } from "../../support/errors.ts";
import type { ListenerReply, ListenerRequest } from "./messages.ts";
import { expectsCall, noteAnswer } from "./pacing.ts";
import { Watched } from "./watched.ts";

declare const self: Worker;

/** How often files that are no longer being written get their result noted. After that, a change is someone else's. */
const settleEveryMs = 200;
const forgetEveryMs = 1000;
const [hasInput, hungUp] = [0x1, 0x10];

const sources: (CallSource & { guard: KernelGuard })[] = [];
const byTag = new Map<number, Watched>();
const sessions = new Sessions<Watched>();
/** Those that may have unsettled files. */
const active = new Set<Watched>();

let lastBlockedTag: Int32Array;

const reply = (message: ListenerReply): void => self.postMessage(message);

const watchedOf = (tag: number): Watched => byTag.getOrInsertComputed(tag, () => new Watched(tag));

function report(watched: Watched, evenBusy: boolean): void {
  const report = watched.takeReport(evenBusy, () => sessions.processesOf(watched));
  if (!watched.hasUnsettled) active.delete(watched);
  const isEmpty = report.changes.length + report.blocked.length === 0 && !report.storeFailure && !report.changedMore;
  if (!isEmpty) reply({ type: "report", tag: watched.tag, report });
}

let forgetAt = forgetEveryMs;

/** Without this, a long session would hold on to all that each of its commands wrote. */
function forgetEnded(): void {
  if (performance.now() < forgetAt) return;
  forgetAt = performance.now() + forgetEveryMs;
  for (const watched of sessions.forgetEnded()) {
    report(watched, true);
    byTag.delete(watched.tag);
    active.delete(watched);
    reply({ type: "ended", tag: watched.tag });
  }
}

/** False once the thread is to stop. */
async function readMessages(port: MessagePort): Promise<boolean> {
  for (let next = receiveMessageOnPort(port); next; next = receiveMessageOnPort(port)) {
    const request = next.message as ListenerRequest;
    if (request.type === "stop") return false;
    if (request.type === "listen") {
      await prepareGuard(request.guard);
      sources.push({ ...request.source, guard: request.guard });
    } else if (request.type === "record") {
      watchedOf(request.tag).recordIn(request.target);
      active.add(watchedOf(request.tag));
    } else {
      for (const watched of active) if (watched.tag === (request.tag ?? watched.tag)) report(watched, true);
      reply({ type: "settled", id: request.id });
    }
  }
  return true;
}

function serve({ descriptor, currentTag, guard }: (typeof sources)[number]): void {
  const call = receiveCall(descriptor);
  if (!call) return;
  // The launcher's own calls come from cadet's session, which has no entry.
  const watched = sessions.ownerOf(call.thread);
  if (call.name === "setsid") {
    // A program that the launcher has just made has one thread.
    if (watched) sessions.begin(processOf(call.thread), watched);
    else sessions.begin(call.thread, watchedOf(Atomics.load(currentTag, 0)));
    answerCall(descriptor);
    return;
  }
  if (watched) active.add(watched);
  const errno = watched?.decide(call, guard) ?? 0;
  if (watched?.hasBlocked) Atomics.store(lastBlockedTag, 0, Math.max(watched.tag, Atomics.load(lastBlockedTag, 0)));
  answerCall(descriptor, errno);
  noteAnswer(descriptor, call.thread);
}

/** `struct pollfd` for each descriptor: its number, then the events wanted and those that came. */
function pollList(wakeUp: number): Int32Array {
  return Int32Array.from([wakeUp, ...sources.map(({ descriptor }) => descriptor)].flatMap((each) => [each, hasInput]));
}

const eventsAt = (polled: Int32Array, index: number): number => (polled[2 * index + 1] as number) >> 16;

/** Serves the sources that have a call. False if it has dropped one that no program uses any more. */
function serveReady(polled: Int32Array): boolean {
  for (const [index, source] of sources.entries()) {
    const events = eventsAt(polled, index + 1);
    if (events & hasInput) serve(source);
    else if (events === hungUp) {
      sources.splice(index, 1);
      reply({ type: "unused", descriptor: source.descriptor });
      return false;
    }
  }
  return true;
}

async function listen(port: MessagePort, wakeUp: number): Promise<void> {
  const drain = Buffer.alloc(256);
  let polled = pollList(wakeUp);
  let settleAt = 0;
  for (;;) {
    const waitMs = active.size === 0 ? -1 : Math.max(0, Math.ceil(settleAt - performance.now()));
    const readyCount = libc().poll(polled, polled.length / 2, expectsCall() ? 0 : waitMs);
    if (active.size === 0) settleAt = performance.now() + settleEveryMs;
    // Messages come first: where a program's writes go is sent before the program starts.
    if (readyCount > 0 && eventsAt(polled, 0)) {
      readSync(wakeUp, drain);
      if (!(await readMessages(port))) return;
      polled = pollList(wakeUp);
      continue;
    }
    if (readyCount > 0 && !serveReady(polled)) polled = pollList(wakeUp);
    if (performance.now() < settleAt) continue;
    for (const watched of active) report(watched, false);
    forgetEnded();
    settleAt = performance.now() + settleEveryMs;
  }
}

self.onmessage = ({ data }: MessageEvent<{ port: MessagePort; wakeUp: number; lastBlockedTag: Int32Array }>) => {
  lastBlockedTag = data.lastBlockedTag;
  listen(data.port, data.wakeUp).catch((error) => reply({ type: "failed", reason: describeError(error) }));
};
