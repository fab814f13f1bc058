// This folder owns what a user's setup adds to cadet: instructions, skills, sub-agents, hooks, MCP servers and plugins.
// This file loads them for a session, and is where the agent loop reaches them.

import { basename } from "node:path";
import type { Model } from "../providers/model.ts";
import type { CommandGroup, Context, Runtime } from "../runtime/context.ts";
import { defineService } from "../runtime/services.ts";
import { applyClaudePermissions } from "../security/claude-settings.ts";
import type { Conversation } from "../session/conversation.ts";
import { factsOf } from "./actors.ts";
import { applyClaudeSettings, claudeSettingsOf, forgetClaudeSettings } from "./claude-setup.ts";
import { folderInstructions } from "./folder-instructions.ts";
import { readGuidance } from "./guidance.ts";
import type { Attachments } from "./mentions.ts";
import type { SetupFile } from "./setup-files.ts";
import { hostServers, setupFiles } from "./setup-files.ts";
import { announceUnsupported } from "./unsupported.ts";
import { noteUnsupportedSettings } from "./unsupported-settings.ts";

type Hooks = typeof import("./hooks/hooks.ts");

interface Extensions {
  guidance: string;
  agents: string;
}

interface ExtensionState {
  withInstructions: boolean;
  /** Read when a task first needs it, and then kept, so that every request begins with the same bytes. */
  loading?: Promise<Extensions>;
  /** Absent until there is a hook to run. */
  hooks?: Hooks;
  /** The session that it was read for. */
  session?: string;
  tools: CommandGroup;
}

const stateOf = defineService(
  "extensions",
  (_runtime: Runtime): ExtensionState => ({ withInstructions: true, tools: { title: "MCP tools", commands: [] } }),
);

export const activeHooks = (runtime: Runtime): Hooks | undefined => stateOf(runtime).hooks;

export async function startHooks(runtime: Runtime): Promise<Hooks> {
  const hooks = await import("./hooks/hooks.ts");
  hooks.attach(runtime);
  stateOf(runtime).hooks = hooks;
  return hooks;
}

const mayHoldHooks = ({ path, text }: SetupFile): boolean => /hooks/i.test(basename(path) + text);

function hasServers(runtime: Runtime): boolean {
  const given = [...Object.keys(hostServers(runtime)), ...(runtime.options.mcpConfigs ?? [])];
  return given.length > 0 || setupFiles(runtime, "servers").length > 0;
}

/** Hooks and the MCP code load only for someone who has configured them. */
async function load({ runtime, settings, signal }: Context, state: ExtensionState): Promise<Extensions> {
  applyClaudeSettings(runtime);
  noteUnsupportedSettings(runtime);
  const guidance = readGuidance(runtime, state);
  const hookFiles = settings["hooks.enabled"] ? setupFiles(runtime, "hooks").filter(mayHoldHooks) : [];
  if (hookFiles.length > 0 || state.hooks) (await startHooks(runtime)).configure(runtime, hookFiles);
  const mcp = hasServers(runtime) ? await (await import("./mcp/tools.ts")).offerTools(runtime, signal) : undefined;

  state.tools.commands = mcp?.entries ?? [];
  if (mcp && !runtime.groups.includes(state.tools)) runtime.groups.push(state.tools);
  runtime.interceptors.instructions = state.withInstructions ? folderInstructions(runtime, guidance) : undefined;
  announceUnsupported(runtime);
  return { guidance: [guidance.text, mcp?.guidance].filter(Boolean).join("\n\n"), agents: guidance.agents };
}

function extensionsOf(context: Context): Promise<Extensions> {
  const state = stateOf(context.runtime);
  const session = context.runtime.session?.id;
  if (state.session !== session) Object.assign(state, { session, loading: undefined });
  state.loading ??= load(context, state).catch((error) => {
    state.loading = undefined;
    throw error;
  });
  return state.loading;
}

/** Makes the next task read instructions, skills, memory, hooks and MCP servers afresh. */
export function reloadExtensions(runtime: Runtime, change?: Pick<ExtensionState, "withInstructions">): void {
  Object.assign(stateOf(runtime), change, { loading: undefined });
  forgetClaudeSettings(runtime);
}

/** False after `context clear`. */
export const sendsInstructions = (runtime: Runtime): boolean => stateOf(runtime).withInstructions;

/**
 * Called before each task's first request. Gives the system prompt's part about this project: instructions, rules,
 * skills and memory. It also attaches hooks, conditional rules and MCP tools to the runtime.
 */
export async function loadGuidance(context: Context): Promise<string> {
  const { actor, settings, runtime } = context;
  const { guidance, agents } = await extensionsOf(context);
  // Saving a list of rules in a session replaces that list.
  applyClaudePermissions(runtime.settings, claudeSettingsOf(runtime));
  const mayDelegate = actor.worker === undefined && settings["agent.subagents"];
  return [guidance, mayDelegate && agents, factsOf(actor).role?.prompt].filter(Boolean).join("\n\n");
}

/** What is added to a person's request: mentioned files, and what prompt hooks print. Throws when a hook blocks. */
export async function attachmentsFor(request: string, context: Context): Promise<Attachments> {
  await extensionsOf(context);
  const printed = await activeHooks(context.runtime)?.onPrompt(request, context);
  const mentioned = request.includes("@")
    ? await (await import("./mentions.ts")).attachMentions(request, context)
    : undefined;
  return {
    text: [mentioned?.text, printed].filter(Boolean).join("\n\n"),
    images: mentioned?.images ?? [],
    pdfs: mentioned?.pdfs,
  };
}

/** Runs an agent's hooks that belong to no tool: it passes on what they have to add, and their objections to an answer. */
export function hookSupervisor(agent: { context: Context; conversation: Conversation; model: Model }) {
  const { context, conversation, model } = agent;
  Object.assign(factsOf(context.actor), { conversation, model: model.id });
  const told = (text: string | undefined) => (text ? { tell: text } : undefined);
  return {
    beforeRequest: async () => told(await activeHooks(context.runtime)?.beforeRequest(context)),
    onAnswer: async (answer: string) => told(await activeHooks(context.runtime)?.onAnswer(answer, context)),
  };
}
