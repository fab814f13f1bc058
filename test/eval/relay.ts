import { existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { install } from "../bench/peers.ts";
import { until } from "../support/project.ts";
import { loadTasks, unmetNeeds } from "./tasks.ts";

const usage = `A Chat Completions provider on loopback, for playing the model from a shell.

  relay start <dir>     Serve in the background, and print the address
      --task <name>     Also have an agent do this task against it, and print the first request
      --mode <agent>    cadet's chat (the default) or agent, or pi
      --steps <n>       Most requests for the task (40)
      --idle <seconds>  Stop after this long with no reply (900)
  relay next <dir>      Wait for the next request, and print what is new in it
  relay reply <dir>     Answer it from standard input, then print the next request or the verdict:
                        {"text": "...", "calls": [{"name": "...", "input": {...}}]}
  relay stop <dir>      End the run now
  relay tasks           List the tasks' names`;

const stored = (dir, name) => (existsSync(join(dir, name)) ? readFileSync(join(dir, name), "utf8") : undefined);

/** The relay's answer, or nothing if it has gone. */
async function ask(dir, path, body = undefined) {
  const address = stored(dir, "address");
  if (!address) throw new Error(`No relay was started in ${dir}. Run \`relay start\` first.`);
  if (stored(dir, "ending")) return;
  const method = body === undefined ? "GET" : "POST";
  const answer = await fetch(new URL(path, address), { method, body, proxy: false })
    .then(async (response) => ({ ok: response.ok, text: await response.text() }))
    .catch(() => undefined);
  if (answer?.ok === false) throw new Error(answer.text);
  return answer?.text;
}

async function next(dir) {
  for (; ; await Bun.sleep(100)) {
    const request = await ask(dir, "/next");
    if (request) return request;
    if (request === undefined) return stored(dir, "ending") ?? "The relay was killed. Start it again.";
  }
}

async function start(dir, { task, mode, ...limits }) {
  const [steps, idle] = [limits.steps, limits.idle].map(Number);
  if (!(steps > 0 && idle > 0)) throw new Error("--steps and --idle take a number above 0.");
  if (!["chat", "agent", "pi"].includes(mode)) throw new Error("--mode is chat, agent or pi.");
  if (mode === "pi") await install("pi");
  const missing = task ? unmetNeeds(loadTasks([task])[0]) : [];
  if (missing.length > 0) throw new Error(`${task} needs ${missing.join(" and ")}.`);
  if (stored(dir, "address") && (await ask(dir, "/next")) !== undefined) {
    throw new Error(`A relay is running in ${dir}. Stop it, or choose another folder.`);
  }
  mkdirSync(dir, { recursive: true });
  for (const name of ["address", "ending", "transcript.txt"]) rmSync(join(dir, name), { force: true });
  const options = JSON.stringify({ dir, task, mode, steps, idle });
  Bun.spawn([process.execPath, join(import.meta.dir, "relay-server.ts"), options], {
    stdio: ["ignore", "ignore", Bun.file(join(dir, "relay.log"))],
    detached: true,
  }).unref();
  const address = await until(
    () => stored(dir, "address"),
    () => `the relay: ${stored(dir, "relay.log")}`,
  );
  return task ? next(dir) : address;
}

async function reply(dir) {
  await ask(dir, "/reply", await Bun.stdin.text());
  return next(dir);
}

async function stop(dir) {
  await ask(dir, "/stop", "");
  return until(() => stored(dir, "ending"));
}

try {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      task: { type: "string" },
      mode: { type: "string", default: "chat" },
      steps: { type: "string", default: "40" },
      idle: { type: "string", default: "900" },
    },
  });
  const [verb, dir] = positionals;
  const action = new Map(Object.entries({ start, next, reply, stop })).get(verb);
  if (verb === "tasks") for (const { name } of loadTasks()) console.log(name);
  else if (action && dir) console.log(await action(resolve(dir), values));
  else throw new Error(usage);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
