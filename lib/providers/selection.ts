import type { Mode } from "../events.ts";
import type { Settings } from "../settings/schema.ts";
import { connectionTo, connectorNamed, findConnection, type ProviderSetup } from "./connectors/connection.ts";
import type { Connector } from "./connectors/connector.ts";
import { findConnector } from "./connectors/table.ts";

export interface ModelSelection {
  connector: Connector;
  /** Absent when the provider has no default and none was named. */
  model?: string;
}

/** Connector ids that resellers also put in front of model ids. */
const vendors = new Set([
  "anthropic",
  "openai",
  "google",
  "deepseek",
  "xai",
  "mistral",
  "perplexity",
  "moonshotai",
  "minimax",
  "qwen",
  "zai",
]);

export function defaultModelOf(connector: Connector, settings: Settings): string | undefined {
  return (connector.id === "local" && settings["ai.localModel"]) || connector.defaultModel;
}

/** Reads `provider/model`, if the part before the slash is a connector. */
export function splitModelName(name: string): Required<ModelSelection> | undefined {
  const [, provider = "", model] = /^([^/]+)\/(.+)$/.exec(name) ?? [];
  const connector = findConnector(provider);
  return connector && model ? { connector, model } : undefined;
}

/** Whether a name such as `openai/x` could be one of this provider's own model ids. */
function takesVendorNames(connector: Connector, setup: ProviderSetup): boolean {
  return Boolean(connector.resells || connectionTo(connector, setup).options.baseURL);
}

/** What `ai.provider` and `ai.model` say. `ai.model` moves to another provider only where it can mean nothing else. */
export function selectedInSettings(setup: ProviderSetup): ModelSelection | undefined {
  const { "ai.provider": provider, "ai.model": model } = setup.settings;
  if (!provider) return undefined;
  const connector = connectorNamed(provider);
  const qualified = splitModelName(model);
  if (qualified && !takesVendorNames(connector, setup)) return qualified;
  return { connector, model: model || defaultModelOf(connector, setup.settings) };
}

/** Reads `provider:model`. Ollama's names look alike, so a size or a usual tag after the colon is no model. */
function splitAtColon(name: string): Required<ModelSelection> | undefined {
  const [, provider = "", model] = /^([\w-]+):(?!latest$|instruct$|[\d.]+(?:x\d+)?[bm]\b)(.+)$/.exec(name) ?? [];
  const connector = findConnector(provider);
  return connector && model ? { connector, model } : undefined;
}

/**
 * Reads `provider:model`, `provider/model` or `model`. A name that the current provider offers stays with it, so that a local
 * `openai/gpt-oss-20b` never sends a conversation to OpenAI.
 */
export async function resolveModelName(
  name: string,
  current: Connector,
  setup: ProviderSetup,
  signal: AbortSignal,
): Promise<Required<ModelSelection>> {
  const whole = { connector: current, model: name };
  const explicit = splitAtColon(name);
  const qualified = explicit ?? splitModelName(name);
  if (!qualified || name === current.defaultModel) return whole;
  if (explicit && current.id !== "local") return explicit;
  const { connector, model } = qualified;
  if (connector.id === "local" || !takesVendorNames(current, setup)) return qualified;
  const [{ lookUpModel }, { offeredModels }] = await Promise.all([
    import("./catalog/catalog.ts"),
    import("./offered.ts"),
  ]);
  const isVendorPrefix = !explicit && connector !== current && vendors.has(connector.id);
  if (isVendorPrefix && !lookUpModel(connector, model, setup.home)) return whole;
  const { models } = await offeredModels(await findConnection(current, setup, signal), signal);
  return models.some(({ id }) => id === name) ? whole : qualified;
}

/** The mode's model as `provider/model`, without connecting. `undefined` until a provider is chosen or found. */
export function currentModelName(settings: Settings, mode: Mode): string | undefined {
  const named = (mode === "plan" && settings["ai.planModel"]) || settings["ai.model"];
  const connector = findConnector(settings["ai.provider"]);
  const ownId = connector?.resells && named === settings["ai.model"];
  if (splitModelName(named) && !ownId) return named;
  return connector && [connector.id, named || defaultModelOf(connector, settings)].filter(Boolean).join("/");
}
