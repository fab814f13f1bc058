import { addUsage, type Emit } from "../events.ts";
import { connectModel } from "../providers/connect.ts";
import { type Model, type ModelRequest, modelName, ProviderError, type Reply } from "../providers/model.ts";
import { recordUsage } from "../session/usage.ts";
import { CadetError, outOfBudget } from "../support/errors.ts";
import { uniqueId } from "../support/files.ts";
import { estimateTokens } from "../support/text.ts";
import { formatDuration } from "../support/time.ts";
import { mainCheckout } from "../workspace/workspace.ts";
import { askerOf, type Context, notify, type Runtime } from "./context.ts";
import { activeModel, fallBack } from "./fallback.ts";
import { noteAuthored, redactRequest } from "./redaction.ts";
import { defineService } from "./services.ts";

const connections = defineService("models", (_runtime: Runtime) => new Map<string, Promise<Model>>());

/** The model of the current mode, or the one named as `provider/model` or `model`. */
export async function modelOf(context: Context, name?: string): Promise<Model> {
  return activeModel(context, await connect(context, name));
}

function connect(context: Context, name?: string): Promise<Model> {
  const { runtime, settings, workspace, emit, signal } = context;
  const model = name ?? ((runtime.mode === "plan" && settings["ai.planModel"]) || undefined);
  // Settings change during a session, so connections are cached by the settings that they were made with.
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

export interface Prompt extends Omit<ModelRequest, "signal" | "deadline" | "emit"> {
  iteration: number;
  estimatedTokens: number;
  /** A request on the side, such as a summary. Its text is no part of the transcript. */
  aside?: boolean;
}

function requireKnownPrice({ settings }: Context, model: Model): void {
  if (settings["agent.maxCost"] > 0 && model.billing !== "metered") {
    throw new CadetError(
      `--max-cost cannot be kept: the price of ${model.provider}/${model.id} is unknown. Give it one with \`cadet models price\`, or use --max-steps or --max-time.`,
    );
  }
}

function enforceCostLimit(context: Context, model: Model): void {
  const { settings, task } = context;
  const limit = settings["agent.maxCost"];
  requireKnownPrice(context, model);
  if (limit > 0 && (task.usage.cost ?? 0) >= limit) {
    throw outOfBudget(`$${task.usage.cost?.toFixed(4)} spent, and --max-cost is $${limit}`);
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
  if (again) context.emit({ type: "retry", attempt: 1, delayMs: 0, until: Date.now(), reason: error.message });
  return again ?? false;
}

/** What a request's events become. Of one on the side, only what the user must know is passed on. */
function emitterFor(context: Context, aside: boolean | undefined): Emit {
  return (event) => {
    if (aside && event.type === "retry" && event.delayMs > 2000) {
      notify(context, "warning", `${event.reason} Trying again in ${formatDuration(event.delayMs)}.`);
    } else if (event.type === "reasoning_delta" && !context.settings["ui.showReasoning"]) {
      if (!aside) context.emit({ type: event.type, chars: event.chars });
    } else if (!aside || event.type === "notice") context.emit(event);
  };
}

/** Every request to a model goes through here, and is redacted, counted and announced, and falls back if it must. */
export async function askModel(context: Context, chosen: Model, prompt: Prompt): Promise<Reply> {
  const { runtime, task, signal, actor } = context;
  const { iteration, aside, latest, ...request } = prompt;
  const { estimatedTokens } = request;
  const model = activeModel(context, chosen);
  enforceCostLimit(context, model);
  const deadline = Math.min(context.deadline ?? Infinity, runtime.options.deadline ?? Infinity);
  const forward = emitterFor(context, aside);
  let hasStreamed = false;
  const emit: Emit = (event) => {
    if (event.type === "text_delta" || event.type === "retry") hasStreamed = event.type === "text_delta";
    forward(event);
  };
  const redacted = (update?: Partial<ModelRequest>) => redactRequest({ ...request, ...update }, runtime.secrets);
  emit({ type: "request_start", iteration, provider: model.provider, model: model.id, estimatedTokens });
  for (;;) {
    const started = performance.now();
    try {
      const reply = await model.complete({
        ...redacted(),
        latest: latest && (() => latest().then(redacted)),
        signal,
        deadline,
        emit,
      });
      noteAuthored(reply.message, runtime.secrets);
      task.usage = addUsage(task.usage, reply.usage);
      runtime.usage = addUsage(runtime.usage, reply.usage);
      const { home, root: project } = mainCheckout(runtime.workspace);
      recordUsage(home, { time: Date.now(), project, model: modelName(model), ...reply.usage });
      if (actor.worker === undefined || !task.model) task.model = modelName(model);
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
      const standIn = await fallBack(context, model, error, async (name) => {
        const candidate = await connect(context, name);
        requireKnownPrice(context, candidate);
        return candidate;
      });
      if (standIn) {
        // Only a retry tells a screen that the streamed text is void.
        if (hasStreamed)
          emit({
            type: "retry",
            attempt: 1,
            delayMs: 0,
            until: Date.now(),
            reason: `${modelName(standIn)} takes over.`,
          });
        return askModel(context, standIn, prompt);
      }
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
