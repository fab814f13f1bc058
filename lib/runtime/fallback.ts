// Which model stands in for one that a task has lost. The next task starts with the chosen model again.

import { type Model, modelName, ProviderError } from "../providers/model.ts";
import { describeError } from "../support/errors.ts";
import { scoped } from "../support/scoped.ts";
import { type Context, notify, type Task } from "./context.ts";

const stateOf = scoped((_task: Task) => ({
  /** How many of `ai.fallbackModels` have been tried. */
  tried: 0,
  standIns: new Map<Model, Model>(),
  /** Workers that lose one model at the same time move together. */
  searches: new Map<Model, Promise<Model | undefined>>(),
}));

/** The model itself, or the fallback that has taken over from it in this task. */
export function activeModel(context: Context, model: Model): Model {
  const standIn = stateOf(context.task).standIns.get(model);
  return standIn ? activeModel(context, standIn) : model;
}

/** Moves the task to the next fallback that can be set up, if the error is of a kind that another model may not have. */
export async function fallBack(
  context: Context,
  lost: Model,
  error: unknown,
  connect: (name: string) => Promise<Model>,
): Promise<Model | undefined> {
  const { task, settings, signal, runtime } = context;
  const state = stateOf(task);
  if (!(error instanceof ProviderError) || error.kind === "overflow") return undefined;
  // A wrong key or name is for the user to correct, but in a fallback it must not hide the ones after it.
  const isFallback = [...state.standIns.values()].includes(lost);
  if (error.kind !== "transient" && error.kind !== "quota" && !isFallback) return undefined;
  const reason = runtime.secrets.redact(error.summary);

  async function search(): Promise<Model | undefined> {
    while (state.tried < settings["ai.fallbackModels"].length) {
      const name = settings["ai.fallbackModels"][state.tried++] as string;
      const next = await connect(name).catch((problem) => {
        signal.throwIfAborted();
        notify(context, "warning", `The fallback ${name} cannot be used: ${describeError(problem)}`);
      });
      const lostNames = [lost, ...state.standIns.keys()].map(modelName);
      if (!next || lostNames.includes(modelName(next))) continue;
      state.standIns.set(lost, next);
      const [from, to] = [modelName(lost), modelName(next)];
      task.fallbacks = [...(task.fallbacks ?? []), { from, to, reason }];
      notify(context, "warning", `Switching from ${from} to ${to}. ${reason}`);
      return next;
    }
    return undefined;
  }
  return state.searches.getOrInsertComputed(lost, search);
}
