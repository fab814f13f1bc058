import { isSecretName } from "../redaction/names.ts";
import { record, type Scope, type ScreenFindings } from "./findings.ts";

/** Variables that change only how output looks, or that say what kind of run this is. */
const cosmetic =
  /^(LANG|LC_[A-Z]+|TZ|TERM|COLUMNS|LINES|NO_COLOR|FORCE_COLOR|CLICOLOR|CI|DEBUG|NODE_ENV|RAILS_ENV|RUST_BACKTRACE|RUST_LOG|PYTHONUNBUFFERED|PYTHONDONTWRITEBYTECODE)$/;

/** Variables that the shell acts on, or that cadet exports to every command. */
const potent =
  /^(PATH|IFS|CDPATH|GLOB\w+|EXECIGNORE|BASH\w*|SHELLOPTS|POSIXLY_CORRECT|PS\d|ENV|HOME|(OLD)?PWD|S?RANDOM|SECONDS|LINENO|OPTIND|HIST\w+|TMPDIR|TEXTDOMAIN\w*|_|GIT_\w+|\w*PAGER|EDITOR|VISUAL|\w*ASKPASS\w*)$/;

/** Whether printing this variable of the environment could show a secret. */
export function isSecretVariable(name: string): boolean {
  return Object.hasOwn(process.env, name) && (isSecretName(name) || /^[^/]*@|:\/\/.*@/.test(process.env[name] ?? ""));
}

/** Whether setting this variable could make a program do something else. A shell variable reaches none. */
function steersPrograms(name: string, value: string | undefined, exported: boolean): boolean {
  if (cosmetic.test(name)) return value === undefined || value.includes("..") || value.startsWith("/");
  if (/^(GIT_)?PAGER$/.test(name) && (value === "cat" || value === "")) return false;
  return exported || potent.test(name) || name in process.env;
}

/** Such an assignment counts as a command of its own, so that a rule for `npm test` does not cover it. */
export function noteAssignment(
  findings: ScreenFindings,
  name: string,
  value: string | undefined,
  exported: boolean,
): void {
  if (steersPrograms(name, value, exported)) record(findings, "export", `export ${name}=${value ?? "…"}`, "change");
}

/** Every branch copies them, so only this many are followed. */
const maxVariables = 100;

export function setVariable(scope: Scope, name: string, value: string | undefined): void {
  if (value === undefined || scope.variables.size >= maxVariables) scope.variables.delete(name);
  else scope.variables.set(name, value);
}

export function forkScope({ folders, variables }: Scope): Scope {
  return { folders, variables: new Map(variables) };
}

const maxFolders = 8;

/** Keeps in `scope` only what also holds if the shell took the way that led to `other`. */
export function mergeScope(scope: Scope, other: Scope): void {
  const folders = [...new Set([...scope.folders, ...other.folders])];
  scope.folders = scope.folders.length > 0 && other.folders.length > 0 && folders.length <= maxFolders ? folders : [];
  for (const [name, value] of scope.variables) if (other.variables.get(name) !== value) scope.variables.delete(name);
}
