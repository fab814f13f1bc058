import { type } from "arktype";
import { decide } from "../security/decide.ts";
import type { Policy } from "../security/policy.ts";
import { type Exposure, placeholder } from "../security/secrets.ts";
import { CadetError, describeError, statusOf } from "../support/errors.ts";
import { decodeText } from "../support/files.ts";
import { keepEnds, plural } from "../support/text.ts";
import type { PlannedChange } from "../workspace/changes.ts";
import { obtainApproval } from "./approval.ts";
import { coerce, optionName, schemaOf } from "./arguments.ts";
import type { CommandResult } from "./command.ts";
import type { Action, Context, Interceptor, Invocation } from "./context.ts";
import { refuseStaleWrites } from "./file-command.ts";
import { recorded } from "./recording.ts";

/** Why this caller may change nothing, when that is so. */
export function frozenBecause({ runtime, settings, caller, actor }: Context): string | undefined {
  if (settings["security.readOnlyMode"]) return "Read-only mode is on (--read-only, security.readOnlyMode).";
  if (caller === "person") return undefined;
  if (actor.readOnly) return "This task is read-only. Describe the change instead.";
  return runtime.mode === "plan" ? "Plan mode is read-only. Describe the change instead." : undefined;
}

function validate({ name, verb, tool, command, input }: Invocation): unknown {
  const { properties } = schemaOf(command);
  const given = Object.entries(input as object).filter(([, value]) => value !== null && value !== undefined);
  const declared = Object.keys(command.args);
  // A command with no `args`, such as an MCP tool, is validated by whoever wrote its schema.
  if (tool && declared.length === 0) return input;
  const unknown = given.find(([field]) => !declared.includes(field));
  const checked = command.input(
    Object.fromEntries(given.map(([field, value]) => [field, coerce(properties[field], value)])),
  );
  if (!unknown && !(checked instanceof type.errors)) return checked;
  const errors = checked instanceof type.errors ? checked.issues : [];
  // A model knows a field by its name, and a person as it is written on a command line.
  const spelled = (field: string) =>
    tool ? field : command.args[field]?.positional ? `<${field}>` : `--${optionName(field)}`;
  const missing = errors.filter(({ code }) => code === "required").map(({ path }) => spelled(String(path[0])));
  const wrong = errors.map(({ path: [field], message }) => `${spelled(String(field))} ${message}`);
  const problem = unknown
    ? `: there is no field "${unknown[0]}"`
    : missing.length > 0
      ? ` needs ${missing.join(" and ")}`
      : `: ${wrong.join("; ")}`;
  const fields = declared.filter((field) => !command.args[field]?.commandLineOnly);
  const next = tool ? `Its fields are ${fields.join(", ")}.` : `See \`help ${name}\`.`;
  throw new CadetError(`${tool ?? (verb && verb !== "run" ? `${name} ${verb}` : name)}${problem}. ${next}`);
}

interface ScreenedAction extends Action {
  /** What its output may show, and so where secrets are looked for. */
  exposes: Exposure;
}

function combine(exposures: Exposure[]): Exposure {
  const known = exposures.filter((exposure) => exposure !== "anything");
  if (known.length < exposures.length) return "anything";
  return { paths: known.flatMap(({ paths }) => paths), trees: known.flatMap(({ trees }) => trees) };
}

/** Validates an invocation and decides its access. It throws what is refused outright, asks nobody and changes nothing. */
async function screen(invocation: Invocation, context: Context): Promise<ScreenedAction> {
  const { command, name, tool } = invocation;
  const { caller, settings, workspace } = context;
  const valid = validate(invocation);
  const input = (await command.prepare?.(valid, context)) ?? valid;
  const access = await command.access(input, context);
  const policy: Policy = { caller, settings, workspace, tools: [tool ?? name, name], frozen: frozenBecause(context) };
  const decisions = await Promise.all(access.map((each) => decide(each, policy)));
  const refused = decisions.find(({ refusal }) => refusal);
  if (refused) throw new CadetError(`Refused: ${refused.refusal}`);
  return {
    ...invocation,
    input,
    access,
    questions: decisions.flatMap(({ question }) => question ?? []),
    readOnly: !decisions.some(({ changes }) => changes),
    irreversible: decisions.some(({ irreversible }) => irreversible),
    exposes: combine(decisions.flatMap(({ exposes }) => exposes ?? [])),
  };
}

function refusePlaceholders({ access, readOnly }: Action, planned: PlannedChange[]): void {
  const count = (bytes?: Uint8Array) => (bytes ? decodeText(bytes).split(placeholder).length - 1 : 0);
  const inCommand = !readOnly && access.some((each) => each.kind === "shell" && each.command.includes(placeholder));
  if (inCommand || planned.some(({ before, after }) => count(after) > count(before))) {
    throw new CadetError(
      `${placeholder} stands for a secret that you were not shown, and must not be written. Edit around it.`,
    );
  }
}

async function perform(action: ScreenedAction, context: Context): Promise<CommandResult> {
  const { command, input } = action;
  const planned = await command.plan?.(input, context);
  refuseStaleWrites(context, planned ?? []);
  if (context.caller === "model") refusePlaceholders(action, planned ?? []);

  const approval = await obtainApproval(action, planned, context);
  if ("declined" in approval) return approval.declined;
  context.signal.throwIfAborted();

  const running: Context = { ...context, planned, unwatched: context.caller === "model" && !approval.seenByPerson };
  if (context.caller === "model" && action.access.some(({ kind }) => kind === "shell" || kind === "effect")) {
    // Live output is redacted as it comes, and a program may remove the file that it printed.
    await context.runtime.secrets.refresh(action.exposes);
    if (running.unwatched && !action.readOnly && action.access.some(({ kind }) => kind === "shell"))
      (await import("./confining.ts")).prepareForBuilds(context);
  }
  const run = () => recorded(action, running, async () => command.run(input, running));
  return chain(context.runtime.interceptors)(action, running, run);
}

/** Several interceptors as one. The first is the outermost. */
export function chain(interceptors: Interceptor[]): Interceptor {
  return (action, context, last) =>
    interceptors.reduceRight<typeof last>((next, interceptor) => () => interceptor(action, context, next), last)();
}

export function failure(error: unknown, { signal }: Pick<Context, "signal">): CommandResult {
  if (signal.aborted && !(signal.reason instanceof CadetError)) return { text: "Stopped.", status: "stopped" };
  const cause = signal.aborted ? signal.reason : error;
  return { text: describeError(cause), status: statusOf(cause) };
}

/** What a model may be told of a result: no secrets, and no more than it has room for. */
async function presentable(
  result: CommandResult,
  { caller, runtime, settings, actor }: Context,
  exposed?: Exposure,
): Promise<CommandResult> {
  if (caller === "person") return result;
  await runtime.secrets.refresh(exposed);
  const { redact } = runtime.secrets;
  const limit = Math.min(
    settings["agent.maxOutputChars"] || Number.POSITIVE_INFINITY,
    actor.resultChars ?? Number.POSITIVE_INFINITY,
  );
  const note = (dropped: number) =>
    `${plural(dropped, "character")} dropped here. The same call will not return more: ask for a smaller part.`;
  return {
    ...result,
    text: keepEnds(redact(result.text), limit, note),
    note: result.note && redact(result.note),
    error: result.error && redact(result.error),
    changes: result.changes?.map((change) => ({ ...change, diff: redact(change.diff) })),
  };
}

/**
 * The one path that runs a command: validate, decide access, ask, checkpoint, run, redact, bound.
 * It never throws. `gate` stands between screening and the rest, and may hold an action back.
 */
export async function dispatch(invocation: Invocation, context: Context, gate = chain([])): Promise<CommandResult> {
  const failed = (error: unknown) => failure(error, context);
  try {
    const action = await screen(invocation, context);
    return await gate(action, context, async () =>
      presentable(await perform(action, context).catch(failed), context, action.exposes),
    );
  } catch (error) {
    return presentable(failed(error), context);
  }
}
