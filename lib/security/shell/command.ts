import { basename } from "node:path";
import { isBuiltin, judgeBuiltin } from "./builtins.ts";
import { judgeReach } from "./effects.ts";
import { judgeFind } from "./find.ts";
import {
  type Arg,
  type Call,
  cannotRead,
  literal,
  raise,
  record,
  type Scope,
  type ScreenFindings,
  touch,
} from "./findings.ts";
import { judgeGit } from "./git.ts";
import { isInspection } from "./inspections.ts";
import { localSshCommand } from "./network.ts";
import { hasOption, parseOptions } from "./options.ts";
import { isReader, judgeReader } from "./readers.ts";
import { isSystemProgram, judgeSystemProgram } from "./system.ts";
import { forkScope } from "./variables.ts";
import { quoteArgs, startingScope } from "./words.ts";
import { joinWords, unwrap } from "./wrappers.ts";
import { judgeWriter, noteMentions } from "./writers.ts";

/** What surrounds a simple command. */
export interface Surroundings {
  findings: ScreenFindings;
  scope: Scope;
  /** Its here-document or here-string. */
  input?: Arg;
  /** Screens text that the command would run as shell code. */
  screen(script: string, scope: Scope): void;
}

const systemProgram = /^(\/usr)?\/bin\/[^/]+$/;
const shell = /^(ba|da|z|k|a|c|tc|fi)?sh$/;
/** A project's own program that shares an everyday name with one of the system's. */
const namesake = /^[^/].*\/(service|init|mail|screen|at)$/;
const maxWrappers = 32;

function screenText(script: Arg | undefined, scope: Scope, call: Call, around: Surroundings): void {
  if (script?.known) around.screen(script.text, scope);
  else cannotRead(call.findings, `The commands that ${call.program} would run are only known when it runs.`);
}

/** True when the shell adds nothing to the commands that it is given. */
function judgeShell(call: Call, around: Surroundings): boolean {
  const parsed = parseOptions(call.args, "-ceux -oO=", true);
  const [first] = parsed.operands;
  const inner = { ...startingScope("/"), folders: call.scope.folders };
  if (hasOption(parsed, "-c")) screenText(first, inner, call, around);
  else if (first?.known === false || hasOption(parsed, "-s") || /^(-|\/dev\/.*)$/.test(first?.text ?? "-")) {
    if (!hasOption(parsed, "--version")) screenText(around.input, inner, call, around);
  }
  // Only bash is sure to read the text as the screen did.
  const plain = parsed.understood && hasOption(parsed, "-c") && !hasOption(parsed, "-o -O") && first?.known === true;
  if (
    plain &&
    (call.program === "bash" || (call.program === "sh" && !/[$&[{\\(]/.test(first.text.replaceAll("&&", ""))))
  )
    return true;
  raise(call, "change");
  if (!hasOption(parsed, "-c")) noteMentions(call);
  return false;
}

/** The shell that ssh starts on this machine begins in a folder that is not known. */
function judgeLocalSsh(call: Call, around: Surroundings): void {
  const words = localSshCommand(call) ?? [];
  if (words.length > 0) screenText(joinWords(words), { folders: [], variables: new Map() }, call, around);
}

/** Judges the program, and tells whether it only stands for other commands, which were judged in its place. */
function judgeProgram(call: Call, around: Surroundings, depth: number): boolean {
  const { program, args, scope } = call;
  if (isSystemProgram(program)) judgeSystemProgram(call);
  const inner = unwrap(call);
  if (inner) {
    const sameShell = program === "command" || program === "builtin";
    judgeCommand(inner, { ...around, scope: sameShell ? scope : forkScope(call.scope) }, depth + 1);
    return inner.length > 0;
  }
  if (isSystemProgram(program)) return false;
  if (shell.test(program)) return judgeShell(call, around);
  if (program === "ssh") judgeLocalSsh(call, around);
  if (program === "eval" || program === "trap" || program === "alias") {
    const words = program === "eval" ? args : args.filter(({ text }) => text !== "--").slice(0, 1);
    const text = words.map((word) => (program === "alias" ? word.text.replace(/^[^=]*=/, "") : word.text)).join(" ");
    screenText(
      { text, known: words.every(({ known }) => known) },
      program === "eval" ? scope : forkScope(scope),
      call,
      around,
    );
    if (program === "eval") return true;
    raise(call, "change");
  } else if (program === "git") judgeGit(call);
  else if (program === "find") {
    for (const command of judgeFind(call)) judgeCommand(command, { ...around, scope: forkScope(scope) }, depth + 1);
  } else if (!judgeBuiltin(call) && !judgeReader(call) && !judgeWriter(call)) {
    judgeReach(call);
    noteMentions(call);
  }
  return false;
}

/** Readers, builtins and `git --version` are proved harmless without the kernel. A dangerous program stays dangerous. */
function judgesOwnHelp({ program, args }: Call): boolean {
  const asksGitsVersion = program === "git" && args.length === 1 && args[0]?.text === "--version";
  return asksGitsVersion || isReader(program) || isBuiltin(program) || isSystemProgram(program);
}

/** Judges one simple command whose words are expanded, and every command that it would start in turn. */
export function judgeCommand([name, ...args]: Arg[], around: Surroundings, depth = 0): void {
  if (!name) return;
  const { findings, scope } = around;
  if (depth > maxWrappers) {
    findings.pastLimit ??= `The line nests more than ${maxWrappers} wrappers.`;
    return;
  }
  const written = systemProgram.test(name.text) ? basename(name.text) : name.text;
  // Some file systems ignore letter case, so `SUDO` can be `sudo`.
  const program = name.known && !namesake.test(written) ? basename(written).toLowerCase() : written;
  // A program started by its path is no builtin, and cannot move the shell.
  const call: Call = {
    program,
    args,
    scope: name.text === program ? scope : forkScope(scope),
    findings,
    effect: "read",
  };
  if (!name.known) cannotRead(findings, `${name.text} names a program that is only known when it runs.`);
  if (name.known && !judgesOwnHelp(call) && isInspection(name.text, call)) {
    record(findings, written, quoteArgs([literal(written), ...args]), "look", {
      gist: quoteArgs([literal(program), ...args]),
    });
    return;
  }
  if (written !== program || written.includes("/")) {
    raise(call, "change");
    touch(call, name, "mention");
  }
  const standsForOthers = judgeProgram(call, around, depth);
  if (standsForOthers && call.effect === "read") return;
  record(findings, written, quoteArgs([name.known ? literal(written) : name, ...call.args]), call.effect, {
    gist: quoteArgs([literal(program), ...(call.gist ?? call.args)]),
  });
}
