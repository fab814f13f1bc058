// `bun run test:peers`. pi is known to work against the live providers, so cadet's requests are held against pi's.
// Every difference must have a reason in the table of differences, and every row there must still be needed.
import { beforeAll, expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { connectors, findConnector } from "../../lib/providers/connectors/table.ts";
import { install, installed } from "../bench/peers.ts";
import { cadetRequest, piRequest } from "./conversation.ts";
import { differences } from "./differences.ts";
import { factsOf } from "./facts.ts";

/** pi's providers for a connector, where the name differs. It has two ways to use a ChatGPT plan. */
const piNames = {
  chatgpt: ["openai", "openai-codex"],
  "fireworks-ai": ["fireworks"],
  togetherai: ["together"],
  "zai-coding-plan": ["zai"],
  qwen: ["qwen-token-plan"],
  local: ["llama.cpp"],
};

const onlyInCadet = ["deepinfra", "perplexity", "commandcode"];

// biome-ignore format: a list. Other vendors, and other regions or subscriptions of those that cadet has.
const onlyInPi = [
  "ant-ling", "meta", "nvidia", "radius", "typesafe", "xiaomi", "xiaomi-token-plan-ams", "xiaomi-token-plan-cn", "xiaomi-token-plan-sgp",
  "google-ai-ultra", "kimi-coding", "minimax-cn", "moonshotai-cn", "qwen-token-plan-cn", "qwen-token-plan-individual",
  "qwen-token-plan-individual-cn", "zai-coding-cn",
];

// biome-ignore format: a table. Each connector, and a model for each of its protocols and families. After a space, an effort.
const models = {
  anthropic: ["claude-sonnet-5-6", "claude-opus-4-6", "claude-haiku-4-5", "claude-haiku-4-5 none"],
  openai: ["gpt-6.2-sol", "gpt-5.5", "gpt-4.1"],
  chatgpt: ["gpt-6.2-sol", "gpt-5.6-sol high"],
  google: ["gemini-pro-latest", "gemini-2.5-flash"],
  "google-vertex": ["gemini-4-argon"],
  openrouter: ["anthropic/claude-sonnet-5.6", "anthropic/claude-fable-5:batch", "moonshotai/kimi-k2.7-code", "deepseek/deepseek-v4-pro"],
  "amazon-bedrock": ["global.anthropic.claude-sonnet-5-5", "us.anthropic.claude-sonnet-4-5-20250929-v1:0", "global.openai.gpt-5.6-sol", "openai.gpt-oss-120b-1:0", "global.moonshotai.kimi-k3"],
  azure: ["gpt-6.2-sol", "deepseek-v4-pro"],
  "github-copilot": ["claude-sonnet-5.5", "claude-haiku-4.5", "gpt-6.1-sol", "gemini-helium"],
  xai: ["grok-4.7"],
  deepseek: ["deepseek-v4-pro", "deepseek-flash none"],
  mistral: ["mistral-large-4", "mistral-small-latest"],
  groq: ["openai/gpt-oss-120b"],
  cerebras: ["gpt-oss-120b"],
  "fireworks-ai": ["accounts/fireworks/models/kimi-k3", "accounts/fireworks/models/ultramarine-1-flash-us"],
  togetherai: ["moonshotai/Kimi-K3"],
  baseten: ["moonshotai/Kimi-K3"],
  zai: ["glm-5.3"],
  "zai-coding-plan": ["glm-5.3"],
  moonshotai: ["kimi-k3", "kimi-k2.7-code"],
  minimax: ["MiniMax-M3", "MiniMax-M4"],
  qwen: ["qwen3.8-max"],
  "vercel-ai-gateway": ["anthropic/claude-sonnet-5.5", "zai/glm-5.3"],
  huggingface: ["moonshotai/Kimi-K2.7-Code"],
  opencode: ["claude-sonnet-5-6", "gpt-5.5", "gemini-helium", "kimi-k3"],
  "opencode-go": ["kimi-k3", "deepseek-v4-pro", "minimax-m3"],
  "cloudflare-ai-gateway": ["anthropic/claude-sonnet-5-5", "openai/gpt-5.5", "workers-ai/@cf/zai-org/glm-5.3"],
  "cloudflare-workers-ai": ["@cf/zai-org/glm-5.3", "@cf/deepseek-ai/deepseek-v4.1-flash-1017"],
  local: ["qwen3.8", "qwen3.8 high", "qwen3.8 none"],
};

const cases = Object.entries(models).flatMap(([provider, entries]) =>
  entries.flatMap((entry) => {
    const [model, effort] = entry.split(" ");
    const piModel = provider === "cloudflare-ai-gateway" ? model.replace(/^(anthropic|openai)\//, "") : model;
    return (piNames[provider] ?? [provider]).map((piProvider) => [
      `${provider} ${entry}${piProvider === "openai-codex" ? " against openai-codex" : ""}`,
      { provider, model, effort, piProvider, piModel },
    ]);
  }),
);

const usedRows = new Set();

beforeAll(() => install("pi"));

test("every connector of either agent is compared, or is listed as one that the other lacks", () => {
  const compared = (field) => [...new Set(cases.map(([, target]) => target[field]))];
  const inCatalog = readdirSync(installed("pi", "@earendil-works/pi-ai/dist/providers/data"))
    .filter((file) => /^\w.*\.json$/.test(file))
    .map((file) => file.replace(".json", ""));
  // A built-in extension adds llama.cpp.
  const inPi = [...inCatalog, "llama.cpp"];
  expect([...compared("provider"), ...onlyInCadet].sort()).toEqual(connectors.map(({ id }) => id).sort());
  expect([...compared("piProvider"), ...onlyInPi].sort()).toEqual(inPi.sort());
  expect([...onlyInCadet, ...onlyInPi].filter((id) => inPi.includes(id) && findConnector(id))).toEqual([]);
});

test.each(cases)("%s", async (name, target) => {
  const [ours, theirs] = (await Promise.all([cadetRequest(target), piRequest(target)])).map(factsOf);
  const lines = [
    ...[...ours.difference(theirs)].map((fact) => `cadet ${fact}`),
    ...[...theirs.difference(ours)].map((fact) => `pi ${fact}`),
  ];
  const limits = [ours, theirs].map((facts) => Number(/max\w*tokens = (\d+)/i.exec([...facts].join())?.[1] ?? 1));
  // To these two cadet sends no limit, and the table says why.
  if (!/^(chatgpt|local) /.test(name)) expect(Math.max(...limits) / Math.min(...limits)).toBeLessThanOrEqual(2);
  const unexplained = lines.filter((line) => {
    const row = differences.find(({ where = /./, lines }) => where.test(name) && lines.test(line));
    usedRows.add(row);
    return !row;
  });
  expect(unexplained).toEqual([]);
});

test("every row of the table explains something", () => {
  expect(differences.filter((row) => !usedRows.has(row)).map(({ why }) => why)).toEqual([]);
});
