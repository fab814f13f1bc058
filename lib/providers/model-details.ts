import type { Settings } from "../settings/schema.ts";
import { CadetError } from "../support/errors.ts";
import { once } from "../support/scoped.ts";
import { formatCount } from "../support/text.ts";
import type { Credential } from "./accounts/credential.ts";
import type { ModelFacts } from "./catalog/catalog.ts";
import { baseUrlOf, type Connection, isLocalServer } from "./connectors/connection.ts";
import type { Price, Quirks } from "./endpoint.ts";
import { NetworkError } from "./http.ts";
import { learnedWindow } from "./learned-windows.ts";
import type { LocalServer } from "./local-servers.ts";

export interface ModelDetails extends ModelFacts {
  window: number;
  /** Where the window's figure came from. */
  windowSource: string;
  /** The window before any overflow corrected it. */
  believedWindow: number;
  /** Nothing gave the window, so it is a cautious guess. */
  assumed?: boolean;
  /** Present when a local server gave the window. */
  server?: LocalServer;
  /** What a local server revealed of how to ask this model. */
  quirks?: Quirks;
}

export interface ModelLookup {
  settings: Settings;
  connection: Connection;
  /** Without one, the provider itself is not asked. */
  credential?: Credential;
  signal: AbortSignal;
  /** Told before a local server loads a model to reveal its window. Without it, none is loaded. */
  onLoading?(model: string, server: string): void;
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

/** What a local server says of the model in its memory. `mayLoad` lets it load the model to find out. */
async function localFacts(lookup: ModelLookup, ask: ProviderQueries, model: string, mayLoad: boolean) {
  let server = await ask.server();
  if (!server) return undefined;
  const { findLoaded, loadModel } = await import("./local-servers.ts");
  if (mayLoad && server.kind !== "LM Studio" && !findLoaded(server, model) && lookup.onLoading) {
    lookup.onLoading(model, server.kind);
    const timeoutMs = lookup.settings["ai.completionTimeoutSeconds"] * 1000;
    server = await loadModel(server, model, { headers: await ask.headers(), signal: lookup.signal, timeoutMs });
  }
  return { ...findLoaded(server, model), id: model, windowSource: `reported by ${server.kind}`, server };
}

/** Tiers below this would leave too little room to work in. */
const lowestTierKept = 100_000;

/** A request that crosses a price tier is billed at the higher rate as a whole, so the window ends there. */
function publishedWindow(window: number, price: Price | undefined, name: string) {
  const tier = Math.min(...(price?.tiers ?? []).map(({ above }) => above).filter((above) => above >= lowestTierKept));
  if (window <= tier) return { window, windowSource: `published for ${name}` };
  return { window: tier, windowSource: `where the price rises; ${name} can take ${formatCount(window)}` };
}

function chosenPrice(settings: Settings, name: string): Price | undefined {
  const rates = settings["ai.modelPrices"][name];
  if (!rates) return undefined;
  const [input, output, cacheRead, cacheWrite] = rates;
  if (input !== undefined && output !== undefined) return { input, output, cacheRead, cacheWrite };
  throw new CadetError(`ai.modelPrices gives ${name} no price for output. Write both, as in [3, 15].`);
}

/** Everything known about a model, with its window from the best source. An unknown model gets defaults. */
export async function modelDetails(lookup: ModelLookup, named: string | undefined): Promise<ModelDetails> {
  const { settings, connection } = lookup;
  const stated = await statedDetails(lookup, named);
  const window = learnedWindow(connection, stated.id, stated.window);
  return {
    ...stated,
    believedWindow: stated.window,
    price: chosenPrice(settings, `${connection.connector.id}/${stated.id}`) ?? stated.price,
    ...(window && { window, context: window, windowSource: "learned from an overflow", assumed: false }),
  };
}

/** What the settings, the server and the catalog say. */
async function statedDetails(
  lookup: ModelLookup,
  named: string | undefined,
): Promise<Omit<ModelDetails, "believedWindow">> {
  const { settings, connection, signal } = lookup;
  const { connector, home } = connection;
  const ask = providerQueries(lookup);
  const id = named ?? (await servedModel(connection, ask));
  const name = `${connector.id}/${id}`;
  const published =
    connector.catalog === false ? undefined : (await import("./catalog/catalog.ts")).lookUpModel(connector, id, home);
  const chosen = chosenWindow(settings, name);
  // A window given for the whole run also skips probing the server.
  const local = settings["ai.contextTokens"] ? undefined : await localFacts(lookup, ask, id, !chosen);
  if (chosen) return { id, ...local, server: undefined, ...published, ...chosen };
  if (local?.window) return { ...local, window: local.window };
  if (published?.window) return { ...published, ...publishedWindow(published.window, published.price, name) };

  // Only where no catalog can know is the provider's own list worth a request before each run.
  const worthAsking = connector.catalog === false || connector.auth === "copilot";
  const listed = worthAsking ? (await ask.list().catch(() => [])).find((model) => model.id === id) : undefined;
  signal.throwIfAborted();
  if (listed?.window) return { ...listed, window: listed.window, windowSource: `reported by ${connector.name}` };
  const window = unknownWindow[isLocalServer(connection) ? "local" : "hosted"];
  return { ...listed, id, window, assumed: true, windowSource: "assumed, as the model's own is unknown" };
}
