import { type } from "arktype";
import { CadetError } from "../../support/errors.ts";
import type { Credential } from "../accounts/credential.ts";
import type { ModelFacts } from "../catalog/catalog.ts";
import { addressOf, type ProtocolName } from "../endpoint.ts";
import { requestJson } from "../json-request.ts";
import { baseUrlOf, type Connection } from "./connection.ts";

const size = "number.integer | null";
const text = "string | null";

/** The fields of every provider's model list that cadet reads. */
const listedModel = type({
  "id?": "string",
  "slug?": "string",
  "name?": text,
  "display_name?": text,
  "context_length?": size,
  "context_window?": size,
  "max_model_len?": size,
  "max_input_tokens?": size,
  "inputTokenLimit?": size,
  "visibility?": text,
  "model_picker_enabled?": "boolean",
  "policy?": { "state?": "string" },
  "supportedGenerationMethods?": "string[]",
  "supported_endpoints?": "string[]",
  "capabilities?": type({
    "limits?": { "max_prompt_tokens?": size, "max_output_tokens?": size },
    "supports?": { "tool_calls?": "boolean" },
  }).or("string[] | null"),
});

const protocolByPath: Record<string, ProtocolName> = {
  "/v1/messages": "messages",
  "/responses": "responses",
  "/chat/completions": "chat",
};

type ListedModel = typeof listedModel.infer;

/** `needsConsent` marks a Copilot model that the account has yet to enable. */
export type Listed = ModelFacts & { needsConsent?: boolean };

/** Some Copilot accounts mark no model for the picker. Their policies then say which can be used. */
function isOffered({ model_picker_enabled: isPicked, policy }: ListedModel, hasPicker: boolean): boolean {
  return (
    policy?.state !== "disabled" && (hasPicker ? isPicked !== false : isPicked === undefined || policy !== undefined)
  );
}

function factsOf(model: ListedModel): Listed[] {
  const id = model.id ?? model.slug ?? model.name?.replace(/^models\//, "");
  const hidden =
    (model.visibility ?? "list") !== "list" ||
    (!Array.isArray(model.capabilities) && model.capabilities?.supports?.tool_calls === false) ||
    model.supportedGenerationMethods?.includes("generateContent") === false;
  if (!id || hidden || /\p{Cc}|embed/iu.test(id)) return [];
  const limits = Array.isArray(model.capabilities) ? undefined : model.capabilities?.limits;
  const { max_input_tokens, inputTokenLimit, max_model_len, context_length, context_window } = model;
  const windows = [limits?.max_prompt_tokens, max_input_tokens, inputTokenLimit, max_model_len, context_length];
  const path = Object.keys(protocolByPath).find((known) => model.supported_endpoints?.includes(known));
  return [
    {
      id,
      name: model.display_name ?? undefined,
      window: [...windows, context_window].find((tokens) => tokens && tokens > 0) ?? undefined,
      maxOutput: limits?.max_output_tokens ?? undefined,
      protocol: path ? protocolByPath[path] : undefined,
      needsConsent: model.policy?.state === "unconfigured" || undefined,
    },
  ];
}

/** The chat models in an answer of any provider's shape, or `undefined` if it is not a model list. */
export function parseModelList(body: unknown): Listed[] | undefined {
  // Ollama writes an empty list as null.
  if (Object(body).data === null) return [];
  const list = [body, Object(body).data, Object(body).models].find(Array.isArray);
  const models = list?.filter((model): model is ListedModel => listedModel.allows(model));
  const hasPicker = models?.some((model) => model.model_picker_enabled) ?? false;
  return models?.filter((model) => isOffered(model, hasPicker)).flatMap(factsOf);
}

/** Asks the provider which models it serves. */
export async function listModels(
  connection: Connection,
  credential: Credential,
  signal: AbortSignal,
): Promise<Listed[]> {
  const { name, protocol, headers: fixed, listing = "/models" } = connection.connector;
  if (!listing) throw new CadetError(`${name} does not list its models.`);
  const { headers, baseUrl = baseUrlOf(connection) } = await credential.requestAuth();
  const version: Record<string, string> = protocol === "messages" ? { "anthropic-version": "2023-06-01" } : {};
  const url = addressOf(baseUrl, listing);
  const { ok, status, body } = await requestJson(url, { headers: { ...fixed, ...version, ...headers }, signal });
  const models = ok ? parseModelList(body) : undefined;
  if (models) return models;
  if (status === 401 || status === 403) {
    throw new CadetError(
      `${name} refused to list its models (HTTP ${status}). ${credential.credentialHint}`,
      "unreachable",
    );
  }
  throw new CadetError(
    `${url.origin}${url.pathname} gave no model list (HTTP ${status}). Check the address.`,
    "unreachable",
  );
}
