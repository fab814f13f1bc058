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
export async function runForked(
  { page }: PromptFile,
  question: string,
  context: Context,
): Promise<CommandResult | undefined> {
  // A sub-agent cannot start another, so it follows the prompt itself.
  if (textField(page, "context") !== "fork" || context.actor.worker !== undefined) return undefined;
  const { default: command } = await import("../ai/delegate.ts");
  const input = { question, agent: textField(page, "agent") || plainAgentType };
  return dispatch({ name: "delegate", command: command as Command, input }, context);
}

async function runPrompt(file: PromptFile, typed: string, person: Context): Promise<CommandResult> {
  const [{ converse }, { readRequest }, { invokePrompt }, { withModelChoice }, { modelChoiceOf }] = await Promise.all([
    import("../../lib/agent/chat.ts"),
    import("../../lib/agent/input.ts"),
    import("../../lib/extensions/invoke.ts"),
    import("../../lib/extensions/model-choice.ts"),
    import("../../lib/extensions/front-matter-grants.ts"),
  ]);
  const { runtime } = person;
  await modelOf(person);
  // Extensions are loaded for a session, and the prompt may name it.
  currentSession(runtime);
  const prompt = await invokePrompt(file, typed, person);
  const choosesModel = file.page.fields.has("model") || file.page.fields.has("effort");
  const context = choosesModel ? await withModelChoice(person, modelChoiceOf(runtime, file)) : person;
  announceUnsupported(runtime);
  return (await runForked(file, prompt, context)) ?? converse(context, await readRequest(prompt, context));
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
