// Turns a sub-agent's definition into the context that it runs in: its prompt, tools, model and hooks.

import { entriesOf, isAllowedBy } from "../commands/lookup.ts";
import { loadAgents } from "../prompts/agents.ts";
import { listField, textField, toolsField } from "../prompts/front-matter.ts";
import type { PromptFile } from "../prompts/prompt-file.ts";
import { findByName } from "../prompts/prompt-file.ts";
import { loadSkills } from "../prompts/skills.ts";
import type { CommandEntry, Context, Runtime } from "../runtime/context.ts";
import type { Access } from "../security/access.ts";
import { commandsByClaudeTool, mcpToolPatterns, parseClaudeRule } from "../security/claude-rules.ts";
import { matchesWildcards } from "../security/rules.ts";
import { CadetError } from "../support/errors.ts";
import { didYouMean } from "../support/suggest.ts";
import { factsOf, plainAgentType } from "./actors.ts";
import { modelChoiceOf, promptVariables, rulesFrom, startOwnHooks } from "./front-matter-grants.ts";
import { loadGuidance } from "./lifecycle.ts";
import { withModelChoice } from "./model-choice.ts";
import { skillRefusal } from "./prompt-lists.ts";
import { fillVariables } from "./setup-files.ts";
import { sourcesOf } from "./sources.ts";
import { announceUnsupported, noteUnsupported } from "./unsupported.ts";

export interface SubAgent {
  name: string;
  maxSteps?: number;
  /** Makes a sub-agent's own context this agent's. */
  adopt(context: Context): Promise<Context>;
}

/** Claude Code's own agents, which skills name, and whether each only reads. */
const builtIn = new Map([
  ["explore", true],
  ["plan", true],
  [plainAgentType, false],
]);

/** The commands that a tool's name stands for. It may be Claude Code's, cadet's, or a pattern for MCP tools. */
function commandsFor(written: string, entries: CommandEntry[]): string[] {
  const tool = parseClaudeRule(written)?.tool ?? "";
  if (Object.hasOwn(commandsByClaudeTool, tool)) return commandsByClaudeTool[tool] as string[];
  const patterns = (tool.startsWith("mcp__") ? mcpToolPatterns(tool) : [tool]).map((name) => name.toLowerCase());
  return entries
    .map(({ name }) => name)
    .filter((name) => patterns.some((pattern) => matchesWildcards(pattern, name.toLowerCase())));
}

/** The tools of MCP servers are not known until a task starts, so their names are not checked. */
export function noteUnsupportedOfAgent(runtime: Runtime, { page, path }: PromptFile): void {
  const entries = entriesOf(runtime.groups);
  const listed = toolsField(page, "tools").filter((tool) => !tool.startsWith("mcp__"));
  const mode = textField(page, "permissionmode");
  noteUnsupported(runtime, path, [
    ...listed.filter((tool) => commandsFor(tool, entries).length === 0).map((tool) => `the tool ${tool}`),
    ...listed.filter((tool) => tool.includes("(")).map((tool) => `the pattern in ${tool}, which gives the whole tool`),
    ...(["", "default", "dontAsk", "plan", "acceptEdits"].includes(mode) ? [] : [`permissionMode ${mode}`]),
  ]);
}

/** The value of `security.allowedActions` for an agent. It never adds to what its parent may run. */
function allowedCommands({ page }: PromptFile, { runtime, settings }: Context): string[] {
  const entries = entriesOf(runtime.groups);
  const [listed, removed] = [toolsField(page, "tools"), toolsField(page, "disallowedtools")];
  const named = (tools: string[]) => new Set(tools.flatMap((tool) => commandsFor(tool, entries)));
  const inheritsAll = listed.length === 0 && !/\[\s*\]/.test(page.entries.get("tools") ?? "");
  const [wanted, unwanted] = [named(inheritsAll ? ["*"] : listed), named(removed)];
  // A patch can create files as well as edit them.
  if (unwanted.has("write")) unwanted.add("patch");
  if (unwanted.has("replace")) unwanted.add("notebookedit");
  const isParents = (entry: CommandEntry) => isAllowedBy(settings["security.allowedActions"], entry);
  const kept = entries.filter((entry) => wanted.has(entry.name) && !unwanted.has(entry.name) && isParents(entry));
  return ["fail", ...kept.map(({ name }) => name)];
}

/** Its own text, then the skills that it asks to start with. */
function promptOf(file: PromptFile, runtime: Runtime): string {
  const filled = (each: PromptFile) => fillVariables(each.page.body, promptVariables(runtime, each));
  const names = listField(file.page, "skills");
  const skills = names.length > 0 ? loadSkills(sourcesOf(runtime)) : [];
  const preloaded = names.flatMap((name) => {
    const skill =
      skills.find((each) => file.plugin && each.name === `${file.plugin.name}:${name}`) ?? findByName(skills, name);
    if (skill && !skillRefusal(runtime, skill)) return `<skill name="${skill.name}">\n${filled(skill)}\n</skill>`;
    noteUnsupported(runtime, file.path, [`the skill ${name}, which is missing or denied`]);
    return [];
  });
  return [`You are the sub-agent ${file.name}. These are your instructions.`, filled(file), ...preloaded].join("\n\n");
}

async function adopt(file: PromptFile, own: Context): Promise<Context> {
  const { runtime, actor } = own;
  // The tools of MCP servers are known only after this.
  await loadGuidance(own);
  const context = await withModelChoice(own, modelChoiceOf(runtime, file));
  const { settings } = context;
  const mode = textField(file.page, "permissionmode");
  noteUnsupportedOfAgent(runtime, file);
  if (mode === "plan") actor.readOnly = true;
  const allowed = rulesFrom(runtime, file, mode === "acceptEdits" ? ["Edit(./**)"] : [], false);
  settings["security.autoApprove"] = [...settings["security.autoApprove"], ...allowed];
  settings["security.allowedActions"] = allowedCommands(file, context);
  factsOf(actor).role = { name: file.name, prompt: promptOf(file, runtime) };
  await startOwnHooks(runtime, file, actor);
  announceUnsupported(runtime);
  return context;
}

function adoptBuiltIn(name: string, readOnly: boolean, context: Context): Context {
  context.actor.readOnly = readOnly;
  factsOf(context.actor).role = { name, prompt: "" };
  return context;
}

export function findSubAgent(runtime: Runtime, written: string): SubAgent {
  const agents = loadAgents(sourcesOf(runtime));
  const file = findByName(agents, written);
  if (file) {
    const maxSteps = Math.floor(Number(textField(file.page, "maxturns")));
    return {
      name: file.name,
      maxSteps: maxSteps > 0 ? maxSteps : undefined,
      adopt: (context) => adopt(file, context),
    };
  }
  const name = written.toLowerCase();
  const readOnly = builtIn.get(name);
  if (readOnly !== undefined) return { name, adopt: async (context) => adoptBuiltIn(name, readOnly, context) };
  const suggestion = didYouMean(
    name,
    agents.map((agent) => agent.name),
  );
  throw new CadetError(`There is no sub-agent "${written}".${suggestion} \`skills\` lists them.`);
}

/** What rules and the person who approves see of a job for sub-agents. A rule names an agent as `delegate(name: *)`. */
export function subAgentAccess({ runtime }: Context, job: string, agent?: string): Access {
  return { kind: "subagent", detail: agent ? `${findSubAgent(runtime, agent).name}: ${job}` : job };
}
