import { captureEnds } from "../process/capture.ts";
import { type Confinement, openConfinement } from "../process/confinement.ts";
import { nonInteractiveEnv, type ProcessOptions, runProcess, shellArgv } from "../process/run.ts";
import { writablePaths } from "../security/writable.ts";
import { scoped } from "../support/scoped.ts";
import { formatDuration } from "../support/time.ts";
import type { CommandResult } from "./command.ts";
import { type Context, notify, type Runtime } from "./context.ts";
import { frozenBecause } from "./dispatch.ts";

export const maxShellTimeoutMs = 600_000;
const maxOutputChars = 30_000;

const confinementsOf = scoped((runtime: Runtime) => {
  const state = { warned: false, open: new Map<string, Promise<Confinement | undefined>>() };
  runtime.cleanups.push(async () => {
    for (const confinement of state.open.values()) (await confinement.catch(() => undefined))?.close();
  });
  return state;
});

/** The confinement for this caller's unwatched commands. Asking for it early hides the few milliseconds it takes. */
export function confinementFor(context: Context): Promise<Confinement | undefined> | undefined {
  if (!context.settings["security.isolation"]) return undefined;
  const { open } = confinementsOf(context.runtime);
  const frozen = frozenBecause(context) !== undefined;
  const key = `${frozen} ${context.settings["security.addDirs"]}`;
  if (!open.has(key)) open.set(key, openConfinement(writablePaths(context, frozen)));
  return open.get(key);
}

const environmentOf = scoped(
  (_runtime: Runtime) => ({ ...process.env, ...nonInteractiveEnv }) as Record<string, string>,
);

/** How to start a shell line for this caller: where, with what environment, and confined if nobody looked at it. */
export async function shellLaunch(line: string, context: Context): Promise<Omit<ProcessOptions, "onOutput">> {
  const { runtime, workspace, settings, unwatched } = context;
  const confinement = unwatched ? await confinementFor(context) : undefined;
  if (unwatched && !confinement && settings["security.isolation"] && !confinementsOf(runtime).warned) {
    confinementsOf(runtime).warned = true;
    notify(context, "warning", "This system cannot confine commands, so they can write wherever you can.");
  }
  return { argv: shellArgv(line), cwd: workspace.cwd, env: environmentOf(runtime), confinement };
}

/** Explains a write that confinement stopped, which the program itself reports only as a permission error. */
export function confinementHint(output: string): string | undefined {
  if (!/permission denied|operation not permitted|EACCES|EPERM/i.test(output)) return undefined;
  return (
    "This command was confined: it can write only in the project, temporary folders and package caches. " +
    "If it must write elsewhere, tell the user, who can pass --add-dir or --no-isolation."
  );
}

/** Runs a shell line to its end, with live output. Access must have been decided already. */
export async function runShell(line: string, context: Context, timeoutMs = maxShellTimeoutMs): Promise<CommandResult> {
  const { runtime, caller, emit, step, signal } = context;
  const launch = await shellLaunch(line, context);
  const capture = captureEnds(maxOutputChars);
  function onOutput(text: string): void {
    capture.add(text);
    emit({ type: "output", id: step, text: caller === "model" ? runtime.secrets.redact(text) : text });
  }
  const { exitCode, stopped } = await runProcess({ ...launch, onOutput }, timeoutMs, signal);
  const text = capture.text();
  const note = launch.confinement && confinementHint(text);
  const result = { text, note, data: { exitCode } };
  if (stopped === "interrupt") return { ...result, status: "stopped", error: "Interrupted." };
  if (stopped)
    return {
      ...result,
      status: "failed",
      error: `Stopped after ${formatDuration(timeoutMs)}. Run long work with \`job start\`.`,
    };
  return exitCode === 0 ? result : { ...result, status: "failed", error: `Exit code ${exitCode}.` };
}
