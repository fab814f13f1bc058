// What a task costs on each protocol, with the catalog in use: CADET_TEST_BINARY=dist/cadet bun test/bench/protocols.ts
// Each step reads a file of 2 KB, and the provider answers at once. Figures are medians. Memory is read on Linux only.
import { readFileSync } from "node:fs";
import { columns } from "../../lib/support/text.ts";
import { flagsFor } from "../protocols/connectors.ts";
import { complete, protocolNames, streamOf, vendors } from "../protocols/vendors.ts";
import { readCall } from "../protocols/wire.ts";
import { finished, tempProject } from "../support/project.ts";

const runs = 5;
const lengths = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [30, 300];
const files = Array.from({ length: Math.max(...lengths) }, (_, at) => [
  `${at}.txt`,
  `file ${at} `.padEnd(63, "x").concat("\n").repeat(32),
]);

async function measure(protocol, steps, project) {
  const times = [];
  let peakKb = 0;
  await using server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(request) {
      const step = times.push(performance.now()) - 1;
      await request.arrayBuffer();
      const isLast = step === steps;
      if (isLast) peakKb = Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, "utf8"))[1]);
      const reply = isLast ? { text: "Done." } : { calls: [readCall(`call_${step}`, `${step}.txt`)] };
      return streamOf(protocol, vendors[protocol].stream(complete(reply)));
    },
  });
  const start = performance.now();
  const child = project.spawn([...flagsFor(protocol, server.url), "--context-tokens=10000000", "-y", "Read the files"]);
  const { code, stderr } = await finished(child);
  if (code !== 0) throw new Error(stderr.slice(-1000));
  const cpuMs = Number(child.resourceUsage().cpuTime.total) / 1000;
  return [times[0] - start, (times.at(-1) - times[0]) / steps, cpuMs, peakKb / 1024];
}

using project = tempProject(Object.fromEntries(files));
const rows = [["Protocol", "Steps", "First request ms", "ms a step", "CPU ms", "Peak MB"]];
for (const steps of lengths) {
  for (const protocol of protocolNames) {
    const samples = [];
    for (let run = 0; run < runs; run++) samples.push(await measure(protocol, steps, project));
    const median = (column) => samples.map((sample) => sample[column]).sort((a, b) => a - b)[runs >> 1];
    rows.push([protocol, String(steps), ...[0, 1, 2, 3].map((column) => median(column).toFixed(1))]);
  }
}
console.log(columns(rows));
