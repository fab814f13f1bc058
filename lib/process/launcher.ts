// lib/process owns child processes: starting and stopping them, and what the kernel holds them to. It knows nothing
// of projects or undo. This file starts programs inside a sandbox.

import { CadetError } from "../support/errors.ts";
import { once } from "../support/scoped.ts";
import { startThread } from "../support/threads.ts";
import type { Traps } from "./intercept/filter.ts";
import type { LauncherReply, LauncherRequest } from "./launcher.thread.ts";
import type { Sandbox } from "./sandbox.ts";
import { seatbeltPrefix } from "./seatbelt.ts";
import { type Child, type Descriptors, type Launch, pushStream, spawnGroup } from "./spawn.ts";

/** Where a launcher's paused calls arrive. Somebody must listen, or its programs wait for ever. */
export interface CallSource {
  descriptor: number;
  /** Shared memory that holds the tag of the program that is being started. */
  currentTag: Int32Array;
}

export interface Launcher {
  /** Whether the kernel enforces the sandbox's rules for files. */
  confines: boolean;
  /** Absent when no traps were asked for, or the kernel refused them. */
  calls?: CallSource;
  /** `tag` tells a listener whom the program belongs to. */
  spawn(launch: Launch, descriptors: Descriptors, tag?: number): Promise<Child>;
  close(): void;
}

const threadFile = "lib/process/launcher.thread.ts";
let spareThread: Worker | undefined;

/** Starts the next launcher's thread ahead of time, since that takes a few milliseconds. */
export function prepareLauncher(): void {
  if (spareThread) return;
  spareThread = startThread(threadFile);
  spareThread.unref();
}

/**
 * Bun loads a library for its first terminal. In a launcher's thread the loader's reads may be paused while it holds a
 * lock that the listener needs, so that is done here.
 */
const loadTerminalSupport = once(() => new Bun.Terminal({}).close());

async function threadLauncher(sandbox: Sandbox, traps: Traps | undefined): Promise<Launcher> {
  const thread = spareThread ?? startThread(threadFile);
  spareThread = undefined;
  thread.ref();
  const waiting = new Map<number, PromiseWithResolvers<LauncherReply>[]>();
  const terminalOutputs = new Map<number, ReturnType<typeof pushStream>>();
  let nextId = 0;
  let closing = false;

  // Only this thread hears its children exit, so it stays for as long as one of them runs.
  function close(): void {
    closing = true;
    if (waiting.size > 0) return;
    // cadet usually exits next, and would only be held up by taking the thread apart first.
    thread.unref();
    setTimeout(() => thread.terminate(), 100).unref();
  }

  function expectReply(id: number): Promise<LauncherReply> {
    const reply = Promise.withResolvers<LauncherReply>();
    waiting.getOrInsert(id, []).push(reply);
    return reply.promise;
  }
  thread.onmessage = ({ data }: MessageEvent<LauncherReply>) => {
    if (data.shown) return terminalOutputs.get(data.id)?.push(data.shown);
    if (data.shown === null) {
      terminalOutputs.get(data.id)?.end();
      terminalOutputs.delete(data.id);
      return;
    }
    const replies = waiting.get(data.id) ?? [];
    if (replies.length === 1 || data.error) waiting.delete(data.id);
    if (data.error) {
      const error = new CadetError(`The command could not be started: ${data.error.message}`);
      replies[0]?.reject(Object.assign(error, { code: data.error.code }));
    } else replies.shift()?.resolve(data);
    if (closing) close();
  };
  thread.onerror = ({ message }) => {
    for (const [first] of waiting.values()) first?.reject(new CadetError(`Confinement failed: ${message}`));
  };
  function send(request: LauncherRequest): Promise<LauncherReply> {
    thread.postMessage(request);
    return expectReply(request.id);
  }

  function terminalOf(id: number): Pick<Child, "streams" | "terminal"> {
    const output = terminalOutputs.getOrInsertComputed(id, pushStream);
    function type(typed: string | null): void {
      const hasThreadEnded = closing && waiting.size === 0;
      if (!hasThreadEnded) thread.postMessage({ id, typed } satisfies LauncherRequest);
    }
    return { streams: [output.stream], terminal: { write: type, close: () => type(null) } };
  }

  const currentTag = new Int32Array(new SharedArrayBuffer(4));
  const { confines = false, calls } = await send({ id: nextId++, sandbox, traps, currentTag });
  return {
    confines,
    calls: calls === undefined ? undefined : { descriptor: calls, currentTag },
    close,
    async spawn(launch, descriptors, tag = 0) {
      if (launch.terminal) loadTerminalSupport();
      const id = nextId++;
      const started = send({ id, launch, descriptors, tag });
      const exited = expectReply(id).then(({ exitCode }) => exitCode as number);
      const ends = launch.terminal ? terminalOf(id) : { streams: [] };
      return { pid: (await started).pid as number, exited, ...ends };
    },
  };
}

/** A launcher that puts some words in front of each program, or none. */
function prefixLauncher(prefix: string[]): Launcher {
  return {
    confines: prefix.length > 0,
    spawn: async (launch, descriptors) => spawnGroup({ ...launch, argv: [...prefix, ...launch.argv] }, descriptors),
    close() {},
  };
}

export async function openLauncher(sandbox: Sandbox, traps?: Traps): Promise<Launcher> {
  const restricts = sandbox.writable !== undefined || sandbox.network !== "any";
  if (process.platform === "linux" && (restricts || traps)) return threadLauncher(sandbox, traps);
  const prefix = process.platform === "darwin" && restricts ? seatbeltPrefix(sandbox) : [];
  // `sandbox-exec` refuses to start inside another sandbox.
  return prefixLauncher(prefix.length > 0 && Bun.spawnSync([...prefix, "/usr/bin/true"]).success ? prefix : []);
}
