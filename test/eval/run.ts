// Measures how often an agent does a task: bun run eval --help
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { plural } from "../../lib/support/text.ts";
import { install } from "../bench/peers.ts";
import { startLlamaServer } from "../live/llama-server.ts";
import { runCadet } from "./cadet.ts";
import { parseOptions } from "./options.ts";
import { runPi } from "./pi.ts";
import { report } from "./report.ts";
import { checkTask, flawOf, openTask, unmetNeeds } from "./tasks.ts";

function runnable(tasks) {
  return tasks.filter((task) => {
    const missing = unmetNeeds(task);
    if (missing.length > 0) console.error(`${task.name}: not run, for lack of ${missing.join(" and ")}`);
    return missing.length === 0;
  });
}

async function verify(tasks) {
  for (const task of runnable(tasks)) {
    const flaw = await flawOf(task);
    console.log(`${task.name}: ${flaw ?? "sound"}`);
    if (flaw) process.exitCode = 1;
  }
}

function runAgent(agent, task, project, target, { define, steps, seconds }, signal) {
  if (agent === "pi") return runPi(task, project, { target, steps, seconds, signal });
  const { provider, endpoint, model, key, window, maxTokens } = target;
  project.configure({ ai: { maxTokens, providerApiKeys: { [provider]: key } } });
  const flags = Object.entries({ provider, model, "ai-endpoint": endpoint, "context-tokens": window })
    .filter(([, value]) => value)
    .map(([name, value]) => `--${name}=${value}`);
  flags.push(...define.map((setting) => `-D${setting}`));
  return runCadet(agent, task, project, { flags, steps, seconds, signal });
}

async function attempt(agent, task, target, options, signal) {
  using project = await openTask(task);
  for (const name of options.env) project.env[name] = process.env[name];
  const { ending, usage, log } = await runAgent(agent, task, project, target, options, signal);
  const diff = await Bun.$`git add -N . && git diff ${project.start}`.cwd(project.root).nothrow().text();
  const { passed, output } = await checkTask(task, project);
  for (const [extension, content] of options.out ? Object.entries({ log, diff, check: output }) : []) {
    await Bun.write(join(options.out, `${task.name}.${agent}.${extension}`), content);
  }
  const verdict = signal.aborted ? "cut short" : `${passed ? "pass" : "FAIL"}, ${ending}`;
  console.error(`${task.name}, ${agent}: ${verdict}, ${plural(usage.requests, "request")}`);
  return { task: task.name, agent, passed, ending, usage };
}

/** SmolLM2's own template drops the tools, which would leave pi with none. */
function serve({ model, window = 8192 }) {
  const template = model.includes("SmolLM2") ? ["--chat-template-file", join(import.meta.dir, "smollm2.jinja")] : [];
  // A thread that waits for a busy core holds up all the others.
  const threads = Math.max(1, availableParallelism() - 1);
  return startLlamaServer({ model, window, args: ["--temp", 0, "--threads", threads, ...template] });
}

async function evaluate(options) {
  const { tasks, agents, minutes } = options;
  if (agents.includes("pi")) await install("pi");
  await using server = options.llama ? await serve(options) : undefined;
  const served = server && { provider: "local", endpoint: server.url, model: "m", window: options.window ?? 8192 };
  const target = { ...options, key: process.env.EVAL_API_KEY, ...served };

  const stop = new AbortController();
  for (const name of ["SIGINT", "SIGTERM"]) process.once(name, () => stop.abort());
  if (minutes) setTimeout(() => stop.abort(), minutes * 60_000).unref();
  const attempts = [];
  for (const task of runnable(tasks)) {
    const round = [];
    for (const agent of agents) {
      if (!stop.signal.aborted) round.push(await attempt(agent, task, target, options, stop.signal));
    }
    // The totals compare like with like only if every agent had the same tasks.
    if (stop.signal.aborted) break;
    attempts.push(...round);
  }
  console.log(report(tasks, agents, attempts));
}

try {
  const options = parseOptions();
  await (options.verify ? verify(options.tasks) : evaluate(options));
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
