import type { Image } from "../providers/model.ts";
import type { CommandGroup, Context, Runtime } from "../runtime/context.ts";
import { defineService } from "../runtime/services.ts";
import { readGuidance } from "./guidance.ts";
import type { Hooks } from "./hooks/hooks.ts";
import { createNearby } from "./nearby.ts";
import { hostServers, setupFiles } from "./setup-files.ts";

interface Extensions {
  guidance: string;
  hooks?: Hooks;
}

interface State {
  withInstructions: boolean;
  /** Read when a task first needs it, and then kept, so that every request begins with the same bytes. */
  loading?: Promise<Extensions>;
  loaded?: Extensions;
  /** The session that it was read for. */
  session?: string;
  tools: CommandGroup;
}

const stateOf = defineService(
  "extensions",
  (_runtime: Runtime): State => ({ withInstructions: true, tools: { title: "MCP tools", commands: [] } }),
);

/** Hooks and the MCP code load only for someone who has configured them. */
async function load({ runtime, settings, signal }: Context, state: State): Promise<Extensions> {
  const guidance = readGuidance(runtime, state);
  const hookFiles = settings["hooks.enabled"] ? setupFiles(runtime, "hooks") : [];
  const hooks = hookFiles.length > 0 ? (await import("./hooks/hooks.ts")).createHooks(runtime, hookFiles) : undefined;
  const hasServers = setupFiles(runtime, "servers").length > 0 || Object.keys(hostServers(runtime)).length > 0;
  const mcp = hasServers ? await (await import("./mcp/tools.ts")).offerTools(runtime, signal) : undefined;

  state.tools.commands = mcp?.entries ?? [];
  if (mcp && !runtime.groups.includes(state.tools)) runtime.groups.push(state.tools);
  runtime.interceptors.instructions = state.withInstructions ? createNearby(runtime, guidance) : undefined;
  runtime.interceptors.hooks = hooks?.aroundTool;
  state.loaded = { guidance: [guidance.text, mcp?.guidance].filter(Boolean).join("\n\n"), hooks };
  return state.loaded;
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
export function reloadExtensions(runtime: Runtime, change?: Pick<State, "withInstructions">): void {
  Object.assign(stateOf(runtime), change, { loading: undefined });
}

/** False after `context clear`. */
export const sendsInstructions = (runtime: Runtime): boolean => stateOf(runtime).withInstructions;

/**
 * Called before each task's first request. Gives the system prompt's part about this project: instructions, rules,
 * skills and memory. It also attaches hooks, conditional rules and MCP tools to the runtime.
 */
export async function loadGuidance(context: Context): Promise<string> {
  return (await extensionsOf(context)).guidance;
}

/** What is added to a person's request: mentioned files, and what prompt hooks print. Throws when a hook blocks. */
export async function attachmentsFor(request: string, context: Context): Promise<{ text: string; images: Image[] }> {
  const { hooks } = await extensionsOf(context);
  const printed = await hooks?.onPrompt(request, context);
  const mentioned = request.includes("@")
    ? await (await import("./mentions.ts")).attachMentions(request, context)
    : undefined;
  return { text: [mentioned?.text, printed].filter(Boolean).join("\n\n"), images: mentioned?.images ?? [] };
}

/** Runs the hooks for the end of a task. Text that comes back sends the model on with it. */
export async function objectionToAnswer(answer: string, context: Context): Promise<string | undefined> {
  return stateOf(context.runtime).loaded?.hooks?.onAnswer(answer, context);
}
