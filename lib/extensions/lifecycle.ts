import type { CommandEntry } from "../dispatch/command.ts";
import type { Context, Runtime } from "../dispatch/context.ts";
import { startingInstructions } from "../prompts/instructions.ts";
import type { Image } from "../providers/model.ts";
import { scoped } from "../support/scoped.ts";
import { displayPath } from "../workspace/workspace.ts";
import { sourcesOf } from "./sources.ts";

const guidanceOf = scoped((runtime: Runtime) =>
  startingInstructions(sourcesOf(runtime), new Set())
    .map(
      ({ path, text }) =>
        `<instructions from="${displayPath(runtime.workspace, path)}">\n${text.trim()}\n</instructions>`,
    )
    .join("\n\n"),
);

/**
 * Called before each task's first request. Gives the system prompt's part about this project: instructions, rules,
 * skills and memory. It also attaches hooks, conditional rules and MCP tools to the runtime, once.
 */
export async function loadGuidance({ runtime }: Context): Promise<string> {
  return guidanceOf(runtime);
}

/** What is added to a person's request: mentioned files, and what prompt hooks print. Throws when a hook blocks. */
export async function attachmentsFor(_request: string, _context: Context): Promise<{ text: string; images: Image[] }> {
  return { text: "", images: [] };
}

/** Runs the hooks for the end of a task. Text that comes back sends the model on with it. */
export async function objectionToAnswer(_answer: string, _context: Context): Promise<string | undefined> {
  return undefined;
}

/** Workflows, as commands. Consulted only for a `/name` that is no built-in command, and for completion. */
export async function workflowEntries(_runtime: Runtime): Promise<CommandEntry[]> {
  return [];
}
