import { expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import * as fc from "fast-check";
import { globMatcher } from "../../lib/workspace/search/pattern.ts";
import { existingSpelling } from "../../lib/workspace/spelling.ts";
import { tempProject } from "../support/project.ts";
import { call, callTools, say, scriptedProvider } from "../support/provider.ts";
import { placeOf } from "./place.ts";

const decomposed = "re\u0301sume\u0301/cafe\u0301.txt";
const screenshot = "Shot at 9.41\u202fAM.txt";
const names = [decomposed, screenshot, "docs/README.md", "Bob’s – notes.txt", "two  spaces .txt ", "a b/ü.txt"];
const files = Object.fromEntries(names.map((name) => [name, "needle\n"]));

test.each([
  ["résumé/café.txt", decomposed],
  ["Shot at 9.41 AM.txt", screenshot],
  ["Docs/readme.MD", "docs/README.md"],
  ["Bob's - notes.txt", "Bob’s – notes.txt"],
  ["two spaces .txt", "two  spaces .txt "],
  ['"a b/\\303\\274.txt"', "a b/ü.txt"],
  ["a\\ b/ü.txt", "a b/ü.txt"],
  ["a%20b/%C3%BC.txt", "a b/ü.txt"],
  ["docs\\README.md", "docs/README.md"],
  ["`docs/README.md`", "docs/README.md"],
  ["@docs/README.md:12", "docs/README.md"],
  ["docs/other.md", "docs/other.md"],
  ["100%00.txt", "100%00.txt"],
])("%s is found as %s", (written, found) => {
  using project = tempProject(files);
  expect(existingSpelling(placeOf(project).workspace, written)).toBe(found);
});

async function resultsOf(project, ...calls) {
  await using provider = scriptedProvider([callTools(...calls), say("Done.")]);
  await project.run(["-y", "look around"], { provider });
  return provider.toolResults();
}

test("every tool reaches a file whose name only looks the same, and none makes a twin", async () => {
  using project = tempProject(files);
  const path = "résumé/café.txt";
  const [read, partial, globbed, grepped] = await resultsOf(
    project,
    call("read", { path }),
    call("read", { path: "CAFÉ.txt" }),
    call("glob", { pattern: "résumé/café*" }),
    call("grep", { pattern: "needle", path: "résumé", include: ["café.*"] }),
    call("edit", { path, old_string: "needle", new_string: "1" }),
    call("patch", { diff: `--- a/${path}\n+++ b/${path}\n@@ -1 +1,2 @@\n 1\n+2\n` }),
    call("write", { path: "résumé/new.txt", content: "" }),
    call("write", { path: "Shot at 9.41 AM.txt", content: "3" }),
    call("write", { path: "docs/readme.md", content: "4" }),
  );
  for (const result of [read, partial]) expect(result).toContain(`1\tneedle\nThis is ${decomposed}`);
  expect([globbed, grepped]).toEqual([decomposed, `${decomposed}:1:needle`]);
  expect([decomposed, screenshot, "docs/README.md"].map(project.read)).toEqual(["1\n2\n", "3", "needle\n"]);
  expect(readdirSync(project.root)).toHaveLength(names.length);
});

test("a name that fits two files opens neither, and another spelling opens no closed file", async () => {
  using project = tempProject({ "a.md": "one", "A.md": "two", "private/key.txt": "hush" });
  project.configure({ security: { deny: ["read(private/*)"] } });
  const [both, ...closed] = await resultsOf(
    project,
    ...["a.MD", "Private/KEY.txt", "private%2Fkey.txt"].map((path) => call("read", { path })),
    call("grep", { pattern: "h", path: "PRIVATE/*.txt" }),
  );
  expect(both).toContain("Files of that name: A.md, a.md");
  expect(closed.join()).not.toContain("hush");
});

const routes = ["app/[lang]/page.tsx", "app/[lang]/[[...slug]]/page.js", "app/(shop)/[id].tsx", "{{name}}/a{b,c}.py"];
const site = Object.fromEntries([...routes, "app/de/page.tsx"].map((name) => [name, "needle\n"]));

test.each([
  ["app/[lang]/**", [routes[1], routes[0]]],
  ["**/[lang]/**/*.[jt]s", [routes[1]]],
  ["**/[[...slug]]/*", [routes[1]]],
  ["app/(shop)/[id].{ts,tsx}", [routes[2]]],
  ["{{name}}/*", [routes[3]]],
  ["a{b,c}.py", [routes[3]]],
  ["app/[d]e/*", ["app/de/page.tsx"]],
])("glob and grep find %s", async (pattern, wanted) => {
  using project = tempProject(site);
  const lines = async (...args) => (await project.run(args)).stdout.split("\n").filter(Boolean);
  expect(await lines("glob", pattern)).toEqual(wanted);
  expect(await lines("grep", "-l", "needle", "--include", pattern)).toEqual(wanted);
  expect(await lines("grep", "-l", "needle", pattern)).toEqual(wanted);
  expect(await lines("grep", "-l", "needle", "--exclude", pattern)).toHaveLength(5 - wanted.length);
});

test("any path matches itself as a glob", async () => {
  const name = fc.string({ unit: fc.constantFrom(..."ab[]{}(),-!^+@ é"), minLength: 1, maxLength: 8 });
  const matches = fc.property(fc.array(name, { minLength: 1, maxLength: 3 }), (parts) => {
    const path = `top/${parts.join("/")}`;
    expect([globMatcher(path)(path), globMatcher(`${path}/**`)(`${path}/x/y`)]).toEqual([true, true]);
  });
  await fc.assert(matches, { seed: 8, numRuns: 2000 });
});

const source = { "src/a.php": "$rows[0] = sum(a+b);\nuse App\\Models\\User;\ncafe\u0301\n" };

test.each([
  [{ pattern: "$rows[0]" }, "src/a.php:1:", "as plain text"],
  [{ pattern: "sum(a+" }, "src/a.php:1:", "as plain text"],
  [{ pattern: "App\\Models" }, "src/a.php:2:", "as plain text"],
  [{ pattern: "absent\\|sum(" }, "src/a.php:1:", 'read as "or"'],
  [{ pattern: "sum", include: ["*.PHP"] }, "src/a.php:1:", "letter case"],
  [{ pattern: "café" }, "src/a.php:3:", ""],
  [{ pattern: "sum", path: "src", include: ["src/*.php"] }, "src/a.php:1:", ""],
  [{ pattern: "sum", include: ["*.py"] }, "No file matches *.py", ""],
  [{ pattern: "absent(" }, "not a valid regular expression", ""],
  [{ pattern: "absent[0]" }, "No matches.", ""],
])("a model's grep for %j gives %s", async (input, shown, note) => {
  using project = tempProject(source);
  const [result] = await resultsOf(project, call("grep", input));
  expect(result).toContain(shown);
  expect(result).toContain(note);
});

test("a guess is a model's result, but for a script only a note", async () => {
  using project = tempProject(source);
  expect(await resultsOf(project, call("glob", { pattern: "**/A.*" }))).toEqual([expect.stringMatching(/^src.a.php/)]);
  expect(await project.run(["glob", "A.*"])).toEqual({ code: 0, stdout: "", stderr: expect.stringContaining("a.php") });
  expect(await project.run(["grep", "s[0]"])).toEqual({ code: 0, stdout: "", stderr: expect.stringContaining("-F") });
});
