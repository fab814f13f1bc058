import { accessSync, constants } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { type Call, cannotRead, literal, raise, touch } from "./findings.ts";
import { hasOption, parseOptions } from "./options.ts";
import { noteAssignment, setVariable } from "./variables.ts";

function canEnter(folder: string): boolean {
  try {
    accessSync(`${folder}/`, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** Whether the shell is sure to be in the new folder afterwards, rather than where it was. */
export function isEnterable(folders: string[]): boolean {
  return folders.every(canEnter);
}

function changeFolder(call: Call): void {
  const { scope } = call;
  const parsed = parseOptions(call.args, "-L");
  const home = scope.variables.get("HOME");
  const [target = { text: home ?? "~", known: home !== undefined }, ...extra] = parsed.operands;
  const searched = process.env.CDPATH && !/^[./]/.test(target.text);
  if (!parsed.understood || !target.known || /^[-+]/.test(target.text) || extra.length > 0 || searched) {
    scope.folders = [];
    raise(call, "look");
    return;
  }
  // Like the shell, this applies `..` to the name, not to where a link leads.
  scope.folders = (isAbsolute(target.text) ? ["/"] : scope.folders).map((folder) => resolve(folder, target.text));
  touch(call, literal("."), "name");
}

/** `test -v 'a[$(x)]'` runs `x`, so an unknown word is accepted only where it cannot be an operator. */
function test(call: Call): void {
  const args = call.program === "[" ? call.args.slice(0, -1) : call.args;
  const isQuoted = ({ text }: { text: string }) => /^"[^"@]*"$/.test(text);
  const comparesText =
    (args.length === 2 && /^-[nz]$/.test(args[0]?.text ?? "")) ||
    (args.length === 3 && /^(!?=|==|-(eq|ne|lt|le|gt|ge))$/.test(args[1]?.text ?? ""));
  for (const [index, arg] of args.entries()) {
    if (arg.known && /^-[vR]$/.test(arg.text)) raise(call, "change");
    if (!arg.known && !(comparesText && isQuoted(arg))) raise(call, "look");
    if (/^-[a-hkprsuwxLOGNS]$/.test(args[index - 1]?.text ?? "") && args[index - 1]?.text !== "-a")
      touch(call, arg, "name");
  }
}

function read(call: Call): void {
  const parsed = parseOptions(call.args, "-r -d=");
  if (!parsed.understood) raise(call, "change");
  call.findings.reshapes = true;
  for (const { text } of [...parsed.operands, literal("REPLY")]) {
    if (!/^\w+$/.test(text)) cannotRead(call.findings, `read ${text} can run a command.`);
    noteAssignment(call.findings, text, undefined, false);
    setVariable(call.scope, text, undefined);
  }
}

function printf(call: Call): void {
  const [format] = call.args;
  // `-v` and `%n` assign to a variable, whose subscript is evaluated.
  if (!format?.known || /^-v|%[^a-zA-Z%]*[hjlLtz]*n/.test(format.text === "--" ? "-v" : format.text)) forget(call);
  call.findings.reshapes ||= /%[^sd]/.test(format?.text ?? "");
}

function set(call: Call): void {
  const words = call.args.map(({ text }) => text).join(" ");
  if (!/^([-+][eux]*(o (pipefail|errexit|nounset))?( |$))+$/.test(words)) raise(call, "change");
}

/** The builtin may set any variable. */
function forget(call: Call): void {
  raise(call, "change");
  call.scope.variables.clear();
}

function leaveFolder(call: Call): void {
  raise(call, "change");
  call.scope.folders = [];
}

function source(call: Call): void {
  if (call.args[0]) touch(call, call.args[0], "load");
  forget(call);
}

function pushFolder(call: Call): void {
  if (call.args.length === 0 || hasOption(parseOptions(call.args, ""), "-n")) leaveFolder(call);
  else changeFolder(call);
}

const nothing = () => {};

const builtins: Record<string, (call: Call) => void> = {
  cd: changeFolder,
  pushd: pushFolder,
  popd: leaveFolder,
  test,
  "[": test,
  read,
  printf,
  set,
  source,
  ".": source,
  unset: forget,
  let: forget,
  mapfile: forget,
  readarray: forget,
  getopts: forget,
  echo: nothing,
  true: nothing,
  false: nothing,
  ":": nothing,
  exit: nothing,
  break: nothing,
  continue: nothing,
};

export const isBuiltin = (program: string): boolean => Object.hasOwn(builtins, program);

/** Judges one of the shell's own commands. False when it is none that the screen knows. */
export function judgeBuiltin(call: Call): boolean {
  if (!isBuiltin(call.program)) return false;
  builtins[call.program]?.(call);
  return true;
}
