// A child that cadet talks with over its standard streams, such as a local MCP server.

import { closeSync } from "node:fs";
import { once } from "../support/scoped.ts";
import { pruneGroups, stopGroup, trackGroup } from "./groups.ts";
import { libc } from "./libc.ts";
import { openPipe } from "./pipe.ts";
import type { Launch, Spawn } from "./spawn.ts";

export interface PipedProcess {
  pid: number;
  stdout: ReadableStream<Uint8Array>;
  stderr: ReadableStream<Uint8Array>;
  /** Rejects once the program has closed its input. */
  write(text: string): Promise<void>;
  closeInput(): void;
  exited: Promise<unknown>;
  /** Stops the program and all that it started. */
  stop(): Promise<void>;
}

type PipedLaunch = Pick<Launch, "argv" | "cwd" | "env">;

function spawnHere({ argv, cwd, env }: PipedLaunch) {
  const detached = process.platform !== "win32";
  return Bun.spawn(argv, { cwd, env, stdio: ["pipe", "pipe", "pipe"], detached, windowsHide: true });
}

const [setStatusFlags, nonBlocking] = [4, 0o4000];

/** Another thread starts the program, so this one makes the pipes. */
async function spawnElsewhere(launch: PipedLaunch, spawn: Spawn) {
  const [input, output, errors] = [openPipe(), openPipe(), openPipe()];
  try {
    const child = await spawn(launch, { stdin: input.readEnd, stdout: output.writeEnd, stderr: errors.writeEnd });
    libc().fcntl(input.writeEnd, setStatusFlags, nonBlocking);
    const writer = Bun.file(input.writeEnd).writer();
    const end = once(() => Promise.try(() => writer.end()).finally(() => closeSync(input.writeEnd)));
    const stdin = { write: (text: string) => writer.write(text), flush: () => writer.flush(), end };
    return { ...child, stdin, stdout: readToEnd(output.readEnd), stderr: readToEnd(errors.readEnd) };
  } catch (error) {
    for (const end of [input.writeEnd, output.readEnd, errors.readEnd]) closeSync(end);
    throw error;
  } finally {
    for (const end of [input.readEnd, output.writeEnd, errors.writeEnd]) closeSync(end);
  }
}

/** What comes through a pipe. The descriptor is closed when that ends. */
function readToEnd(descriptor: number): ReadableStream<Uint8Array> {
  return Bun.file(descriptor)
    .stream()
    .pipeThrough(new TransformStream({ flush: () => closeSync(descriptor) }));
}

/** Starts a program in a process group of its own. Rejects with the code ENOENT when there is no such program. */
export async function startPiped(launch: PipedLaunch, spawn?: Spawn): Promise<PipedProcess> {
  const child = spawn && process.platform === "linux" ? await spawnElsewhere(launch, spawn) : spawnHere(launch);
  trackGroup(child.pid);
  return {
    pid: child.pid,
    stdout: child.stdout,
    stderr: child.stderr,
    async write(text) {
      await Promise.all([child.stdin.write(text), child.stdin.flush()]);
    },
    closeInput: () => void Promise.try(() => child.stdin.end()).catch(() => {}),
    exited: child.exited.then(pruneGroups),
    stop: () => stopGroup(child.pid),
  };
}
