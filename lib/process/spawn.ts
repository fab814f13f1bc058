import { constants } from "node:os";

export interface Launch {
  argv: string[];
  cwd: string;
  env: Record<string, string>;
  /** All of its input. Without it the program reads end-of-file at once. */
  stdin?: string;
}

/** A program's standard streams. Threads share descriptors, so one can start a program that another reads. */
export interface Descriptors {
  /** When absent, the program reads the launch's `stdin`. */
  stdin?: number;
  stdout: number | "pipe";
  stderr: number | "pipe";
}

/** A way to start a program, such as inside a sandbox. */
export type Spawn = (launch: Launch, descriptors: Descriptors) => Child | Promise<Child>;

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
export function spawnGroup({ argv, cwd, env, stdin }: Launch, descriptors: Descriptors): Child {
  const input = descriptors.stdin ?? (stdin === undefined ? "ignore" : Buffer.from(stdin));
  const child = Bun.spawn(argv, {
    cwd,
    env,
    stdio: [input, descriptors.stdout, descriptors.stderr],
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
