// Runs the suite on an instrumented build, and fails if a test does or too few lines ran. Arguments go to `bun test`.
// Most tests drive a cadet process, which `bun test --coverage` cannot see. Here every process and thread marks its
// statements in one memory-mapped file, so nothing has to be merged and a killed process loses nothing.
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { transformSync } from "@babel/core";
import { programVisitor } from "istanbul-lib-instrument";
import { sourceRoot } from "./support/project.ts";
import { suiteOptions } from "./support/suite.ts";

const floorPercent = 80;
const output = join(sourceRoot, "coverage");
const copy = join(output, "tree");
// A confined cadet may write only in a temporary folder.
const scratch = mkdtempSync(join(tmpdir(), "cadet-coverage-"));
const marksFile = join(scratch, "marks");

function copyCheckout() {
  rmSync(output, { recursive: true, force: true });
  mkdirSync(copy, { recursive: true });
  const listed = Bun.spawnSync(["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"], {
    cwd: sourceRoot,
  });
  for (const file of listed.stdout.toString().split("\0"))
    if (file && existsSync(join(sourceRoot, file))) cpSync(join(sourceRoot, file), join(copy, file));
  symlinkSync(join(sourceRoot, "node_modules"), join(copy, "node_modules"));
}

/** The source with Istanbul's counters, and the line of each statement that they count. */
function withCounters(file) {
  let lines = [];
  function istanbul({ types }) {
    const { enter, exit } = programVisitor(types, file);
    function finish(program) {
      lines = Object.values(exit(program).fileCoverage.statementMap).map(({ start }) => start.line);
    }
    return { visitor: { Program: { enter, exit: finish } } };
  }
  const { code } = transformSync(readFileSync(join(copy, file), "utf8").replace(/^#!.*/, ""), {
    configFile: false,
    plugins: [istanbul],
    // Otherwise `(count as number)++` is printed without its parentheses.
    parserOpts: { plugins: ["typescript", "explicitResourceManagement"], createParenthesizedExpressions: true },
  });
  return { code, lines };
}

/** Rewrites every source file, loaded by a test or not. Gives the file and line of each mark. */
function instrument() {
  const statements = [];
  for (const file of new Bun.Glob("{cmd,lib,tui}/**/*.ts").scanSync(copy)) {
    const { code, lines } = withCounters(file);
    const mark = (_counter, index) => `__marks[${statements.length + Number(index)}]=1`;
    const marked = code.replace(/cov_\w+\(\)\.s\[(\d+)\]\+\+/g, mark);
    writeFileSync(join(copy, file), `globalThis.__marks ??= Bun.mmap(${JSON.stringify(marksFile)});\n${marked}`);
    statements.push(...lines.map((line) => ({ file, line })));
  }
  return statements;
}

/** As Istanbul counts them: the lines on which a statement starts, of which those where one ran are covered. */
function linesByFile(statements, marks) {
  const rows = statements.map((statement, index) => ({ ...statement, ran: marks[index] === 1 }));
  return [...Map.groupBy(rows, ({ file }) => file)].map(([file, inFile]) => {
    const lines = new Set(inFile.map(({ line }) => line));
    const missed = lines.difference(new Set(inFile.filter(({ ran }) => ran).map(({ line }) => line)));
    return { file, total: lines.size, missed: [...missed].sort((a, b) => a - b) };
  });
}

copyCheckout();
const statements = instrument();
writeFileSync(marksFile, new Uint8Array(statements.length));
const binary = join(scratch, "cadet");
const bun = (...args) =>
  Bun.spawn([process.execPath, ...args], {
    cwd: copy,
    env: { ...process.env, CADET_TEST_BINARY: binary },
    stdio: ["ignore", "inherit", "inherit"],
  }).exited;
const passed =
  (await bun("build.ts", "--quick", "--outfile", binary)) === 0 &&
  (await bun("test", ...suiteOptions, "--path-ignore-patterns=**/test/release/**", ...process.argv.slice(2))) === 0;

const files = linesByFile(statements, readFileSync(marksFile)).sort((a, b) => b.missed.length - a.missed.length);
for (const folder of [copy, scratch]) rmSync(folder, { recursive: true });

const describe = ({ file, total, missed }) => `${`${missed.length} of ${total}`.padStart(12)}  ${file}`;
const incomplete = files.filter(({ missed }) => missed.length > 0);
writeFileSync(
  join(output, "missed.txt"),
  incomplete.map((row) => `${describe(row)}: ${row.missed.join(" ")}\n`).join(""),
);
console.log(
  `\nMost lines missed (coverage/missed.txt lists all):\n${incomplete.slice(0, 20).map(describe).join("\n")}`,
);

const total = files.reduce((sum, file) => sum + file.total, 0);
const covered = files.reduce((sum, file) => sum - file.missed.length, total);
const percent = (100 * covered) / total;
console.log(`${covered} of ${total} lines ran: ${percent.toFixed(1)}%. The floor is ${floorPercent}%.`);
if (!passed) console.log("The instrumented build, or a test of it, failed: see above.");
process.exit(passed && percent >= floorPercent ? 0 : 1);
