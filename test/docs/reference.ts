import { globalOptions } from "../../cmd/cli/global-options.ts";
import { groups } from "../../cmd/registry.ts";
import { describeOptions } from "../../lib/commands/options.ts";
import { describeCommand } from "../../lib/commands/usage.ts";
import { schema, settingNames } from "../../lib/settings/schema.ts";

const generated = "<!-- Written by test/docs/generate.ts from the declarations. -->";
const fenced = (text) => `\`\`\`\n${text}\n\`\`\``;
const cell = (text) => `\`${text.replaceAll("|", "\\|")}\``;

async function commandSection(entry) {
  const [summary, ...usages] = (await describeCommand(entry)).split("\n\n");
  const reach = entry.model?.tool
    ? ` The model has it as the tool \`${entry.model.tool}\`.`
    : entry.model
      ? ""
      : " A model cannot run it.";
  return `### ${entry.name}\n\n${summary}${reach}\n\n${fenced(usages.join("\n\n"))}`;
}

async function commandsPage() {
  const sections = groups.map(async ({ title, commands }) => [
    `## ${title}`,
    ...(await Promise.all(commands.map(commandSection))),
  ]);
  return [
    `# Commands\n\n${generated}`,
    "This page lists every command and option. `cadet help NAME` prints the same for one command.",
    "A command runs as `cadet name` on the command line, as `/name` in the shell, and as a line of a [script](scripting.md#script-files). Write an option as `--name=value` or `--name value`. `<word>` is a required argument, and `[word]` an optional one. Put quotes around text with spaces.",
    `## Global options\n\n${fenced(await describeOptions(globalOptions))}`,
    ...(await Promise.all(sections)).flat(),
  ];
}

function settingsPage() {
  const bySection = Object.groupBy(settingNames, (name) => (name.includes(".") ? name.split(".")[0] : "Top level"));
  const row = (name) => {
    const { definition, fallback, help, property } = schema[name];
    const alias = property ? ` Also \`-D${property}\`.` : "";
    return `| \`${name}\` | ${cell(definition)} | ${fallback === undefined ? "" : cell(JSON.stringify(fallback))} | ${help}${alias} |`;
  };
  return [
    `# Settings\n\n${generated}`,
    "To save a setting, use `config`. To change one for a single run, use `-D`.",
    '```sh\ncadet config ui.colorTheme nord\ncadet -Dai.effort=high "a hard task"\n```',
    `A value comes from the first of these that has it:

1. A flag, or \`-Dname=value\`.
2. A variable named after the setting, such as \`CADET_AI_MODEL\` for \`ai.model\`. \`CHECKPOINTS_ENABLED\` also works without the prefix.
3. The project's \`.cadet/config.json\`, once you have run \`cadet trust\`. \`config --project\` writes it.
4. Your \`~/.cadet/config.json\`, which \`config\` writes. \`CADET_HOME\` or \`--config-dir\` moves the folder, and \`--config\` names another file.`,
    "There are three exceptions. A setting of type `Record` is merged key by key. The rules in `security.deny` and `security.ask` add up, so that nothing can lift one. And where you choose another provider, a model that was chosen further down this list is dropped.",
    'A file is JSON, with comments and trailing commas if you like, or YAML as `config.yaml`. Sections are objects: `{ "ai": { "model": "…" } }`. Names are read in any letter case. Only what you choose is saved, your comments and unknown keys are kept, and a file that cannot be read is never overwritten.',
    ...Object.entries(bySection).map(
      ([section, names]) =>
        `## ${section}\n\n| Setting | Type | Default | Meaning |\n|---|---|---|---|\n${names.map(row).join("\n")}`,
    ),
  ];
}

export async function referencePages() {
  return {
    "docs/commands.md": `${(await commandsPage()).join("\n\n")}\n`,
    "docs/settings.md": `${settingsPage().join("\n\n")}\n`,
  };
}
