import { hasAccountFile } from "./accounts/store.ts";
import {
  connectionTo,
  connectorNamed,
  localAddresses,
  type ProviderSetup,
  usesAccount,
} from "./connectors/connection.ts";
import type { Connector } from "./connectors/connector.ts";
import { connectors } from "./connectors/table.ts";
import { findLocalServers } from "./local-servers.ts";
import { splitModelName } from "./selection.ts";

/** A provider that could answer although none was chosen. */
export interface Candidate {
  connector: Connector;
  /** How it was found, such as "Groq (GROQ_API_KEY)". */
  label: string;
  address?: string;
  /** The model, when `ai.model` named it along with the provider. */
  model?: string;
}

async function credentialFound(connector: Connector, setup: ProviderSetup): Promise<string | undefined> {
  if (!usesAccount(connector)) {
    if (setup.settings["ai.providerApiKeys"][connector.id]) return "saved key";
    return connector.keyVariables.find((name) => process.env[name]?.trim());
  }
  if (!hasAccountFile(connector, setup.home)) return undefined;
  const { authState } = await import("./connectors/status.ts");
  return (await authState(connectionTo(connector, setup))).ready ? "signed in" : undefined;
}

async function withCredentials(setup: ProviderSetup): Promise<Candidate[]> {
  const candidates: Candidate[] = [];
  for (const connector of connectors) {
    const found = await credentialFound(connector, setup);
    if (found) candidates.push({ connector, label: `${connector.name} (${found})` });
  }
  return candidates;
}

/** Providers with a key of their own or a sign-in, and local servers that identify themselves. */
export async function findCandidates(setup: ProviderSetup, signal: AbortSignal): Promise<Candidate[]> {
  const { settings, endpoint } = setup;
  const local = connectorNamed("local");
  const atEndpoint = [{ connector: local, label: `the server at ${endpoint}` }];
  // A key given with no provider belongs to the address given with it, and to nobody else.
  if (endpoint && setup.key) return atEndpoint;
  const keyed = await withCredentials(setup);
  const named = splitModelName(settings["ai.model"]);
  if (named && (named.connector === local || keyed.some(({ connector }) => connector === named.connector))) {
    return [{ ...named, label: named.connector.name }];
  }
  if (endpoint) return keyed.length > 0 ? keyed : atEndpoint;
  const chosen = connectionTo(local, setup).options.baseURL;
  const servers = await findLocalServers(chosen ? [chosen] : localAddresses(settings), signal);
  return [
    ...keyed,
    ...servers.map(({ kind, root }) => ({ connector: local, label: `${kind} at ${root}`, address: root })),
  ];
}

/** Whether a task could start without setup. Local servers are probed only when nothing else is found. */
export async function hasProvider(setup: ProviderSetup, signal: AbortSignal): Promise<boolean> {
  if (setup.settings["ai.provider"] || (await withCredentials(setup)).length > 0) return true;
  return (await findCandidates(setup, signal)).length > 0;
}
