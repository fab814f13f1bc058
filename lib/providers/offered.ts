import { describeError } from "../support/errors.ts";
import { catalogModels, type ModelFacts } from "./catalog/catalog.ts";
import { type Connection, usesAccount } from "./connectors/connection.ts";
import { credentialFor } from "./connectors/credentials.ts";

export interface OfferedModels {
  models: ModelFacts[];
  /** The provider itself gave the list. */
  live: boolean;
  /** Why the provider could not be asked. */
  problem?: string;
}

/**
 * The models of a provider. It is asked itself when the catalog cannot know them (a server of the user's, an account,
 * a provider that the catalog lacks) or on `askFirst`. If that fails, the catalog answers.
 */
export async function offeredModels(
  connection: Connection,
  signal: AbortSignal,
  askFirst = false,
): Promise<OfferedModels> {
  const { connector, options, home } = connection;
  const published = catalogModels(connector, home);
  const ask = askFirst || options.baseURL || usesAccount(connector) || published.length === 0;
  if (!ask || connector.listing === false) return { models: published, live: false };
  try {
    const { listModels } = await import("./connectors/listing.ts");
    const listed = await listModels(connection, await credentialFor(connection, () => {}), signal);
    const byId = new Map(published.map((model) => [model.id, model]));
    const models = listed.map(({ id, name, window }) => {
      const known = byId.get(id);
      return { ...known, id, name: name ?? known?.name, window: window ?? known?.window };
    });
    return { models, live: true };
  } catch (error) {
    signal.throwIfAborted();
    return { models: published, live: false, problem: describeError(error) };
  }
}
