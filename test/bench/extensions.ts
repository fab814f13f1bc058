import { join } from "node:path";
import { tempProject } from "../support/project.ts";
import { say, scriptedProvider } from "../support/provider.ts";

// Time from launch to the first request, with and without ten MCP servers and 50 skills.
// Run with: CADET_TEST_BINARY=dist/cadet bun test/bench/extensions.ts [runs] [scale]
const [runs = 60, scale = 1] = process.argv.slice(2).map(Number);

const stub = join(import.meta.dir, "../extensions/stub-server.ts");
const numbered = (count, entry) =>
  Object.fromEntries(Array.from({ length: count * scale }, (_, index) => entry(index)));
const servers = numbered(10, (index) => [
  `server${index}`,
  { command: process.execPath, args: [stub, "10"], env: { N: `${index}` } },
]);
const skills = numbered(50, (index) => [
  `.claude/skills/skill-${index}/SKILL.md`,
  `---\nname: skill-${index}\ndescription: ${"Use when this kind of work comes up. ".repeat(5)}\n---\n${"A step to follow.\n".repeat(250)}`,
]);

using bare = tempProject({}, { git: true });
using extended = tempProject({ ...skills, ".mcp.json": JSON.stringify({ mcpServers: servers }) }, { git: true });
await extended.run(["trust", "-f"]);
await extended.run(["mcp", "list"]);

let arrived = 0;
let offered = 0;
let bytes = { all: 0, tools: 0 };
await using provider = scriptedProvider(
  (body) => {
    const { tools } = body;
    arrived = performance.now();
    offered = tools.filter((tool) => tool.function.name.startsWith("mcp__")).length;
    bytes = { all: JSON.stringify(body).length, tools: JSON.stringify(tools).length };
    return say("ok");
  },
  { keepRequests: false },
);

async function measure(project) {
  const started = performance.now();
  const child = project.spawn(["hello there"], { provider });
  if ((await child.exited) !== 0) throw new Error(await child.stderr.text());
  return { bytes, wall: arrived - started, cpu: Number(child.resourceUsage().cpuTime.total) / 1000 };
}

// The two take turns, so that a change in the machine's load falls on both.
const samples = [];
for (let run = 0; run <= runs; run++) samples.push([await measure(bare), await measure(extended)]);

console.log(
  `${10 * scale} servers (${offered} tools in the request) and ${50 * scale} skills; medians of ${runs} runs`,
);
for (const [label, key] of [
  ["Launch to first request", "wall"],
  ["CPU time of the whole run", "cpu"],
]) {
  const median = (side) =>
    samples
      .slice(1)
      .map((pair) => pair[side][key])
      .sort((a, b) => a - b)[runs >> 1];
  const [without, withThem] = [median(0), median(1)];
  console.log(
    `${label}: ${without.toFixed(1)} ms, with them ${withThem.toFixed(1)} ms (+${((withThem / without - 1) * 100).toFixed(0)}%)`,
  );
}
const [before, after] = samples[1].map((sample) => sample.bytes);
console.log(
  `Size of the first request: ${before.all} bytes, with them ${after.all} (the servers' tools: ${after.tools - before.tools})`,
);
