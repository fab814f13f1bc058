import { expect, test } from "bun:test";
import { chatStream } from "../support/provider.ts";
import { assistant, readTool, user, wire } from "./wire.ts";

const price = { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 };
const tier = (above, input) => ({ above, input, output: 0 });

test.each([
  ["reads and writes at their own rates", { price }, 300 * 3 + 600 * 0.3 + 100 * 3.75 + 50 * 15],
  ["the cache at the input rate when it has none", { price: { input: 3, output: 15 } }, 1000 * 3 + 50 * 15],
  [
    "the highest tier that the input passes",
    { price: { ...price, tiers: [tier(100, 5), tier(500, 6), tier(1000, 7)] } },
    6000,
  ],
])("a request costs %s", async (_, endpoint, microdollars) => {
  await using provider = wire("messages", [{ text: "ok" }], { endpoint });
  expect((await provider.ask()).usage.cost).toBeCloseTo(microdollars / 1e6, 9);
});

test.each([{}, { price, billing: "plan" }])("there is no cost for %j", async (endpoint) => {
  await using provider = wire("chat", [{ text: "ok" }], { endpoint });
  expect((await provider.ask()).usage.cost).toBeUndefined();
});

test("without counts, usage is estimated, and what the conversation's last request began with is cached", async () => {
  await using provider = wire("chat", () => chatStream({ text: "x".repeat(40) }), { endpoint: { price } });
  const usage = async (messages, extra) =>
    (await provider.ask(messages, { system: "s".repeat(400), tools: [], ...extra })).usage;
  const first = [user("u".repeat(400))];
  const second = [...first, assistant("a".repeat(40)), user("u".repeat(40))];
  expect(await usage(first)).toMatchObject({ estimated: true, inputTokens: 200, cachedTokens: 0, outputTokens: 10 });
  expect(await usage(second, { conversation: "other" })).toMatchObject({ cachedTokens: 0 });
  expect(await usage(second)).toMatchObject({ inputTokens: 220, cachedTokens: 200, cost: (220 * 3 + 10 * 15) / 1e6 });
  expect(await usage([user("A summary")])).toMatchObject({ cachedTokens: 100 });
  expect(await usage(first, { system: "changed" })).toMatchObject({ cachedTokens: 0 });
});

test.each([
  [true, 4096, 1],
  [true, 2050, 1],
  [true, 4500, 0],
  [false, 2050, 0],
])("isLocal %p, with %d of 6,000 tokens read, warns %d times", async (isLocal, prompt_tokens, warnings) => {
  await using provider = wire("chat", () => chatStream({ text: "ok", usage: { prompt_tokens } }), {
    endpoint: { isLocal },
  });
  for (let turn = 0; turn < 2; turn++) await provider.ask([user("x".repeat(24_000))]);
  expect(provider.emitted("notice").filter(({ text }) => text.includes("OLLAMA_CONTEXT_LENGTH"))).toHaveLength(
    warnings,
  );
});

test("a local server that counts everything but the tools is suspected of dropping them", async () => {
  const script = [chatStream({ text: "ok", usage: { prompt_tokens: 520 } })];
  await using provider = wire("chat", script, { endpoint: { isLocal: true } });
  await provider.ask([user("x".repeat(2000))], { tools: [{ ...readTool, description: "x".repeat(4000) }] });
  expect(provider.emitted("notice")).toMatchObject([{ text: expect.stringContaining("ai.toolCalling text") }]);
});
