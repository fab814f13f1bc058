import { setting } from "../setting.ts";

export const gitSettings = {
  "git.enabled": setting("boolean", true, "Allow commit, push and repository context."),
  "git.includeBranches": setting("boolean", false, "Tell the model the current branch and the others."),
  "git.includeCommitHistory": setting("boolean", false, "Tell the model the branch's recent commits."),
  "git.maxCommitHistory": setting("1 <= number.integer <= 1000", 10, "How many commits the model is told."),
  "git.autoCommitEnabled": setting("boolean", false, "Commit what finished tasks changed, and nothing else."),
  "git.commitTrigger": setting("'onChange' | 'interval'", "onChange", "Auto-commit after each task, or at intervals."),
  "git.autoCommitIntervalMinutes": setting("0 < number <= 10080", 60, "Minutes between auto-commits at intervals."),
  "git.commitMessageTemplate": setting(
    "string > 0",
    "Auto-commit on {date}",
    "Auto-commit message; may use {date} and {task}.",
  ),
  "checkpoints.enabled": setting("boolean", true, "Record changes so that they can be undone."),
  "checkpoints.intercept": setting("boolean", true, "On Linux, record commands' writes as they happen, not by a scan."),
  "checkpoints.maxFileMb": setting(
    "0 < number <= 1024",
    32,
    "Largest overwritten file that undo can bring back, in MB.",
  ),
  "checkpoints.maxStoreMb": setting(
    "number > 0",
    512,
    "Size of a project's checkpoints at which the oldest go, in MB.",
  ),
  "checkpoints.maxAgeDays": setting("number > 0", 30, "Days after which a task's checkpoints are removed."),
};
