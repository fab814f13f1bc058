import { resolve } from "node:path";
import { type } from "arktype";
import { defineCommand, defineVerbs } from "../../lib/commands/command.ts";
import { sourcesOf } from "../../lib/extensions/sources.ts";
import { loadSkills, type Skill, skillPrompt } from "../../lib/prompts/skills.ts";
import { loadWorkflows } from "../../lib/prompts/workflows.ts";
import type { Context } from "../../lib/runtime/context.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { isWithin } from "../../lib/support/files.ts";
import { didYouMean } from "../../lib/support/suggest.ts";
import { columns, headline } from "../../lib/support/text.ts";
import { displayPath, realPath } from "../../lib/workspace/workspace.ts";
import { slashName } from "./workflows.ts";

function available({ runtime, caller }: Context) {
  const sources = sourcesOf(runtime);
  return {
    skills: loadSkills(sources).filter(({ manual }) => caller === "person" || !manual),
    workflows: caller === "person" ? loadWorkflows(sources) : [],
  };
}

function bundledFile({ name, folder, source }: Skill, file: string): string {
  const path = realPath(resolve(folder, file));
  const document = isWithin(folder, path) ? source.read(path) : undefined;
  if (!document)
    throw new CadetError(`The skill ${name} has no text file ${file}. \`skills show ${name}\` lists its files.`);
  return document.text;
}

const list = defineCommand({
  about: "List the skills and workflows, which run as /name",
  input: type({}),
  args: {},
  access: () => [],
  run(_, context) {
    const { skills, workflows } = available(context);
    const shown = (path: string) => displayPath(context.workspace, path);
    const data = [
      ...skills.map(({ name, description, folder }) => ({ name, kind: "skill", description, path: shown(folder) })),
      ...workflows.map(({ name, description, path }) => ({ name, kind: "workflow", description, path: shown(path) })),
    ].map((item) => ({ ...item, name: slashName(context.runtime, item.name) }));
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
  run({ name, file }, context) {
    const { skills, workflows } = available(context);
    const found = [...skills, ...workflows].find((item) => item.name === name.toLowerCase().replace(/^my:/, ""));
    if (!found) {
      const names = [...skills, ...workflows].map((item) => item.name);
      throw new CadetError(`There is no skill "${name}".${didYouMean(name, names)} \`skills\` lists them.`);
    }
    if (!("folder" in found)) return { text: found.body, format: "markdown" };
    return file ? { text: bundledFile(found, file) } : { text: skillPrompt(found), format: "markdown" };
  },
});

export default defineVerbs({ list, show }, "list");
