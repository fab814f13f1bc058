/**
 * Rewrites snapshot.txt, the catalog inside the binary:
 *
 *   bun lib/providers/catalog/make-snapshot.ts <models.dev's api.json | the unpacked @earendil-works/pi-ai package>
 */
import { join } from "node:path";
import { compactCatalog } from "./compact.ts";
import { type CatalogModel, protocolByPackage } from "./format.ts";

interface PiRates {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
}

interface PiModel {
  id: string;
  name: string;
  type: string;
  api: string;
  reasoning: boolean;
  input: string[];
  cost: PiRates & { tiers?: (PiRates & { inputTokensAbove: number })[] };
  contextWindow: number;
  maxTokens: number;
  thinkingLevelMap?: Record<string, string | null>;
  compat?: { supportsTemperature?: boolean; supportsReasoningEffort?: boolean; thinkingFormat?: string };
}

/** Where pi's name for a provider is not that of models.dev. */
const providerByFile: Record<string, string> = {
  fireworks: "fireworks-ai",
  together: "togetherai",
  "qwen-token-plan": "alibaba",
  "vercel-ai-gateway": "vercel",
};
const gateways = ["azure", "github-copilot", "opencode", "opencode-go"];
const protocolByApi: Record<string, string> = {
  "openai-completions": "chat",
  "openai-responses": "responses",
  "anthropic-messages": "messages",
  "google-generative-ai": "gemini",
};
const cloudflareVendors: Record<string, string> = { "anthropic-messages": "anthropic/", "openai-responses": "openai/" };

// pi writes 0 for a cache rate that it does not know.
function rates({ input, output, cacheRead, cacheWrite }: PiRates) {
  return { input, output, cache_read: cacheRead || undefined, cache_write: cacheWrite || undefined };
}

/** pi marks an unsupported level with null, and may leave out the three that most models take. */
function reasoningOptions({ thinkingLevelMap: levels, api, compat }: PiModel): CatalogModel["reasoning_options"] {
  if (!levels || compat?.supportsReasoningEffort === false) return undefined;
  const hasSwitch = api === "anthropic-messages" || (compat?.thinkingFormat ?? "openai") !== "openai";
  const canStop = levels.off === "none" || (levels.off === undefined && hasSwitch);
  const usual = ["low", "medium", "high"];
  const taken = ["minimal", ...usual, "xhigh", "max"].flatMap((level) => {
    const sent = levels[level] === undefined && usual.includes(level) ? level : levels[level];
    return sent ? sent.toLowerCase() : [];
  });
  return [{ type: "effort", values: [...new Set(canStop ? ["none", ...taken] : taken)] }];
}

function fromPiModel(provider: string, model: PiModel): CatalogModel {
  const tiers = model.cost.tiers?.map((tier) => ({ ...rates(tier), tier: { size: tier.inputTokensAbove } }));
  const npm = Object.keys(protocolByPackage).find((name) => protocolByPackage[name] === protocolByApi[model.api]);
  return {
    name: model.name,
    limit: { context: model.contextWindow, output: model.maxTokens },
    cost: model.cost.input > 0 || /free$/.test(model.id) ? { ...rates(model.cost), tiers } : undefined,
    reasoning: model.reasoning,
    temperature: model.compat?.supportsTemperature,
    modalities: { input: model.input },
    reasoning_options: reasoningOptions(model),
    provider: gateways.includes(provider) ? { npm } : undefined,
  };
}

async function fromPi(folder: string): Promise<string> {
  const data = join(folder, "dist/providers/data");
  const published: Record<string, { models: Record<string, CatalogModel> }> = {};
  for (const file of new Bun.Glob("*.json").scanSync(data)) {
    const stem = file.replace(".json", "");
    const provider = providerByFile[stem] ?? stem;
    const byApi: Record<string, Record<string, PiModel>> = await Bun.file(join(data, file)).json();
    const models = Object.values(byApi)
      .flatMap((group) => Object.values(group))
      .filter((model) => model.type === "chat")
      .map((model) => {
        const vendor = (provider === "cloudflare-ai-gateway" && cloudflareVendors[model.api]) || "";
        return [vendor + model.id, fromPiModel(provider, model)];
      });
    published[provider] = { models: Object.fromEntries(models) };
  }
  // pi has no Claude on Vertex AI or on Azure. Both serve Anthropic's own models, at its prices.
  for (const cloud of ["google-vertex", "azure"]) {
    const aliases = Object.entries(published.anthropic?.models ?? {}).filter(([id]) => !/-\d{8}$/.test(id));
    Object.assign(published[cloud]?.models ?? {}, Object.fromEntries(aliases));
  }
  const { name, version } = await Bun.file(join(folder, "package.json")).json();
  const { generatedAt } = await Bun.file(join(data, ".manifest.json")).json();
  const asPublished = JSON.parse(JSON.stringify(published));
  return compactCatalog(asPublished, { generated: generatedAt, source: `${name} ${version}` });
}

const [source = "api.json"] = Bun.argv.slice(2);
const snapshot = source.endsWith(".json")
  ? compactCatalog(await Bun.file(source).json(), { generated: new Date().toISOString(), source: "models.dev" })
  : await fromPi(source);
await Bun.write(join(import.meta.dir, "snapshot.txt"), snapshot);
