import { constants } from "node:os";

export interface Launch {
  argv: string[];
  cwd: string;
  env: Record<string, string>;
  /** All of its input. Without it the program reads end-of-file at once. */
  stdin?: string;
}

export interface Child {
  pid: number;
  /** The exit code, as a shell reports it. */
  exited: Promise<number>;
  /** Its two outputs, unless they go to a descriptor. */
  streams: ReadableStream<Uint8Array>[];
  /** Frees what the streams read from, once they have ended. */
  release?(): void;
}

/** Starts a program in a session of its own: it has no terminal to prompt on, and its group can be stopped whole. */
export function spawnGroup({ argv, cwd, env, stdin }: Launch, output: number | "pipe"): Child {
  const child = Bun.spawn(argv, {
    cwd,
    env,
    stdio: [stdin === undefined ? "ignore" : Buffer.from(stdin), output, output],
    detached: process.platform !== "win32",
    windowsHide: true,
  });
  const signalled = () => 128 + (constants.signals[child.signalCode as NodeJS.Signals] ?? Number(child.signalCode));
  return {
    pid: child.pid,
    exited: child.exited.then(() => child.exitCode ?? signalled()),
    streams: [child.stdout, child.stderr].filter((stream) => stream instanceof ReadableStream),
  };
}
