import type { Settings } from "../settings/schema.ts";
import { CadetError } from "../support/errors.ts";
import { once } from "../support/scoped.ts";
import type { Credential } from "./accounts/credential.ts";
import type { ModelFacts } from "./catalog/catalog.ts";
import { baseUrlOf, type Connection, isLocalServer } from "./connectors/connection.ts";
import { NetworkError } from "./http.ts";
import type { LocalServer } from "./local-servers.ts";

export interface ModelDetails extends ModelFacts {
  window: number;
  /** Where the window's figure came from. */
  windowSource: string;
  /** Nothing gave the window, so it is a cautious guess. */
  assumed?: boolean;
  /** Present when a local server gave the window. */
  server?: LocalServer;
}

export interface ModelLookup {
  settings: Settings;
  connection: Connection;
  /** Without one, the provider itself is not asked. */
  credential?: Credential;
  signal: AbortSignal;
  /** Told before Ollama loads a model to reveal its window. Without it, none is loaded. */
  onLoading?(model: string): void;
}

const unknownWindow = { hosted: 128_000, local: 8192 };

function chosenWindow(settings: Settings, name: string): Pick<ModelDetails, "window" | "windowSource"> | undefined {
  const [forAll, forModel] = [settings["ai.contextTokens"], settings["ai.modelContextTokens"][name]];
  if (forAll) return { window: forAll, windowSource: "set by ai.contextTokens" };
  return forModel ? { window: forModel, windowSource: `set for ${name}` } : undefined;
}

/** Lazy requests to the provider, each made at most once. */
function providerQueries({ connection, credential, signal }: ModelLookup) {
  const headers = async () => (await credential?.requestAuth())?.headers;
  return {
    headers,
    server: once(async () => {
      if (!credential || !isLocalServer(connection)) return undefined;
      const { identifyServer } = await import("./local-servers.ts");
      return identifyServer(baseUrlOf(connection), { headers: await headers(), signal });
    }),
    list: once(async () => {
      if (!credential || connection.connector.listing === false) return [];
      return (await import("./connectors/listing.ts")).listModels(connection, credential, signal);
    }),
  };
}

type ProviderQueries = ReturnType<typeof providerQueries>;

/** With no model named and no default, a local server's own is used: the one in memory, else its first. */
async function servedModel({ connector }: Connection, ask: ProviderQueries): Promise<string> {
  const next = `Pass --model, or run \`cadet models use ${connector.id} <model>\`.`;
  if (connector.id !== "local") throw new CadetError(`${connector.name} has no default model. ${next}`, "unreachable");
  const [server, listed] = await Promise.all([ask.server(), ask.list()]).catch((error) => {
    if (!(error instanceof NetworkError)) throw error;
    throw new CadetError(`${error.message} Start the server, or name its address with --ai-endpoint.`, "unreachable");
  });
  const model = listed.find(({ id }) => server?.loaded.some((loaded) => loaded.id === id)) ?? listed[0];
  if (model) return model.id;
  throw new CadetError(
    `${server?.kind ?? "The local server"} has no model. Download one, then try again.`,
    "unreachable",
  );
}

async function localWindow(lookup: ModelLookup, ask: ProviderQueries, model: string) {
  let server = await ask.server();
  if (!server) return undefined;
  const { loadedWindow, loadIntoOllama } = await import("./local-servers.ts");
  if (server.kind === "Ollama" && !loadedWindow(server, model) && lookup.onLoading) {
    lookup.onLoading(model);
    const timeoutMs = lookup.settings["ai.completionTimeoutSeconds"] * 1000;
    server = await loadIntoOllama(server, model, { headers: await ask.headers(), signal: lookup.signal, timeoutMs });
  }
  const window = loadedWindow(server, model);
  return window ? { window, windowSource: `reported by ${server.kind}`, server } : undefined;
}

/** Everything known about a model, with its window from the best source. An unknown model gets defaults. */
export async function modelDetails(lookup: ModelLookup, named: string | undefined): Promise<ModelDetails> {
  const { settings, connection, signal } = lookup;
  const { connector, home } = connection;
  const ask = providerQueries(lookup);
  const id = named ?? (await servedModel(connection, ask));
  const name = `${connector.id}/${id}`;
  const published =
    connector.catalog === false ? undefined : (await import("./catalog/catalog.ts")).lookUpModel(connector, id, home);
  const known = chosenWindow(settings, name) ?? (await localWindow(lookup, ask, id));
  if (known) {
    // A window given for the whole run also skips probing the server.
    const server = settings["ai.contextTokens"] ? undefined : await ask.server();
    return { id, toolCalling: server?.toolCalling, images: server?.images, ...published, ...known };
  }
  if (published?.window) return { ...published, window: published.window, windowSource: `published for ${name}` };

  // Only where no catalog can know is the provider's own list worth a request before each run.
  const worthAsking = connector.catalog === false || connector.auth === "copilot";
  const listed = worthAsking ? (await ask.list().catch(() => [])).find((model) => model.id === id) : undefined;
  signal.throwIfAborted();
  if (listed?.window) return { ...listed, window: listed.window, windowSource: `reported by ${connector.name}` };
  const window = unknownWindow[isLocalServer(connection) ? "local" : "hosted"];
  return { ...listed, id, window, assumed: true, windowSource: "assumed, as the model's own is unknown" };
}
