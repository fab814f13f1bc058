// The one path that runs a command, whoever calls it: validate, decide access, ask, record for undo, run, redact, bound.

import { refuseStaleWrites, resultLimit } from "../actions/files.ts";
import { keepOutput } from "../actions/kept-output.ts";
import { recorded } from "../actions/recording.ts";
import { unusualLines } from "../actions/unusual-lines.ts";
import { validateInput } from "../commands/validate.ts";
import { accessPolicyOf, changePeriod } from "../runtime/access-policy.ts";
import type { Action, ActionContext, Context, Gate, Interceptor, Invocation } from "../runtime/context.ts";
import { deriveContext, hasAccess, interceptorOrder } from "../runtime/context.ts";
import type { CommandResult } from "../runtime/result.ts";
import { failure, succeeded, withNote } from "../runtime/result.ts";
import { decide } from "../security/decide.ts";
import type { Decision } from "../security/policy.ts";
import type { Exposure } from "../security/redaction/search.ts";
import { placeholder } from "../security/secrets.ts";
import { CadetError } from "../support/errors.ts";
import { decodeText } from "../support/files.ts";
import { keepEnds, plural } from "../support/text.ts";
import type { PlannedChange } from "../workspace/changes.ts";
import { obtainApproval } from "./approval.ts";
import { denied } from "./denials.ts";

interface DecidedAction extends Action {
  /** What its output may show, and so where secrets are looked for. */
  exposes: Exposure;
  shows: NonNullable<Decision["shows"]>[];
  needsReaderSandbox: boolean;
  /** Why nobody's approval could let it run. */
  refusal?: string;
}

function combine(exposures: Exposure[]): Exposure {
  const known = exposures.filter((exposure) => exposure !== "anything");
  if (known.length < exposures.length) return "anything";
  return { paths: known.flatMap(({ paths }) => paths), trees: known.flatMap(({ trees }) => trees) };
}

/** Validates an invocation and decides its access. It asks nobody and changes nothing. */
async function decideAccess(invocation: Invocation, context: Context): Promise<DecidedAction> {
  const { command, name, tool } = invocation;
  const valid = validateInput(invocation);
  const input = (await command.prepare?.(valid, context)) ?? valid;
  const access = await command.access(input, context);
  const policy = accessPolicyOf(context, [tool ?? name, name]);
  const decisions = await Promise.all(access.map((each) => decide(each, policy)));
  return {
    ...invocation,
    input,
    access,
    refusal: decisions.find(({ refusal }) => refusal)?.refusal,
    questions: decisions.flatMap(({ question }) => question ?? []),
    readOnly: !decisions.some(({ changes }) => changes),
    needsReaderSandbox: decisions.some(({ needsReaderSandbox }) => needsReaderSandbox),
    irreversible: decisions.some(({ irreversible }) => irreversible),
    exposes: combine(decisions.flatMap(({ exposes }) => exposes ?? [])),
    shows: decisions.flatMap(({ shows }) => shows ?? []),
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

/** Runs the command itself. What it may change is recorded for undo. */
async function execute(action: Action, context: ActionContext): Promise<CommandResult> {
  let hasRun = false;
  async function run(given: ActionContext): Promise<CommandResult> {
    hasRun = true;
    return action.command.run(action.input, given);
  }
  return recorded(action, context, run).catch((error) => ({
    ...failure(error, context),
    execution: hasRun ? {} : undefined,
  }));
}

async function approveAndRun(action: DecidedAction, context: Context): Promise<CommandResult> {
  const { command, input } = action;
  const planned = await command.plan?.(input, context);
  refuseStaleWrites(context, planned ?? []);
  if (context.caller === "model") refusePlaceholders(action, planned ?? []);

  // The check is the user's own command, so the hooks that watch a model's tools do not see it.
  const isCheck = hasAccess(action, "check");
  const review = isCheck
    ? undefined
    : await context.runtime.reviewer?.(action, { ...context, step: action.step, planned });
  if (review && "result" in review)
    return succeeded(review.result) ? review.result : denied(action, review.result, context);
  const approval = await obtainApproval({ ...action, ...review }, planned, context).catch((error) => {
    context.signal.throwIfAborted();
    return { declined: denied(action, failure(error, context), context) };
  });
  if ("declined" in approval) return approval.declined;
  context.signal.throwIfAborted();
  const isJob = action.access.some((each) => each.kind === "shell" && each.background);
  using _changing = action.readOnly ? undefined : changePeriod(context.runtime, isJob);
  if (context.caller === "model") for (const shown of action.shows) context.runtime.secrets.learn(shown);

  const confined = context.caller === "model" && !approval.seenByPerson;
  const { step, readOnly, needsReaderSandbox } = action;
  const running: ActionContext = { ...context, step, planned, confined, readOnly, needsReaderSandbox };
  if (context.caller === "model" && hasAccess(action, "shell", "effect", "check")) {
    // Live output is redacted as it comes, and a program may remove the file that it printed.
    context.runtime.secrets.refresh(action.exposes);
  }
  const interceptors = (isCheck ? [] : interceptorOrder).flatMap((name) => context.runtime.interceptors[name] ?? []);
  return await chain(interceptors)(action, running, () => execute(action, running));
}

/** Several interceptors as one. The first is the outermost. */
export function chain<Given extends Context>(interceptors: Interceptor<Given>[]): Interceptor<Given> {
  return (action, context, last) =>
    interceptors.reduceRight<typeof last>((next, interceptor) => () => interceptor(action, context, next), last)();
}

/** What a model may be told of a result: no secrets, and no more than it has room for. */
function resultForCaller(result: CommandResult, context: Context, exposed?: Exposure): CommandResult {
  const { caller, runtime, workspace } = context;
  if (caller === "person") return result;
  if (exposed) runtime.secrets.refresh(exposed, result.text);
  const { redact } = runtime.secrets;
  const limit = resultLimit(context);
  const note = (dropped: number) =>
    `${plural(dropped, "character")} dropped here. The same call will not return more: ask for a smaller part.`;
  const { uncut, ...rest } = result;
  const text = redact(result.text);
  const isCut = uncut !== undefined || text.length > limit;
  const shown = {
    ...rest,
    text: keepEnds(text, limit, note),
    note: result.note && redact(result.note),
    error: result.error && redact(result.error),
  };
  if (!isCut) return shown;
  const whole = uncut === undefined ? text : redact(uncut);
  const unusual = result.status === "failed" ? unusualLines(whole, shown.text, limit / 10) : [];
  const excerpt = unusual.length > 0 ? `Some lines that stand out in what was cut:\n${unusual.join("\n")}` : undefined;
  return withNote(withNote(shown, excerpt), keepOutput(workspace, whole));
}

/** Runs a command, and never throws. `gate` stands between screening and the rest, and may hold an action back. */
export async function dispatch(
  invocation: Invocation,
  caller: Context,
  gate: Gate = chain([]),
): Promise<CommandResult> {
  const context = deriveContext(caller);
  const failed = (error: unknown) => failure(error, context);
  try {
    const action = await decideAccess(invocation, context);
    if (action.refusal)
      return resultForCaller(
        denied(action, { text: `Refused: ${action.refusal}`, status: "failed" }, context),
        context,
      );
    return await gate(action, context, async () =>
      resultForCaller(await approveAndRun(action, context).catch(failed), context, action.exposes),
    );
  } catch (error) {
    return resultForCaller(failed(error), context);
  }
}
