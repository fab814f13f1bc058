// Claude Code's tool names and permission rules, in cadet's terms.
import { homedir } from "node:os";
import { join, sep } from "node:path";
import { realPath } from "../workspace/workspace.ts";
import { matchingRules, withOrigin } from "./rules.ts";

/** The commands that do the work of each of Claude Code's tools. */
export const commandsByClaudeTool: Record<string, string[]> = {
  Bash: ["bash", "job", "commit", "push"],
  Read: ["read", "multiread", "notebookread", "stat", "diff"],
  Edit: ["replace", "multiedit", "patch"],
  Write: ["write"],
  MultiEdit: ["multiedit"],
  NotebookRead: ["notebookread"],
  NotebookEdit: ["notebookedit"],
  Grep: ["grep", "search"],
  Glob: ["glob", "ls"],
  LS: ["ls"],
  WebFetch: ["webfetch"],
  WebSearch: ["websearch"],
  Agent: ["delegate", "workers"],
  Task: ["delegate", "workers"],
  Skill: ["skills"],
  TodoWrite: ["todowrite", "todoread"],
  TaskCreate: ["todowrite"],
  TaskUpdate: ["todowrite"],
  TaskList: ["todoread"],
  TaskGet: ["todoread"],
  BashOutput: ["job"],
  KillShell: ["job"],
  TaskOutput: ["job"],
  TaskStop: ["job"],
  AskUserQuestion: ["askuser"],
};

export interface ClaudeRule {
  /** Spelled as Claude Code spells it, when it is one of its own tools. */
  tool: string;
  specifier?: string;
}

export function parseClaudeRule(written: string): ClaudeRule | undefined {
  const [, name, inside] = /^\s*([\w*.-]+)\s*(?:\((.*)\))?\s*$/s.exec(written) ?? [];
  if (!name) return undefined;
  const tool = Object.keys(commandsByClaudeTool).find((known) => known.toLowerCase() === name.toLowerCase()) ?? name;
  const specifier = inside?.trim().replace(/\\([()])/g, "$1");
  return { tool, specifier: specifier && specifier !== "*" ? specifier : undefined };
}

/** Where a file's path patterns start. */
export interface RuleHome {
  path: string;
  /** For `/x`. */
  anchor: string;
  /** For `x` and `./x`. */
  folder: string;
  /** The project's root. */
  root: string;
}

const escapeGlob = (path: string): string => path.replaceAll(sep, "/").replace(/[*?[\]{}!]/g, "\\$&");

/**
 * A path pattern, which follows `.gitignore`, as an absolute glob. A bare name matches at any depth. So does `name/**`
 * in a rule that restricts.
 */
function pathGlob(pattern: string, { anchor, folder }: RuleHome, restricts: boolean): string {
  const [, start = "", rest = ""] = /^(\/\/|~\/|\/|\.\/)?(.*)$/s.exec(pattern) ?? [];
  const base = { "//": "/", "~/": homedir(), "/": anchor }[start] ?? folder;
  const parts = (rest || "**").replace(/\/(\*\*)?$/, "").split("/");
  const floats = (start === "" || start === "./") && parts.length === 1 && (restricts || !rest.endsWith("/**"));
  if (floats && parts[0] !== "**") parts.unshift("**");
  // Access is decided on real paths, so links in the part before the first wildcard are followed.
  const wild = parts.findIndex((part) => /[*?[\\]/.test(part));
  const fixed = realPath(join(base, ...(wild === -1 ? parts : parts.slice(0, wild))));
  const patterns = wild === -1 ? [] : parts.slice(wild).map((part) => part.replace(/[{}]/g, "\\$&"));
  return [escapeGlob(fixed).replace(/\/$/, ""), ...patterns].join("/");
}

/** A pattern in the project is written from its root, so that it also holds in a worktree. One that restricts holds in both. */
function pathRules(use: string, pattern: string, home: RuleHome, restricts: boolean): string[] {
  const [glob, root] = [pathGlob(pattern, home, restricts), escapeGlob(home.root)];
  const globs = glob.startsWith(`${root}/`) ? [`.${glob.slice(root.length)}`, ...(restricts ? [glob] : [])] : [glob];
  return globs.map((each) => `${use}(glob:${each})`);
}

/** A server's name covers its tools. Claude Code puts a plugin's name before those of its servers, and cadet does not. */
export function mcpToolPatterns(written: string): string[] {
  const name = written.replaceAll(".", "_");
  const pattern = name.split("__").length === 2 && !name.endsWith("*") ? `${name}__*` : name;
  return [...new Set([pattern, pattern.replace(/^mcp__plugin_[^_]+_/, "mcp__")])];
}

/** `commit` runs git without a shell, so a rule about those lines must reach it by name. */
function commitRules(rule: string): string[] {
  const covers = (line: string) => matchingRules([rule], ["bash"], [line]).length > 0;
  if (covers("git commit -m x")) return ["commit"];
  return ["git commit --no-verify -m x", "git commit -m x --no-verify"].some(covers)
    ? ["commit(-n*)", "commit(-a -n*)"]
    : [];
}

function rulesFor({ tool, specifier }: ClaudeRule, home: RuleHome, restricts: boolean): string[] {
  if (tool.startsWith("mcp__")) return specifier && !restricts ? [] : mcpToolPatterns(tool);
  if (tool === "*") return restricts ? ["*"] : [];
  if (tool === "Bash") {
    const rule = specifier ? `bash(${specifier})` : "bash";
    return [rule, ...commitRules(rule)];
  }
  const use = /^(Read|Grep|Glob|LS)$/.test(tool) ? "read" : /^(Write|\w*Edit)$/.test(tool) ? "edit" : undefined;
  // An exception to a pattern is left out, so that the pattern forbids more rather than less.
  if (use && specifier) return specifier.startsWith("!") ? [] : pathRules(use, specifier, home, restricts);
  if (tool === "Edit" || tool === "Read") return [tool.toLowerCase()];
  const commands = Object.hasOwn(commandsByClaudeTool, tool) ? (commandsByClaudeTool[tool] as string[]) : [];
  if (!specifier) return /^(Task[OS]|BashOutput|KillShell)/.test(tool) ? [] : commands;
  if (tool === "WebFetch" && specifier.startsWith("domain:")) return [`webfetch(${specifier})`];
  if (tool === "Skill") return [`skills(${specifier.replace(/^\/|[: ]\*$/g, "").toLowerCase()})`];
  const isAgentName = (tool === "Agent" || tool === "Task") && !/^(model|isolation|run_in_background):/.test(specifier);
  if (isAgentName) return commands.map((command) => `${command}(${specifier.toLowerCase()}: *)`);
  // A condition that cadet cannot test restricts the whole tool, and allows nothing.
  return restricts ? commands : [];
}

/** cadet's rules for one of Claude Code's. There are none for a tool that cadet lacks, or for what is not a rule. */
export function translateRule(written: string, home: RuleHome, restricts: boolean): string[] {
  const rule = parseClaudeRule(written);
  return (rule ? rulesFor(rule, home, restricts) : []).map((each) => withOrigin(each, home.path));
}
