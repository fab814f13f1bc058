import { closeSync } from "node:fs";
import { join } from "node:path";
import { CadetError } from "../support/errors.ts";
import { gitForWindows } from "../support/git-for-windows.ts";
import { once } from "../support/scoped.ts";
import { within } from "../support/time.ts";
import { pruneGroups, stopGroup, trackGroup } from "./groups.ts";
import { openPipe } from "./pipe.ts";
import type { Spawn } from "./spawn.ts";
import { type Child, type Launch, spawnGroup } from "./spawn.ts";

/** How long output is still read after the program exits, when something it left behind holds the pipe. */
const drainMs = 100;

/** No pager, editor or prompt may wait for a person who cannot see it. */
export const nonInteractiveEnv = {
  PAGER: "cat",
  GIT_PAGER: "cat",
  MANPAGER: "cat",
  GH_PAGER: "cat",
  AWS_PAGER: "",
  EDITOR: "false",
  VISUAL: "false",
  GIT_EDITOR: "true",
  GIT_SEQUENCE_EDITOR: "true",
  GIT_TERMINAL_PROMPT: "0",
  GIT_ASKPASS: "",
  SSH_ASKPASS_REQUIRE: "never",
  GCM_INTERACTIVE: "never",
  DEBIAN_FRONTEND: "noninteractive",
  TERM: "dumb",
  NO_COLOR: "1",
};

const findShell = once((): string => {
  const git = process.platform === "win32" ? gitForWindows() : undefined;
  // On Windows the `bash` on the path is usually WSL's, which sees other files.
  const shell = git ? Bun.which(join(git, "bin", "bash.exe")) : (Bun.which("bash") ?? Bun.which("sh"));
  if (!shell) throw new CadetError("No shell was found. Install bash (on Windows, Git for Windows).");
  return shell;
});

/** One of the programs that models read with, and words in which no character means anything to a shell. */
const plainLine = /^(cat|find|git|grep|head|ls|rg|sed|stat|tail|wc)( +[\w./:=,@%+-]+)*$/;

/** Whether bash would only start the system's own program with the line's words. A user's wrapper may need a shell. */
function needsNoShell(line: string, { cwd, env }: Pick<Launch, "cwd" | "env">): boolean {
  const program = plainLine.exec(line)?.[1];
  if (!program || env.BASH_ENV !== undefined || env[`BASH_FUNC_${program}%%`] !== undefined) return false;
  return /^(\/usr)?\/bin\//.test(Bun.which(program, { cwd, PATH: env.PATH ?? "" }) ?? "");
}

/** Starting bash takes longer than `head` or `ls` does, so a plain line is started directly, as `make` does it. */
export function argvFor(line: string, place: Pick<Launch, "cwd" | "env">): string[] {
  return needsNoShell(line, place) ? line.split(/ +/) : [findShell(), "-c", line];
}

export interface ProcessOptions extends Launch {
  spawn?: Spawn;
  /** Standard output and error together, in the order written. */
  onOutput(text: string): void;
}

export interface RunningProcess {
  /** The exit code, once the program has ended and its output has been delivered. */
  finished: Promise<number>;
  stop(): Promise<void>;
  /** Types at its terminal, if it was given one. */
  type?(text: string): void;
}

async function spawnWithOutput({
  spawn = spawnGroup,
  argv,
  cwd,
  env,
  stdin,
  terminal,
}: ProcessOptions): Promise<Child> {
  const launch = { argv, cwd, env, stdin, terminal };
  if (terminal || process.platform !== "linux") return spawn(launch, { stdout: "pipe", stderr: "pipe" });
  const { readEnd, writeEnd } = openPipe();
  try {
    const child = await spawn(launch, { stdout: writeEnd, stderr: writeEnd });
    return { ...child, streams: [Bun.file(readEnd).stream()], release: () => closeSync(readEnd) };
  } catch (error) {
    closeSync(readEnd);
    throw error;
  } finally {
    closeSync(writeEnd);
  }
}

export async function startProcess(options: ProcessOptions): Promise<RunningProcess> {
  const child = await spawnWithOutput(options);
  trackGroup(child.pid);
  let listening = true;

  // Reading goes on after the result is in, so that a server left behind does not die of a closed pipe.
  async function read(stream: ReadableStream<Uint8Array>): Promise<void> {
    const decoder = new TextDecoder();
    for await (const chunk of stream) if (listening) options.onOutput(decoder.decode(chunk, { stream: true }));
  }
  const drained = Promise.allSettled(child.streams.map(read)).then(child.release);
  const finished = child.exited.then(async (exitCode) => {
    await within(drainMs, drained);
    listening = false;
    child.terminal?.close();
    pruneGroups();
    return exitCode;
  });
  function stop(): Promise<void> {
    // An interactive shell ignores SIGTERM, and runs its commands in other groups. A hang-up reaches them all.
    child.terminal?.close();
    return stopGroup(child.pid);
  }
  return { finished, stop, type: child.terminal?.write };
}

export interface Ending {
  exitCode: number;
  /** Why cadet stopped it, if it did not end by itself. */
  stopped?: "timeout" | "interrupt";
}

/** Runs a program to its end, or stops its whole group when the time is up or the signal aborts. */
export async function runProcess(options: ProcessOptions, timeoutMs: number, signal: AbortSignal): Promise<Ending> {
  signal.throwIfAborted();
  return awaitProcess(await startProcess(options), timeoutMs, signal);
}

export async function awaitProcess(running: RunningProcess, timeoutMs: number, signal: AbortSignal): Promise<Ending> {
  const exitCode = await within(timeoutMs, running.finished, signal).catch(() => undefined);
  if (exitCode !== undefined) return { exitCode };
  await running.stop();
  return { exitCode: await running.finished, stopped: signal.aborted ? "interrupt" : "timeout" };
}
