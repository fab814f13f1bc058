// Uses a skill or a workflow: its rules and hooks start, and its text is filled in.

import { basename } from "node:path";
import { loadCommand } from "../commands/lookup.ts";
import { tokenize } from "../commands/words.ts";
import { dispatch } from "../dispatch/dispatch.ts";
import type { Emit } from "../events.ts";
import { toolsField } from "../prompts/front-matter.ts";
import type { PromptFile } from "../prompts/prompt-file.ts";
import { bundledFilesNote } from "../prompts/skills.ts";
import { argumentFiller } from "../prompts/workflows.ts";
import type { Context } from "../runtime/context.ts";
import { deriveContext, notify } from "../runtime/context.ts";
import { headline } from "../support/text.ts";
import { claudeSettingsOf } from "./claude-setup.ts";
import { promptVariables, rulesFrom, startOwnHooks } from "./front-matter-grants.ts";
import { activeHooks, loadGuidance } from "./lifecycle.ts";
import { fillVariables } from "./setup-files.ts";
import { announceUnsupported } from "./unsupported.ts";

/** `` !`command` `` at the start of a word, or a code block that opens with `!`. */
const inlineCommand = /(?<!\S)!`([^`\n]+)`|^```![ \t]*\n([\s\S]*?)\n```$/gm;

function wordsOf(typed: string): string[] {
  try {
    return tokenize(typed).map(({ text }) => text);
  } catch {
    // Prose may hold a quote that is never closed.
    return typed.split(/\s+/);
  }
}

function addTaskRules(file: PromptFile, { runtime, task }: Context): void {
  const { allow = [], deny = [] } = task.rules ?? {};
  task.rules = {
    allow: [...allow, ...rulesFrom(runtime, file, toolsField(file.page, "allowed-tools"), false)],
    deny: [...deny, ...rulesFrom(runtime, file, toolsField(file.page, "disallowed-tools"), true)],
  };
}

/** Runs as a model's own `bash` would, under the same approvals, hooks and confinement, since a model may have written it. */
async function outputOf(command: string, { name }: PromptFile, context: Context): Promise<string> {
  const { runtime } = context;
  const isOff = claudeSettingsOf(runtime).some(({ content }) => content.disableSkillShellExecution === true);
  const objection = isOff
    ? "disableSkillShellExecution is set."
    : await activeHooks(runtime)?.beforeInlineCommand(name, command, context);
  if (objection) return `[\`${command}\` was not run. ${objection}]`;
  const bash = await loadCommand(runtime.groups, "bash");
  // Its output belongs in the prompt, and not on the screen.
  const emit: Emit = (event) => event.type !== "output" && context.emit(event);
  const invocation = { name: "bash", tool: "bash", command: bash, input: { command } };
  const { text, error, execution } = await dispatch(invocation, deriveContext(context, { caller: "model", emit }));
  context.signal.throwIfAborted();
  if (execution) return [text.trimEnd(), error].filter(Boolean).join("\n");
  notify(context, "warning", `${name} did not run \`${headline(command, 60)}\`. ${text}`);
  return `[\`${command}\` was not run. ${text}]`;
}

/** The text with its variables and arguments, and with the output of each inline command in place of it. */
async function filledText(file: PromptFile, typed: string, context: Context): Promise<string> {
  const body = fillVariables(file.page.body, promptVariables(context.runtime, file));
  const names = toolsField(file.page, "arguments");
  const { fill, hasPlace } = argumentFiller(body, { typed, words: wordsOf(typed), names });
  // Commands are found before arguments go in, so that neither an argument nor an output can add one.
  let [text, from] = ["", 0];
  for (const { 0: written, 1: inline, 2: block, index } of body.matchAll(inlineCommand)) {
    text += fill(body.slice(from, index)) + (await outputOf(fill(inline ?? block ?? ""), file, context));
    from = index + written.length;
  }
  return [text + fill(body.slice(from)), !hasPlace && typed].filter(Boolean).join("\n\n");
}

const isSkill = ({ path }: PromptFile): boolean => basename(path).toLowerCase() === "skill.md";

/** Gives the prompt of a skill or a workflow, with `typed` as its arguments. */
export async function invokePrompt(file: PromptFile, typed: string, context: Context): Promise<string> {
  await loadGuidance(context);
  if (context.caller === "person") await activeHooks(context.runtime)?.beforeCommand(file.name, typed, context);
  addTaskRules(file, context);
  await startOwnHooks(context.runtime, file);
  const text = await filledText(file, typed, context);
  announceUnsupported(context.runtime);
  return [text, isSkill(file) && bundledFilesNote(file)].filter(Boolean).join("\n\n");
}
