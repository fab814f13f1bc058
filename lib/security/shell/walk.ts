import {
  type AndOr,
  type Assignment,
  type Command,
  type For,
  forEachChild,
  type ParsedScript,
  parse,
  type Redirection,
  type SyntaxNode,
  type Word,
} from "unbash";
import { isEnterable } from "./builtins.ts";
import { judgeCommand } from "./command.ts";
import type { Use } from "./findings.ts";
import {
  type Arg,
  type Call,
  cannotRead,
  isChange,
  literal,
  noteDanger,
  raise,
  record,
  type Scope,
  type ScreenFindings,
  touch,
} from "./findings.ts";
import { isLoopback } from "./network.ts";
import { forkScope, isSecretVariable, mergeScope, noteAssignment, setVariable } from "./variables.ts";
import { assignedValue, expandWord } from "./words.ts";

interface Walk {
  findings: ScreenFindings;
  depth: number;
  /** Called with the scope after each simple command, by the loops that enclose it. */
  observers: ((scope: Scope) => void)[];
}

const maxDepth = 200;
/** The usual ways to export a file of variables, such as `$(grep -v '^#' .env | xargs)`. */
const loadsVariables = /^\$\((cat|grep -v '[^']*'|grep -v "[^"$`]*") [\w./-]+( *\| *xargs)?\)$/;
const declarations = /^(export|declare|typeset|local|readonly)$/;

/** Screens shell source, and leaves `scope` as the shell would be after it. */
export function walkSource(source: string, scope: Scope, findings: ScreenFindings): void {
  visit(parse(source), scope, { findings, depth: 0, observers: [] });
}

function visit(node: SyntaxNode, scope: Scope, walk: Walk): void {
  const { findings } = walk;
  if (walk.depth >= maxDepth) findings.pastLimit ??= "The line is nested too deeply to be screened.";
  if (--findings.budget < 0) findings.pastLimit ??= "The line expands to too many commands and files to be screened.";
  if (findings.pastLimit) return;
  walk.depth++;
  visitByType(node, scope, walk);
  walk.depth--;
}

function visitChildren(node: SyntaxNode, scope: Scope, walk: Walk): void {
  forEachChild(node, (child) => visit(child, scope, walk));
}

function visitByType(node: SyntaxNode, scope: Scope, walk: Walk): void {
  const { findings } = walk;
  switch (node.type) {
    case "Script": {
      const [error] = (node as ParsedScript).errors ?? [];
      if (error) cannotRead(findings, `The line cannot be parsed: ${error.message}.`);
      visitChildren(node, scope, walk);
      return;
    }
    case "Statement": {
      const own = node.background ? forkScope(scope) : scope;
      visitChain(node.command.type === "AndOr" ? node.command : { commands: [node.command], operators: [] }, own, walk);
      return;
    }
    case "Pipeline":
      // With `!`, what follows `&&` runs when the command failed.
      if (node.commands.length === 1) maybe(scope, (own) => visitChildren(node, own, walk));
      else forEachChild(node, (child) => visit(child, forkScope(scope), walk));
      return;
    case "Subshell":
    case "Coproc":
    case "CommandExpansion":
    case "ProcessSubstitution":
    case "ArithmeticCommandExpansion":
      if (node.type === "ArithmeticCommandExpansion") checkEvaluation(node, scope, findings);
      if (node.type === "Coproc") record(findings, "coproc", "coproc", "change");
      else if (node.type !== "Subshell" && !node.script) cannotRead(findings, `${node.text} cannot be parsed.`);
      visitChildren(node, forkScope(scope), walk);
      return;
    case "If":
    case "Elif":
    case "Case":
    case "CaseItem":
      forEachChild(node, (child) => maybe(scope, (own) => visit(child, own, walk)));
      return;
    case "For":
      visitFor(node, scope, walk);
      return;
    case "Select":
    case "While":
    case "ArithmeticFor":
      if (node.type === "Select") record(findings, "select", "select", "change");
      repeatedly(scope, walk, (own) => visitChildren(node, own, walk));
      return;
    case "Function": {
      const name = node.name.value;
      record(findings, "function", `function ${name}`, "change");
      repeatedly(scope, walk, (own) => visit(node.body, own, walk));
      if (callsItselfInPipe(node.body, name))
        noteDanger(findings, `${name} is dangerous: it starts copies of itself without end.`);
      return;
    }
    case "Redirected":
      for (const redirection of node.redirects) redirect(redirection, scope, walk);
      visit(node.command, scope, walk);
      return;
    case "Command":
      visitCommand(node, scope, walk);
      for (const observe of walk.observers) observe(scope);
      return;
    default:
      checkEvaluation(node, scope, findings);
      visitChildren(node, scope, walk);
  }
}

function callsItselfInPipe(node: SyntaxNode, name: string): boolean {
  let found =
    node.type === "Pipeline" &&
    node.commands.filter((each) => each.type === "Command" && each.name?.value === name).length > 1;
  forEachChild(node, (child) => {
    found ||= callsItselfInPipe(child, name);
  });
  return found;
}

const isNumber = (word: string, scope: Scope) =>
  /^(\d+|\$[?#])$/.test(scope.variables.get(word.replace(/^\$/, "")) ?? word);

/** Bash evaluates a variable's text in arithmetic, subscripts and prompts, and that text can hold a command. */
function checkEvaluation(node: SyntaxNode, scope: Scope, findings: ScreenFindings): void {
  const evaluates = (text: string) =>
    cannotRead(findings, `${text} is evaluated when it runs, and could hold a command.`);
  if (node.type === "ArithmeticWord" && !isNumber(node.value, scope)) evaluates(node.value);
  else if (node.type === "ArithmeticBinary" && /(?<![=!<>])=|<<=|>>=/.test(node.operator.replace("==", "")))
    evaluates(node.operator);
  else if (node.type === "ArithmeticUnary" && /\+\+|--/.test(node.operator)) evaluates(node.operator);
  else if (node.type === "ArithmeticCommandExpansion") evaluates(node.text);
  else if (node.type === "TestUnary") {
    if (/^-[vR]$/.test(node.operator)) evaluates(node.operand.text);
    else if (!/^-[nz]$/.test(node.operator)) usePath("[[", node.operand, "name", scope, findings);
  } else if (node.type === "TestBinary" && /^-(eq|ne|lt|le|gt|ge)$/.test(node.operator)) {
    for (const { value } of [node.left, node.right]) if (!isNumber(value, scope)) evaluates(value);
  } else if (node.type === "SimpleExpansion" || node.type === "ParameterExpansion") {
    const name = node.type === "SimpleExpansion" ? node.text.slice(1) : node.parameter;
    if (isSecretVariable(name)) record(findings, "printenv", `printenv ${name}`, "change");
    if (node.type === "SimpleExpansion") return;
    findings.reshapes ||= node.operation !== undefined;
    const { type = "Remove", operator = "" } = node.operation ?? {};
    const plain = /^(Default|Remove|Replace|CaseModification)$/.test(type) && !operator.includes("=");
    if (!plain || node.prefix === "!" || !/^[\d@*]*$/.test(node.index?.text ?? "")) evaluates(node.text);
  }
}

/** Visits what may or may not run. */
function maybe(scope: Scope, run: (scope: Scope) => void): void {
  const taken = forkScope(scope);
  run(taken);
  mergeScope(scope, taken);
}

/** Visits what may run any number of times and stop anywhere, until what it changes is all forgotten. */
function repeatedly(scope: Scope, walk: Walk, run: (scope: Scope) => void): void {
  for (let settled = false; !settled && !walk.findings.pastLimit; ) {
    const before = forkScope(scope);
    walk.observers.push((inside) => mergeScope(scope, inside));
    run(forkScope(scope));
    walk.observers.pop();
    settled = scope.variables.size === before.variables.size && scope.folders.length === before.folders.length;
  }
}

function visitFor(node: For, scope: Scope, walk: Walk): void {
  const name = node.name.value;
  const values = node.wordlist?.flatMap((word) => argsOf(word, scope, walk)) ?? [{ text: "$@", known: false }];
  noteAssignment(walk.findings, name, undefined, false);
  setVariable(scope, name, undefined);
  repeatedly(scope, walk, (start) => {
    for (const { text, known } of values.length > 0 ? values : [literal("")]) {
      const own = forkScope(start);
      setVariable(own, name, known ? text : undefined);
      visit(node.body, own, walk);
    }
  });
}

/** After `&&` the last command is known to have worked. After `||` and at the end, any of them may have failed. */
function visitChain({ commands, operators }: Pick<AndOr, "commands" | "operators">, scope: Scope, walk: Walk): void {
  let stopped: Scope | undefined;
  const mayStopAt = (point: Scope) => {
    if (stopped) mergeScope(stopped, point);
    else stopped = forkScope(point);
  };
  for (const [index, command] of commands.entries()) {
    const { folders } = scope;
    const skippable = operators[index - 1] === "||";
    if (skippable && stopped) mergeScope(scope, stopped);
    if (skippable) maybe(scope, (own) => visit(command, own, walk));
    else visit(command, scope, walk);
    // A redirection that fails keeps its command from running.
    const redirected = command.type === "Redirected" || (command.type === "Command" && command.redirects.some(mayFail));
    if (scope.folders !== folders && (redirected || !isEnterable(scope.folders))) mayStopAt({ ...scope, folders });
    if (command.type === "Redirected") mayStopAt({ ...scope, variables: new Map() });
    if (index < commands.length - 1) mayStopAt(scope);
  }
  if (stopped) mergeScope(scope, stopped);
}

function mayFail(redirection: Redirection): boolean {
  return redirection.type === "Redirect" && !/^(\/dev\/null|[12])$/.test(redirection.target?.text ?? "");
}

function argsOf(word: Word, scope: Scope, walk: Walk): Arg[] {
  if (word.parts) visitChildren(word, scope, walk);
  const [first] = word.parts ?? [];
  if (first?.type === "ProcessSubstitution" && first.text === word.text) return [literal("/dev/fd/63")];
  return expandWord(word, scope, walk.findings);
}

function usePath(operator: string, word: Word, use: Use, scope: Scope, findings: ScreenFindings): void {
  const call: Call = { program: operator, args: [], scope, findings, effect: "read" };
  const redirectsTo = expandWord(word, scope, findings).flatMap((path) => {
    const [, host] = /^"?\/dev\/(?:tcp|udp)\/([^/]*)/.exec(path.text) ?? [];
    if (host !== undefined) raise(call, isLoopback(host) ? "change" : "remote");
    const touched = host === undefined ? touch(call, path, use) : [];
    return isChange(use) ? touched : [];
  });
  if (call.effect !== "read") record(findings, operator, `${operator} ${word.text}`, call.effect, { redirectsTo });
}

/** Notes the file of a redirection, or gives the text that it feeds to the command. */
function redirect(node: Redirection, scope: Scope, walk: Walk): Arg | undefined {
  visitChildren(node, scope, walk);
  if (node.descriptor?.type === "FileDescriptorVariable")
    cannotRead(walk.findings, `{${node.descriptor.name}} sets a variable.`);
  if (node.type === "HereDoc") {
    const { text } = node.body;
    return { text, known: node.delimiter?.quoted === true || !/[$`\\]/.test(text) };
  }
  if (!node.target) return undefined;
  if (node.type === "HereString") {
    const text = assignedValue(node.target, scope);
    return { text: text ?? node.target.text, known: text !== undefined };
  }
  const copiesDescriptor = node.operator.endsWith("&") && /^(\d+-?|-)$/.test(node.target.value);
  const [first] = node.target.parts ?? [];
  if (copiesDescriptor || (first?.type === "ProcessSubstitution" && first.text === node.target.text)) return undefined;
  const use = node.operator.endsWith(">>") ? "add" : node.operator.includes(">") ? "write" : "read";
  usePath(node.operator, node.target, use, scope, walk.findings);
  if (node.operator === "<>") usePath(node.operator, node.target, "read", scope, walk.findings);
  return undefined;
}

function assign(node: Assignment, scope: Scope, walk: Walk, exported: boolean): string | undefined {
  visitChildren(node, scope, walk);
  const plain = node.value.type === "Word" && !node.index;
  if (!plain && (node.index || node.text.includes("[")))
    cannotRead(walk.findings, `${node.text} has a subscript that is evaluated when it runs.`);
  const value = node.value.type === "Word" && plain && !node.append ? assignedValue(node.value, scope) : undefined;
  noteAssignment(walk.findings, node.name, value, exported);
  return value;
}

function visitCommand(node: Command, scope: Scope, walk: Walk): void {
  const { findings } = walk;
  const declares = declarations.test(node.name?.value ?? "");
  const words = node.name ? argsOf(node.name, scope, walk) : [];
  const declared: [string, string | undefined][] = [];
  for (const arg of node.args) {
    if (arg.type === "Word") {
      const { isLoading } = findings;
      findings.isLoading = /^(export|env)$/.test(node.name?.value ?? "") && loadsVariables.test(arg.text);
      for (const each of argsOf(arg, scope, walk)) words.push(each);
      findings.isLoading = isLoading;
    } else {
      declared.push([arg.name, assign(arg, scope, walk, true)]);
      if (!declares) words.push({ text: arg.text, known: false });
    }
  }
  for (const part of node.prefix) {
    if (
      part.type !== "Assignment" ||
      (node.name?.value === "read" && part.name === "IFS" && !part.text.includes("$") && !part.text.includes("`"))
    )
      continue;
    const value = assign(part, scope, walk, node.name !== undefined);
    if (!node.name) setVariable(scope, part.name, value);
  }
  const input = node.redirects.map((redirection) => redirect(redirection, scope, walk)).findLast(Boolean);
  for (const [name, value] of declared) setVariable(scope, name, value);
  if (node.name?.value === "export" && words.length === 1 && declared.length > 0) return;
  judgeCommand(words, { findings, scope, input, screen: (script, inner) => visit(parse(script), inner, walk) });
}
