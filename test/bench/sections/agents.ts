// cadet beside its peers: a headless task that only reads, the full-screen shell, and the binary's size.
import { statSync } from "node:fs";
import { cadet, peers } from "../agents.ts";
import { compareTasks, memoryMb, readingCommands, takeTurns } from "../measure.ts";
import { options } from "../options.ts";
import { places, surroundings } from "../places.ts";
import { scriptedProvider } from "../provider.ts";
import { printAgainstPeers } from "../table.ts";
import { onTerminal } from "../terminal.ts";

const agents = [cadet, ...peers];
const settleMs = 5000;
const idleMs = 5000;

/** opencode snapshots the whole project at each step. In a large tree that is so slow that it does real work only. */
const contestantsIn = ({ isLarge }) => agents.filter(({ name }) => !isLarge || name !== "opencode");

const measured = new Map();

/** Every agent's figures for a task. They are measured once, as other sections use them as yardsticks. */
export function taskFigures(place, steps, runners = contestantsIn(place)) {
  const key = `${steps} ${place.root}`;
  if (!measured.has(key)) measured.set(key, compareTasks(runners, place, readingCommands(place, steps)));
  return measured.get(key);
}

export async function task() {
  for (const place of places) {
    const short = await taskFigures(place, 30);
    // The slowest peers need half a minute for the long task, so they are left out unless given patience.
    const isQuick = ({ name }) => name === "cadet" || short[name]?.stepMs * 300 < 2 * options.patienceMs;
    const long = place.isLarge ? {} : await taskFigures(place, 300, agents.filter(isQuick));
    printAgainstPeers(`A headless task (${place.name})`, [
      ["Launch to first request", short, "firstMs", " ms", { times: 1 / 5 }],
      ["One read-only shell step", short, "stepMs", " ms"],
      ["Whole task of 30 steps", short, "ms", " ms", { times: 1 / 5 }],
      ["Whole task of 300 steps", long, "ms", " ms", { times: 1 / 4 }],
      ["Peak memory, 30 steps", short, "peakMb", " MB", { times: 1 / 2 }],
      ["First request's size", short, "firstKb", " KB", { under: 8 }],
    ]);
  }
}

export async function inShell(agent, place, use, script = {}) {
  await using provider = scriptedProvider(agent.protocol, [], script);
  const argv = [...agent.program(provider.url), ...agent.shell];
  await using terminal = onTerminal(argv, surroundings(agent, place, provider.url));
  return await use(await terminal.typingShows(), terminal);
}

/** The shells idle side by side, which saves time and changes neither figure. */
async function idleFigures(place, idlers) {
  const idle = (agent) =>
    inShell(agent, place, async (_launchMs, terminal) => {
      await Bun.sleep(settleMs);
      const before = terminal.cpuMs();
      await Bun.sleep(idleMs);
      const cpu = (100 * (terminal.cpuMs() - before)) / idleMs;
      const { pid } = terminal.child;
      return [agent.name, { cpu, mb: memoryMb(pid, "VmRSS"), ownMb: memoryMb(pid, "RssAnon") }];
    });
  return Object.fromEntries(await Promise.all(idlers.map(idle)));
}

export async function shell() {
  for (const place of places) {
    const launch = await takeTurns(contestantsIn(place), (agent) => inShell(agent, place, (ms) => ({ ms })));
    const started = agents.filter(({ name }) => launch[name]);
    const idle = await idleFigures(place, started);
    printAgainstPeers(`The shell (${place.name})`, [
      ["Launch until typing shows", launch, "ms", " ms", { times: 1 / 1.2 }],
      ["Idle memory", idle, "mb", " MB", { times: 1 / 2 }],
      // The rest is mapped from files, and moves by several megabytes with the state of the kernel's cache.
      ["The part of it that is no file's", idle, "ownMb", " MB"],
      ["Idle CPU", idle, "cpu", "%", { under: 1 }],
    ]);
  }
}

export function size() {
  // pi is a script that needs Node, so it has no binary to compare.
  const compiled = agents.filter(({ name }) => name !== "pi");
  const sizes = compiled.map(({ name, program }) => [name, { mb: statSync(program("")[0]).size / 1e6 }]);
  printAgainstPeers("The binary", [["Size", Object.fromEntries(sizes), "mb", " MB", { times: 2 / 3 }]]);
}
