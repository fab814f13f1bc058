// The pickers that an editor shows for a session: its mode, its model and the model's effort.

import * as acp from "@agentclientprotocol/sdk";
import type { ModelFacts } from "../../lib/providers/catalog/catalog.ts";
import type { Connector } from "../../lib/providers/connectors/connector.ts";
import { findConnector } from "../../lib/providers/connectors/table.ts";
import { efforts } from "../../lib/providers/effort.ts";
import { offeredModels } from "../../lib/providers/offered.ts";
import { currentModelName } from "../../lib/providers/selection.ts";
import type { Context, Runtime } from "../../lib/runtime/context.ts";
import { setAutoApprove, switchMode } from "../../lib/runtime/mode.ts";
import { scoped } from "../../lib/support/scoped.ts";
import { within } from "../../lib/support/time.ts";
import { connectionOf } from "../providers/setup.ts";
import { backgroundContext } from "./sign-in.ts";

export const availableModes: acp.SessionMode[] = [
  { id: "agent", name: "Agent", description: "Asks before changes and commands" },
  { id: "auto", name: "Auto", description: "Approves what undo and confinement cover" },
  { id: "plan", name: "Plan", description: "Investigates and changes nothing" },
];

/** A slow server's list must not hold up a new session. */
const listingWaitMs = 2000;

export const modeOf = ({ mode, autoApprove }: Runtime): string => (mode === "agent" && autoApprove ? "auto" : mode);

export function setMode(runtime: Runtime, wanted: string): void {
  if (!availableModes.some((mode) => mode.id === wanted)) {
    throw new acp.RequestError(-32602, `There is no mode "${wanted}". The modes are agent, auto and plan.`);
  }
  switchMode(runtime, wanted === "plan" ? "plan" : "agent");
  setAutoApprove(runtime, wanted === "auto");
}

const listingsOf = scoped((_: Runtime) => new Map<string, Promise<ModelFacts[]>>());

async function modelsOf(connector: Connector, context: Context): Promise<ModelFacts[]> {
  const ask = async () => (await offeredModels(await connectionOf(connector, context), context.signal)).models;
  const listing = listingsOf(context.runtime).getOrInsertComputed(connector.id, () => ask().catch(() => []));
  return (await within(listingWaitMs, listing)) ?? [];
}

function select(
  id: string,
  name: string,
  category: string,
  currentValue: string,
  listed: acp.SessionConfigSelectOption[],
): acp.SessionConfigOption {
  const isListed = listed.some(({ value }) => value === currentValue);
  const options = isListed ? listed : [{ value: currentValue, name: currentValue }, ...listed];
  return { type: "select", id, name, category, currentValue, options };
}

/** The current provider's models, and the efforts that the current model takes. */
async function modelOptions(context: Context): Promise<acp.SessionConfigOption[]> {
  const { settings, runtime } = context;
  const connector = findConnector(settings["ai.provider"]);
  if (!connector) return [];
  const models = (await modelsOf(connector, context)).filter(({ toolCalling }) => toolCalling !== false);
  const listed = models.map(({ id, name }) => ({ value: `${connector.id}/${id}`, name: name ?? id }));
  const current = currentModelName(settings, runtime.mode) ?? connector.id;
  const model = select("model", "Model", "model", current, listed);
  const facts = models.find(({ id }) => `${connector.id}/${id}` === current);
  if (facts?.reasoning === false) return [model];
  const levels = ["default", ...efforts.filter((level) => facts?.efforts?.includes(level) ?? true)];
  const choices = levels.map((value) => ({ value, name: value }));
  return [model, select("effort", "Effort", "thought_level", settings["ai.effort"] || "default", choices)];
}

export async function configOptions(runtime: Runtime): Promise<acp.SessionConfigOption[]> {
  const modes = availableModes.map(({ id, name, description }) => ({ value: id, name, description }));
  return [select("mode", "Mode", "mode", modeOf(runtime), modes), ...(await modelOptions(backgroundContext(runtime)))];
}

/** The choice lasts for the session, and is not saved. */
export async function setConfigOption(runtime: Runtime, id: string, value: unknown): Promise<void> {
  const option = (await configOptions(runtime)).find((each) => each.id === id);
  if (option?.type !== "select") throw new acp.RequestError(-32602, `There is no option "${id}".`);
  if (value === option.currentValue) return;
  if (typeof value !== "string" || !option.options.some((choice) => "value" in choice && choice.value === value))
    throw new acp.RequestError(-32602, `"${value}" is not one of the choices for ${id}.`);
  if (id === "mode") return setMode(runtime, value);
  if (id === "effort")
    return void Object.assign(runtime.settings, { "ai.effort": value === "default" ? undefined : value });
  // The value's first part is the current provider, which stays.
  if (runtime.mode === "plan" && runtime.settings["ai.planModel"]) runtime.settings["ai.planModel"] = value;
  else runtime.settings["ai.model"] = value.slice(value.indexOf("/") + 1);
}
