/* The commands that read and change files. Their logic is in lib/workspace. */

import type { CommandGroup } from "../../lib/runtime/context.ts";

export const files: CommandGroup = {
  title: "Files",
  commands: [
    {
      name: "read",
      summary: "Show a file with numbered lines",
      model: { tool: "read", description: "Read a text file as numbered lines, or look at an image or PDF." },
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
    {
      name: "multiread",
      summary: "Show several files at once",
      model: "unlisted",
      load: () => import("./multiread.ts"),
    },
    {
      name: "multiedit",
      summary: "Make several replacements in one file, all or none",
      model: "unlisted",
      changes: true,
      load: () => import("./multiedit.ts"),
    },
    {
      name: "ls",
      summary: "List a folder",
      model: { usage: "ls [path] [-a -l -R]" },
      load: () => import("./ls.ts"),
    },
    {
      name: "stat",
      summary: "Show the kind, size, lines, mode and time of paths",
      model: "unlisted",
      load: () => import("./stat.ts"),
    },
    {
      name: "diff",
      summary: "Show what the last task changed, or compare two files",
      model: "unlisted",
      load: () => import("./diff.ts"),
    },
    {
      name: "notebookread",
      summary: "Show the cells and outputs of a Jupyter notebook",
      model: { usage: "notebookread <file.ipynb> [-c cell]" },
      load: () => import("./notebookread.ts"),
    },
    {
      name: "notebookedit",
      summary: "Replace, insert or delete a notebook's cell",
      model: { usage: "notebookedit <file.ipynb> <cell> <source> [-m insert|delete]" },
      changes: true,
      load: () => import("./notebookedit.ts"),
    },
  ],
};
