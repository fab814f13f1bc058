import { captureEnds } from "../process/capture.ts";
import type { Confinement } from "../process/confinement.ts";
import { nonInteractiveEnv, type ProcessOptions, runProcess, shellArgv } from "../process/run.ts";
import type { ActionContext, Context, Runtime } from "../runtime/context.ts";
import { readOnlyReason } from "../runtime/mode.ts";
import type { CommandResult } from "../runtime/result.ts";
import { failure } from "../runtime/result.ts";
import { withoutProviderKeys } from "../security/command-environment.ts";
import { scoped } from "../support/scoped.ts";
import { formatDuration } from "../support/time.ts";
import { confinementOf, warnUnconfined } from "./confining.ts";

export const maxShellTimeoutMs = 600_000;
const maxOutputChars = 30_000;

/** The confinement for this caller's confined commands. Asking for it early hides the few milliseconds it takes. */
export function confinementFor(context: Context): Promise<Confinement | undefined> {
  return confinementOf(context, readOnlyReason(context) !== undefined);
}

const environmentsOf = scoped((_runtime: Runtime) => new Map<string, Record<string, string>>());

function environmentFor({ runtime, caller, settings }: Context): Record<string, string> {
  const added = { ...runtime.environment.everywhere, ...(caller === "model" && runtime.environment.inShell) };
  return environmentsOf(runtime).getOrInsertComputed(
    `${caller} ${settings["ai.provider"]} ${settings["security.passEnv"]} ${JSON.stringify(added)}`,
    () => {
      const env = { ...process.env, ...added, ...nonInteractiveEnv } as Record<string, string>;
      return caller === "model" ? withoutProviderKeys(env, settings) : env;
    },
  );
}

/** How to start a shell line for this caller: where, with what environment, and confined if nobody looked at it. */
export async function shellLaunch(line: string, context: ActionContext): Promise<Omit<ProcessOptions, "onOutput">> {
  const confinement = context.confined ? await confinementFor(context) : undefined;
  if (context.confined && !confinement) warnUnconfined(context);
  return { argv: shellArgv(line), cwd: context.workspace.cwd, env: environmentFor(context), confinement };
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
export async function runShell(
  line: string,
  context: ActionContext,
  timeoutMs = maxShellTimeoutMs,
): Promise<CommandResult> {
  const { runtime, caller, emit, step, signal } = context;
  const launch = await shellLaunch(line, context);
  const wantsAll = context.settings["agent.maxOutputChars"] === 0;
  const capture = captureEnds((wantsAll && context.actor.resultChars) || maxOutputChars);
  // Secrets go before the output is cut, and one that straddles two chunks is held back until it is whole.
  const redacting = caller === "model" ? runtime.secrets.stream() : undefined;
  function show(text = ""): void {
    if (text === "") return;
    capture.add(text);
    emit({ type: "output", id: step, text });
  }
  const onOutput = (chunk: string) => show(redacting?.push(chunk) ?? chunk);
  const { exitCode, stopped } = await runProcess({ ...launch, onOutput }, timeoutMs, signal);
  show(redacting?.end());
  const text = capture.text();
  const note = launch.confinement && confinementHint(text);
  const result = { text, note, data: { exitCode } };
  if (stopped === "interrupt") {
    const { status, text: reason } = failure(undefined, context);
    return { ...result, status, error: status === "stopped" ? "Interrupted." : reason };
  }
  if (stopped)
    return {
      ...result,
      status: "failed",
      error: `Stopped after ${formatDuration(timeoutMs)}. Run long work with \`job start\`.`,
    };
  return exitCode === 0 ? result : { ...result, status: "failed", error: `Exit code ${exitCode}.` };
}
