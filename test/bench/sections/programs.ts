// Benchmarks that are programs of their own, and print their own figures.
import { join } from "node:path";
import { compareJobs, timed } from "../measure.ts";
import { options } from "../options.ts";
import { places } from "../places.ts";
import { printAgainstYardsticks } from "../table.ts";
import { taskFigures } from "./agents.ts";

/** Shows what a program prints, and gives a function that takes a figure from it. */
async function show(title, file, ...args) {
  let output = "";
  async function run() {
    const env = { ...process.env, CADET_TEST_BINARY: options.binary };
    output = (await timed([process.execPath, join(import.meta.dir, "..", file), ...args], { env })).stdout;
    return {};
  }
  await compareJobs({ [file]: run }, { runs: 1, warmUp: () => {} });
  console.log(`\n### ${title}\n\n${output.trimEnd().replace(/^/gm, "- ")}`);
  return (pattern) => Number(pattern.exec(output)?.[1]);
}

export async function extensions() {
  const take = await show("MCP servers and skills", "extensions.ts", String(options.runs * 4));
  const [without, withThem] = [take(/request: ([\d.]+)/), take(/with them ([\d.]+)/)];
  printAgainstYardsticks("", [["First request", withThem, " ms", { times: 1.25 }, "without them", without]]);
}

export async function certify() {
  const { pi } = await taskFigures(places[0], 300);
  const take = await show("Certifying a world model", "certify.ts");
  printAgainstYardsticks("", [
    ["Against 1,000 entries", take(/actions: ([\d.]+)/), " ms", { times: 1 / 4 }, "pi's 300 steps", pi?.ms],
  ]);
}

export async function load() {
  const take = await show("The shell with 10,000 steps and an answer streaming", "shell-load.ts");
  const [idleMb, loadedMb] = [take(/Idle: ([\d.]+)/), take(/Memory then: ([\d.]+)/)];
  printAgainstYardsticks("", [
    ["A keystroke, 95th percentile", take(/streaming:.*percentile ([\d.]+)/), " ms", { under: 33 }],
    ["PageUp, 95th percentile", take(/PageUp:.*percentile ([\d.]+)/), " ms", { under: 33 }],
    ["Memory", loadedMb, " MB", { times: 2 }, "empty", idleMb],
  ]);
}
