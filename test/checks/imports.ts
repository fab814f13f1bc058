import { readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";

// Imports run down this list, never up and never in a circle. Places on one line are peers.
const layers = [
  ["cmd/"],
  ["tui/"],
  ["lib/harness/"],
  ["lib/agent/"],
  ["lib/extensions/"],
  ["lib/dispatch/"],
  ["lib/actions/"],
  ["lib/commands/"],
  ["lib/runtime/"],
  ["lib/undo/"],
  ["lib/security/"],
  ["lib/session/", "lib/prompts/"],
  ["lib/providers/"],
  ["lib/workspace/", "lib/web/"],
  ["lib/settings/", "lib/process/", "lib/events.ts", "lib/metrics.ts"],
  ["lib/support/"],
];

// The shell is handed a dispatcher and draws events, so this is all that it may take from the library.
const openToShell = ["tui/", "lib/events.ts", "lib/metrics.ts", "lib/settings/themes.ts", "lib/support/"];

const root = join(import.meta.dir, "../..");
const files = [...new Bun.Glob("{cmd,tui,lib}/**/*.ts").scanSync(root)].sort();
const depthOf = (file) => layers.findIndex((places) => places.some((place) => file.startsWith(place)));

function importsOf(file) {
  const source = readFileSync(join(root, file), "utf8");
  const imports = source.matchAll(
    /^(?:import|export) [^;]*?from "(\.[^"]*\.ts)"|\b(?:import|require)\("(\.[^"]*\.ts)"\)/gm,
  );
  return [...imports].map(([, eager, lazy]) => relative(root, join(root, dirname(file), eager ?? lazy)));
}

const graph = new Map(files.map((file) => [file, importsOf(file)]));
const problems = [];

for (const [file, imports] of graph) {
  if (depthOf(file) === -1) problems.push(`${file} is in no layer`);
  for (const target of imports)
    if (depthOf(target) < depthOf(file)) problems.push(`${file} imports ${target}, which is above it`);
  for (const target of file.startsWith("tui/") ? imports : [])
    if (!openToShell.some((place) => target.startsWith(place)))
      problems.push(`${file} imports ${target}. Hand that to the shell through tui/dispatcher.ts`);
}

// Imports of types count too: a circle of them costs nothing at run time, but neither file can be read by itself.
const cleared = new Set();
function visit(file, trail) {
  if (trail.includes(file)) problems.push(`circle: ${[...trail.slice(trail.indexOf(file)), file].join(" -> ")}`);
  else if (!cleared.has(file)) {
    for (const target of graph.get(file) ?? []) visit(target, [...trail, file]);
    cleared.add(file);
  }
}
for (const file of files) visit(file, []);

console.log(problems.join("\n") || `Imports run downward in ${files.length} files.`);
process.exit(problems.length > 0 ? 1 : 0);
