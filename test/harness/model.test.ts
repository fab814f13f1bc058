import { afterAll, expect, test } from "bun:test";
import * as fc from "fast-check";
import { suggestRule } from "../../lib/harness/advice.ts";
import { judge, unboundedGlob } from "../../lib/harness/world-model/judge.ts";
import { noModel, predict, revise } from "../../lib/harness/world-model/rules.ts";
import { createSandbox } from "../../lib/harness/world-model/sandbox.ts";

const sandbox = createSandbox(new AbortController().signal);
afterAll(() => sandbox.close());

const action = { tool: "bash", command: "npm test", input: {}, paths: [], applies: true, irreversible: false };
const files = (path) => (path === "gone" ? { unavailable: "swept" } : { text: { a: "alpha" }[path] });
const ruleWith = (body) => `\nrule("r", { on: "bash" }, (a, before) => {\n${body}\n});`;
const answering = (name, where, ok) => `rule("${name}", ${where}, () => ({ ok: ${ok}, changed: [] }));`;

async function build(...sources) {
  let model = noModel;
  for (const source of sources) model = await revise(sandbox, model, source);
  return model;
}

const forecast = async (...sources) => predict(sandbox, await build(...sources), action, files);

test.each([
  ["loops", "while (true) {}", /Rule "r" failed at line [23]: it ran too long/],
  ["loops and catches", "for (;;) try { for (;;); } catch {}", /at line [23]: it ran too long/],
  ["backtracks", '/(a+)+$/.test("a".repeat(50) + "b")', /at line 3: it ran too long/],
  ["exhausts memory", "const all = []; for (;;) all.push(new Uint8Array(1e7));", /at line 3: out of memory/],
  ["recurses", "const f = () => f() + 1; f();", /at line 3: stack overflow/],
  ["nests too deep", 'JSON.parse("[".repeat(1e6))', /failed.*stack/i],
  ["throws", 'throw new Error("no idea");', /Rule "r" failed at line 3: no idea\n {2}throw new/],
  ["is not JavaScript", "return {{;", /The model failed at line 3/],
  ...["require", "process", "fetch", "Bun", "Date", "setTimeout", "std"].map((name) => [
    `reaches for ${name}`,
    `${name}.x`,
    new RegExp(`at line 3: '${name}' is not defined`),
  ]),
  ["reaches through a constructor", 'before.text.constructor("return process")()', /'process' is not defined/],
  ["wants chance", "Math.random()", /at line 3: not a function/],
  ["keeps state in a global", "globalThis.count = 1", /at line 3: .*not extensible/],
  ["keeps state in a prototype", "Array.prototype.count = 1", /at line 3: .*not extensible/],
  ["returns nothing", "", /at line 2: ok must be true, false or "unknown"/],
  ["leaves changed out", "return { ok: true };", /at line 2: changed must be a list/],
  ["reads without end", "for (let i = 0; ; i++) before.text(String(i));", /at most 100 files/],
])("a rule that %s is stopped, and the agent is told where", async (_what, body, message) => {
  await expect(forecast(ruleWith(body))).rejects.toThrow(message);
});

test.each([
  ["const a = 1;", /calls neither rule/],
  ['remove("absent")', /no rule "absent"/],
  ['rule("r", () => ({}))', /line 1: write rule\(/],
  ['rule("r", { tool: "bash" }, () => ({}))', /has only "on"/],
  ["for (let i = 0; i < 201; i++) rule(String(i), {}, () => ({}))", /at most 200 rules/],
])("the source %s is rejected", async (source, message) => {
  await expect(build(source)).rejects.toThrow(message);
});

test("the newest matching rule wins, a name replaces its rule, and remove uncovers an older one", async () => {
  const [general, specific] = [
    answering("general", "{}", true),
    answering("specific", '{ on: "bash", match: /test/g }', false),
  ];
  const winner = async (...sources) => (await forecast(...sources)).rule?.name;
  expect(await winner(general, specific)).toBe("specific");
  expect(await winner(`${specific}\n${general}`)).toBe("general");
  expect(await winner(general, specific, answering("specific", '{ match: "other" }', false))).toBe("general");
  expect(await winner(general, specific, 'remove("specific")')).toBe("general");
  expect(await winner(answering("edits", '{ on: ["edit"] }', true))).toBeUndefined();
});

test("a rule has no memory from one prediction to the next", async () => {
  const model = await build(`let calls = 0; ${answering("r", "{}", "++calls === 1")}`);
  for (const _ of [1, 2]) expect((await predict(sandbox, model, action, files)).prediction.ok).toBe(true);
});

test("a rule reads the workspace, and cannot hide that a file was unavailable", async () => {
  const reads =
    'return { ok: before.exists("a") && !before.exists("b"), changed: [before.text("a") + before.text("b")], output: /ok/i };';
  expect((await forecast(ruleWith(reads))).prediction).toEqual({
    ok: true,
    changed: ["alpha"],
    output: { source: "ok", flags: "i" },
  });
  const hides = 'try { before.text("gone"); } catch {} return { ok: true, changed: [] };';
  expect(await forecast(ruleWith(hides))).toEqual({ kind: "unavailable", why: "swept" });
});

test("the suggested rule for any command is valid, and matches it", async () => {
  const deeds = fc.record({
    tool: fc.constantFrom("bash", "job", "commit"),
    command: fc.string({ unit: "binary", maxLength: 90, size: "max" }),
    irreversible: fc.boolean(),
  });
  await fc.assert(
    fc.asyncProperty(deeds, async (given) => {
      const deed = { ...action, ...given };
      expect((await predict(sandbox, await build(suggestRule(deed)), deed, files)).kind).toBe("predicted");
    }),
    { seed: 7, numRuns: 200 },
  );
});

test.each(["**", "**/*", "./**", "{**,a}", "**/*.*", "*/**", "!nothing", "[a-z]*/**"])(
  "the glob %s is no bound",
  (glob) => {
    expect(unboundedGlob({ ok: true, changed: ["src/**", "**/*.ts", glob] }, action)).toBe(glob);
  },
);

test.each([
  [{ ok: true, changed: ["src/**", "app/[id].tsx"] }, ["src/a/b.ts", "app/[id].tsx"], "held"],
  [{ ok: true, changed: ["./src/"] }, ["src/a.ts"], "held"],
  [{ ok: true, changed: ["src"] }, ["srcs/a.ts"], "mismatch"],
  [{ ok: true, changed: [], output: "passed" }, [], "held"],
  [{ ok: true, changed: [], output: { source: "^\\d+ failed", flags: "" } }, [], "mismatch"],
  [{ ok: "unknown", changed: [] }, [], "unknown"],
  [{ ok: "unknown", changed: [] }, ["a"], "mismatch"],
  [{ ok: false, changed: "unknown" }, ["a"], "mismatch"],
  [{ ok: true, changed: [] }, undefined, "unchecked"],
])("%j against a success that changed %j is %s", (prediction, changed, verdict) => {
  expect(judge("r", prediction, { ok: true, changed, output: "3 passed" }).verdict).toBe(verdict);
});
