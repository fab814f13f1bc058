import { catalogModels } from "../../lib/providers/catalog/catalog.ts";
import { connectionTo } from "../../lib/providers/connectors/connection.ts";
import type { Connector } from "../../lib/providers/connectors/connector.ts";
import { authState } from "../../lib/providers/connectors/status.ts";
import { connectors } from "../../lib/providers/connectors/table.ts";
import type { ModelSelection } from "../../lib/providers/selection.ts";
import { saveChange } from "../../lib/providers/setup/change.ts";
import { type AnswerOrBack, type Interview, pick, step, withModel } from "../../lib/providers/setup/steps.ts";
import type { Context } from "../../lib/runtime/context.ts";
import type { CommandResult } from "../../lib/runtime/result.ts";
import { didYouMean } from "../../lib/support/suggest.ts";
import { connectionOf, interviewOf, setupOf, switchProvider, warnIfOverridden } from "./setup.ts";

export async function authStates(context: Context) {
  const setup = setupOf(context);
  return Promise.all(
    connectors.map(async (connector) => ({ connector, ...(await authState(connectionTo(connector, setup))) })),
  );
}

/** The active provider comes first, then those that have a credential. */
export async function chooseProvider(context: Context, interview: Interview): AnswerOrBack<Connector> {
  const states = await authStates(context);
  const rank = ({ connector, ready }: (typeof states)[number]) =>
    connector.id === context.settings["ai.provider"] ? 0 : ready && connector.id !== "local" ? 1 : 2;
  const items = states
    .sort((a, b) => rank(a) - rank(b))
    .map(({ connector, text }) => ({ label: connector.name, hint: text, item: connector }));
  return pick(interview, "Which provider?", items);
}

/** Asks for a model of the provider, or first for the provider. */
export function chooseModel(context: Context, provider?: Connector): AnswerOrBack<Required<ModelSelection>> {
  const interview = interviewOf(context, "In a script, run `cadet models use <provider> <model>`.");
  const modelOf = async (connector: Connector) =>
    withModel(interview, await connectionOf(connector, context), async (model) => ({ connector, model }));
  return provider ? modelOf(provider) : step(() => chooseProvider(context, interview), modelOf);
}

/** What may keep a choice from working. Neither stops it: a key can come later, and a model can be new. */
export async function adviceOn({ connector, model }: ModelSelection, context: Context): Promise<string | undefined> {
  const connection = connectionTo(connector, setupOf(context));
  const known = connection.options.baseURL ? [] : catalogModels(connector, connection.home).map(({ id }) => id);
  const advice: string[] = [];
  if (model && known.length > 0 && !known.includes(model)) {
    advice.push(`The catalog does not list ${model}, so its window and price are unknown.${didYouMean(model, known)}`);
  }
  if (!(await authState(connection)).ready)
    advice.push(`No credential was found. Run \`cadet login ${connector.id}\`.`);
  return advice.join("\n") || undefined;
}

/** Saves the active provider and model. */
export async function activate(selection: ModelSelection, context: Context, tokens?: number): Promise<CommandResult> {
  const { connector, model = "" } = selection;
  // A local server that was found for this session is part of the choice.
  const address = connector.id === "local" && context.settings["ai.providerOptions"].local?.baseURL;
  const options = address ? { baseURL: address } : undefined;
  const window = tokens ? { model, tokens } : undefined;
  await switchProvider(context, () => saveChange({ connector, model, options, window }, setupOf(context)));
  warnIfOverridden(context);
  return {
    text: `Saved. cadet now uses ${model ? `${connector.id}/${model}` : `the model that ${connector.id} serves`}.`,
    note: await adviceOn(selection, context),
    data: { provider: connector.id, model: model || null },
  };
}
