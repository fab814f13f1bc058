import { type } from "arktype";
import { chooseSetting } from "../../lib/actions/settings.ts";
import { defineCommand, defineVerbs } from "../../lib/commands/command.ts";
import type { Context } from "../../lib/runtime/context.ts";
import type { CommandResult } from "../../lib/runtime/result.ts";
import { requireLastingEffect } from "../../lib/runtime/sessions.ts";
import { defaultSettings } from "../../lib/settings/schema.ts";
import {
  contrast,
  readableContrast,
  type Theme,
  type ThemeName,
  themeNames,
  themes,
} from "../../lib/settings/themes.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { didYouMean } from "../../lib/support/suggest.ts";
import { columns } from "../../lib/support/text.ts";

const setting = "ui.colorTheme";

const samples: Record<keyof Theme, string> = {
  accent: "A heading, or the step that runs",
  success: "A step that worked",
  warning: "A warning",
  error: "A failure",
  muted: "Timings and hints",
  keyword: "function, return",
};

const args = {
  name: { help: "The theme", positional: true },
  save: { help: "Keep it for later runs", alias: "s" },
  verbose: { help: "Show the colours too", alias: "v" },
} as const;

function named(written: string | undefined, { settings }: Context): ThemeName {
  const name = themeNames.find((known) => known === (written ?? settings[setting]).toLowerCase());
  if (name) return name;
  throw new CadetError(
    `There is no theme ${written}.${didYouMean(written ?? "", themeNames)} \`theme list\` names them.`,
  );
}

function preview(name: ThemeName): CommandResult {
  const rows = Object.entries(themes[name]).map(([role, color]) => [
    `  ${role}`,
    `${color}  ${samples[role as keyof Theme]}`,
  ]);
  return { text: `${name}\n${columns(rows)}`, format: "colors", data: { name, colors: themes[name] } };
}

/** `undefined` goes back to the default. */
async function choose(
  name: ThemeName | undefined,
  save: boolean | undefined,
  context: Context,
): Promise<CommandResult> {
  if (!save) requireLastingEffect(context, `Add -s to save it: cadet theme ${name ? `set ${name}` : "reset"} -s.`);
  const unsaved = `It lasts until ${context.runtime.front.kind === "shell" ? "you leave" : "this run ends"}. -s saves it.`;
  const note = save ? await chooseSetting(context, setting, name) : unsaved;
  context.settings[setting] = name ?? defaultSettings()[setting];
  return { text: `The theme is ${context.settings[setting]}.`, note, data: { name: context.settings[setting] } };
}

const list = defineCommand({
  input: type({ "verbose?": "boolean" }),
  args: { verbose: args.verbose },
  about: "List the themes. A star marks the current one.",
  access: () => [],
  run({ verbose }, { settings }) {
    const data = themeNames.map((name) => ({ name, current: name === settings[setting], colors: themes[name] }));
    const rows = data.map(({ name, current, colors }) => [
      `${current ? "*" : " "} ${name}`,
      ...(verbose ? Object.values(colors) : []),
    ]);
    return { text: columns(rows), format: "colors", data };
  },
});

const validate = defineCommand({
  input: type({ "name?": "string" }),
  args: { name: args.name },
  about: "Measure a theme's contrast on black and on white.",
  access: () => [],
  run({ name: written }, context) {
    const name = named(written, context);
    const data = Object.entries(themes[name]).map(([role, color]) => ({
      role,
      onBlack: contrast(color, "#000000"),
      onWhite: contrast(color, "#ffffff"),
    }));
    const cell = (ratio: number) => `${ratio.toFixed(1)}${ratio < readableContrast ? " low" : ""}`;
    const rows = data.map(({ role, onBlack, onWhite }) => [role, cell(onBlack), cell(onWhite)]);
    const note = `Text needs ${readableContrast}. The shell adjusts a low colour to the terminal's background.`;
    return { text: columns([[name, "on black", "on white"], ...rows]), note, data };
  },
});

const set = defineCommand({
  input: type({ name: "string", "save?": "boolean" }),
  args: { name: args.name, save: args.save },
  about: "Use a theme.",
  access: () => [{ kind: "setup" }],
  run: ({ name, save }, context) => choose(named(name, context), save, context),
});

export default defineVerbs(
  {
    list,
    set,
    apply: { ...set, about: "The same as `theme set`." },
    preview: defineCommand({
      input: type({ "name?": "string" }),
      args: { name: args.name },
      about: "Show a theme's colours without using it.",
      access: () => [],
      run: ({ name }, context) => preview(named(name, context)),
    }),
    current: defineCommand({
      input: type({ "verbose?": "boolean" }),
      args: { verbose: args.verbose },
      about: "Name the theme in use.",
      access: () => [],
      run: ({ verbose }, { settings }) => ({
        ...preview(settings[setting]),
        ...(verbose ? {} : { text: settings[setting] }),
      }),
    }),
    validate,
    reset: defineCommand({
      input: type({ "save?": "boolean" }),
      args: { save: args.save },
      about: "Go back to the default theme.",
      access: () => [{ kind: "setup" }],
      run: ({ save }, context) => choose(undefined, save, context),
    }),
  },
  "list",
);
