// Landlock and seccomp bind one thread and its children. This thread takes the restrictions and starts the programs,
// so that cadet's other threads stay free.

import { openSync } from "node:fs";
import { describeError, errorCode } from "../support/errors.ts";
import { installFilter, type Traps } from "./intercept/filter.ts";
import { restrictThread } from "./landlock.ts";
import type { Sandbox } from "./sandbox.ts";
import type { Child, TerminalEnd } from "./spawn.ts";
import { type Descriptors, type Launch, spawnGroup } from "./spawn.ts";

export type LauncherRequest = { id: number } & (
  | { sandbox: Sandbox; traps?: Traps; currentTag: Int32Array }
  | { launch: Launch; descriptors: Descriptors; tag: number }
  /** For the terminal of the program that was started under this id. `null` closes it. */
  | { typed: string | null }
);

export interface LauncherReply {
  id: number;
  confines?: boolean;
  /** The descriptor on which paused calls arrive. */
  calls?: number;
  pid?: number;
  exitCode?: number;
  /** What a program wrote to its terminal, or `null` when that has closed. */
  shown?: Uint8Array | null;
  error?: { message: string; code?: string };
}

declare const self: Worker;

const reply = (message: LauncherReply): void => self.postMessage(message);

let currentTag: Int32Array;

/** Bun would open this in each new program with a flag to create it, and that call would be paused. */
const noInput = openSync("/dev/null", "r");

/** Bun gives no descriptor for a terminal, so this thread passes on what goes in and out. */
const terminals = new Map<number, TerminalEnd>();

async function relay(id: number, terminal: TerminalEnd, output: Child["streams"]): Promise<void> {
  terminals.set(id, terminal);
  for (const stream of output) for await (const shown of stream) reply({ id, shown });
  terminal.close();
  terminals.delete(id);
  reply({ id, shown: null });
}

self.onmessage = ({ data }: MessageEvent<LauncherRequest>) => {
  const { id } = data;
  try {
    if ("sandbox" in data) {
      currentTag = data.currentTag;
      const confines = data.sandbox.writable !== undefined && restrictThread(data.sandbox);
      return reply({ id, confines, calls: data.traps && installFilter(data.traps) });
    }
    if ("typed" in data) return data.typed === null ? terminals.get(id)?.close() : terminals.get(id)?.write(data.typed);
    // A new program starts its session before `spawnGroup` returns. Whoever sees that call reads the tag from here.
    Atomics.store(currentTag, 0, data.tag);
    const stdin = data.descriptors.stdin ?? (data.launch.stdin === undefined ? noInput : undefined);
    const { pid, exited, terminal, streams } = spawnGroup(data.launch, { ...data.descriptors, stdin });
    reply({ id, pid });
    if (terminal) relay(id, terminal, streams);
    exited.then((exitCode) => reply({ id, exitCode }));
  } catch (error) {
    reply({ id, error: { message: describeError(error), code: errorCode(error) } });
  }
};
