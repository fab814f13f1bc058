import { addUsage, type Emit } from "../events.ts";
import { connectModel } from "../providers/connect.ts";
import { type Model, type ModelRequest, ProviderError, type Reply } from "../providers/model.ts";
import { recordUsage } from "../session/usage.ts";
import { CadetError } from "../support/errors.ts";
import { uniqueId } from "../support/files.ts";
import { estimateTokens } from "../support/text.ts";
import { mainCheckout } from "../workspace/workspace.ts";
import { askerOf, type Context, type Runtime } from "./context.ts";
import { noteAuthored, redactRequest } from "./redaction.ts";
import { defineService } from "./services.ts";

const connections = defineService("models", (_runtime: Runtime) => new Map<string, Promise<Model>>());

/** The model of the current mode, or the one named as `provider/model` or `model`. */
export function modelOf(context: Context, name?: string): Promise<Model> {
  const { runtime, settings, workspace, emit, signal } = context;
  const model = name ?? ((runtime.mode === "plan" && settings["ai.planModel"]) || undefined);
  // Settings change during a session, and a connection is only as good as those it was made with.
  const keyNow = () =>
    JSON.stringify([model, Object.entries(settings).filter(([setting]) => setting.startsWith("ai."))]);
  const key = keyNow();
  const known = connections(runtime);
  const made = known.get(key);
  if (made) return made;
  const connection = connectModel({
    settings,
    home: workspace.home,
    settingsFile: runtime.settingsFiles.user,
    model,
    endpoint: runtime.options.endpoint,
    key: runtime.options.providerKey,
    emit,
    signal,
    asker: () => askerOf(context),
    onSecret: (value) => runtime.secrets.add(value),
  });
  known.set(key, connection);
  // Connecting writes a provider or a model that it found into the settings.
  connection.then(
    () => known.set(keyNow(), connection),
    () => known.delete(key),
  );
  return connection;
}

/** Makes the next task connect afresh, after a sign-in or a sign-out. */
export function forgetModels(runtime: Runtime): void {
  connections(runtime).clear();
}

export interface Prompt extends Omit<ModelRequest, "signal" | "emit"> {
  iteration: number;
  estimatedTokens: number;
  /** A request on the side, such as a summary. Its text is no part of the transcript. */
  aside?: boolean;
}

function enforceCostLimit({ settings, task }: Context, model: Model): void {
  const limit = settings["agent.maxCost"];
  if (limit > 0 && model.billing !== "metered") {
    throw new CadetError(
      `--max-cost cannot be kept: the price of ${model.provider}/${model.id} is unknown. Use --max-steps or --max-time.`,
    );
  }
  if (limit > 0 && (task.usage.cost ?? 0) >= limit) {
    throw new CadetError(`Out of budget: $${task.usage.cost?.toFixed(4)} spent, and --max-cost is $${limit}.`);
  }
}

async function wantsAnotherTry(error: unknown, context: Context): Promise<boolean> {
  if (!(error instanceof ProviderError) || error.kind !== "transient" || !context.settings["ai.manualRetry"])
    return false;
  const again = await askerOf(context)?.confirm(
    "Try again?",
    { detail: error.message, byDefault: true },
    context.signal,
  );
  if (again) context.emit({ type: "retry", attempt: 1, delayMs: 0, reason: error.message });
  return again ?? false;
}

/** Every request to a model goes through here, and is redacted, counted and announced. */
export async function askModel(
  context: Context,
  model: Model,
  { iteration, estimatedTokens, aside, ...prompt }: Prompt,
): Promise<Reply> {
  const { runtime, task, signal } = context;
  enforceCostLimit(context, model);
  const emit: Emit = aside ? (event) => event.type === "notice" && context.emit(event) : context.emit;
  emit({ type: "request_start", iteration, provider: model.provider, model: model.id, estimatedTokens });
  for (;;) {
    const started = performance.now();
    try {
      const reply = await model.complete({ ...redactRequest(prompt, runtime.secrets), signal, emit });
      noteAuthored(reply.message, runtime.secrets);
      task.usage = addUsage(task.usage, reply.usage);
      runtime.usage = addUsage(runtime.usage, reply.usage);
      const { home, root: project } = mainCheckout(runtime.workspace);
      recordUsage(home, { time: Date.now(), project, model: `${model.provider}/${model.id}`, ...reply.usage });
      const durationMs = performance.now() - started;
      emit({
        type: "request_end",
        usage: reply.usage,
        total: runtime.usage,
        durationMs,
        window: model.window,
        plan: model.billing === "plan",
      });
      return reply;
    } catch (error) {
      if (aside || !(await wantsAnotherTry(error, context))) throw error;
    }
  }
}

/** One question with no tools and no history, such as a commit message or a summary. */
export async function askOnce(context: Context, system: string, question: string, model?: Model): Promise<string> {
  const { message, stop } = await askModel(context, model ?? (await modelOf(context)), {
    system,
    messages: [{ role: "user", text: question }],
    tools: [],
    conversation: uniqueId(),
    iteration: 1,
    estimatedTokens: estimateTokens(system + question),
    aside: true,
  });
  if (stop !== "end")
    throw new CadetError(`The model's reply was ${stop === "length" ? "cut short by its token limit" : "a refusal"}.`);
  return message.text;
}
