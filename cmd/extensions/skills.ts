import { dirname, resolve } from "node:path";
import { type } from "arktype";
import { defineCommand, defineVerbs } from "../../lib/commands/command.ts";
import { promptVariables } from "../../lib/extensions/front-matter-grants.ts";
import { invokePrompt } from "../../lib/extensions/invoke.ts";
import { skillRefusal } from "../../lib/extensions/prompt-lists.ts";
import { fillVariables } from "../../lib/extensions/setup-files.ts";
import { sourcesOf } from "../../lib/extensions/sources.ts";
import { noteUnsupported } from "../../lib/extensions/unsupported.ts";
import { loadAgents } from "../../lib/prompts/agents.ts";
import type { PromptFile } from "../../lib/prompts/prompt-file.ts";
import { findByName } from "../../lib/prompts/prompt-file.ts";
import { bundledFilesNote, isManual, loadSkills } from "../../lib/prompts/skills.ts";
import { loadWorkflows } from "../../lib/prompts/workflows.ts";
import { accessPolicyOf } from "../../lib/runtime/access-policy.ts";
import type { Context } from "../../lib/runtime/context.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { isWithin } from "../../lib/support/files.ts";
import { didYouMean } from "../../lib/support/suggest.ts";
import { columns, headline } from "../../lib/support/text.ts";
import { displayPath, realPath } from "../../lib/workspace/workspace.ts";
import { choosesModel, isForked, runForked, slashName } from "./workflows.ts";

function available({ runtime, caller }: Context) {
  const sources = sourcesOf(runtime);
  const isOpen = (file: PromptFile) => caller === "person" || !isManual(file);
  return { skill: loadSkills(sources).filter(isOpen), workflow: loadWorkflows(sources).filter(isOpen) };
}

function bundledFile({ name, path: skillFile, source }: PromptFile, file: string): string {
  const folder = dirname(skillFile);
  const path = realPath(resolve(folder, file));
  const document = isWithin(folder, path) ? source.read(path) : undefined;
  if (!document)
    throw new CadetError(`The skill ${name} has no text file ${file}. \`skills show ${name}\` lists its files.`);
  return document.text;
}

const list = defineCommand({
  about: "List the skills and workflows, which run as /name, and the sub-agents",
  access: () => [],
  run(_, context) {
    const { runtime, workspace } = context;
    const byKind = { ...available(context), agent: loadAgents(sourcesOf(runtime)) };
    const data = Object.entries(byKind).flatMap(([kind, files]) =>
      files.map(({ name, description, path }) => ({
        name: kind === "agent" ? name : slashName(runtime, name),
        kind,
        description,
        path: displayPath(workspace, kind === "skill" ? dirname(path) : path),
      })),
    );
    const text = columns(data.map(({ name, kind, description }) => [name, kind, headline(description, 160)]));
    const hint =
      "There are no skills. Add one as .cadet/skills/<name>/SKILL.md, or a workflow as .cadet/workflows/<name>.md.";
    return { text, data, note: data.length === 0 ? hint : undefined };
  },
});

const show = defineCommand({
  about: "Print a skill or a workflow, or a file that comes with a skill",
  input: type({ name: "string", "file?": "string" }),
  args: {
    name: { help: "The skill or workflow", positional: true },
    file: { help: "A file in the skill's folder", positional: true },
  },
  access: () => [],
  async run({ name, file }, context) {
    const { runtime, caller } = context;
    const { skill: skills, workflow: workflows } = available(context);
    const found = findByName([...skills, ...workflows], name.replace(/^\/?(my:)?/i, ""));
    if (!found) {
      const names = [...skills, ...workflows].map((item) => item.name);
      throw new CadetError(`There is no skill "${name}".${didYouMean(name, names)} \`skills\` lists them.`);
    }
    const refusal = caller === "model" && skillRefusal(accessPolicyOf(context), found);
    if (refusal) throw new CadetError(`Refused: ${refusal}`);
    if (file && skills.includes(found)) return { text: bundledFile(found, file) };
    // A person is only shown it. A model is about to follow it.
    if (caller === "person") {
      const body = fillVariables(found.page.body, promptVariables(runtime, found));
      return {
        text: [body, skills.includes(found) && bundledFilesNote(found)].filter(Boolean).join("\n\n"),
        format: "markdown",
      };
    }
    if (choosesModel(found) && !isForked(found, context))
      noteUnsupported(runtime, found.path, ["model and effort, when the model loads it in the middle of a task"]);
    const text = await invokePrompt(found, skills.includes(found) ? "" : (file ?? ""), context);
    return isForked(found, context) ? runForked(found, text, context) : { text, format: "markdown" };
  },
});

export default defineVerbs({ list, show }, "list");
