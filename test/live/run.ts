// Runs the cadet binary against a real llama-server: bun run test:live [Hugging Face name, or a .gguf file]
import { join, resolve } from "node:path";
import { columns, headline } from "../../lib/support/text.ts";
import { finished, sourceRoot, tempProject } from "../support/project.ts";
import { defaultModel, startLlamaServer } from "./llama-server.ts";

const model = process.argv[2] ?? defaultModel;

const protocol = (name) => `-Dai.providerOptions=${JSON.stringify({ local: { protocol: name } })}`;
const routes = {
  "Chat Completions": protocol("chat"),
  Responses: protocol("responses"),
  Messages: protocol("messages"),
  "/completion": "--chat-template=chatml",
};

async function binary() {
  if (process.env.CADET_TEST_BINARY) return resolve(process.env.CADET_TEST_BINARY);
  await Bun.$`${process.execPath} run build --quick`.cwd(sourceRoot).quiet();
  return join(sourceRoot, "dist/cadet");
}

const cadet = await binary();
await using server = await startLlamaServer({ model });

/** The model may be tiny and say anything, so it may only read, and only for one step. */
async function eventsOf(route, task) {
  using project = tempProject({ "notes.txt": "The password is marzipan.\n" });
  const flags = ["--provider=local", `--ai-endpoint=${server.url}`, route, "--json", "--max-steps=1"];
  const settings = ["-Dai.maxTokens=80", "-Dai.temperature=0", "-Dai.maxAttempts=1"];
  const child = Bun.spawn([cadet, ...flags, ...settings, task], {
    cwd: project.root,
    env: project.env,
    stderr: "pipe",
    detached: true,
  });
  const events = Bun.JSONL.parse((await finished(child)).stdout);
  return (type) => events.filter((event) => event.type === type);
}

const rows = [["Route", "Exchange", "Tokens in/out", "Tool call", "First words"]];
for (const [name, route] of Object.entries(routes)) {
  const exchange = await eventsOf(route, "What is the capital of France? Answer in one sentence, without tools.");
  const deltas = exchange("text_delta").map(({ text }) => text);
  const usage = exchange("request_end")[0]?.usage;
  const streamed = deltas.length > 1 && usage?.estimated === false && usage.outputTokens > 0;
  if (!streamed) process.exitCode = 1;
  const task = await eventsOf(route, 'Use a <tool_call> block to call the read tool with the path "notes.txt".');
  const hasRead = task("step_end").some(({ ok, text }) => ok && text.includes("marzipan"));
  rows.push([
    name,
    streamed ? `streamed, ${exchange("result")[0].status}` : "FAILED",
    `${usage?.inputTokens}/${usage?.outputTokens}`,
    hasRead ? "read the file" : task("step_end").length > 0 ? "made a wrong one" : "made none",
    headline(streamed ? deltas.join("") : (exchange("result")[0]?.text ?? "no result"), streamed ? 40 : 200),
  ]);
}
console.log(`${model}\n${columns(rows)}`);
