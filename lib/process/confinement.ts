import { CadetError } from "../support/errors.ts";
import { startThread } from "../support/threads.ts";
import type { ThreadReply, ThreadRequest } from "./confined.thread.ts";
import { type Child, type Launch, spawnGroup } from "./spawn.ts";

/** Starts programs that the kernel lets write only in chosen places. */
export interface Confinement {
  spawn(launch: Launch, output: number | "pipe"): Promise<Child>;
  close(): void;
}

async function landlock(writable: string[]): Promise<Confinement | undefined> {
  const thread = startThread("lib/process/confined.thread.ts");
  const waiting = new Map<number, PromiseWithResolvers<ThreadReply>[]>();
  let nextId = 0;
  let closing = false;

  // Only this thread hears its children exit, so it stays for as long as one of them runs.
  function close(): void {
    closing = true;
    if (waiting.size === 0) thread.terminate();
  }

  function expect(id: number): Promise<ThreadReply> {
    const reply = Promise.withResolvers<ThreadReply>();
    waiting.set(id, [...(waiting.get(id) ?? []), reply]);
    return reply.promise;
  }
  thread.onmessage = ({ data }: MessageEvent<ThreadReply>) => {
    const replies = waiting.get(data.id) ?? [];
    if (replies.length === 1 || data.error) waiting.delete(data.id);
    if (data.error) replies[0]?.reject(new CadetError(`The command could not be started: ${data.error}`));
    else replies.shift()?.resolve(data);
    if (closing) close();
  };
  thread.onerror = ({ message }) => {
    for (const [first] of waiting.values()) first?.reject(new CadetError(`Confinement failed: ${message}`));
  };
  function send(request: ThreadRequest): Promise<ThreadReply> {
    thread.postMessage(request);
    return expect(request.id);
  }

  if (!(await send({ id: nextId++, writable })).restricted) return void close();
  return {
    close,
    async spawn(launch, output) {
      const id = nextId++;
      // Threads share descriptors, so the output is read here without being relayed.
      const started = send({ id, launch, output: output as number });
      const exited = expect(id).then(({ exitCode }) => exitCode as number);
      return { pid: (await started).pid as number, exited, streams: [] };
    },
  };
}

/** The `sandbox-exec` command line that confines a program. Paths go in as parameters, never as profile text. */
export function seatbeltPrefix(writable: string[]): string[] {
  const allowed = writable.map((_path, index) => `(subpath (param "W${index}"))`).join(" ");
  // A command's own descriptors, and the terminals that it opens, as under /dev/pts on Linux.
  const devices = '(subpath "/dev/fd") (regex #"^/dev/ttys[0-9]+$")';
  const profile = `(version 1) (allow default) (deny file-write*) (allow file-write* ${devices} ${allowed})`;
  return ["/usr/bin/sandbox-exec", "-p", profile, ...writable.map((path, index) => `-DW${index}=${path}`), "--"];
}

function seatbelt(writable: string[]): Confinement | undefined {
  const prefix = seatbeltPrefix(writable);
  // It refuses to start inside another sandbox.
  if (!Bun.spawnSync([...prefix, "/usr/bin/true"]).success) return undefined;
  return {
    spawn: async (launch, output) => spawnGroup({ ...launch, argv: [...prefix, ...launch.argv] }, output),
    close() {},
  };
}

/** `undefined` where the kernel cannot confine. Every path must exist. */
export async function openConfinement(writable: string[]): Promise<Confinement | undefined> {
  if (process.platform === "linux") return landlock(writable);
  return process.platform === "darwin" ? seatbelt(writable) : undefined;
}
