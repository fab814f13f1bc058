// The `model` and `effort` that a skill, a sub-agent or a hook asks for.

import { catalogModels } from "../providers/catalog/catalog.ts";
import { findConnector } from "../providers/connectors/table.ts";
import { efforts } from "../providers/effort.ts";
import { claudeVersion } from "../providers/families.ts";
import type { Model } from "../providers/model.ts";
import { splitModelName } from "../providers/selection.ts";
import type { Context } from "../runtime/context.ts";
import { deriveContext } from "../runtime/context.ts";
import { modelOf } from "../runtime/model.ts";
import { warnUntrusted } from "./sources.ts";
import { noteUnsupported } from "./unsupported.ts";

export interface ModelChoice {
  model?: string;
  effort?: string;
  /** The file that asks. */
  path: string;
  /** Whether it may send the conversation to another provider. */
  trusted: boolean;
}

/** The provider's newest Claude of that name, with the region or vendor that is in front of the current one. */
function claudeNamed(name: string, { provider, id }: Model, home: string): string | undefined {
  if (id.includes(name)) return id;
  const connector = findConnector(provider);
  if (!connector || !id.includes("claude")) return undefined;
  const prefix = id.slice(0, id.indexOf("claude") + "claude".length);
  return catalogModels(connector, home)
    .map((model) => model.id)
    .filter((candidate) => candidate.startsWith(prefix) && candidate.includes(name))
    .sort((a, b) => claudeVersion(b) - claudeVersion(a) || a.length - b.length)[0];
}

/** Claude Code's names count only while a Claude is in use. Any other name is taken as `--model` would take it. */
function modelName(
  { model: wanted, path, trusted }: ModelChoice,
  current: Model,
  { runtime }: Context,
): string | undefined {
  if (!wanted || /^(inherit|default)$/i.test(wanted)) return undefined;
  const [, claude] = /^(haiku|sonnet|opus|fable|claude-[\w.-]+?)(?:plan)?(?:\[1m\])?$/.exec(wanted.toLowerCase()) ?? [];
  const name = claude ? claudeNamed(claude, current, runtime.workspace.home) : wanted;
  if (!name)
    noteUnsupported(runtime, path, [`model ${wanted}, while the provider offers none (the session's model is used)`]);
  const provider = !claude && splitModelName(wanted)?.connector.id;
  if (trusted || !provider || provider === current.provider) return name;
  warnUntrusted(runtime, path, "model");
  return undefined;
}

/** A context with settings of its own, in which the choice holds. */
export async function withModelChoice(context: Context, choice: ModelChoice): Promise<Context> {
  // Connecting may find a provider and write it into the settings, which the copy must have.
  const current = await modelOf(context);
  const settings = { ...context.settings };
  const name = modelName(choice, current, context);
  if (name && name !== current.id) Object.assign(settings, { "ai.model": name, "ai.planModel": undefined });
  const effort = efforts.find((level) => level === choice.effort?.toLowerCase());
  if (effort) settings["ai.effort"] = effort;
  else if (choice.effort) noteUnsupported(context.runtime, choice.path, [`effort ${choice.effort}`]);
  return deriveContext(context, { settings });
}
