// What recording costs a command that writes many files, and what it takes to show and undo those writes.
import { readdirSync } from "node:fs";
import { $ } from "bun";
import { startJournal } from "../../../lib/undo/store/journal.ts";
import { openWorkspace } from "../../../lib/workspace/workspace.ts";
import { cadet } from "../agents.ts";
import { compareJobs, runCadet, runTask, timed, weighed } from "../measure.ts";
import { cadetHome, generatedRepository, surroundings } from "../places.ts";
import { figure, printAgainstYardsticks, printTable } from "../table.ts";
import { manySessions } from "./sessions.ts";

const fewRuns = { runs: 3 };

const bare = (place, command) => timed(["bash", "-c", command], surroundings(cadet, place));

/** The time of the last command's step. */
async function underCadet(place, ...commands) {
  const steps = commands.map((command) => ({ command: `${command} && echo $((6*7))x`, proof: "42x" }));
  const { stepsMs, peakMb } = await runTask(cadet, place, steps);
  return { stepMs: stepsMs.at(-1), peakMb };
}

/** Runs a command bare and then under cadet, and has cadet show and undo what it did. */
async function changeAndUndo(place, command) {
  const { ms: bareMs } = await bare(place, command);
  await $`git -C ${place.root} checkout -q .`;
  const { stepMs, peakMb } = await underCadet(place, command);
  const diff = await runCadet(place, ["task", "diff"], { expect: "file0.ts", run: weighed });
  const undo = await runCadet(place, ["undo", "-f"], { run: weighed });
  if (await $`git -C ${place.root} status --short`.text()) throw new Error("undo left changes behind.");
  return { bareMs, stepMs, diffMs: diff.ms, undoMs: undo.ms, peakMb: Math.max(peakMb, diff.peakMb, undo.peakMb) };
}

async function manyFiles() {
  const commands = { Rewriting: "find src -type f -exec sed -i '1s/^/ /' {} +", Removing: "rm -r src" };
  const rows = [];
  for (const count of [1000, 10_000]) {
    const place = generatedRepository(count);
    const jobs = Object.entries(commands).map(([verb, command]) => [verb, () => changeAndUndo(place, command)]);
    const results = await compareJobs(Object.fromEntries(jobs), { runs: count > 1000 ? 1 : 3, warmUp() {} });
    for (const [verb, { bareMs, stepMs, diffMs, undoMs, peakMb }] of Object.entries(results)) {
      const times = [bareMs, stepMs, diffMs, undoMs].map((ms) => figure(ms, " ms"));
      rows.push([`${verb} ${place.name}`, ...times, figure(peakMb, " MB")]);
    }
  }
  const header = ["Command", "Bare", "Under cadet", "`task diff`", "`undo`", "Most memory"];
  printTable("A command that changes many files", header, rows);
}

/** Packages are not saved, so this is the cost of the pauses alone. */
async function install() {
  const place = generatedRepository(5000);
  const filesAndFolders = readdirSync(`${place.root}/src`, { recursive: true }).length;
  const afresh = (run) => async () => {
    await $`rm -rf ${place.root}/node_modules`;
    return await run(place, "mkdir node_modules && cp -r src node_modules/copy");
  };
  // Interception starts with a task's first changing command, and that is no cost of a write.
  const asSecondCommand = (place, command) => underCadet(place, "touch first && rm first", command);
  const { plain, recorded } = await compareJobs(
    { plain: afresh(bare), recorded: afresh(asSecondCommand) },
    { runs: 15 },
  );
  printAgainstYardsticks(`Copying ${place.name} into node_modules`, [
    ["The command", recorded?.stepMs, " ms", undefined, "bare", plain?.ms],
    ["Added to each write", (1000 * (recorded?.stepMs - plain?.ms)) / filesAndFolders, " µs", { under: 30 }],
  ]);
}

function manyTasks(count) {
  const place = manySessions(count);
  const workspace = openWorkspace(place.root, cadetHome(place));
  for (let number = 1; number <= count; number++) {
    startJournal(workspace, { id: `task-${number}`, title: `Task ${number}`, kind: "task" });
  }
  return place;
}

async function longHistory() {
  const [few, many] = [manyTasks(20), manyTasks(5000)];
  const jobs = [
    ["`task list`", (place) => runCadet(place, ["task", "list"], { expect: "task-" })],
    ["`task diff`", (place) => runCadet(place, ["task", "diff"])],
    ["A task that writes a file", (place) => runTask(cadet, place, [{ command: "echo $$ > note.txt" }])],
  ];
  const rows = [];
  for (const [name, job] of jobs) {
    const results = await compareJobs({ few: () => job(few), many: () => job(many) }, fewRuns);
    rows.push([name, results.many?.ms, " ms", { times: 2 }, "after 20", results.few?.ms]);
  }
  printAgainstYardsticks("After 5,000 tasks", rows);
}

export async function undo() {
  await manyFiles();
  await install();
  await longHistory();
}
