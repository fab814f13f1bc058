// Every command that needs no model and no network, by each way of running it.
import { join } from "node:path";
import { cadet } from "../agents.ts";
import { compareJobs, runCadet } from "../measure.ts";
import { options } from "../options.ts";
import { places, readableFiles, restore, writeFile } from "../places.ts";
import { figure, printTable } from "../table.ts";
import { inShell } from "./agents.ts";

const cell = { cell_type: "code", source: ["print(1)"], metadata: {}, outputs: [], execution_count: null };
const inputs = {
  "sweep/book.ipynb": JSON.stringify({ cells: [cell], metadata: {}, nbformat: 4, nbformat_minor: 4 }),
  "sweep/note.diff": "--- /dev/null\n+++ b/sweep/patched.txt\n@@ -0,0 +1 @@\n+patched\n",
};

/** Each is `[line, text that its output holds]`. They run in order, as some use what others wrote. */
function forEveryone(place) {
  const [{ path, word }, other] = readableFiles(place, 2);
  return [
    [`read ${path} -l 20`, "20"],
    [`multiread ${path} ${other.path} -l 20`, other.path],
    ["ls", "sweep"],
    [`stat ${path}`, "lines"],
    [`diff ${path} ${other.path} --stat`],
    [`grep ${word} -l`, path],
    [`glob ${path}`, path],
    ["write sweep/note.txt one", "note.txt"],
    ["replace sweep/note.txt one two", "note.txt"],
    ["multiedit sweep/note.txt two three", "note.txt"],
    ["notebookread sweep/book.ipynb", "print(1)"],
    ["notebookedit sweep/book.ipynb 0 pass"],
    ["bash pwd", place.root],
    ["bash -f touch sweep/touched"],
    ["todowrite add Measure", "Measure"],
    ["todoread"],
    ["job list"],
    ["timer list"],
    ["help grep", "regular expression"],
  ];
}

const forPeople = [
  "patch -f sweep/note.diff",
  "help",
  "config ai.model",
  "prompt",
  "models providers",
  "session list",
  "task list",
  "runs",
]
  .concat(["compact", "context", "skills", "memory", "mcp list", "plugins", "theme list"])
  .map((line) => [line]);

async function inTurn(commands, time) {
  const times = {};
  for (const [line, expect] of commands) times[line] = await time(line, expect);
  return times;
}

async function asTools(place, commands) {
  const steps = commands.map(([command, proof]) => ({ call: { name: "cadet", input: { command } }, proof }));
  const { provider, stdout } = await runCadet(place, ["-y", "--json", "Run them"], { steps });
  provider.verify();
  const failed = Bun.JSONL.parse(stdout).find(({ type, ok }) => type === "step_end" && !ok);
  if (failed) throw new Error(JSON.stringify(failed));
  const { requests } = provider;
  return Object.fromEntries(commands.map(([line], step) => [line, requests[step + 1].at - requests[step].at]));
}

/** Each command is followed by one that shows a new letter, which marks its end. */
const inTheShell = (place, commands) =>
  inShell(cadet, place, async (_launchMs, terminal) => {
    const marker = join(place.root, "sweep/marker");
    let code = 0x101;
    async function time(line) {
      const letter = String.fromCodePoint(code++);
      writeFile(marker, letter);
      await Bun.sleep(30);
      const start = performance.now();
      terminal.type(`\x15/${line}\r/read sweep/marker\r`);
      return (await terminal.drawn(letter, "✗")) - start;
    }
    await time("todoread");
    return await inTurn(commands, time);
  });

export async function sweep() {
  for (const place of places.slice(0, 1)) {
    const shared = forEveryone(place);
    const all = [...shared, ...forPeople];
    const afresh = (way) => async () => {
      for (const [name, content] of Object.entries(inputs)) writeFile(join(place.root, name), content);
      return await way().finally(() => restore(place).quiet());
    };
    const onCommandLine = async (line, expect) => (await runCadet(place, line.split(" "), { expect })).ms;
    const onPipe = async (line, expect) =>
      (await runCadet(place, ["execute", "-"], { expect, stdin: Buffer.from(`/${line}\n`) })).ms;
    const ways = {
      "Command line": afresh(() => inTurn(all, onCommandLine)),
      "Script on a pipe": afresh(() => inTurn(all, onPipe)),
      "Model's tool": afresh(() => asTools(place, shared)),
      Shell: afresh(() => inTheShell(place, all)),
    };
    const results = await compareJobs(ways, { runs: Math.min(options.runs, 3) });
    const names = Object.keys(ways);
    const label = (line) => `\`${line.replace(/\S+\//g, "")}\``;
    const rows = all.map(([line]) => [label(line), ...names.map((way) => figure(results[way]?.[line], " ms"))]);
    printTable(`Each command; the first two columns include the launch (${place.name})`, ["Command", ...names], rows);
  }
}
