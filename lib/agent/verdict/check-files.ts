// The files through which a model could make a check pass without doing the work.

import { existsSync, readFileSync } from "node:fs";
import { basename, relative, sep } from "node:path";
import { existedBefore } from "../../actions/recording.ts";
import type { Context } from "../../runtime/context.ts";
import { isOpenedByRule } from "../../security/path-rules.ts";
import { screenShell } from "../../security/shell/screen.ts";
import { sha256 } from "../../support/files.ts";
import { resolvePath, statName } from "../../workspace/workspace.ts";

const interpreter =
  /^((ba|z|da|k)?sh|source|\.|(python|pypy)[\d.]*|node|bun|deno|tsx|ts-node|ruby|perl|php|lua|Rscript|pwsh|awk|make)$/;
const runner = /^(uv|poetry|pipenv|pdm|npx|bunx|bundle|run|exec)$/;
/** After these, the files that follow are tests or data, not the program. */
const notAScript = /^(-m|-c|-e|--eval|--test|--check|test)$/;

/** The word of a simple command that names the script which it runs, if one does. */
function scriptWord(text: string): string | undefined {
  const words = text.split(" ");
  const [program = "", ...rest] = words.slice(words.findIndex((word) => !runner.test(word)));
  if (!interpreter.test(basename(program))) return program.includes("/") ? program : undefined;
  if (/^(awk|make)$/.test(basename(program))) return rest.includes("-f") ? rest[rest.indexOf("-f") + 1] : undefined;
  const word = rest.find((each) => notAScript.test(each) || !(each.startsWith("-") || runner.test(each)));
  return word === undefined || notAScript.test(word) ? undefined : word;
}

export const hashOfScript = (path: string): string => (existsSync(path) ? sha256(readFileSync(path)) : "");

/** The existing scripts that a command line runs, but for those that an allow rule names. */
export function scriptsOf(command: string, context: Context): Map<string, string> {
  const { commands, paths } = screenShell(command, context.workspace);
  const scripts = commands.flatMap(({ text }) => {
    const word = scriptWord(text);
    // The screen knows the folder that a line has changed to, and the whole of a name with spaces.
    const named = word && paths.find(({ written }) => written.includes(sep + word.replace(/^\.\//, "")))?.path;
    return word ? (named ?? resolvePath(context.workspace, word)) : [];
  });
  const isSmallFile = (path: string) => statName(path)?.isFile() && (statName(path)?.size ?? 0) < maxScriptBytes;
  const guarded = scripts.filter(
    (path) => isSmallFile(path) && !isBinary(path) && !isOpenedByRule(context, path, "write"),
  );
  return new Map(guarded.map((path) => [path, hashOfScript(path)]));
}

const maxScriptBytes = 1024 * 1024;

/** A program that the check builds and then runs, as in `make && ./test`, has to be written. */
const isBinary = (path: string): boolean => readFileSync(path).includes(0);

const testFolder = /(^|\/)(tests?|specs?|__tests__|__snapshots__|e2e|testdata|features)\//i;
const testName = /^(tests?|test[_-].*|.*[._-](tests?|spec))\.\w+$|^\w+(Tests?|Spec|IT)\.\w+$|\.(snap|bats|t)$/;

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

/** The existing tests, scripts of the check and definitions of its command that the task has changed or deleted. */
export function changedCheckFiles(command: string, { task, workspace }: Context): string[] {
  const defining = definitions.flatMap(([program, files]) => (program.test(command) ? files : []));
  return [...task.changedFiles.keys()].sort().filter((path) => {
    const name = basename(path);
    const isTest = testName.test(name) || testFolder.test(relative(workspace.root, path).replaceAll(sep, "/"));
    const belongs = isTest || defining.some((files) => files.test(name)) || task.check?.scripts.has(path);
    return belongs && existedBefore(task, path);
  });
}
