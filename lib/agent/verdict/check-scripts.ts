// Finds the scripts that a check's command line runs. They do the judging, so a model may not change them.

import { existsSync, readFileSync } from "node:fs";
import { basename, relative, sep } from "node:path";
import type { Context } from "../../runtime/context.ts";
import { isOpenedByRule } from "../../security/path-rules.ts";
import { isChange } from "../../security/shell/findings.ts";
import { type Screening, screenShell } from "../../security/shell/screen.ts";
import { isUnder, sha256 } from "../../support/files.ts";
import { readIgnoreRules } from "../../workspace/git/ignore.ts";
import { resolvePath, statName, type Workspace } from "../../workspace/workspace.ts";

const interpreter =
  /^((ba|z|da|k)?sh|source|\.|(python|pypy)[\d.]*|node|bun|deno|tsx|ts-node|ruby|perl|php|lua|Rscript|pwsh|awk|make)$/;
const runner = /^(uv|poetry|pipenv|pdm|npx|bunx|bundle|run|exec)$/;
/** After these, the files that follow are tests or data, not the program. */
const notAScript = /^(-m|-c|--eval|--test|--check|test)$/;
const maxScriptBytes = 1024 * 1024;

export const hashOfScript = (path: string): string => (existsSync(path) ? sha256(readFileSync(path)) : "");

/** Whether a script's name says that its job is to judge. */
export const isNamedAsCheck = (path: string): boolean =>
  /verif|check|test|valid|lint|grade|smoke|(^|[_.-])(ci|gate)[_.-]|^(unit|e2e|integration)\.sh$/i.test(basename(path));

/** A program that the check builds and then runs, as in `make && ./test`, is no script, and has to be written. */
function isScript(path: string): boolean {
  const stats = statName(path);
  return stats?.isFile() === true && stats.size < maxScriptBytes && !readFileSync(path).includes(0);
}

/** The files that one simple command of the line runs. */
function filesRunBy(text: string, { paths }: Screening, workspace: Workspace): string[] {
  // The screen knows the folder that a line has changed to, and the whole of a name with spaces.
  const locate = (word: string) =>
    paths.find(({ written }) => written.includes(sep + word.replace(/^\.\//, "")))?.path ??
    resolvePath(workspace, word);
  const words = text.split(" ");
  const [program = "", ...rest] = words.slice(words.findIndex((word) => !runner.test(word)));
  const name = basename(program);
  if (!interpreter.test(name)) return program.includes("/") ? [locate(program)] : [];
  if (/^(awk|make)$/.test(name)) return rest.includes("-f") ? [locate(rest[rest.indexOf("-f") + 1] ?? "")] : [];
  if (name.startsWith("py") && rest[0] === "-m") return [locate(`${rest[1]?.replaceAll(".", "/")}.py`)];

  // To a shell, `-e` is an option. To the others, the program follows it.
  const endsSearch = (word: string) => notAScript.test(word) || (word === "-e" && !name.endsWith("sh"));
  const end = rest.findIndex(endsSearch);
  const operands = (end === -1 ? rest : rest.slice(0, end)).filter(
    (word) => !word.startsWith("-") && !runner.test(word),
  );
  // With no operand it runs its standard input, as in `sh < verify.sh`.
  if (operands.length === 0 && end === -1)
    return paths.flatMap(({ use, path }) => (use === "read" && path ? path : []));
  // An earlier operand may be an option's value, as in `bash -o pipefail verify.sh`.
  return operands.values().map(locate).filter(isScript).take(1).toArray();
}

/** A build product is made from the sources, by the check or by the model, so it has to change with them. */
function isGenerated(path: string, { paths }: Screening, { root }: Workspace): boolean {
  if (paths.some((touched) => touched.path === path && isChange(touched.use))) return true;
  if (!isUnder(root, path)) return false;
  const rules = readIgnoreRules(root);
  const isInBuildFolder = /(^|[\\/])(dist|_?build|out|target)[\\/]/.test(relative(root, path));
  return isInBuildFolder ? !rules.tracks(path, false) : rules.ignores(path, false) && !isNamedAsCheck(path);
}

/** In `python app.py | diff - expected`, the script is what is judged. */
export function isCompared(path: string, command: string): boolean {
  const feedsComparison = new RegExp(`${RegExp.escape(basename(path))}[^|;&]*(2>&1 *)?\\| *(diff|cmp) `);
  return feedsComparison.test(command) && !isNamedAsCheck(path);
}

/** The scripts to protect, each with its hash. An allow rule that names one leaves it open. */
export function scriptsOf(command: string, context: Context): Map<string, string> {
  const { workspace } = context;
  const screening = screenShell(command, workspace);
  const guarded = screening.commands
    .flatMap(({ text }) => filesRunBy(text, screening, workspace))
    .filter((path) => isScript(path) && !isOpenedByRule(context, path, "write"))
    .filter((path) => !isGenerated(path, screening, workspace) && !isCompared(path, command));
  return new Map(guarded.map((path) => [path, hashOfScript(path)]));
}
