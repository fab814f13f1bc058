// The relay's background process. `relay start` runs it with its options as one JSON argument.
import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type } from "arktype";
import { Hono } from "hono";
import { plural } from "../../lib/support/text.ts";
import { call, chatStream } from "../support/provider.ts";
import { runCadet } from "./cadet.ts";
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
const stopping = new AbortController();
const idleTimer = setTimeout(() => stopping.abort(), idle * 1000);

function publish(name, content) {
  writeFileSync(join(dir, `${name}.part`), content);
  renameSync(join(dir, `${name}.part`), join(dir, name));
}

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
    lastAnswered = request.body;
    request.resolve(chatStream({ text: reply.text, calls: reply.calls?.map(({ name, input }) => call(name, input)) }));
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

async function playTask() {
  const [task] = loadTasks([taskName]);
  using project = openTask(task);
  const provider = ["--provider=local", `--ai-endpoint=${url}`, "--model=relay", "--context-tokens=200000"];
  const flags = [...provider, `-Dai.completionTimeoutSeconds=${idle}`];
  const run = await runCadet(mode, task, project, { flags, steps, seconds: 86_400, signal: stopping.signal });
  const { passed, output } = await checkTask(task, project);
  publish("cadet.jsonl", run.log);
  publish("check.txt", output);
  const ending = stopping.signal.aborted ? "stopped" : run.ending;
  return `${task.name} under ${mode} (${ending}): the hidden check ${passed ? "PASSED" : "FAILED"}.`;
}

const verdict = await (taskName
  ? playTask().catch((error) => `The relay failed: ${error.message}`)
  : new Promise((resolve) => stopping.signal.addEventListener("abort", () => resolve("The relay stopped."))));
publish("ending", `The run has ended after ${plural(count, "request")}. ${verdict}`);
process.exit(0);
