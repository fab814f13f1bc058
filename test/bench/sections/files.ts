// The file and search commands. Search is judged in a large tree only: in a small one it is all start-up.
import { appendFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { rgPath } from "@vscode/ripgrep";
import { cadet } from "../agents.ts";
import { compareJobs, runCadet, timed, weighed } from "../measure.ts";
import { cadetHome, lines, places, readableFiles, repository, restore, surroundings } from "../places.ts";
import { printAgainstYardsticks } from "../table.ts";
import { taskFigures } from "./agents.ts";

const largePlaces = places.filter(({ isLarge }) => isLarge);

async function deepRead() {
  const place = repository("log");
  const log = join(place.root, "big.log");
  const block = lines(100_000, (line) => `${line} request served `.padEnd(99, "x"));
  for (let part = 0; part < 100; part++) appendFileSync(log, block);
  const read = () =>
    runCadet(place, ["read", log, "-o", "9950001", "-l", "20"], { expect: "50000 request", run: weighed });
  const results = await compareJobs({ read }, { runs: 1 });
  rmSync(log);
  printAgainstYardsticks("`read -o` deep in a 1 GB log", [
    ["Peak memory", results.read?.peakMb, " MB", { under: 80 }],
    ["Time", results.read?.ms, " ms"],
  ]);
}

export async function commands() {
  for (const place of places) {
    const { codex } = await taskFigures(place, 30);
    const [{ path, word }] = readableFiles(place, 1);
    const command = (expect, ...words) => [words[0], () => runCadet(place, words, { expect })];
    const jobs = Object.fromEntries([
      command(word, "read", path),
      command(path.split("/")[0], "ls"),
      command(path, "stat", path),
      command("grep", "help"),
      command("ai.provider", "config"),
    ]);
    const results = await compareJobs(jobs);
    const row = (name) => [
      `\`${name}\``,
      results[name]?.ms,
      " ms",
      { times: 1 / 4 },
      "Codex's first request",
      codex?.firstMs,
    ];
    printAgainstYardsticks(`Small commands (${place.name})`, Object.keys(jobs).map(row));
  }
  await deepRead();
}

export async function search() {
  for (const place of largePlaces) {
    const [{ path, word }] = readableFiles(place, 1);
    const name = path.split("/").at(-1);
    // The same files as cadet searches, with the binary that it embeds.
    const rg = (...args) =>
      timed([rgPath, "--hidden", "--glob=!.git", ...args], surroundings(cadet, place), { expect: path });
    const results = await compareJobs({
      grep: () => runCadet(place, ["grep", word], { expect: path }),
      rg: () => rg("-n", word),
      glob: () => runCadet(place, ["glob", name], { expect: path }),
      files: () => rg("--files", `--type-add=wanted:${name}`, "--type=wanted"),
      // Quicker, because it does not hold the names that match to .gitignore, and so lists ignored files too.
      anyFiles: () => rg("--files", `--glob=${name}`),
    });
    printAgainstYardsticks(`Search (${place.name})`, [
      [`\`grep ${word}\``, results.grep?.ms, " ms", { times: 1.15 }, "rg", results.rg?.ms],
      [`\`glob ${name}\``, results.glob?.ms, " ms", { times: 1.15 }, "rg --files --type", results.files?.ms],
      [`\`glob ${name}\``, results.glob?.ms, " ms", { times: 1.15 }, "rg --files --glob", results.anyFiles?.ms],
    ]);
  }
}

export async function index() {
  for (const place of largePlaces) {
    const where = surroundings(cadet, place);
    const baseline = [process.execPath, join(import.meta.dir, "../fts-baseline.ts"), place.root];
    const [{ path }] = readableFiles(place, 1);
    rmSync(cadetHome(place), { recursive: true, force: true });
    // These are too slow to repeat, so the files are read into the page cache for both beforehand.
    const warmUp = () => timed([rgPath, "--count", "include"], where);
    const first = await compareJobs(
      { index: () => runCadet(place, ["index"], { run: weighed }), fts: () => timed(baseline, where) },
      { runs: 1, warmUp },
    );
    let changes = 0;
    const later = await compareJobs({
      search() {
        const word = `zebrafinch${"q".repeat(++changes)}`;
        appendFileSync(join(place.root, path), `// ${word}\n`);
        return runCadet(place, ["search", word], { expect: path });
      },
      status: () => timed(["git", "status", "--short"], where, { expect: path }),
    });
    await restore(place);
    printAgainstYardsticks(`The index (${place.name})`, [
      ["First `index`", first.index?.ms, " ms", { times: 2 }, "SQLite FTS5", first.fts?.ms],
      ["Its CPU time", first.index?.cpuMs, " ms", undefined, "SQLite FTS5", first.fts?.cpuMs],
      ["Its peak memory", first.index?.peakMb, " MB", { under: 400 }],
      ["`search`, one file changed", later.search?.ms, " ms", { times: 3 }, "git status", later.status?.ms],
    ]);
  }
}
