import { type } from "arktype";
import { defineCommand } from "../../lib/commands/command.ts";
import { entriesOf, findEntry } from "../../lib/commands/lookup.ts";
import { tokenize } from "../../lib/commands/words.ts";
import { sourcesOf } from "../../lib/extensions/sources.ts";
import { loadSkills, skillPrompt } from "../../lib/prompts/skills.ts";
import { firstByName } from "../../lib/prompts/source.ts";
import { fillArguments, loadWorkflows } from "../../lib/prompts/workflows.ts";
import type { CommandEntry, Runtime } from "../../lib/runtime/context.ts";
import { headline } from "../../lib/support/text.ts";

function wordsOf(typed: string): string[] {
  try {
    return tokenize(typed).map(({ text }) => text);
  } catch {
    // Prose may hold a quote that is never closed.
    return typed.split(/\s+/);
  }
}

function promptCommand(prompt: () => string) {
  return defineCommand({
    input: type({ "arguments?": "string" }),
    args: { arguments: { help: "Text for the prompt's $ARGUMENTS", positional: "shell" } },
    access: () => [],
    async run({ arguments: typed = "" }, context) {
      const [{ converse }, { readRequest }] = await Promise.all([
        import("../../lib/agent/chat.ts"),
        import("../../lib/agent/input.ts"),
      ]);
      return converse(context, await readRequest(fillArguments(prompt(), typed, wordsOf(typed)), context));
    },
  });
}

/** What a workflow or a skill runs as. A repository's file can never stand in for a built-in command. */
export function slashName({ groups }: Runtime, name: string): string {
  return findEntry(entriesOf(groups), name) ? `my:${name}` : name;
}

/** Workflows and skills as commands. */
export function workflowEntries(runtime: Runtime): CommandEntry[] {
  const sources = sourcesOf(runtime);
  const prompts = [
    ...loadWorkflows(sources).map((workflow) => ({ ...workflow, prompt: () => workflow.body })),
    ...loadSkills(sources).map((skill) => ({ ...skill, prompt: () => skillPrompt(skill) })),
  ];
  return firstByName(prompts).map(({ name, description, prompt }) => ({
    name: slashName(runtime, name),
    summary: headline(description),
    load: async () => ({ default: promptCommand(prompt) }),
  }));
}
