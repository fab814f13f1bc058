import { setting } from "../setting.ts";

export const gitSettings = {
  "git.enabled": setting("boolean", true, "Allow commit, push and repository context."),
  "checkpoints.enabled": setting("boolean", true, "Record changes so that they can be undone."),
};
