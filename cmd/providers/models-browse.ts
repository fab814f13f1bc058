import { type } from "arktype";
import { defineCommand } from "../../lib/commands/command.ts";
import { cachePath, catalogHeader, catalogModels, type ModelFacts } from "../../lib/providers/catalog/catalog.ts";
import { connectionTo, connectorNamed, protocolsOf, usesAccount } from "../../lib/providers/connectors/connection.ts";
import type { Connector } from "../../lib/providers/connectors/connector.ts";
import { retentionState } from "../../lib/providers/connectors/status.ts";
import { connectors, variablesOf } from "../../lib/providers/connectors/table.ts";
import { offeredModels } from "../../lib/providers/offered.ts";
import { describeModel } from "../../lib/providers/setup/steps.ts";
import type { Context } from "../../lib/runtime/context.ts";
import type { CommandResult } from "../../lib/runtime/result.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { writeAtomic } from "../../lib/support/files.ts";
import { columns, plural } from "../../lib/support/text.ts";
import { authStates } from "./choosing.ts";
import { changesSetup, connectionOf, readsOnly, setupOf } from "./setup.ts";

const schemes = {
  google: "Google ADC",
  azure: "api-key or Entra ID",
  none: "optional key",
  aws: "SigV4 or Bearer",
  copilot: "device flow",
  chatgpt: "browser sign-in",
};

function catalogSummary(home: string): string {
  const { generated, source } = catalogHeader(home);
  const own = connectors.filter(({ auth }) => auth !== "chatgpt");
  const count = own.reduce((sum, connector) => sum + catalogModels(connector, home).length, 0);
  return `The catalog has ${plural(count, "model")}, from ${source} as of ${generated.slice(0, 10)}.`;
}

/** An account's plan pays, so a list price would mislead. */
function shown(connector: Connector, { id, name, window, price }: ModelFacts) {
  return { provider: connector.id, id, name, window, price: usesAccount(connector) ? undefined : price };
}

async function overview(context: Context): Promise<CommandResult> {
  const { home } = context.workspace;
  const data = (await authStates(context)).map(({ connector, text }) => {
    return { id: connector.id, name: connector.name, models: catalogModels(connector, home).length, auth: text };
  });
  const rows = data.map(({ id, name, models, auth }) => [id, name, models ? String(models) : "-", auth]);
  return {
    text: `${catalogSummary(home)}\n\n${columns([["Provider", "Name", "Models", "Auth"], ...rows])}`,
    note: "`cadet models <provider>` lists its models, and `cadet models use <provider> <model>` picks one.",
    data,
  };
}

export const list = defineCommand({
  input: type({ "provider?": "string" }),
  args: { provider: { positional: true, help: "A provider's id" } },
  about: "List a provider's models, or sum up the catalog and the providers",
  access: readsOnly,
  async run({ provider }, context) {
    if (!provider) return overview(context);
    const connector = connectorNamed(provider);
    const { models, live, problem } = await offeredModels(await connectionOf(connector, context), context.signal);
    if (problem && models.length === 0) throw new CadetError(problem, "unreachable");
    const data = models.map((model) => shown(connector, model));
    const summary = `${plural(data.length, "model")}, from ${live ? connector.name : "the catalog"}.`;
    const unit = data.some(({ price }) => price) && "Prices are per million tokens.";
    return {
      text: columns(data.map((model) => [model.id, ...describeModel(model)])),
      note: [problem, summary, unit].filter(Boolean).join(" "),
      data,
    };
  },
});

export const providers = defineCommand({
  about: "Show each connector's protocol, authentication, retention and variables",
  access: readsOnly,
  run(_input, context) {
    const data = connectors.map((connector) => {
      const connection = connectionTo(connector, setupOf(context));
      const { id, name, auth, keyHeader = "Bearer" } = connector;
      const chain = auth === "aws" ? ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"] : [];
      return {
        id,
        name,
        protocols: connection.options.protocol ? [connection.options.protocol] : protocolsOf(connector),
        auth: auth ? schemes[auth] : keyHeader,
        retention: retentionState(connection, context.settings),
        variables: [...variablesOf(connector), ...chain],
      };
    });
    const rows = data.map((row) => [
      row.id,
      row.protocols.join("/"),
      row.auth,
      row.retention,
      row.variables.join(", ") || "-",
    ]);
    return { text: columns([["Provider", "Protocol", "Auth", "Retention", "Variables"], ...rows]), data };
  },
});

export const find = defineCommand({
  input: type({ text: "string > 0" }),
  args: { text: { positional: "rest", help: "Words that the id or the name must hold" } },
  about: "Search the catalog's models",
  access: readsOnly,
  run({ text }, { workspace }) {
    const words = text.toLowerCase().split(/\s+/);
    const data = connectors
      .flatMap((connector) => catalogModels(connector, workspace.home).map((model) => shown(connector, model)))
      .filter(({ provider, id, name }) =>
        words.every((word) => `${provider}/${id} ${name}`.toLowerCase().includes(word)),
      );
    const note =
      data.length > 0
        ? `${plural(data.length, "model")}. Prices are per million tokens.`
        : `No model in the catalog matches "${text}".`;
    return {
      text: columns(data.map((model) => [`${model.provider}/${model.id}`, ...describeModel(model)])),
      note,
      data,
    };
  },
});

export const refresh = defineCommand({
  about: "Download the catalog now",
  access: changesSetup,
  async run(_input, { settings, workspace, signal }) {
    const address = settings["ai.catalogUrl"];
    if (!address) throw new CadetError("Refreshing is off, because ai.catalogUrl is empty.");
    const { downloadCatalog } = await import("../../lib/providers/catalog/download.ts");
    writeAtomic(cachePath(workspace.home), await downloadCatalog(address, signal));
    return { text: catalogSummary(workspace.home) };
  },
});
