import { describe, expect, test } from "bun:test";
import { rmSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { grep } from "../../lib/workspace/search/grep.ts";
import { listFiles } from "../../lib/workspace/search/scope.ts";
import { placeOf } from "../files/place.ts";
import { tempProject } from "../support/project.ts";
import { call, callCadet, callTools, say, scriptedProvider } from "../support/provider.ts";

describe("what is searched", () => {
  const names = ["src/a.ts", "bin/tool", "build/gen.ts", ".github/ci.yml", ".hidden", "logs/x.ts", "src/tmp12/y.ts"];
  const files = { ...Object.fromEntries(names.map((name) => [name, "x"])), ".gitignore": "logs/\n*.min.ts\n" };
  const listed = (project, settings = {}, options = {}) => listFiles(placeOf(project, settings), options);

  test("in a repository .gitignore decides, and a glob does not bring ignored files back", async () => {
    using project = tempProject({ ...files, "a.min.ts": "", ".ignore": "src\n" }, { git: true });
    const wanted = [".github/ci.yml", ".gitignore", ".hidden", ".ignore", "bin/tool", "build/gen.ts", "src/a.ts"];
    expect(await listed(project)).toEqual([...wanted, "src/tmp12/y.ts"]);
    expect(await listed(project, {}, { include: ["**/*"] })).toEqual(await listed(project));
    expect(await listed(project, {}, { include: ["*.ts"] })).toEqual(["build/gen.ts", "src/a.ts", "src/tmp12/y.ts"]);
  });

  test("a tracked file is found once although a rule ignores it, and under the same filters as any other", async () => {
    const forced = ["a.min.ts", "logs/deep/[a] {b}* ", "logs/x.ts"];
    using project = tempProject({ ...files, "logs/untracked.ts": "x", "b.min.ts": "x" }, { git: true });
    const usual = await listed(project);
    for (const name of [...forced, "logs/gone"]) project.write(name, "needle\n");
    project.git("--literal-pathspecs", "add", "-f", ...forced, "logs/gone");
    rmSync(project.path("logs/gone"));

    expect(await listed(project)).toEqual([...usual, ...forced].sort());
    expect(await listed(project, {}, { include: ["x.*"] })).toEqual(["logs/x.ts"]);
    expect(await listed(project, {}, { exclude: ["logs"] })).toEqual([...usual, "a.min.ts"].sort());
    expect(await listed(project, {}, { maxDepth: 1 })).toEqual([".gitignore", ".hidden", "a.min.ts"]);
    const folder = project.path("logs");
    expect(await listed(project, {}, { folder })).toEqual(["deep/[a] {b}* ", "untracked.ts", "x.ts"]);
    expect((await project.run(["grep", "needle"])).stdout).toBe(forced.map((name) => `${name}:1:needle\n`).join(""));
  });

  test("in a large repository that follows the index and the ignore files as they change", async () => {
    const many = Array.from({ length: 1000 }, (_, index) => [`many/${"n".repeat(200)}${index}`, ""]);
    using project = tempProject({ ...files, ...Object.fromEntries(many), "src/.gitignore": "" }, { git: true });
    const sources = () => listed(project, {}, { include: ["?.ts"] });
    expect(await sources()).toEqual(["src/a.ts", "src/tmp12/y.ts"]);
    project.git("add", "-f", "logs/x.ts");
    expect(await sources()).toEqual(["logs/x.ts", "src/a.ts", "src/tmp12/y.ts"]);
    project.write("src/tmp12/.gitignore", "*\n");
    expect(await sources()).toEqual(["logs/x.ts", "src/a.ts", "src/tmp12/y.ts"]);
    project.write("src/.gitignore", "*.ts\n");
    expect(await sources()).toEqual(["logs/x.ts", "src/a.ts", "src/tmp12/y.ts"]);
  });

  test("a submodule's tracked files are found, whichever repository's rule ignores them", async () => {
    using library = tempProject({ "a.ts": "", "gen.ts": "" }, { git: true });
    library.write(".gitignore", "gen.ts\n");
    library.git("add", ".gitignore");
    library.git("commit", "-qm", "Ignore");
    using project = tempProject({ ".gitignore": "vendor\n" }, { git: true });
    for (const name of ["lib", "vendor/lib"]) {
      project.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", "-f", library.root, name);
    }
    const wanted = ["lib/a.ts", "lib/gen.ts", "vendor/lib/a.ts", "vendor/lib/gen.ts"];
    expect(await listed(project, {}, { include: ["*.ts"] })).toEqual(wanted);
  });

  test("outside one, build folders and hidden folders are skipped", async () => {
    using project = tempProject(files);
    expect(await listed(project)).toEqual([".gitignore", ".hidden", "logs/x.ts", "src/a.ts", "src/tmp12/y.ts"]);
  });

  test("indexing.excludePatterns match whole folder names, as expressions or else literally", async () => {
    using project = tempProject({ ...files, "c++/z.ts": "", "rebuild/z.ts": "" }, { git: true });
    for (const patterns of [
      ["build", "tmp\\d+", "c++"],
      ["b.ild", "tmp..", "c.."],
      ["(?i)BUILD", "\\p{L}+12", "c\\+\\+"],
    ]) {
      const settings = { "indexing.excludePatterns": patterns };
      expect(await listed(project, settings, { include: ["*.ts"] })).toEqual(["rebuild/z.ts", "src/a.ts"]);
    }
  });
});

const sample = {
  "a.txt": "one\nTwo two\nthree\nfour\ntwofold\n",
  "src/$&.ts": "two\r\ntwo\r\n",
  "src/deep/c.js": "f(two)\n",
  "src/blob.bin": "two\0",
};

test.each([
  ["two", "a.txt:2:Two two|a.txt:5:twofold|src/$&.ts:1:two|src/$&.ts:2:two|src/deep/c.js:1:f(two)"],
  ["-iw TWO a.txt --column", "a.txt:2:1:Two two"],
  ["-x two --no-line-number", "src/$&.ts:two|src/$&.ts:two"],
  ["-v o -n --path=a.txt", "a.txt:3:three"],
  ["-c two -e *.js -e a.txt", "src/$&.ts:2"],
  ["-l two --include src/**/*.js --include *.txt", "a.txt|src/deep/c.js"],
  ["-l two$ --max-depth 2", "a.txt|src/$&.ts"],
  ["-B 1 ^(one|twofold|f\\()", "a.txt:1:one|--|a.txt-4-four|a.txt:5:twofold|--|src/deep/c.js:1:f(two)"],
  ["-A 1 thr(?=ee)", "a.txt:3:three|a.txt-4-four"],
  ["-C 1 -- --pre=three|three", "a.txt-2-Two two|a.txt:3:three|a.txt-4-four"],
  ["-F f( -p src", "src/deep/c.js:1:f(two)"],
  ["two src/blob.bin", "src/blob.bin: binary file matches"],
  ["absent", ""],
])("grep %s", async (line, wanted) => {
  using project = tempProject({ ...sample, "../rgrc": "--invert-match\n" });
  const env = { RIPGREP_CONFIG_PATH: join(project.base, "rgrc") };
  const { code, stdout } = await project.run(["grep", ...line.split(" ")], { env });
  expect([code, stdout.split("\n").filter(Boolean).join("|")]).toEqual([0, wanted]);
});

test.each([
  ["*.{js,ts}", "src/$&.ts|src/deep/c.js"],
  ["./*", "a.txt"],
  ["src/*/*", "src/deep/c.js"],
  ["* -p src --max-depth 1 -r", "src/blob.bin|src/$&.ts"],
  ["* -d", "src/|src/deep/"],
  ["src/* -d -f", "src/$&.ts|src/blob.bin|src/deep/"],
  ["** -s size -l 2", "a.txt|src/$&.ts"],
  ["* -s time -l 1", "src/deep/c.js"],
  ["absent/*", ""],
])("glob %s", async (line, wanted) => {
  using project = tempProject(sample);
  utimesSync(project.path("src/deep/c.js"), 4e9, 4e9);
  const { code, stdout } = await project.run(["glob", ...line.split(" ")]);
  expect([code, stdout.split("\n").filter(Boolean).join("|")]).toEqual([0, wanted]);
});

test("a bad pattern or path is explained, and --json gives each match as a record", async () => {
  using project = tempProject(sample);
  expect(await project.run(["grep", "f("])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("unclosed group"),
  });
  expect((await project.run(["grep", "one\\nTwo"])).stderr).toContain("within one line");
  expect((await project.run(["grep", "x", "nope"])).stderr).toContain("nope does not exist");
  const { result } = await project.runJson(["grep", "fold", "--column", "-C", "1"]);
  expect(result.data).toEqual([{ path: "a.txt", line: 5, column: 4, text: "twofold" }]);
});

test("a person gets every line of a result that is too large to hold", async () => {
  const text = `${"x".repeat(99)}\n`.repeat(100_000);
  using project = tempProject({ a: text, b: text });
  const { stdout, stderr } = await project.run(["grep", "x"]);
  const lines = stdout.trimEnd().split("\n");
  expect([lines.length, new Set(lines).size]).toEqual([200_000, 200_000]);
  expect(lines.every((line) => /^[ab]:\d+:x{99}$/.test(line))).toBe(true);
  expect(stderr).toContain("200,000 matches in 2 files");
});

test("ripgrep's output reads the same wherever its chunks are cut", async () => {
  const forms = [
    ["lines", "a\n\nb\u00001:x\n2-\n--\n9:y\r\n\nc\u00003:z\nc: WARNING: stopped\n\nd\u00004:\n"],
    ["counts", "a\n\nb\u00002\nc\u00001\nd\u00001\n"],
    ["files", "a\n\nb\u0000c\u0000d\u0000"],
  ];
  const same = fc.property(fc.constantFrom(...forms), fc.array(fc.nat(70)), async ([output, printed], cuts) => {
    const ends = [...cuts.sort((a, b) => a - b), printed.length];
    const walk = { covers: () => true, run: () => ends.map((end, index) => printed.slice(ends[index - 1] ?? 0, end)) };
    const runs = (await Array.fromAsync(grep({ passes: () => [walk] }, { pattern: "", output, after: 1 }))).flat();
    expect([...new Set(runs.map(({ path }) => path))]).toEqual(["a\n\nb", "c", "d"]);
    expect(runs.reduce((sum, { count }) => sum + count, 0)).toBe(output === "files" ? 3 : 4);
    if (output === "lines") expect(runs.map(({ lines }) => lines).join("\n")).toBe("1:x\n2-\n--\n9:y\n3:z\n4:");
  });
  await fc.assert(same, { seed: 9, numRuns: 1000 });
});

async function resultsOf(project, ...calls) {
  await using provider = scriptedProvider([callTools(...calls), say("Done.")]);
  await project.run(["look around"], { provider });
  return provider.toolResults();
}

test("a model's glob finds what it means, and names with spaces and parentheses", async () => {
  const names = ["a.js", "app/(shop)/[id]/p.tsx", "lib/c.ts", "src/deep/b.ts", "x (a|b).md", "y {1, 2}.md"];
  using project = tempProject(Object.fromEntries(names.map((name) => [name, "needle\n"])));
  const scripts = "a.js\nlib/c.ts\nsrc/deep/b.ts";
  const fromStart = "src/deep/b.ts\nOnly paths named from the starting folder match.";
  const cases = [
    [{ pattern: "src/**/*.ts", path: "src" }, fromStart],
    [{ pattern: "./src/*/*.ts", path: "src/deep" }, fromStart],
    [{ pattern: "{src,lib}/**", path: project.path("src") }, fromStart],
    [{ pattern: "src/*/", path: "src" }, fromStart.replace("b.ts", "")],
    [{ pattern: "lib/*.ts", path: "src" }, "No paths match."],
    ...["**/*.{js, ts}", "**/*.(ts|js)", "*.{js|ts}", "(*.ts|*.js)", "{*.ts, *.js}"].map((pattern) => [
      { pattern },
      scripts,
    ]),
    [{ pattern: "(src|lib)/*.ts" }, "lib/c.ts"],
    [{ pattern: "app/(shop)/[id]/*.(ts|tsx)" }, names[1]],
    [{ pattern: "**/(shop)/**/*.{ts, tsx}" }, names[1]],
    ...names.slice(-2).map((pattern) => [{ pattern }, pattern]),
  ];
  const grepped = call("grep", { pattern: "needle", include: "{*.ts, *.js}", files_only: true });
  const results = await resultsOf(project, ...cases.map(([input]) => call("glob", input)), grepped);
  expect(results).toEqual([...cases.map(([, wanted]) => wanted), scripts]);
  expect(await project.run(["glob", "src/**", "-p", "src"])).toMatchObject({
    stdout: "",
    stderr: expect.stringContaining("src/deep/b.ts"),
  });
});

test("no walk or comparison shows a model a credential file, or what a link leads to outside", async () => {
  using project = tempProject({ "k.pem": "needle hush\n", "ok.txt": "needle\n", "../out/far.txt": "needle hush\n" });
  project.write("../.env/notes", "hush");
  symlinkSync("../out", project.path("away"));
  symlinkSync("../out/far.txt", project.path("far.txt"));
  symlinkSync("k.pem", project.path("alias.txt"));
  const lines = ["search needle", "multiread * k.pem alias.txt", "diff k.pem ok.txt", "diff far.txt ok.txt"];
  const results = await resultsOf(
    project,
    call("grep", { pattern: "needle" }),
    call("glob", { pattern: "**/*.txt" }),
    ...["*.pem", "away/*"].map((include) => call("grep", { pattern: "needle", include })),
    ...["k.pem", "alias.txt", "away"].map((path) => call("grep", { pattern: "needle", path })),
    ...["away/*", "../out/*", `${project.base}/out/**`].map((pattern) => call("glob", { pattern })),
    ...[...lines, "multiread away/*", "multiread ../.env/*", "ls away", "patch -n -f k.pem"].flatMap(
      (line) => callCadet(line).calls,
    ),
  );
  expect(results.slice(0, 2)).toEqual(["ok.txt:1:needle", "ok.txt"]);
  expect(results.slice(4, 10).filter((result) => !/Refused|Nobody can be asked/.test(result))).toEqual([]);
  expect(results[10]).toBe("ok.txt:1:needle");
  expect(results[11]).toContain("==> ok.txt <==\n1\tneedle");
  expect(results.join("\n")).not.toContain("hush");
  expect((await project.run(["grep", "hush"])).stdout).toBe("k.pem:1:needle hush\n");
});

test("a file that security.deny closes is left out of a model's searches", async () => {
  using project = tempProject({ "private/a.txt": "needle hush\n", "ok.txt": "needle\n" });
  project.configure({ security: { deny: ["read(private/*)"] } });
  const others = ["search needle", "multiread **/*.txt"].flatMap((line) => callCadet(line).calls);
  const results = await resultsOf(project, call("grep", { pattern: "needle" }), ...others);
  expect(results.filter((result) => result.includes("ok.txt") && !result.includes("hush"))).toHaveLength(3);
});

test("a model's results are bounded and say so, and a cut line holds no half of a secret", async () => {
  const many = Object.fromEntries(Array.from({ length: 400 }, (_, index) => [`f${index}`, "hit\n"]));
  const secret = "Zq8mWv3LpT0xKc7RbN5yHd2G";
  const long = [185, 480, 1985].map((width) => `${"wide ".repeat(width / 5)}${secret} ${"x ".repeat(99)}`).join("\n");
  using project = tempProject({ ...many, long, ".env": `API_TOKEN=${secret}\n` });
  const [grepped, globbed, ...cut] = await resultsOf(
    project,
    call("grep", { pattern: "hit" }),
    call("glob", { pattern: "f*" }),
    call("grep", { pattern: "wide" }),
    call("read", { path: "long" }),
    ...callCadet("search wide").calls,
  );
  expect(grepped).toContain("Only the first 300 lines are shown. Found 400 matches in 400 files.");
  expect(globbed.split("\n").filter((line) => /^f\d+$/.test(line))).toHaveLength(300);
  expect(cut.filter((result) => result.includes("…") && !result.includes(secret.slice(0, 6)))).toHaveLength(3);
});

test("a match far along a line is shown with the text around it, and no secret", async () => {
  const secret = "Zq8mWv3LpT0xKc7RbN5yHd2G";
  const line = (filler) => `${filler.repeat(4000)} ${secret} before needle after ${filler.repeat(4000)}\n`;
  const files = { ascii: line("x "), wide: line("😀表 "), latin: Buffer.from(line("é "), "latin1") };
  using project = tempProject({ ...files, ".env": `API_TOKEN=${secret}\n` });
  const results = await resultsOf(project, call("grep", { pattern: "ne+dle" }), ...callCadet("search needle").calls);
  for (const result of results) {
    expect(result.match(/^\w+:1:….{9,150}\*\*\*redacted\*\*\* before needle after .{9,300}…$/gm)).toHaveLength(3);
  }
});

test("two processes build one index together, with progress, and both answers are right", async () => {
  const filler = (index) => Array.from({ length: 20_000 }, (_, word) => `w${(word * index) % 5000}`).join(" ");
  const files = Object.fromEntries(Array.from({ length: 80 }, (_, index) => [`f${index}.txt`, filler(index)]));
  using project = tempProject({ ...files, "f5.py": "def rare_name():\n" });
  const both = await Promise.all([
    project.runJson(["search", "rareName"]),
    project.runJson(["search", "rare", "name"]),
  ]);
  for (const { result } of both) expect(result.text).toBe("f5.py:1:def rare_name():");
  expect(both.flatMap(({ events }) => events)).toContainEqual(expect.objectContaining({ type: "progress" }));
  expect((await project.runJson(["index"])).result.data).toEqual({ files: 81, updated: 0, removed: 0 });
});
