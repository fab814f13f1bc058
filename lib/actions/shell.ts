// lib/actions holds what several commands do once access has been decided: run a shell line, change a file, commit.

import { captureEnds } from "../process/capture.ts";
import type { RunningProcess } from "../process/run.ts";
import { argvFor, awaitProcess, nonInteractiveEnv, startProcess } from "../process/run.ts";
import type { Launch } from "../process/spawn.ts";
import type { ActionContext, Context, Runtime } from "../runtime/context.ts";
import type { CommandResult } from "../runtime/result.ts";
import { failure } from "../runtime/result.ts";
import { withoutProviderKeys, withoutSecretVariables } from "../security/command-environment.ts";
import type { Secrets } from "../security/secrets.ts";
import { scoped } from "../support/scoped.ts";
import { formatDuration, within } from "../support/time.ts";
import { maxKeptChars } from "./kept-output.ts";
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
  const { cwd } = context.workspace;
  return { ...launch, argv: argvFor(line, { cwd, env }), cwd, env };
}

/** Secrets go before the output is cut, and one that straddles two chunks is held back until it is whole. */
export async function startRedacted(
  launch: Launch & ProgramLaunch,
  secrets: Secrets | undefined,
  onOutput: (text: string) => void,
): Promise<RunningProcess> {
  const redacting = secrets?.stream();
  function pass(text = ""): void {
    if (text !== "") onOutput(text);
  }
  const running = await startProcess({ ...launch, onOutput: (chunk) => pass(redacting?.push(chunk) ?? chunk) });
  return { ...running, finished: running.finished.finally(() => pass(redacting?.end())) };
}

/** A command that is still running when its time is up. */
export interface SlowCommand {
  launch: ProgramLaunch;
  running: RunningProcess;
  /** Sends the rest of its redacted output elsewhere. */
  redirect(onOutput: (text: string) => void): void;
}

/**
 * Runs a shell line to its end, with live output. Access must have been decided already. When the time is up the line
 * is stopped, unless `takeOver` keeps it running and gives the words that say so.
 */
export async function runShell(
  line: string,
  context: ActionContext,
  timeoutMs = maxShellTimeoutMs,
  takeOver?: (command: SlowCommand) => Promise<string | undefined>,
): Promise<CommandResult> {
  const { runtime, caller, emit, step, signal } = context;
  const launch = await shellLaunch(line, context);
  const wantsAll = context.settings["agent.maxOutputChars"] === 0;
  const capture = captureEnds((wantsAll && context.actor.resultChars) || maxOutputChars);
  const longer = caller === "model" ? captureEnds(maxKeptChars) : undefined;
  const captured = () => ({ text: capture.text(), uncut: capture.isCut() ? longer?.text() : undefined });
  let show = (text: string): void => {
    capture.add(text);
    longer?.add(text);
    emit({ type: "output", id: step, text });
  };
  signal.throwIfAborted();
  const running = await startRedacted(launch, caller === "model" ? runtime.secrets : undefined, (text) => show(text));

  const isSlow = takeOver && (await within(timeoutMs, running.finished, signal).catch(() => 0)) === undefined;
  function redirect(onOutput: (text: string) => void): void {
    show = onOutput;
  }
  const goesOn = isSlow && (await takeOver({ launch, running, redirect }));
  // It has not succeeded, and the reply's later calls were written for when it had ended.
  if (goesOn) return { ...captured(), status: "failed", error: goesOn, skipsRest: true };

  const { exitCode, stopped } = await awaitProcess(running, isSlow ? 0 : timeoutMs, signal);
  const output = captured();
  const result = { ...output, note: await launch.explain(output.text, exitCode !== 0), data: { exitCode } };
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
