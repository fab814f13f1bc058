import { type } from "arktype";
import { defineCommand } from "../../lib/commands/command.ts";
import { entriesOf, findEntry } from "../../lib/commands/lookup.ts";
import { dispatch } from "../../lib/dispatch/dispatch.ts";
import { plainAgentType } from "../../lib/extensions/actors.ts";
import { sourcesOf } from "../../lib/extensions/sources.ts";
import { announceUnsupported } from "../../lib/extensions/unsupported.ts";
import { flagField, textField } from "../../lib/prompts/front-matter.ts";
import type { PromptFile } from "../../lib/prompts/prompt-file.ts";
import { findByName } from "../../lib/prompts/prompt-file.ts";
import { loadSkills } from "../../lib/prompts/skills.ts";
import { firstByName } from "../../lib/prompts/source.ts";
import { loadWorkflows } from "../../lib/prompts/workflows.ts";
import type { Command, CommandEntry, Context, Runtime } from "../../lib/runtime/context.ts";
import { modelOf } from "../../lib/runtime/model.ts";
import type { CommandResult } from "../../lib/runtime/result.ts";
import { currentSession } from "../../lib/runtime/sessions.ts";
import { headline } from "../../lib/support/text.ts";

/** With `context: fork` a prompt runs in a sub-agent, and only its answer comes back. */
export const isForked = ({ page }: PromptFile, { actor }: Context): boolean =>
  // A sub-agent cannot start another, so it follows the prompt itself.
  textField(page, "context") === "fork" && actor.worker === undefined;

export const choosesModel = ({ page }: PromptFile): boolean => page.fields.has("model") || page.fields.has("effort");

/** The context in which a prompt's `model` and `effort` hold. */
async function contextFor(file: PromptFile, parent: Context): Promise<Context> {
  if (!choosesModel(file)) return parent;
  const [{ withModelChoice }, { modelChoiceOf }] = await Promise.all([
    import("../../lib/extensions/model-choice.ts"),
    import("../../lib/extensions/front-matter-grants.ts"),
  ]);
  const context = await withModelChoice(parent, modelChoiceOf(parent.runtime, file));
  announceUnsupported(parent.runtime);
  return context;
}

export async function runForked(file: PromptFile, question: string, parent: Context): Promise<CommandResult> {
  const { default: command } = await import("../ai/delegate.ts");
  const input = { question, agent: textField(file.page, "agent") || plainAgentType };
  return dispatch({ name: "delegate", command: command as Command, input }, await contextFor(file, parent));
}

async function runPrompt(file: PromptFile, typed: string, person: Context): Promise<CommandResult> {
  const [{ converse }, { readRequest }, { invokePrompt }] = await Promise.all([
    import("../../lib/agent/chat.ts"),
    import("../../lib/agent/input.ts"),
    import("../../lib/extensions/invoke.ts"),
  ]);
  const { runtime } = person;
  await modelOf(person);
  // Extensions are loaded for a session, and the prompt may name it.
  currentSession(runtime);
  const prompt = await invokePrompt(file, typed, person);
  if (isForked(file, person)) return runForked(file, prompt, person);
  const context = await contextFor(file, person);
  return converse(context, await readRequest(prompt, context));
}

function promptCommand(file: PromptFile) {
  const hint = textField(file.page, "argument-hint") || "Text for the prompt's $ARGUMENTS";
  return defineCommand({
    input: type({ "arguments?": "string" }),
    args: { arguments: { help: hint, positional: "shell" } },
    access: () => [],
    run: ({ arguments: typed = "" }, context) => runPrompt(file, typed, context),
  });
}

/** What a workflow or a skill runs as. A repository's file can never stand in for a built-in command. */
export function slashName({ groups }: Runtime, name: string): string {
  return findEntry(entriesOf(groups), name) ? `my:${name}` : name;
}

/** Workflows and skills as commands. Each also goes by its aliases, where those are free. */
export function workflowEntries(runtime: Runtime): CommandEntry[] {
  const sources = sourcesOf(runtime);
  const files = [...loadWorkflows(sources), ...loadSkills(sources)].filter(
    ({ page }) => !page.fields.has("user-invocable") || flagField(page, "user-invocable"),
  );
  const entry = (name: string, summary: string): CommandEntry => ({
    name: slashName(runtime, name),
    summary,
    load: async () => ({ default: promptCommand(findByName(files, name) as PromptFile) }),
  });
  const aliases = new Set(files.flatMap((file) => file.aliases));
  const meanings = (alias: string) =>
    firstByName(files.filter((file) => file.aliases.includes(alias))).map(({ name }) => `/${name}`);
  return firstByName([
    ...files.map(({ name, description }) => entry(name, headline(description))),
    ...[...aliases].map((alias) => entry(alias, `The same as ${meanings(alias).join(" or ")}`)),
  ]);
}
