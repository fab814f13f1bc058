// What the shell asks about the provider and the model.

import { currentModelName, splitModelName } from "../../lib/providers/selection.ts";
import type { Runtime } from "../../lib/runtime/context.ts";

const usualEfforts = ["none", "low", "medium", "high"];

export async function findsProvider({ settings, workspace, options }: Runtime): Promise<boolean> {
  const { hasProvider } = await import("../../lib/providers/discovery.ts");
  const setup = { settings, home: workspace.home, endpoint: options.endpoint, key: options.providerKey };
  return hasProvider(setup, new AbortController().signal);
}

/** A model that the catalog does not know may well reason, so it is offered the usual levels. */
export async function effortsOf({ settings, mode, workspace }: Runtime): Promise<string[]> {
  const { lookUpModel } = await import("../../lib/providers/catalog/catalog.ts");
  const selected = splitModelName(currentModelName(settings, mode) ?? "");
  const facts = selected && lookUpModel(selected.connector, selected.model, workspace.home);
  if (facts?.reasoning === false) return [];
  return facts?.efforts?.length ? [...facts.efforts] : usualEfforts;
}

export async function openUsagePage(): Promise<string> {
  const { usagePage } = await import("../../lib/providers/accounts/chatgpt.ts");
  (await import("../../lib/providers/accounts/browser.ts")).openBrowser(usagePage);
  return usagePage;
}
