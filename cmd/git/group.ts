// The commands that commit and push with the user's own git.

import type { CommandGroup } from "../../lib/runtime/context.ts";

export const git: CommandGroup = {
  title: "Git",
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
  ],
};
