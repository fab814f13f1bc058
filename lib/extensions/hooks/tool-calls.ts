// cadet's actions as the tool calls that hooks written for Claude Code expect, and back.

import { relative } from "node:path";
import { quote } from "../../commands/words.ts";
import type { Action, ActionContext, Context } from "../../runtime/context.ts";
import type { CommandResult } from "../../runtime/result.ts";
import { mcpToolPatterns, parseClaudeRule, translateRule } from "../../security/claude-rules.ts";
import { matchingRules, parseRule } from "../../security/rules.ts";
import { screenShell } from "../../security/shell/screen.ts";
import { decodeText } from "../../support/files.ts";
import type { Fields } from "../../support/json.ts";
import { fieldsOf, stringsOf } from "../../support/json.ts";
import { headline } from "../../support/text.ts";
import { resolvePath } from "../../workspace/workspace.ts";
import { plainAgentType } from "../actors.ts";
import { pluginNamesOf } from "../setup-files.ts";
import type { Hook } from "./config.ts";

/** A matcher may use `name` or any of `aliases`. */
export interface HookedCall {
  name: string;
  aliases: string[];
  input: Fields;
}

const claudeNames: Record<string, string> = {
  read: "Read",
  multiread: "Read",
  notebookread: "Read",
  write: "Write",
  grep: "Grep",
  search: "Grep",
  glob: "Glob",
  ls: "LS",
  webfetch: "WebFetch",
  websearch: "WebSearch",
  todowrite: "TodoWrite",
  askuser: "AskUserQuestion",
};

function commitLine({ all, skipHooks, message }: Fields): string {
  return ["git commit", all && "-a", skipHooks && "--no-verify", "-m", quote(String(message))]
    .filter(Boolean)
    .join(" ");
}

function writeCall(
  path: string,
  own: string | undefined,
  input: Fields,
  planned: ActionContext["planned"],
): Omit<HookedCall, "aliases"> {
  const change = planned?.find((each) => each.path === path);
  const name = own ?? (change && !change.before ? "Write" : "Edit");
  const text = (bytes?: Uint8Array) => (bytes ? decodeText(bytes) : "");
  const content =
    name === "Write"
      ? { content: text(change?.after) }
      : { old_string: text(change?.before), new_string: text(change?.after), replace_all: false };
  return {
    name,
    input: { ...content, ...input, file_path: path, ...(path.endsWith(".ipynb") && { notebook_path: path }) },
  };
}

/**
 * An action is told by what it touches, not by which command it is. So a guard on `Edit|Write` sees each file of a
 * patch, and a guard on `Bash` sees a background job, a commit and a push.
 */
export function hookedCalls(
  action: Action,
  { planned, runtime }: Context & Pick<ActionContext, "planned">,
): HookedCall[] {
  const input = Object.fromEntries(
    Object.entries(fieldsOf(action.input)).filter(([, value]) => !(value instanceof Uint8Array)),
  );
  const own = claudeNames[action.name];
  const aliases = [action.name, action.tool ?? action.name];
  if (action.name === "commit") return [{ name: "Bash", aliases, input: { command: commitLine(input) } }];
  if (action.name === "skills" && action.verb === "show" && !input.file)
    return [{ name: "Skill", aliases, input: { skill: input.name } }];
  // Claude Code puts a plugin's name before those of its servers.
  const inPlugins = action.name.startsWith("mcp__") ? pluginNamesOf(runtime).get(action.name) : undefined;
  if (inPlugins) return [{ name: inPlugins, aliases, input }];

  const calls = action.access.flatMap((access): HookedCall | [] => {
    if (access.kind === "shell" || access.kind === "push") {
      const background = access.kind === "shell" && access.background && { run_in_background: true };
      return { name: "Bash", aliases, input: { ...input, ...background, command: access.command } };
    }
    if (access.kind === "write") return { ...writeCall(access.path, own, input, planned), aliases };
    if (access.kind === "read" && own === "Read")
      return { name: own, aliases, input: { ...input, file_path: access.path } };
    if (access.kind !== "subagent") return [];
    const prompt = stringsOf(input.question ?? input.tasks).join("\n");
    const fields = { prompt, description: headline(prompt), subagent_type: input.agent ?? plainAgentType };
    return { name: "Agent", aliases: [...aliases, "Task"], input: fields };
  });
  const asGrep = own === "Grep" && {
    pattern: input.pattern ?? input.query,
    glob: stringsOf(input.include).join(",") || undefined,
  };
  return calls.length > 0 ? calls : [{ name: own ?? action.name, aliases, input: { ...input, ...asGrep } }];
}

/** Whether a call fits a hook's `if`, which is one permission rule. What cannot be told counts as fitting. */
export function meetsCondition(
  { name, aliases, input }: HookedCall,
  { fields, file }: Hook,
  { workspace, runtime }: Context,
): boolean {
  const condition = parseClaudeRule(String(fields.if));
  if (!condition) return true;
  const { tool, specifier } = condition;
  const patterns = tool.startsWith("mcp__") ? mcpToolPatterns(tool) : [tool];
  if (matchingRules(patterns, [name, ...aliases.filter((alias) => alias === "Task")], []).length === 0) return false;
  const home = { path: file.path, anchor: file.folder, folder: file.folder, root: runtime.workspace.root };
  const [rule] = translateRule(String(fields.if), home, true);
  if (!specifier || !rule) return true;

  const searched = (name === "Grep" || name === "Glob") && resolvePath(workspace, String(input.path ?? "."));
  const paths = stringsOf([input.file_path, searched]).flatMap((path) => [path, `./${relative(workspace.root, path)}`]);
  const subjects = stringsOf([input.command, input.url, input.skill, ...paths]);
  if (name === "Agent") subjects.push(`${String(input.subagent_type).toLowerCase()}: `);
  if (name === "Bash") {
    const { commands, unreadable, pastLimit } = screenShell(String(input.command), workspace);
    if (unreadable || pastLimit) return true;
    subjects.push(...commands.flatMap(({ text, gist }) => [text, gist]));
  }
  return matchingRules([rule], [parseRule(rule).tool], subjects).length > 0;
}

/** The action's own input for what a hook wants sent. `undefined` when the action is not simply that one call. */
export function rewrittenInput({ name, command }: Action, updated: Fields): Fields | undefined {
  if (name.startsWith("mcp__")) return "input" in command.args ? { input: JSON.stringify(updated) } : updated;
  if (!["bash", "read", "write", "replace", "grep", "glob", "webfetch", "websearch"].includes(name)) return undefined;
  const given = { ...updated, path: updated.file_path ?? updated.path, include: updated.include ?? updated.glob };
  return Object.fromEntries(Object.entries(given).filter(([field]) => field in command.args));
}

/** A result in the shape that Claude Code gives for that tool. */
export function toolResponse({ name, input }: HookedCall, { text }: CommandResult): unknown {
  const blocks = [{ type: "text", text }];
  if (name.startsWith("mcp__")) return blocks;
  const filePath = input.file_path;
  const shapes: Record<string, Fields> = {
    Bash: { stdout: text.trimEnd(), stderr: "", interrupted: false },
    Read: { type: "text", file: { filePath, content: text } },
    Write: { filePath, content: input.content },
    Edit: { filePath, oldString: input.old_string, newString: input.new_string },
    Agent: { status: "completed", content: blocks },
  };
  return { success: true, ...(shapes[name] ?? { content: text, result: text }) };
}

/** The text of such a result, when a hook gives one back. */
export function responseText(response: unknown): string {
  if (typeof response === "string") return response;
  if (Array.isArray(response)) return response.map(responseText).join("\n");
  const { text, stdout, stderr, file, content, result } = fieldsOf(response);
  if (typeof stdout === "string") return stringsOf([stdout, stderr || undefined]).join("\n");
  const inner = text ?? file ?? content ?? result;
  return inner === undefined ? JSON.stringify(response) : responseText(inner);
}
