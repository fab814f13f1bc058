// The relay's background process. `relay start` runs it with its options as one JSON argument.
import { appendFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type } from "arktype";
import { Hono } from "hono";
import { formatCount, plural } from "../../lib/support/text.ts";
import { call, chatStream } from "../support/provider.ts";
import { runCadet } from "./cadet.ts";
import { runPi } from "./pi.ts";
import { showRequest } from "./relay-view.ts";
import { checkTask, loadTasks, openTask } from "./tasks.ts";

const { dir, task: taskName, mode, idle, steps } = JSON.parse(process.argv[2]);

const Reply = type("string.json.parse").to({
  "text?": "string",
  "calls?": type({ name: "string", input: "object | string" }).array(),
  "+": "reject",
});

const waiting = [];
let count = 0;
let lastAnswered = null;
const tokens = { sent: 0, received: 0 };
const stopping = new AbortController();
const idleTimer = setTimeout(() => stopping.abort(), idle * 1000);

function publish(name, content) {
  writeFileSync(join(dir, `${name}.part`), content);
  renameSync(join(dir, `${name}.part`), join(dir, name));
}

/** No model is there to count tokens, so every agent gets the same estimate: four characters of JSON each. */
const tokensIn = (value) => Math.ceil(JSON.stringify(value).length / 4);

const app = new Hono()
  .post("/v1/chat/completions", async (context) => {
    const body = await context.req.json();
    const { promise, resolve } = Promise.withResolvers();
    const request = { number: ++count, body, resolve };
    waiting.push(request);
    context.req.raw.signal.addEventListener("abort", () => {
      if (waiting.includes(request)) waiting.splice(waiting.indexOf(request), 1);
    });
    return promise;
  })
  .get("/next", (context) => {
    const [request] = waiting;
    return context.text(request ? showRequest(request.number, request.body, lastAnswered) : "");
  })
  .post("/reply", async (context) => {
    idleTimer.refresh();
    const reply = Reply(await context.req.text());
    if (reply instanceof type.errors) return context.text(`The reply was not sent: ${reply.summary}`, 400);
    const request = waiting.shift();
    if (!request) return context.text("The reply was not sent: no request is waiting. Run `relay next`.", 409);
    const shown = showRequest(request.number, request.body, lastAnswered);
    appendFileSync(join(dir, "transcript.txt"), `${shown}\n\n--- reply ---\n${JSON.stringify(reply)}\n\n`);
    lastAnswered = request.body;
    const { messages, tools } = request.body;
    const usage = { prompt_tokens: tokensIn({ messages, tools }), completion_tokens: tokensIn(reply) };
    tokens.sent += usage.prompt_tokens;
    tokens.received += usage.completion_tokens;
    const calls = reply.calls?.map(({ name, input }) => call(name, input));
    request.resolve(chatStream({ text: reply.text, calls, usage }));
    return context.text("");
  })
  .post("/stop", (context) => {
    idleTimer.close();
    setTimeout(() => stopping.abort());
    return context.text("");
  });

const server = Bun.serve({ hostname: "127.0.0.1", port: 0, idleTimeout: 0, fetch: app.fetch });
const url = `http://127.0.0.1:${server.port}/v1`;
publish("address", url);

function runAgent(task, project) {
  const limits = { steps, seconds: 86_400, signal: stopping.signal };
  const target = { provider: "local", endpoint: url, model: "relay", window: 200_000 };
  if (mode === "pi") return runPi(task, project, { target, ...limits });
  const provider = ["--provider=local", `--ai-endpoint=${url}`, "--model=relay", "--context-tokens=200000"];
  const flags = [...provider, `-Dai.completionTimeoutSeconds=${idle}`];
  return runCadet(mode, task, project, { flags, ...limits });
}

async function playTask() {
  const [task] = loadTasks([taskName]);
  using project = await openTask(task);
  const run = await runAgent(task, project);
  const { passed, output } = await checkTask(task, project);
  publish("events.jsonl", run.log);
  publish("check.txt", output);
  const ending = stopping.signal.aborted ? "stopped" : run.ending;
  return `${task.name} under ${mode} (${ending}): the hidden check ${passed ? "PASSED" : "FAILED"}.`;
}

const verdict = await (taskName
  ? playTask().catch((error) => `The relay failed: ${error.message}`)
  : new Promise((resolve) => stopping.signal.addEventListener("abort", () => resolve("The relay stopped."))));
const spent = `${formatCount(tokens.sent)} tokens in and ${formatCount(tokens.received)} out`;
publish("ending", `The run has ended after ${plural(count, "request")}, with about ${spent}. ${verdict}`);
process.exit(0);
