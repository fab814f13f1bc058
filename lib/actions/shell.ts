// lib/actions holds what several commands do once access has been decided: run a shell line, change a file, commit.

import { captureEnds } from "../process/capture.ts";
import { nonInteractiveEnv, runProcess, shellArgv } from "../process/run.ts";
import type { Launch } from "../process/spawn.ts";
import type { ActionContext, Context, Runtime } from "../runtime/context.ts";
import type { CommandResult } from "../runtime/result.ts";
import { failure } from "../runtime/result.ts";
import { withoutProviderKeys, withoutSecretVariables } from "../security/command-environment.ts";
import { scoped } from "../support/scoped.ts";
import { formatDuration } from "../support/time.ts";
import type { ProgramLaunch } from "./launching.ts";
import { launchFor } from "./launching.ts";

export const maxShellTimeoutMs = 600_000;
const maxOutputChars = 30_000;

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
export async function shellLaunch(line: string, context: ActionContext): Promise<Launch & ProgramLaunch> {
  const launch = await launchFor(context, line);
  const env = context.needsReaderSandbox ? withoutSecretVariables(environmentFor(context)) : environmentFor(context);
  return { ...launch, argv: shellArgv(line), cwd: context.workspace.cwd, env };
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
  const note = await launch.explain(text, exitCode !== 0);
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
  // A script may carry on after a write that failed, and still end well.
  const unsaved = launch.storeFailure();
  if (unsaved) return { ...result, status: "failed", error: unsaved };
  return exitCode === 0 ? result : { ...result, status: "failed", error: `Exit code ${exitCode}.` };
}
