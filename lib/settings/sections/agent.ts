import { optional, setting } from "../setting.ts";

export const agentSettings = {
  "ai.uberMode": setting("boolean", false, "Question each claim that the work is finished."),
  "ai.escalateTo": setting("string", "", "Model that takes over an agent run that has stopped learning."),
  "agent.maxSteps": setting("number.integer >= 0", 0, "Most model requests in a task. 0 is no limit.", {
    property: "cadet.iterative.maxIterations",
  }),
  "agent.maxSeconds": setting("number >= 0", 0, "Longest time for a task. 0 is no limit."),
  "agent.commandSeconds": setting(
    "0 < number <= 600",
    120,
    "How long bash waits when given no timeout. A model's command then becomes a job, and yours is stopped.",
  ),
  "agent.maxCost": setting("number >= 0", 0, "Most US dollars for a run. 0 is no limit."),
  "agent.maxOutputChars": setting(
    "number.integer >= 0",
    100_000,
    "Most characters of one result that the model gets. 0 is all that its window has room for.",
    {
      property: "cadet.maxCommandOutputChars",
    },
  ),
  "agent.subagents": setting("boolean", true, "Allow workers and delegation."),
  "performance.threads": setting("1 <= number.integer <= 8", 3, "Workers that run at once."),
  "performance.parallelProcessing": setting("boolean", true, "False runs workers one at a time."),
  "performance.workerConcurrency": optional("1 <= number.integer <= 8", "Overrides the two settings above.", {
    property: "cadet.workers.concurrency",
  }),
  "compaction.enabled": setting("boolean", true, "Shorten a conversation that nears the model's window."),
  "compaction.trigger": setting("0.1 <= number <= 1", 0.8, "Share of the input budget at which compaction starts."),
  "compaction.target": setting("0.05 <= number < 1", 0.45, "Share of the input budget that compaction aims for."),
  "compaction.keepHeadEntries": setting(
    "number.integer >= 0",
    6,
    "Messages kept at the start when the middle is dropped.",
  ),
  "compaction.keepTailEntries": setting(
    "number.integer >= 1",
    9,
    "Latest messages that compaction keeps, room allowing.",
  ),
  "context.maxFiles": setting("number.integer >= 0", 10, "Most whole files put in front of the model at once."),
  "context.maxLinesPerFile": setting("number.integer >= 1", 500, "Most lines of each such file."),
  "context.priorityFiles": setting("string[]", [], "Project files that the model is always shown."),
};

/** The one reading of the three settings that say how many workers run at once. */
export function workerConcurrency(settings: {
  "performance.workerConcurrency": number | undefined;
  "performance.parallelProcessing": boolean;
  "performance.threads": number;
}): number {
  return (
    settings["performance.workerConcurrency"] ??
    (settings["performance.parallelProcessing"] ? settings["performance.threads"] : 1)
  );
}
