// A child that cadet talks with over its standard streams, such as a local MCP server.
import { pruneGroups, stopGroup, trackGroup } from "./groups.ts";
import type { Launch } from "./spawn.ts";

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

/** Starts a program in a process group of its own. Rejects with the code ENOENT when there is no such program. */
export async function startPiped({ argv, cwd, env }: Pick<Launch, "argv" | "cwd" | "env">): Promise<PipedProcess> {
  const child = Bun.spawn(argv, {
    cwd,
    env,
    stdio: ["pipe", "pipe", "pipe"],
    detached: process.platform !== "win32",
    windowsHide: true,
  });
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
