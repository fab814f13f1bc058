import { expect, test } from "bun:test";
import { mkdirSync, readFileSync, rmSync } from "node:fs";
import { openAgent } from "../../cmd/sdk.ts";
import { tempProject, until } from "../support/project.ts";
import { callCadet, callTool, httpError, say, scriptedProvider } from "../support/provider.ts";

const task = "Keep the CANARY-TASK wording, and work through the file";
const bigFile = Array.from({ length: 60_000 }, (_, line) => `line ${line} ${"x".repeat(38)}\n`).join("");
const isSummary = (body) => !body.tools;
const tiersOf = (events) => [...new Set(events.filter(({ type }) => type === "compaction").map(({ tier }) => tier))];

/** Reads a new page each step, and notes any request that is too large or has lost the task. */
function pagingModel({ steps, window, lines, summary = () => say("Notes: paging through big.txt.") }) {
  const seen = { steps: 0, problems: [], summaries: [], last: undefined };
  const provider = scriptedProvider(
    (body) => {
      const size = JSON.stringify(body).length / 4;
      if (size > window) seen.problems.push(`a request of ${size} tokens`);
      if (isSummary(body)) return summary(seen.summaries.push(body.messages.at(-1).content));
      if (body.messages.filter(({ content }) => content === task).length !== 1)
        seen.problems.push(`step ${seen.steps} lacks the task`);
      seen.last = body;
      return seen.steps++ < steps
        ? callTool("read", { path: "big.txt", offset: seen.steps * 20, limit: lines })
        : say("finished");
    },
    { keepRequests: false },
  );
  return { seen, provider, flags: ["--context-tokens", String(window), "-Dui.verbosityLevel=0"] };
}

test("500 steps of 50 KB fit a 32,000-token window, and keep the task", async () => {
  using project = tempProject({ "big.txt": bigFile });
  const { seen, provider, flags } = pagingModel({ steps: 500, window: 32_000, lines: 1000 });
  await using _ = provider;
  const { stdout, code } = await project.run([...flags, task], { provider });
  expect([stdout, code, seen.problems]).toEqual(["finished\n", 0, []]);
  expect(seen.summaries.length).toBeGreaterThan(2);
});

test("a 4,096-token window works", async () => {
  using project = tempProject({ "big.txt": bigFile });
  const { seen, provider, flags } = pagingModel({ steps: 40, window: 4096, lines: 200 });
  await using _ = provider;
  expect([(await project.run([...flags, task], { provider })).stdout, seen.problems]).toEqual(["finished\n", []]);
});

test("a million-token window is used before anything is trimmed", async () => {
  using project = tempProject({ "big.txt": bigFile });
  const { seen, provider, flags } = pagingModel({ steps: 60, window: 1_000_000, lines: 1200 });
  await using _ = provider;
  const { events } = await project.runJson([...flags, task], { provider });
  const compactions = events.filter(({ type }) => type === "compaction");
  expect(compactions).toMatchObject([{ tier: "trim" }]);
  expect(compactions[0].tokensBefore).toBeGreaterThan(750_000);
  expect([seen.summaries, seen.problems]).toEqual([[], []]);
});

test("a summary folds into the earlier one, and comes with the todos, the files in hand and a readable archive", async () => {
  using project = tempProject({ "big.txt": bigFile, "small.ts": "export const kept = 1;\n" });
  await using opening = scriptedProvider([callCadet("todowrite add remember the milk"), say("ok")]);
  await project.run(["an earlier request"], { provider: opening });
  const { seen, provider, flags } = pagingModel({
    steps: 90,
    window: 8000,
    lines: 12,
    summary: (count) => say(`NOTES-${count}`),
  });
  await using _ = provider;
  const { events } = await project.runJson([...flags, "-c", task], { provider });

  expect([tiersOf(events), seen.problems]).toEqual([expect.arrayContaining(["summary"]), []]);
  expect(seen.summaries[1]).toMatch(/<earlier-notes>[^<]*NOTES-1/);
  const text = seen.last.messages.map(({ content }) => content).join("\n");
  expect(text.match(/NOTES-\d+/g)).toHaveLength(1);
  expect(text).toContain("remember the milk");
  expect(text).toContain("working in big.txt");
  const archive = /turns are in (\S+)\. /.exec(text)[1];
  expect(readFileSync(archive, "utf8").match(/\tline 25 /g)).toHaveLength(1);

  await using reader = scriptedProvider([
    callTool("grep", { pattern: "an earlier request", path: archive }),
    say("ok"),
  ]);
  await project.run(["-c", "look it up"], { provider: reader });
  expect(reader.lastToolResult()).toMatch(/\d+.an earlier request/);
});

test.each([
  ["fails", () => httpError(400)],
  ["is no shorter", () => say("waffle ".repeat(5000))],
])("when the summary %s, the middle is dropped", async (_name, summary) => {
  using project = tempProject({ "big.txt": bigFile });
  const { seen, provider, flags } = pagingModel({ steps: 60, window: 8000, lines: 8, summary });
  await using _ = provider;
  const { events, result } = await project.runJson([...flags, task], { provider });
  expect([result.status, seen.problems]).toEqual(["done", []]);
  expect(tiersOf(events).filter((tier) => tier !== "trim")).toEqual(["drop"]);
  expect(seen.last.messages[1].content).toBe(task);
  expect(JSON.stringify(seen.last)).toContain("omitted here");
});

test("a provider's overflow error compacts and retries, unless --no-compact", async () => {
  using project = tempProject({ "big.txt": bigFile });
  let steps = 0;
  await using provider = scriptedProvider((body) => {
    if (JSON.stringify(body).length > 60_000)
      return httpError(400, "This model's maximum context length is 15000 tokens");
    if (isSummary(body)) return say("notes");
    return ++steps % 20 ? callTool("read", { path: "big.txt", offset: steps * 200, limit: 150 }) : say("finished");
  });
  expect((await project.run([task], { provider })).stdout).toBe("finished\n");
  expect(await project.run(["--no-compact", task], { provider })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("context length"),
  });
});

test("`compact now` summarises the saved conversation, and the other verbs save their settings", async () => {
  using project = tempProject();
  await using provider = scriptedProvider((body) => say(isSummary(body) ? "THE NOTES" : "long answer ".repeat(300)));
  for (const args of [[], ["-c"], ["-c"]]) await project.run([...args, "a question"], { provider });
  expect((await project.run(["compact", "now"], { provider })).stderr).toContain("Summarised");
  await project.run(["-c", "and now"], { provider });
  expect(provider.requests.at(-1).messages[1].content).toContain("THE NOTES");

  for (const args of [["off"], ["trigger", "0.9"], ["target", "0.5"], ["keep-head", "8"], ["keep-tail", "12"]])
    await project.run(["compact", ...args]);
  expect((await project.run(["compact", "target", "0.95"])).stderr).toContain("must be below the trigger");
  const { data } = (await project.runJson(["compact", "status"], { provider })).result;
  expect(data).toMatchObject({ enabled: false, trigger: 0.9, target: 0.5, keepHead: 8, keepTail: 12 });
  expect(data.budget).toBeWithin(80_000, 90_000);
});

/** One process's conversation with a hosted model, whose summaries are made in the background. */
const hostedAgent = (project, provider) =>
  openAgent({
    cwd: project.root,
    configDir: project.cadetHome,
    endpoint: provider.url,
    apiKey: "key-for-the-scripted-provider",
    settings: { "ai.provider": "groq", "ai.model": "m", "ai.contextTokens": 20_000, "ai.catalogUrl": "" },
  });
const answerOf = (tokens) => say("word".repeat(tokens));

async function tiersIn(run) {
  return tiersOf(await Array.fromAsync(run));
}

test("a hosted model's summary is made while work goes on, and a later task uses it", async () => {
  using project = tempProject();
  const notes = Promise.withResolvers();
  await using provider = scriptedProvider((body) => (isSummary(body) ? notes.promise : answerOf(1500)));
  await using agent = await hostedAgent(project, provider);
  for (let turn = 0; turn < 10; turn++) expect(await tiersIn(agent.run(`question ${turn}`))).toEqual([]);
  await until(() => provider.requests.some(isSummary));
  notes.resolve(say("THE NOTES"));
  await until(async () => (await tiersIn(agent.run("another question"))).includes("summary"));
  expect(provider.requests.filter(isSummary)).toHaveLength(1);
  expect(provider.requests.at(-1).messages[1].content).toContain("THE NOTES");
});

test("a summary that was interrupted is made again, and no turn is dropped for it", async () => {
  using project = tempProject();
  const interrupt = new AbortController();
  await using provider = scriptedProvider((body) => {
    if (!isSummary(body)) return answerOf(1500);
    if (provider.requests.filter(isSummary).length > 1) return say("THE NOTES");
    interrupt.abort();
    return new Promise(() => {});
  });
  await using agent = await hostedAgent(project, provider);
  for (let turn = 0; turn < 6; turn++) await agent.run(`question ${turn}`).result;
  expect((await agent.command("compact now", { signal: interrupt.signal }).result).status).toBe("stopped");
  expect(await tiersIn(agent.command("compact now"))).toEqual(["summary"]);
});

test("turns that came after a background summary began are summarised too, not dropped", async () => {
  using project = tempProject();
  const notes = Promise.withResolvers();
  await using provider = scriptedProvider(async (body) => {
    if (isSummary(body)) return notes.promise.then(() => say("THE NOTES"));
    return answerOf(body.messages.at(-1).content === "at length" ? 9000 : 1500);
  });
  await using agent = await hostedAgent(project, provider);
  for (let turn = 0; turn < 9; turn++) await agent.run(`question ${turn}`).result;
  await agent.run("at length").result;
  notes.resolve();
  expect(await tiersIn(agent.run("and now"))).toEqual(["summary"]);
});

test("compaction survives a file in hand becoming a folder, and lets no write over what the user changed", async () => {
  using project = tempProject({ "mine.txt": "old\n", gone: "a file\n" });
  let steps = 0;
  await using provider = scriptedProvider((body) => {
    if (isSummary(body)) return say("notes");
    if (++steps <= 2) return callTool("read", { path: ["mine.txt", "gone"][steps - 1] });
    if (steps === 3) {
      project.write("mine.txt", "the user's work\n");
      rmSync(project.path("gone"));
      mkdirSync(project.path("gone"));
    }
    if (steps < 12) return { ...callTool("glob", { pattern: `*${steps}` }), text: "word".repeat(700) };
    return steps === 12 ? callTool("write", { path: "mine.txt", content: "old, and more\n" }) : say("finished");
  });
  const { events, result } = await project.runJson(["-y", "--context-tokens", "8000", task], { provider });
  expect([result.text, tiersOf(events)]).toEqual(["finished", ["summary"]]);
  expect(project.read("mine.txt")).toBe("the user's work\n");
});

test("a result that the model has not seen is not trimmed because a notice follows it", async () => {
  using project = tempProject({ "big.txt": bigFile });
  await using provider = scriptedProvider(({ messages }) =>
    messages.length < 10 ? callTool("read", { path: "big.txt", offset: messages.length * 1000 }) : say("finished"),
  );
  const { events } = await project.runJson(["--context-tokens", "32000", "delegate", "-m", "5", task], { provider });
  expect([tiersOf(events), provider.lastMessage()]).toEqual([["trim"], expect.stringContaining("last step")]);
  expect(provider.lastToolResult()).not.toContain("trimmed");
});

test.each([
  ["input in a script of three bytes a character", "漢字の行です\n".repeat(1400), []],
  ["a call that is itself too long", undefined, [callTool("write", { path: "a", content: "text\n".repeat(5000) })]],
])("no request exceeds the window for %s", async (_name, stdin, replies) => {
  using project = tempProject();
  await using provider = scriptedProvider((body) => (!isSummary(body) && replies.shift()) || say("finished"));
  expect((await project.run(["-y", "--context-tokens", "8000", task], { provider, stdin })).code).toBe(0);
  expect(Math.max(...provider.requests.map((body) => Buffer.byteLength(JSON.stringify(body)) / 4))).toBeLessThan(8000);
});
