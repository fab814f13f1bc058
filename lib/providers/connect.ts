// This folder owns all talk with model providers. `connectModel` turns the settings into an `Endpoint`, and that into
// a `Model` (model.ts), which is all that the rest of cadet sees. A request then passes through client.ts, retry.ts,
// plan.ts, a protocol and exchange.ts.

import { formatCount } from "../support/text.ts";
import type { Credential } from "./accounts/credential.ts";
import { createModel } from "./client.ts";
import {
  baseUrlOf,
  type Connection,
  findConnection,
  isLocalServer,
  protocolAddress,
  protocolFor,
  usesAccount,
} from "./connectors/connection.ts";
import { credentialFor } from "./connectors/credentials.ts";
import { quirksOf } from "./connectors/table.ts";
import type { ProtocolName } from "./endpoint.ts";
import { addressOf, type Endpoint } from "./endpoint.ts";
import { familyReadsPdfs } from "./families.ts";
import { rememberWindow } from "./learned-windows.ts";
import type { Model } from "./model.ts";
import { type ModelDetails, modelDetails } from "./model-details.ts";
import { type ModelSelection, resolveModelName, selectedInSettings } from "./selection.ts";
import type { ConnectingRun } from "./setup/first-run.ts";

export interface ConnectOptions extends ConnectingRun {
  /** `provider/model` or `model`, in place of the one in the settings. */
  model?: string;
}

/** Below this, the fixed prompt and one source file leave a model no room to work. */
const smallestUsableWindow = 8192;

const nativeKeyHeaders: Partial<Record<ProtocolName, string>> = { messages: "x-api-key", gemini: "x-goog-api-key" };

/** Works out which model answers and how to reach it. */
export async function connectModel(options: ConnectOptions): Promise<Model> {
  return createModel(await findEndpoint(options), options.settings);
}

export async function findEndpoint(options: ConnectOptions): Promise<Endpoint> {
  const { settings, home, signal, emit } = options;
  const notify = (level: "info" | "warning", text: string) => emit({ type: "notice", level, text });
  const found = settings["ai.provider"]
    ? undefined
    : await (await import("./setup/first-run.ts")).chooseProviderForRun(options);
  const selected = selectedInSettings(options) as ModelSelection;
  const { connector, model } = options.model
    ? await resolveModelName(options.model, selected.connector, options, signal)
    : selected;

  const connection = await findConnection(connector, options, signal);
  const baseUrl = baseUrlOf(connection);
  const credential = await credentialFor(connection, options.onSecret);
  const onLoading = (id: string, server: string) => notify("info", `Loading ${id} into ${server}.`);
  const details = await modelDetails({ settings, connection, credential, signal, onLoading }, model);
  // A model that the server chose is kept in the settings, so that it can be shown and does not change mid-session.
  if (!model) settings["ai.model"] = details.id;
  if (found)
    notify(
      "info",
      `Using ${found}${connection.addressVariable ? ` at ${connection.addressVariable}` : ""} with ${details.id}. Run \`cadet auth\` to choose another.`,
    );
  const warning = isLocalServer(connection) && (await windowWarning(details));
  if (warning) notify("warning", warning);
  if (connector.catalog !== false)
    (await import("./catalog/refresh.ts")).refreshCatalogLater(settings["ai.catalogUrl"], home);
  return endpointOf(connection, baseUrl, credential, details);
}

async function windowWarning({ id, window, server, assumed }: ModelDetails): Promise<string | undefined> {
  const tokens = `${formatCount(window)} tokens`;
  if (assumed) return `The server did not give its window, so ${tokens} are assumed. Set it with --context-tokens.`;
  if (!server || window >= smallestUsableWindow) return undefined;
  const { windowAdvice } = await import("./local-servers.ts");
  return `${server.kind} gives ${id} only ${tokens}. ${windowAdvice[server.kind]}`;
}

function endpointOf(connection: Connection, baseUrl: string, credential: Credential, details: ModelDetails): Endpoint {
  const { connector } = connection;
  const { id, window, context, maxOutput, toolCalling, images, reasoning, temperature, efforts } = details;
  const protocol = protocolFor(connection, id, details.protocol);
  const price = usesAccount(connector) ? undefined : details.price;
  const nativeHeader = connector.nativeKeyHeaders && nativeKeyHeaders[protocol];
  // Only Cloudflare's common Chat path takes the vendor in the model's name.
  const vendorInPath = connector.id === "cloudflare-ai-gateway" && protocol !== "chat";
  return {
    provider: connector.id,
    name: connector.name,
    model: vendorInPath ? id.replace(/^\w+\//, "") : id,
    protocol,
    baseUrl: protocolAddress(connector, baseUrl, protocol),
    headers: connector.headers,
    async authorize(outgoing) {
      const auth = await credential.requestAuth(outgoing.renew);
      if (auth.baseUrl) outgoing.url = addressOf(protocolAddress(connector, auth.baseUrl, protocol), outgoing.path);
      for (const name of connector.sessionHeaders ?? []) outgoing.headers.set(name, outgoing.request.conversation);
      for (const [name, value] of Object.entries(auth.headers)) {
        if (name === "anthropic-beta") outgoing.headers.append(name, value);
        else outgoing.headers.set(name, value);
      }
      if (nativeHeader && credential.key) outgoing.headers.set(nativeHeader, credential.key);
      await credential.authorize?.(outgoing);
    },
    renewable: credential.renewable,
    credentialHint: credential.credentialHint,
    quirks: { ...quirksOf(connector, id), ...details.quirks },
    retention: connector.retention,
    pdfs:
      !connector.quirks?.noPdfs &&
      (details.pdfs || (images !== false && connector.id !== "local" && familyReadsPdfs(id))),
    isLocal: isLocalServer(connection),
    billing: usesAccount(connector) ? "plan" : price ? "metered" : "unknown",
    onWindow: (tokens) => rememberWindow(connection, id, details.believedWindow, tokens),
    ...{ window, context, maxOutput, price, toolCalling, images, reasoning, temperature, efforts },
  };
}
