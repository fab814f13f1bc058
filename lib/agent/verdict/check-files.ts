// The files that a model may change, and through which it could make a check pass without doing the work.

import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { versionBefore } from "../../actions/task-changes.ts";
import type { Context, Task, TaskCheck } from "../../runtime/context.ts";
import { relativeName } from "../../support/files.ts";
import { parseObject } from "../../support/json.ts";
import { contentOf } from "../../undo/contents.ts";
import { diffHunks } from "../../workspace/diff.ts";
import { statName } from "../../workspace/workspace.ts";
import { isNamedAsCheck } from "./check-scripts.ts";

const testFolder = /(^|\/)(tests?|specs?|__tests__|__snapshots__|e2e|testdata|features)\//i;
const testName = /^(tests?|test[_-].*|.*[._-](tests?|spec))\.\w+$|^\w+(Tests?|Spec|IT)\.\w+$|\.(snap|bats|t)$/;

/** The test runner is among the installed packages. An install is never listed as a change, but an edit there is. */
const packageFolder = /(^|\/)(node_modules|site-packages)\//;

/** For the programs that a check may name, the files that say what they run. */
const definitions: [program: RegExp, files: RegExp][] = [
  [
    /\b(npm|npx|pnpm|yarn|bunx?|deno|jest|vitest|mocha|playwright)\b/,
    /^(package\.json|bunfig\.toml|deno\.jsonc?|\.mocharc.*|(jest|vitest|vite|playwright)\.config\..*)$/,
  ],
  [
    /\b(pytest|tox|nox|hatch|poetry|uv)\b/,
    /^(conftest\.py|noxfile\.py|pytest\.ini|tox\.ini|setup\.cfg|pyproject\.toml)$/,
  ],
  [/\b(make|ctest|cmake)\b/, /^((GNU)?[Mm]akefile|CMakeLists\.txt)$/],
  [/\b(just|task|rake|rspec)\b/, /^([Jj]ustfile|Taskfile\.ya?ml|Rakefile|\.rspec)$/],
  [/\bcargo\b/, /^Cargo\.toml$/],
  [/\b(mvnw?|gradlew?)\b/, /^(pom\.xml|build\.gradle(\.kts)?)$/],
  [/\b(composer|phpunit)\b/, /^(composer\.json|phpunit\.xml(\.dist)?)$/],
  [/\btsc\b/, /^tsconfig.*\.json$/],
  [
    /\b(eslint|biome|ruff|mypy)\b/,
    /^(eslint\.config\..*|\.eslintrc.*|biome\.jsonc?|\.?ruff\.toml|mypy\.ini|pyproject\.toml)$/,
  ],
];

const definesCommand = (name: string, commands: string): boolean =>
  definitions.some(([program, files]) => files.test(name) && program.test(commands));

/** A new file of these names is picked up unasked, and can switch existing tests off. */
const overriding =
  /^(conftest\.py|pytest\.ini|GNUmakefile|bunfig\.toml|\.mocharc.*|\.rspec|\.?ruff\.toml|mypy\.ini|(jest|vitest)\.config\..*)$/;

/** Where a command such as `npm test` may name the script that does the judging. */
const commandFiles = ["package.json", "Makefile", "makefile", "justfile", "Taskfile.yml", "tox.ini", "composer.json"];

const maxComparedBytes = 1024 * 1024;

function textOf(path: string): string {
  const stats = statName(path);
  return stats?.isFile() && stats.size < maxComparedBytes ? readFileSync(path, "utf8") : "";
}

/** The files that the task changed, less those that only its check did. */
export function workOf({ changedFiles, check }: Task): string[] {
  const isOutput = (path: string) => check?.outputs.has(path) && check.outputs.get(path) === changedFiles.get(path);
  return [...changedFiles.keys()].filter((path) => !isOutput(path));
}

/** The existing tests, scripts of the check and definitions of its command that the task has changed or deleted. */
export function changedCheckFiles({ command, scripts }: TaskCheck, { task, workspace }: Context): string[] {
  const named = [command, ...scripts.keys().map(textOf)].join("\n");
  const used = commandFiles.filter((name) => definesCommand(name, named));
  const called = [named, ...used.map((name) => textOf(join(workspace.cwd, name)))].join("\n");
  const isDefinition = (name: string) => definesCommand(name, called);
  return workOf(task)
    .sort()
    .filter((path) => {
      const name = basename(path);
      if (!versionBefore(task, path)) return overriding.test(name) && isDefinition(name);
      const inProject = relativeName(workspace.root, path);
      if (testName.test(name) || testFolder.test(inProject) || packageFolder.test(inProject)) return true;
      return scripts.has(path) || isDefinition(name) || (isNamedAsCheck(path) && called.includes(name));
    });
}

const newTest = /^\+\s*((async )?def test|(test|it|describe)(\.each)?\(|func Test|#\[(tokio::)?test\]|@Test\b)/m;
const importLine = /^\+\s*((import|from|use)\b|$)/;
const disabling = /skip|xfail|ignore|disable|\.only\b|\.todo\b|exit|mock|patch/i;

/** Whether every line is still there, and each run of new lines is an import or holds a new test. */
function onlyAddsTests(before: string, after: string): boolean {
  const { text, removed } = diffHunks(before, after, 0);
  const isHarmless = (lines: string) =>
    !disabling.test(lines) &&
    (newTest.test(lines) ||
      lines
        .trimEnd()
        .split("\n")
        .every((line) => importLine.test(line)));
  // A second Python function of one name replaces the first.
  const redefines = text
    .matchAll(/^\+\s*(?:async )?(def test\w*\()/gm)
    .some(([, start = ""]) => before.includes(start));
  return (
    removed === 0 &&
    !redefines &&
    text
      .split(/^@@.*\n/m)
      .slice(1)
      .every(isHarmless)
  );
}

function withoutDependencies(manifest: string): unknown {
  const fields = Object.entries(parseObject(manifest) ?? { manifest });
  return fields.filter(([name]) => !/^(version|\w*[dD]ependencies)$/.test(name));
}

/** Adding tests or upgrading a package is everyday work, and not worth a request to ask about. */
export function mayWeakenCheck(path: string, { task, workspace }: Context): boolean {
  const version = versionBefore(task, path);
  const before = version && version.size < maxComparedBytes && contentOf(workspace, path, version)?.toString();
  if (!before) return true;
  return basename(path) === "package.json"
    ? !Bun.deepEquals(withoutDependencies(before), withoutDependencies(textOf(path)))
    : !onlyAddsTests(before, textOf(path));
}
