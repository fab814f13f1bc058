// Long sessions, many sessions, and workers.
import { addToHistory } from "../../../lib/session/history.ts";
import { createSession } from "../../../lib/session/session.ts";
import { openWorkspace } from "../../../lib/workspace/workspace.ts";
import { compareJobs, runCadet, weighed } from "../measure.ts";
import { cadetHome, lines, repository } from "../places.ts";
import { answer } from "../provider.ts";
import { printAgainstYardsticks } from "../table.ts";

const withLog = (count) =>
  repository("log", { "log.txt": lines(count * 4, (line) => `entry ${line + 1}: `.padEnd(50, "x")) });

const readingSteps = (count) =>
  Array.from({ length: count }, (_, step) => ({
    call: { name: "read", input: { path: "log.txt", offset: step * 4 + 1, limit: 4 } },
    proof: `entry ${step * 4 + 1}:`,
  }));

/** A project whose latest session has this many steps, which all still fit in the window. */
export async function longSession(steps) {
  const place = withLog(steps);
  (await runCadet(place, ["Read the log"], { steps: readingSteps(steps) })).provider.verify();
  return place;
}

export async function continueSession(place, steps, extra = {}) {
  const outcome = await runCadet(place, ["--continue", "Go on"], { expect: answer, ...extra });
  if (outcome.provider.requests[0].bytes < steps * 200) throw new Error("The request does not hold the session.");
  return outcome;
}

export function manySessions(count) {
  const place = repository("sessions");
  const workspace = openWorkspace(place.root, cadetHome(place));
  for (let number = 1; number <= count; number++) {
    const session = createSession(workspace, (text) => text);
    const task = {
      id: `task-${number}`,
      session: session.id,
      title: `Task ${number}`,
      time: Date.now(),
      start: session.offset,
    };
    addToHistory(workspace, task);
    session.append({ role: "user", text: task.title });
    session.append({ role: "assistant", text: answer, calls: [] });
    addToHistory(workspace, { ...task, end: session.offset, status: "done" });
    session.close();
  }
  return place;
}

async function runWorkers(place, count) {
  const tasks = Array.from({ length: count }, (_, worker) => `Read part ${worker}`);
  const script = { latencyMs: 200, sideBySide: count };
  const outcome = await runCadet(place, ["-y", "-Dperformance.threads=8", "workers", ...tasks], {
    steps: readingSteps(2),
    script,
  });
  outcome.provider.verify();
  return outcome;
}

/** Reads 50 KB a step in a small window, so that the conversation is compacted again and again. */
async function compactingTask(place, count) {
  const steps = Array.from({ length: count }, (_, step) => ({
    call: { name: "read", input: { path: "log.txt", offset: step * 20 + 1, limit: 1000 } },
  }));
  const outcome = await runCadet(place, ["--context-tokens", "32000", "Read the log"], { steps, run: weighed });
  outcome.provider.verify();
  return outcome;
}

export async function sessions() {
  const pages = withLog(15_000);
  const { short, tenfold } = await compareJobs(
    { short: () => compactingTask(pages, 200), tenfold: () => compactingTask(pages, 2000) },
    { runs: 1 },
  );
  const [empty, long, crowded] = [withLog(2), await longSession(2000), manySessions(5000)];
  const { fresh, resumed, list, one, eight } = await compareJobs({
    fresh: () => runCadet(empty, ["Go on"], { expect: answer }),
    resumed: () => continueSession(long, 2000),
    list: () => runCadet(crowded, ["session", "list"], { expect: "Task 5000" }),
    one: () => runWorkers(empty, 1),
    eight: () => runWorkers(empty, 8),
  });
  printAgainstYardsticks("Sessions and workers", [
    ["`--continue` on 2,000 steps", resumed?.ms, " ms", { times: 2 }, "a fresh task", fresh?.ms],
    ["`session list` over 5,000", list?.ms, " ms", { times: 2 }, "a fresh task", fresh?.ms],
    ["Peak memory over 2,000 steps of 50 KB", tenfold?.peakMb, " MB", { times: 1.3 }, "200 steps", short?.peakMb],
    ["Eight workers, three requests of 200 ms each", eight?.ms, " ms", { times: 1.2 }, "one", one?.ms],
  ]);
}
