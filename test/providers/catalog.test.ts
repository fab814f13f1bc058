import { describe, expect, test } from "bun:test";
import * as fc from "fast-check";
import { cachePath, catalogModels, lookUpModel } from "../../lib/providers/catalog/catalog.ts";
import { compactCatalog } from "../../lib/providers/catalog/compact.ts";
import { connectorNamed } from "../../lib/providers/connectors/connection.ts";
import { tempProject, until } from "../support/project.ts";
import { say, scriptedProvider } from "../support/provider.ts";
import { jsonServer } from "./support.ts";

const groq = connectorNamed("groq");
const plain = { name: "Plain", limit: { context: 5000 } };
const later = { generated: "2999-01-01T00:00:00.000Z", source: "test" };

const published = {
  unrelated: { models: { other: plain } },
  groq: {
    models: {
      fresh: {
        name: "Fresh",
        knowledge: "2026-01",
        limit: { context: 400_000, input: 272_000, output: 9000 },
        cost: {
          input: 1,
          output: 2,
          cache_read: 0.1,
          tiers: [{ input: 3, output: 4, tier: { type: "context", size: 99 } }],
        },
        tool_call: false,
        temperature: false,
        modalities: { input: ["text", "image"], output: ["text"] },
        reasoning_options: [{ type: "toggle" }, { type: "effort", values: ["low", "high"] }],
        provider: { npm: "@ai-sdk/anthropic", api: "https://elsewhere.example", headers: { a: "b" } },
      },
      speech: { ...plain, modalities: { input: ["text"], output: ["audio"] } },
      malformed: { name: "Malformed", limit: { context: "large" } },
    },
  },
};

describe("a downloaded catalog", () => {
  test("may write a price tier in the older way", () => {
    using project = tempProject();
    const cost = { input: 1, output: 2, context_over_200k: { input: 3, output: 4 } };
    project.write(cachePath(project.cadetHome), compactCatalog({ groq: { models: { m: { ...plain, cost } } } }, later));
    expect(lookUpModel(groq, "m", project.cadetHome).price.tiers).toEqual([{ input: 3, output: 4, above: 200_000 }]);
  });

  test("gives the facts of connectors' text models, and cannot name an address or a header", () => {
    using project = tempProject();
    const catalog = compactCatalog(published, later);
    project.write(cachePath(project.cadetHome), catalog);
    expect(catalog).not.toMatch(/elsewhere|headers|knowledge|unrelated/);
    expect(catalogModels(groq, project.cadetHome)).toEqual([
      {
        id: "fresh",
        name: "Fresh",
        window: 272_000,
        context: 400_000,
        pdfs: false,
        maxOutput: 9000,
        price: { input: 1, output: 2, cacheRead: 0.1, tiers: [{ input: 3, output: 4, above: 99 }] },
        toolCalling: false,
        temperature: false,
        images: true,
        efforts: ["none", "low", "high"],
        protocol: "messages",
      },
    ]);
    expect(lookUpModel(groq, "openai/gpt-oss-120b", project.cadetHome).window).toBe(131_072);
  });

  test.each([
    ["older than the binary's", (text) => text.replace("2999", "2001")],
    ["of another version", (text) => text.replace('"version":1', '"version":2')],
    ["cut short", (text) => text.slice(0, -40)],
    ["not a catalog", () => "<html>"],
  ])("that is %s is ignored", (_case, spoil) => {
    using project = tempProject();
    project.write(cachePath(project.cadetHome), spoil(compactCatalog(published, later)));
    expect(lookUpModel(groq, "fresh", project.cadetHome)).toBeUndefined();
    expect(lookUpModel(groq, "openai/gpt-oss-120b", project.cadetHome).window).toBe(131_072);
  });

  test("finds exactly the model asked for, whatever its id holds", async () => {
    using project = tempProject();
    const id = fc.string({
      unit: fc.constantFrom("a", '"', "\\", "\n", ",", "]", "é", "😀"),
      minLength: 1,
      maxLength: 4,
    });
    const findsEach = ([absent, ...ids]) => {
      const models = Object.fromEntries(ids.map((name) => [name, { ...plain, name }]));
      project.write(cachePath(project.cadetHome), compactCatalog({ groq: { models } }, later));
      expect([absent, ...ids].map((name) => lookUpModel(groq, name, project.cadetHome)?.name)).toEqual([
        undefined,
        ...ids,
      ]);
    };
    await fc.assert(fc.property(fc.uniqueArray(id, { minLength: 2 }), findsEach), { seed: 1, numRuns: 100 });
  });
});

describe("refreshing", () => {
  const run = (project, provider, catalog) =>
    project.run(["--provider", "groq", "--ai-endpoint", provider.url, "hello"], {
      env: { CADET_AI_CATALOGURL: `${catalog.origin}/api.json` },
    });

  test("happens while the model is thinking", async () => {
    using project = tempProject();
    await using catalog = jsonServer({ "/api.json": published });
    await using provider = scriptedProvider([
      () => until(() => project.exists(cachePath(project.cadetHome))).then(() => say("done")),
    ]);
    expect(await run(project, provider, catalog)).toMatchObject({ code: 0, stdout: "done\n" });
    expect(lookUpModel(groq, "fresh", project.cadetHome).window).toBe(272_000);
  });

  test("that never ends does not keep a run from exiting", async () => {
    using project = tempProject();
    const exited = Promise.withResolvers();
    await using catalog = jsonServer({ "/api.json": () => exited.promise });
    await using provider = scriptedProvider([() => until(() => catalog.requests.length > 0).then(() => say("done"))]);
    expect(await run(project, provider, catalog)).toMatchObject({ code: 0, stdout: "done\n" });
    exited.resolve({});
    expect(project.exists(cachePath(project.cadetHome))).toBe(false);
  });

  test("on demand keeps the cache when the answer is no catalog", async () => {
    using project = tempProject();
    await using catalog = jsonServer({ "/api.json": published, "/portal": () => new Response("<html>Sign in</html>") });
    const refresh = (path) =>
      project.run(["models", "refresh"], { env: { CADET_AI_CATALOGURL: path && catalog.origin + path } });
    expect((await refresh("/api.json")).stdout).toContain(`from ${new URL(catalog.origin).host}`);
    expect(await refresh("/portal")).toMatchObject({ code: 1, stderr: expect.stringContaining("is not a catalog") });
    expect(await refresh("")).toMatchObject({ code: 1, stderr: expect.stringContaining("Refreshing is off") });
    expect(lookUpModel(groq, "fresh", project.cadetHome)).toBeDefined();
  });
});
