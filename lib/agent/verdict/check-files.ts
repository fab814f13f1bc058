// The files that a model may change, and through which it could make a check pass without doing the work.

import { readFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { versionBefore } from "../../actions/task-changes.ts";
import type { Context, Task, TaskCheck } from "../../runtime/context.ts";
import { relativeName } from "../../support/files.ts";
import { parseObject } from "../../support/json.ts";
import { contentOf } from "../../undo/contents.ts";
import { diffHunks } from "../../workspace/diff.ts";
import { statName, type Workspace } from "../../workspace/workspace.ts";
import { isCompared, isNamedAsCheck } from "./check-scripts.ts";
import { commandFiles, definesCommand, overridesDefaults } from "./command-files.ts";
import { inlineTestsOf, isTestFile } from "./test-names.ts";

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

function textBefore(path: string, { task, workspace }: Context): string | undefined {
  const version = versionBefore(task, path);
  return version && version.size < maxComparedBytes ? contentOf(workspace, path, version)?.toString() : undefined;
}

/** The check's line, its scripts, and the files in which the commands that they name are defined. */
function commandsOf({ command, scripts }: TaskCheck, { cwd }: Workspace): string {
  const named = [command, ...scripts.keys().map(textOf)].join("\n");
  const otherFolders = named.matchAll(/(?:\bcd|\s-C|\s--(?:prefix|cwd|dir))[ =]([\w./-]+)/g);
  const folders = new Set([cwd, ...otherFolders.map(([, folder = ""]) => resolve(cwd, folder))]);
  const used = commandFiles.filter((name) => definesCommand(name, named));
  return [named, ...[...folders].flatMap((folder) => used.map((name) => textOf(join(folder, name))))].join("\n");
}

/** Whether the commands use a file to judge with. They also name the files that are judged. */
function judgesWith(commands: string, name: string): boolean {
  if (!commands.includes(name) || isCompared(name, commands)) return false;
  const asExpectedOutput = /\| *(diff|cmp)( -\S*)* /;
  const asTestScript = /"(pre)?test[\w:-]*": *"([^"]*&& *)?(node|bun|tsx|ts-node|(ba)?sh) /;
  const file = `(\\S*/)?${RegExp.escape(name)}`;
  return (
    isNamedAsCheck(name) || [asExpectedOutput, asTestScript].some(({ source }) => RegExp(source + file).test(commands))
  );
}

/** The existing tests, scripts of the check and definitions of its command that the task has changed or deleted. */
export function changedCheckFiles(check: TaskCheck, context: Context): string[] {
  const { task, workspace } = context;
  const commands = commandsOf(check, workspace);
  return workOf(task)
    .sort()
    .filter((path) => {
      const name = basename(path);
      const isDefinition = definesCommand(name, commands);
      if (!versionBefore(task, path)) return isDefinition && overridesDefaults(name, textOf(path));
      if (isDefinition || check.scripts.has(path) || isTestFile(relativeName(workspace.root, path))) return true;
      const testsIn = inlineTestsOf(name, commands);
      const before = testsIn?.(textBefore(path, context) ?? "");
      return before ? !onlyAddsTests(before, testsIn?.(textOf(path)) ?? "") : judgesWith(commands, name);
    });
}

const newTest = /^\+\s*((async )?def test|(test|it|describe)(\.each)?\(|func Test|#\[(tokio::)?test\]|@Test\b|>>> )/m;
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
export function mayWeakenCheck(path: string, context: Context): boolean {
  const before = textBefore(path, context);
  if (!before) return true;
  return basename(path) === "package.json"
    ? !Bun.deepEquals(withoutDependencies(before), withoutDependencies(textOf(path)))
    : !onlyAddsTests(before, textOf(path));
}
