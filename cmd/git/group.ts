import type { CommandGroup } from "../../lib/runtime/context.ts";

export const git: CommandGroup = {
  title: "Git and undo",
  commands: [
    {
      name: "commit",
      summary: "Commit what is staged; with no message, the model writes one",
      model: { usage: "commit [-a] <message>" },
      changes: true,
      needs: "git.enabled",
      load: () => import("./commit.ts"),
    },
    {
      name: "push",
      summary: "Push a branch",
      model: { usage: "push [-b branch] [-u]" },
      changes: true,
      needs: "git.enabled",
      load: () => import("./push.ts"),
    },
    {
      name: "worktree",
      summary: "List, apply or remove the worktrees that tasks ran in",
      model: "unlisted",
      needs: "git.enabled",
      load: () => import("../worktree/worktree.ts"),
    },
    { name: "undo", summary: "Take back the last task's changes", changes: true, load: () => import("./undo.ts") },
    { name: "redo", summary: "Reverse the last undo", changes: true, load: () => import("./redo.ts") },
    { name: "task", summary: "List, show, resume or restore past tasks", load: () => import("./task.ts") },
  ],
};
