// The commands that show and change how cadet is set up, and its help.

import type { CommandGroup } from "../../lib/runtime/context.ts";

export const configuration: CommandGroup = {
  title: "Configuration",
  commands: [
    {
      name: "help",
      summary: "List the commands, or explain one",
      model: { usage: "help [command]: list all commands, or one's options" },
      load: () => import("./help.ts"),
    },
    { name: "config", summary: "Show or save settings", model: "unlisted", load: () => import("./config.ts") },
    { name: "prompt", summary: "Show or override the prompts", model: "unlisted", load: () => import("./prompt.ts") },
    {
      name: "ubermode",
      summary: "Question each claim that the work is finished",
      model: "unlisted",
      load: () => import("./ubermode.ts"),
    },
    {
      name: "policy",
      summary: "Show whether a model's shell line would run, ask or be refused",
      load: () => import("./policy.ts"),
    },
    {
      name: "permissions",
      summary: 'List or withdraw what "don\'t ask again" has allowed',
      load: () => import("./permissions.ts"),
    },
    {
      name: "doctor",
      summary: "Check the provider, git, confinement and the terminal",
      load: () => import("./doctor.ts"),
    },
    {
      name: "completions",
      summary: "Print a completion script for bash, zsh or fish",
      load: () => import("./completions.ts"),
    },
  ],
};
