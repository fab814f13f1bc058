import { closeSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { cadet } from "./agents.ts";
import { options } from "./options.ts";
import { readableFiles, scratch, surroundings } from "./places.ts";
import { answer, scriptedProvider } from "./provider.ts";

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/**
 * Measures each contestant in turn, round after round, and gives the medians of its figures by its name.
 * `warmUp` is the run that is discarded. A contestant that fails is reported and left out, and the benchmark fails.
 */
export async function takeTurns(contestants, measure, { warmUp = measure, runs = options.runs } = {}) {
  const entries = contestants.map((contestant) => ({ contestant, samples: [], spentMs: 0, failed: false }));
  for (let round = 0; round <= runs; round++) {
    for (const entry of entries.filter(({ failed, spentMs }) => !failed && spentMs < options.patienceMs)) {
      const start = performance.now();
      try {
        if (round === 0) await warmUp(entry.contestant);
        else entry.samples.push(await measure(entry.contestant));
      } catch (error) {
        console.error(`${entry.contestant.name} failed: ${error.message}`);
        entry.failed = true;
        process.exitCode = 1;
      }
      if (round > 0) entry.spentMs += performance.now() - start;
    }
  }
  const medians = (samples) =>
    Object.fromEntries(
      Object.keys(samples[0])
        .filter((key) => typeof samples[0][key] === "number")
        .map((key) => [key, median(samples.map((sample) => sample[key]))]),
    );
  return Object.fromEntries(
    entries.filter(({ failed }) => !failed).map(({ contestant, samples }) => [contestant.name, medians(samples)]),
  );
}

export const memoryMb = (pid, field) =>
  Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) / 1024;

let runCount = 0;

/** Runs a program to its end. It must succeed, and print `expect`. */
export async function timed(argv, where, { stdin = undefined, expect = "", onStart = (_child) => {} } = {}) {
  // Progress goes to a file. Reading it here would hold up the provider, which shares this thread.
  const progress = join(scratch, `stderr-${++runCount}`);
  const stderr = openSync(progress, "w");
  const startedAt = performance.now();
  const child = Bun.spawn(argv, { ...where, stdin, stderr, detached: true, timeout: 300_000 });
  onStart(child);
  const [stdout, code] = await Promise.all([child.stdout.text(), child.exited]);
  const ms = performance.now() - startedAt;
  closeSync(stderr);
  if (code !== 0) throw new Error(`exit code ${code}: ${(readFileSync(progress, "utf8") || stdout).slice(-600)}`);
  if (!stdout.includes(expect)) throw new Error(`"${expect}" is not in its output: ${stdout.slice(-600)}`);
  return { startedAt, ms, cpuMs: Number(child.resourceUsage().cpuTime.total) / 1000, stdout };
}

/** As `timed`, with the peak memory. The kernel's figure for a child of this process would count this process too. */
export async function weighed(argv, where, extra = {}) {
  const report = join(scratch, "peak");
  const outcome = await timed(["time", "-f", "%M", "-o", report, ...argv], where, extra);
  return { ...outcome, peakMb: Number(readFileSync(report, "utf8")) / 1024 };
}

/** Shell commands that each print 2 KB of another file. */
export const readingCommands = (place, count) =>
  readableFiles(place, count).map(({ path, word }) => ({ command: `head -c 2048 ${path}`, proof: word }));

/** Has an agent take these steps. Its peak memory is read at the last request. */
export async function playTask(agent, place, steps) {
  let pid = 0;
  let peakMb = 0;
  await using provider = scriptedProvider(agent.protocol, steps, { onLast: () => (peakMb = memoryMb(pid, "VmHWM")) });
  const { startedAt, ms, cpuMs } = await timed(
    [...agent.program(provider.url), ...agent.task("Look through the files")],
    surroundings(agent, place, provider.url),
    { expect: answer, onStart: (child) => (pid = child.pid) },
  );
  provider.verify();
  const [first, ...later] = provider.requests;
  const stepsMs = later.map(({ at }, step) => at - provider.requests[step].at);
  const stepMs = (provider.requests.at(-1).at - first.at) / steps.length;
  return { firstMs: first.at - startedAt, stepMs, stepsMs, ms, cpuMs, peakMb, firstKb: first.bytes / 1000 };
}

/** Has an agent run these shell commands, one to a step. */
export function runTask(agent, place, commands = []) {
  const steps = commands.map(({ command, proof }) => ({ call: agent.shellCall(command), proof }));
  return playTask(agent, place, steps);
}

/** Runs cadet with these words, against a provider that plays `steps`. Whether it was asked is the caller's to verify. */
export async function runCadet(place, words, { steps = [], script = {}, run = timed, ...extra } = {}) {
  await using provider = scriptedProvider("chat", steps, script);
  const outcome = await run([...cadet.program(provider.url), ...words], surroundings(cadet, place), extra);
  return { ...outcome, provider };
}

/** The medians of each job's figures, by its name. */
export const compareJobs = (jobs, extra = {}) =>
  takeTurns(
    Object.entries(jobs).map(([name, job]) => ({ name, job })),
    ({ job }) => job(),
    extra,
  );

/** The medians of a task, after a short one that is discarded. */
export const compareTasks = (agents, place, commands) =>
  takeTurns(agents, (agent) => runTask(agent, place, commands), {
    warmUp: (agent) => runTask(agent, place, commands.slice(0, 2)),
  });
