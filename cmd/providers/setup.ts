import type { SignInUi } from "../../lib/providers/accounts/browser.ts";
import { type Connection, findConnection, type ProviderSetup } from "../../lib/providers/connectors/connection.ts";
import type { Connector } from "../../lib/providers/connectors/connector.ts";
import { findConnector } from "../../lib/providers/connectors/table.ts";
import { findCandidates } from "../../lib/providers/discovery.ts";
import { type ModelSelection, selectedInSettings } from "../../lib/providers/selection.ts";
import { type SaveTarget, withChange } from "../../lib/providers/setup/change.ts";
import { adopt, noChoiceMessage } from "../../lib/providers/setup/first-run.ts";
import type { Interview } from "../../lib/providers/setup/steps.ts";
import type { Context } from "../../lib/runtime/context.ts";
import { askerOf, notify } from "../../lib/runtime/context.ts";
import type { Access } from "../../lib/security/access.ts";
import { CadetError } from "../../lib/support/errors.ts";

export const changesSetup = (): Access[] => [{ kind: "setup" }];
export const readsOnly = (): Access[] => [];

export function setupOf({ settings, workspace, runtime }: Context): ProviderSetup & SaveTarget {
  const { endpoint, providerKey: key } = runtime.options;
  return { settings, home: workspace.home, settingsFile: runtime.settingsFiles.user, endpoint, key };
}

export function connectionOf(connector: Connector, context: Context): Promise<Connection> {
  return findConnection(connector, setupOf(context), context.signal);
}

export function signInUiOf(context: Context): SignInUi {
  return { emit: context.emit, signal: context.signal, asker: askerOf(context) };
}

/** `instead` says how to do the same with nobody to ask. */
export function interviewOf(context: Context, instead: string): Interview {
  const { asker, ...ui } = signInUiOf(context);
  if (!asker) throw new CadetError(`This needs a terminal, to ask questions. ${instead}`);
  return { ...setupOf(context), ...ui, asker, onSecret: (value) => context.runtime.secrets.add(value) };
}

/** The provider that a task would use now, or why there is none. */
export async function activeSelection(context: Context): Promise<ModelSelection | string> {
  const setup = setupOf(context);
  const candidates = context.settings["ai.provider"] ? [] : await findCandidates(setup, context.signal);
  if (candidates.length === 1 && candidates[0]) adopt(candidates[0], setup);
  return selectedInSettings(setup) ?? noChoiceMessage(candidates);
}

/** Runs what may change the provider. `--ai-endpoint` and `--provider-key` stay with the one they were given for. */
export async function switchProvider<T>({ runtime, settings }: Context, work: () => T | Promise<T>): Promise<T> {
  const connector = findConnector(settings["ai.provider"]);
  const result = await work();
  if (connector && connector !== findConnector(settings["ai.provider"])) {
    const { endpoint, providerKey: key } = runtime.options;
    Object.assign(
      settings,
      withChange(settings, { connector, key, options: endpoint ? { baseURL: endpoint } : undefined }),
    );
    Object.assign(runtime.options, { endpoint: undefined, providerKey: undefined });
  }
  return result;
}

/** A saved choice is outranked by the project's settings and by variables, so say when one is in the way. */
export function warnIfOverridden(context: Context): void {
  const { origins, user } = context.runtime.settingsFiles;
  for (const name of ["ai.provider", "ai.model"] as const) {
    const origin = origins[name];
    if (origin && origin !== user && !origin.startsWith("-")) {
      notify(context, "warning", `${origin} also sets ${name}, and will outrank the saved choice.`);
    }
  }
}
