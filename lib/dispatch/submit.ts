import { entriesOf, findEntry, invocationOf, requireEntry, resolveCommand } from "../commands/lookup.ts";
import { fromArgv, tokenize, type Word } from "../commands/words.ts";
import type { CheckResult } from "../events.ts";
import { noUsage, type ResultEvent } from "../events.ts";
import type { Image } from "../providers/model.ts";
import type { CommandEntry, Context, Runtime, WaitingMessage } from "../runtime/context.ts";
import type { CommandResult } from "../runtime/result.ts";
import { failure } from "../runtime/result.ts";
import { firstChars } from "../support/cut.ts";
import { exitCodes } from "../support/errors.ts";
import { uniqueId } from "../support/files.ts";
import { headline } from "../support/text.ts";
import { displayPath } from "../workspace/workspace.ts";
import { dispatch } from "./dispatch.ts";

export interface Submission {
  signal: AbortSignal;
  images?: Image[];
  /** The caller adds the messages that should steer the task. What is left in it afterwards was not delivered. */
  inbox?: WaitingMessage[];
}

/** Commands that the user's own files define. They are looked for only when a name is not built in. */
export async function userCommands(runtime: Runtime): Promise<CommandEntry[]> {
  return (await Promise.all(runtime.groups.map((group) => group.discover?.(runtime) ?? []))).flat();
}

/** Runs a command given as words, the first its name, for whoever the context says is calling. */
export async function runWords([name, ...words]: Word[], context: Context): Promise<CommandResult> {
  const { runtime } = context;
  try {
    const builtIn = entriesOf(runtime.groups);
    const wanted = name?.text ?? "";
    const entries = findEntry(builtIn, wanted) ? builtIn : [...builtIn, ...(await userCommands(runtime))];
    const resolved = await resolveCommand(entries, requireEntry(entries, wanted), words);
    return await dispatch(invocationOf(resolved), context);
  } catch (error) {
    return failure(error, context);
  }
}

/** The words of a typed line: a leading `/` makes it a command, `//` escapes that, and all else is a task. */
function wordsOfLine(line: string): Word[] {
  const trimmed = line.trim();
  if (/^\/(?!\/)/.test(trimmed)) return tokenize(trimmed);
  return fromArgv(["chat", "--", trimmed.replace(/^\//, "")]);
}

function checkResultOf({ task, runtime }: Pick<Context, "runtime" | "task">): CheckResult | undefined {
  if (!task.check) return undefined;
  const { command, last, changedFiles } = task.check;
  return {
    command: runtime.secrets.redact(command),
    passed: last?.passed === true && last.revision === task.revision,
    changedFiles: changedFiles.map((path) => displayPath(runtime.workspace, path)),
  };
}

export function resultEvent(result: CommandResult, context?: Pick<Context, "runtime" | "task">): ResultEvent {
  const { text, status = "done", error, note, format, data } = result;
  return {
    type: "result",
    status,
    exitCode: exitCodes[status],
    text,
    session: context?.runtime.session?.id ?? null,
    task: context?.task.id ?? null,
    durationMs: Math.round(context ? Date.now() - context.task.startedAt : performance.now()),
    denied: context?.task.denied ?? [],
    check: context && checkResultOf(context),
    reason: status === "unreachable" ? "provider" : status === "failed" ? (result.reason ?? "error") : undefined,
    changedFiles: context
      ? [...context.task.changedFiles.keys()].map((path) => displayPath(context.runtime.workspace, path)).sort()
      : [],
    usage: context?.task.usage ?? noUsage(),
    model: context?.task.model,
    fallbacks: context?.task.fallbacks,
    error,
    note,
    format,
    data,
  };
}

/** The context of one thing that a person asked for, with a task of its own. */
export function personContext(
  runtime: Runtime,
  request: string,
  { signal, images = [], inbox = [] }: Submission,
): Context {
  const { settings, workspace, front, mainActor, secrets } = runtime;
  secrets.markStale();
  const task = {
    id: uniqueId(),
    get title() {
      return headline(secrets.redact(firstChars(this.request, 4000)));
    },
    request,
    startedAt: Date.now(),
    changedFiles: new Map(),
    revision: 0,
    writtenSinceCheck: new Set<string>(),
    denied: [],
    usage: noUsage(),
    steps: 0,
    images,
    inbox,
  };
  return { runtime, settings, workspace, caller: "person", actor: mainActor, task, signal, emit: front.emit };
}

/** Does one thing that a person asked for, and gives its result. */
export async function asPerson(
  runtime: Runtime,
  request: string,
  submission: Submission,
  work: (context: Context) => Promise<CommandResult>,
): Promise<ResultEvent> {
  const context = personContext(runtime, request, submission);
  return resultEvent(await work(context).catch((error) => failure(error, context)), context);
}

/** Runs a line as typed at the shell's prompt. It never throws, and always ends by emitting its result. */
export async function submit(runtime: Runtime, line: string, submission: Submission): Promise<ResultEvent> {
  const result = await asPerson(runtime, line, submission, async (context) => runWords(wordsOfLine(line), context));
  runtime.front.emit(result);
  return result;
}
