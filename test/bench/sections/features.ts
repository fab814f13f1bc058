// What cadet's features cost a task.
import { join } from "node:path";
import { $ } from "bun";
import { openWorkspace } from "../../../lib/workspace/workspace.ts";
import { flagsFor } from "../../protocols/connectors.ts";
import { protocolNames } from "../../protocols/vendors.ts";
import { cadet, cadetWith } from "../agents.ts";
import { compareTasks, readingCommands, runTask, takeTurns } from "../measure.ts";
import { options } from "../options.ts";
import { cadetHome, places, readableFiles, restore } from "../places.ts";
import { bestPeer, printAgainstYardsticks } from "../table.ts";
import { taskFigures } from "./agents.ts";

export async function protocols() {
  const [place] = places;
  const rivals = await taskFigures(place, 30);
  const speakers = protocolNames.map((protocol) => ({
    ...cadet,
    name: protocol,
    protocol,
    program: (url) => [options.binary, ...flagsFor(protocol, url)],
  }));
  const results = await compareTasks(speakers, place, readingCommands(place, 30));
  const rows = (work, key, unit, times) =>
    protocolNames.map((name) => [`${work}, ${name}`, results[name]?.[key], unit, { times }, ...bestPeer(rivals, key)]);
  printAgainstYardsticks(`Each protocol, with a catalogued model (${place.name})`, [
    ...rows("First request", "firstMs", " ms", 1 / 4),
    ...rows("One step", "stepMs", " ms", 1 / 2),
    ...rows("Peak memory", "peakMb", " MB", 1 / 2),
  ]);
}

/** A task whose shell command changes a file, in a home with no store yet. */
async function changingTask(place) {
  const [{ path }] = readableFiles(place, 1);
  const store = join(openWorkspace(place.root, cadetHome(place)).stateDir, "checkpoints");
  await $`rm -rf ${store}`;
  const { ms } = await runTask(cadet, place, [{ command: `echo >> ${path} && wc -l ${path}` }]);
  const changed = await $`git -C ${place.root} diff --name-only`.text();
  await restore(place);
  if (changed.trim() !== path) throw new Error(`${path} was not changed.`);
  return { ms, storeMb: Number.parseInt(await $`du -sk ${store}`.text(), 10) / 1024 };
}

export async function checkpoints() {
  for (const place of places) {
    const without = cadetWith("--no-checkpoints");
    // A tenth of a launch is within the noise of a few runs.
    const launch = await takeTurns([cadet, without], (agent) => runTask(agent, place), { runs: options.runs * 4 });
    const change = await takeTurns([cadet], () => changingTask(place), { runs: 1 });
    printAgainstYardsticks(`Checkpoints (${place.name})`, [
      ["First request", launch.cadet?.firstMs, " ms", { times: 1.1 }, "without them", launch[without.name]?.firstMs],
      ["The store after a task with a shell change", change.cadet?.storeMb, " MB", { under: 20 }],
      ["That whole task", change.cadet?.ms, " ms"],
    ]);
  }
}

export async function harness() {
  for (const place of places) {
    const { pi } = await taskFigures(place, 30);
    const { agent } = await compareTasks([cadetWith("agent")], place, readingCommands(place, 30));
    printAgainstYardsticks(`Runs with evidence (${place.name})`, [
      ["One read-only shell step of `agent`", agent?.stepMs, " ms", { times: 1 }, "pi's plain step", pi?.stepMs],
    ]);
  }
}
