import type { CommandGroup } from "../../lib/dispatch/command.ts";

export const files: CommandGroup = {
  title: "Files",
  commands: [
    {
      name: "read",
      summary: "Show a file with numbered lines",
      model: { tool: "read", description: "Read a text file as numbered lines, or look at an image." },
      load: () => import("./read.ts"),
    },
    {
      name: "replace",
      summary: "Replace exact text in a file",
      model: { tool: "edit", description: "Replace text in a file. old_string must occur once, unless replace_all." },
      changes: true,
      load: () => import("./replace.ts"),
    },
    {
      name: "write",
      summary: "Create or overwrite a file",
      model: { tool: "write", description: "Create or overwrite a file, and its folders. Use edit to change a part." },
      changes: true,
      load: () => import("./write.ts"),
    },
    {
      name: "patch",
      summary: "Apply a unified diff to all of its files, or to none",
      model: { tool: "patch", description: "Apply a unified diff that edits, creates or deletes files, all or none." },
      changes: true,
      load: () => import("./patch.ts"),
    },
  ],
};
