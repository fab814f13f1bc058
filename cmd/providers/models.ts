import { type } from "arktype";
import { defineCommand, defineVerbs } from "../../lib/commands/command.ts";
import { connectorNamed, isLocalServer } from "../../lib/providers/connectors/connection.ts";
import { credentialFor } from "../../lib/providers/connectors/credentials.ts";
import { authState, retentionState } from "../../lib/providers/connectors/status.ts";
import type { Price } from "../../lib/providers/endpoint.ts";
import { modelDetails } from "../../lib/providers/model-details.ts";
import { defaultModelOf, type ModelSelection, splitModelName } from "../../lib/providers/selection.ts";
import { saveChange } from "../../lib/providers/setup/change.ts";
import { checkModelId } from "../../lib/providers/setup/steps.ts";
import { askerOf, type Context } from "../../lib/runtime/context.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { columns, formatCount } from "../../lib/support/text.ts";
import { activate, chooseModel } from "./choosing.ts";
import { find, list, providers, refresh } from "./models-browse.ts";
import { activeSelection, changesSetup, connectionOf, readsOnly, setupOf } from "./setup.ts";

const maxWindow = 100_000_000;

/** Reads `128000`, `128,000`, `128k` or `1m`. */
function parseTokens(text: string): number {
  const [, digits, unit = ""] = /^(\d+(?:\.\d+)?)([km]?)$/.exec(text.toLowerCase().replace(/[,_](?=\d{3})/g, "")) ?? [];
  const tokens = Math.round(Number(digits) * ({ k: 1e3, m: 1e6 }[unit] ?? 1));
  if (tokens >= 1000 && tokens <= maxWindow) return tokens;
  throw new CadetError(
    `"${text}" is not a window. Give from 1,000 to ${formatCount(maxWindow)} tokens, such as 128000 or 128k.`,
  );
}

async function detailsOf({ connector, model }: ModelSelection, context: Context) {
  const { settings, signal } = context;
  const connection = await connectionOf(connector, context);
  // Only a local server is asked, which is free and quick.
  const credential = isLocalServer(connection) ? await credentialFor(connection, () => {}) : undefined;
  return { connection, details: await modelDetails({ settings, connection, credential, signal }, model) };
}

async function requireActiveModel(context: Context): Promise<Required<ModelSelection>> {
  const active = await activeSelection(context);
  if (typeof active === "string") throw new CadetError(active, "unreachable");
  return { connector: active.connector, model: active.model ?? (await detailsOf(active, context)).details.id };
}

const describePrice = ({ input, output }: Price) => `$${input} for input and $${output} for output, per million tokens`;

function chosen<T>(choice: T | undefined): T {
  if (choice) return choice;
  throw new CadetError("No model was chosen, so nothing changed.", "stopped");
}

const current = defineCommand({
  about: "Show the active model, its window and its credential",
  access: readsOnly,
  async run(_input, context) {
    const active = await activeSelection(context);
    if (typeof active === "string") return { text: active, data: { provider: null } };
    const { connection, details } = await detailsOf(active, context);
    const { id: model, window, windowSource } = details;
    const { id: provider, name } = active.connector;
    const planModel = context.settings["ai.planModel"] || undefined;
    const auth = (await authState(connection)).text;
    const retention = retentionState(connection, context.settings);
    const address = connection.options.baseURL?.replace(/\/\/[^/]*@|\?.*/g, (part) => (part[0] === "/" ? "//" : ""));
    const fallbacks = context.settings["ai.fallbackModels"];
    const rows = {
      Provider: `${provider} (${name})`,
      Address: connection.addressVariable ? `${address} (env ${connection.addressVariable})` : address,
      Headers: Object.keys(connection.headers).join(", "),
      Model: model,
      "Plan model": planModel,
      Fallbacks: fallbacks.join(", "),
      Price: details.price && describePrice(details.price),
      Window: `${formatCount(window)} input tokens (${windowSource})`,
      Auth: auth,
      Retention: retention,
    };
    const text = columns(Object.entries(rows).flatMap(([label, value]) => (value ? [[`${label}:`, value]] : [])));
    return {
      text,
      data: {
        provider,
        address,
        model,
        planModel,
        fallbacks,
        price: details.price,
        window,
        windowSource,
        auth,
        retention,
      },
    };
  },
});

const use = defineCommand({
  input: type({ provider: "string > 0", "model?": "string", "context?": "string" }),
  args: {
    provider: { positional: true, help: "A provider's id, or provider/model" },
    model: { positional: true, help: "Asked for if left out. With nobody to ask, the provider's default" },
    context: { help: "The model's input window, in tokens" },
  },
  about: "Save the active provider and model",
  access: changesSetup,
  async run(input, context) {
    const tokens = input.context === undefined ? undefined : parseTokens(input.context);
    const { connector, model } = splitModelName(input.provider) ?? {
      ...input,
      connector: connectorNamed(input.provider),
    };
    if (model) return activate({ connector, model: checkModelId(model) }, context, tokens);
    if (askerOf(context)) return activate(chosen(await chooseModel(context, connector)), context, tokens);
    const { details } = await detailsOf({ connector, model: defaultModelOf(connector, context.settings) }, context);
    return activate({ connector, model: details.id }, context, tokens);
  },
});

const select = defineCommand({
  about: "Choose the provider and the model from lists, and save them",
  access: changesSetup,
  run: async (_input, context) => activate(chosen(await chooseModel(context)), context),
});

const window = defineCommand({
  input: type({ "tokens?": "string" }),
  args: { tokens: { positional: true, help: "A number of tokens, or clear" } },
  about: "Show, save or clear the active model's input window",
  access: ({ tokens }) => (tokens === undefined ? readsOnly() : changesSetup()),
  async run(input, context) {
    const { connector, model } = await requireActiveModel(context);
    if (input.tokens !== undefined) {
      const tokens = input.tokens.toLowerCase() === "clear" ? null : parseTokens(input.tokens);
      await saveChange({ connector, window: { model, tokens } }, setupOf(context));
    }
    const { window, windowSource } = (await detailsOf({ connector, model }, context)).details;
    return {
      text: `${connector.id}/${model} takes ${formatCount(window)} input tokens (${windowSource}).`,
      data: { window, windowSource },
    };
  },
});

function parseRates(words: string[]): number[] {
  const rates = words.map((word) => (/^\$?\d*\.?\d+$/.test(word) ? Number(word.replace("$", "")) : Number.NaN));
  if (rates.length >= 2 && rates.length <= 4 && rates.every(Number.isFinite)) return rates;
  throw new CadetError(
    `"${words.join(" ")}" is not a price. Give dollars per million tokens of input and of output, such as 3 15.`,
  );
}

const price = defineCommand({
  input: type({ "rates?": "string[]" }),
  args: {
    rates: {
      positional: "rest",
      help: "Dollars per million tokens: input, output, [cache read], [cache write]. Or clear",
    },
  },
  about: "Show, save or clear the active model's price",
  access: ({ rates }) => (rates === undefined ? readsOnly() : changesSetup()),
  async run(input, context) {
    const { connector, model } = await requireActiveModel(context);
    if (input.rates) {
      const rates = input.rates.join().toLowerCase() === "clear" ? null : parseRates(input.rates);
      await saveChange({ connector, price: { model, rates } }, setupOf(context));
    }
    const { price } = (await detailsOf({ connector, model }, context)).details;
    return {
      text: `${connector.id}/${model} ${price ? `costs ${describePrice(price)}` : "has no known price"}.`,
      data: { price },
    };
  },
});

export default defineVerbs({ list, providers, find, current, use, select, context: window, price, refresh }, "list");
