import { settleRecordings } from "../../lib/actions/recording.ts";
import { adoptCheck, conclude, concludeAfterStopping } from "../../lib/agent/verdict/verdict.ts";
import { withoutSlash } from "../../lib/commands/lookup.ts";
import type { Word } from "../../lib/commands/words.ts";
import { asPerson, resultEvent, runWords } from "../../lib/dispatch/submit.ts";
import type { CadetEvent, Emit, ResultEvent } from "../../lib/events.ts";
import { killAllGroups } from "../../lib/process/groups.ts";
import type { Context, Front } from "../../lib/runtime/context.ts";
import type { CommandResult } from "../../lib/runtime/result.ts";
import { failure, succeeded } from "../../lib/runtime/result.ts";
import { stopPrograms } from "../../lib/runtime/runtime.ts";
import { defaultSettings } from "../../lib/settings/schema.ts";
import { CadetError, describeError, errorCode, exitCodes } from "../../lib/support/errors.ts";
import { once } from "../../lib/support/scoped.ts";
import { answerPrinter, jsonPrinter, plainPrinter } from "../output/printers.ts";
import { openStream } from "../output/streams.ts";
import { styleFor } from "../output/style.ts";
import { attemptOptions, type GivenOptions, hasFlag, textOption } from "./global-options.ts";
import { closeRun, openRun } from "./run.ts";
import { stdinReader } from "./stdin.ts";
import { terminalAsker } from "./terminal-asker.ts";
import { startTimeLimit } from "./time-limit.ts";

const stopSignals = ["SIGINT", "SIGTERM", "SIGHUP"];

/** The first signal stops the run in order. A second one does not wait. */
function stopOnSignals(interrupt: AbortController): void {
  for (const signal of stopSignals) {
    process.on(signal, () => (interrupt.signal.aborted ? process.exit(exitCodes.stopped) : interrupt.abort()));
  }
  process.on("exit", killAllGroups);
}

/** Runs the command, lets its workers finish, stops all else that it started, and gives the verdict on what is left. */
async function runToEnd(words: Word[], context: Context): Promise<CommandResult> {
  const { runtime } = context;
  // `agent` may add a check of its own.
  if (withoutSlash(words[0]?.text ?? "") !== "agent" && runtime.mode === "agent") await adoptCheck(context);
  let result = await runWords(words, context);
  if (!succeeded(result)) {
    (await import("./failed-task.ts")).registerFailedTask(withoutSlash(words[0]?.text ?? ""), context);
  } else if (runtime.services.has("workers")) {
    const late = await (await import("../../lib/agent/workers.ts")).uncollectedAnswers(context);
    if (late && !result.text) result = late;
    // The model answered without learning that part of its work had failed. Only a check can show that it was not needed.
    else if (late && !succeeded(late) && !context.task.check)
      result = { ...result, status: "failed", error: `${late.error} \`workers status\` shows which.` };
  }
  if (succeeded(result)) await adoptCheck(context);
  result = await conclude(result, context);
  await stopPrograms(runtime);
  await settleRecordings(context);
  return concludeAfterStopping(result, context);
}

/** One command or task with no screen of its own. `words` may fail, and is reported like any other failure. */
export async function runHeadless(words: Promise<Word[]>, given: GivenOptions): Promise<number> {
  const interrupt = new AbortController();
  const deadline = new AbortController();
  const signal = AbortSignal.any([interrupt.signal, deadline.signal]);
  stopOnSignals(interrupt);
  let lostOutput: unknown;
  const stderr = openStream(2, () => {});
  const stdout = openStream(1, (error) => {
    if (errorCode(error) !== "EPIPE") lostOutput = error;
    interrupt.abort();
  });

  // How to print depends on the settings, so what happens while they load is held until they have.
  let settings = defaultSettings();
  const early: CadetEvent[] = [];
  let print: Emit = (event) => void early.push(event);
  const emit: Emit = (event) => print(event);
  function startPrinting(): void {
    if (hasFlag(given, "json")) print = jsonPrinter(stdout);
    else if (textOption(given, "schema") === undefined) print = plainPrinter(stdout, stderr, settings);
    else print = answerPrinter(stdout, stderr, settings);
    for (const event of early.splice(0)) print(event);
  }

  let result: ResultEvent;
  let emitAndLog = emit;
  try {
    const line = await words;
    const front: Front = {
      kind: "cli",
      emit,
      asker: once(() => terminalAsker(() => styleFor(settings, true))),
      ...(!hasFlag(given, "no-stdin") && stdinReader(hasFlag(given, "stdin"), emit, signal)),
    };
    const command = withoutSlash(line[0]?.text ?? "");
    // An editor keeps its server for as long as it likes, and each of its tasks has the limit.
    const endsAt = command === "acp" ? undefined : startTimeLimit(given, deadline);
    const retrying = attemptOptions(given);
    if (retrying && ["undo", "redo"].includes(command))
      throw new CadetError(`--atomic and --attempts cannot take back \`${command}\`. Leave them out.`);
    if (retrying?.attempts && command === "resume")
      throw new CadetError("Each attempt starts a new conversation, so --attempts cannot resume one. Use --atomic.");
    const runtime = await openRun(given, front, line);
    runtime.options.deadline = endsAt;
    [settings, emitAndLog] = [runtime.settings, runtime.front.emit];
    startPrinting();
    const request = line.map(({ text }) => text).join(" ");
    const work = (context: Context) => runToEnd(line, context);
    result = retrying
      ? await (await import("../../lib/agent/attempts.ts")).runAttempts(runtime, { ...retrying, request, signal }, work)
      : await asPerson(runtime, request, { signal }, work);
    result = await closeRun(runtime, given, result, line);
  } catch (error) {
    startPrinting();
    result = resultEvent(failure(error, { signal }));
    const [first] = await words.catch(() => []);
    (await import("./failed-task.ts")).registerFailedStart(
      withoutSlash(first?.text ?? ""),
      textOption(given, "base-dir") ?? textOption(given, "config-dir"),
    );
  }
  // A reader that has stalled holds up the last write, and a handler could not run meanwhile.
  if (!interrupt.signal.aborted) for (const name of stopSignals) process.removeAllListeners(name);
  emitAndLog(result);
  if (!lostOutput) return result.exitCode;
  stderr.write(`The output could not be written: ${describeError(lostOutput)}\n`);
  return exitCodes.failed;
}
