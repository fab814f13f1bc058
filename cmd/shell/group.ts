// This folder connects the full-screen shell in tui/ to a runtime, and holds the commands that concern it.

import type { CommandGroup } from "../../lib/runtime/context.ts";

export const shell: CommandGroup = {
  title: "Interactive shell",
  commands: [
    { name: "shell", summary: "Open the full-screen shell", load: () => import("./shell.ts") },
    {
      name: "clear",
      summary: "Clear the transcript, and keep the conversation",
      shellOnly: true,
      load: () => import("./clear.ts"),
    },
    {
      name: "quit",
      summary: "Leave the shell, or end a script",
      model: "unlisted",
      shellOnly: true,
      load: () => import("./quit.ts"),
    },
    { name: "settings", summary: "Show the settings in effect", load: () => import("./settings.ts") },
    {
      name: "preferences",
      summary: "Open the settings editor",
      shellOnly: true,
      load: () => import("./preferences.ts"),
    },
    {
      name: "theme",
      summary: "List, preview or set the colour theme",
      model: "unlisted",
      load: () => import("./theme.ts"),
    },
  ],
};
