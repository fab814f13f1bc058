import type { TemplateName } from "../prompts/templates.ts";
import type { Context } from "../runtime/context.ts";
import { displayPath } from "../workspace/workspace.ts";
import type { Agent, Supervisor } from "./agent.ts";

const maxFilesNamed = 30;

/** It is for agents that work through tools. Where the answer is the edit, asking for it again would apply it again. */
export function isUber({ settings, runtime, actor }: Context, template: TemplateName): boolean {
  return settings["ai.uberMode"] && runtime.mode === "agent" && !actor.readOnly && ["chat", "agent"].includes(template);
}

/**
 * Uber mode: a claim to be done is met with two questions, and stands only when both are answered with no work between.
 * `progress.uberAsked` holds how many have been put, so that a resumed run goes on from there.
 */
export function uberSupervisor({ context }: Agent, progress: { uberAsked?: number }): Supervisor {
  const { task, workspace } = context;
  const questions = [
    () =>
      "Before you finish, go back to the request itself, not to your summary of it. Is every separate part done? " +
      "Have you run the project's own checks since your last change? If not, carry on. If so, say what shows it.",
    () => {
      const files = [...task.changedFiles.keys()].slice(0, maxFilesNamed).map((path) => displayPath(workspace, path));
      return (
        `What else depends on ${files.length > 0 ? files.join(", ") : "this work"}: callers, tests, docs, configuration? ` +
        "Bring into line whatever disagrees. If nothing does, give your final answer in full, as the user has seen none of it."
      );
    },
  ];
  return {
    beforeCalls(calls) {
      // Saying `finish` is a claim, not work.
      if (calls.some(({ name }) => name !== "finish")) progress.uberAsked = 0;
      return calls;
    },
    onAnswer() {
      const question = questions[progress.uberAsked ?? 0];
      progress.uberAsked = (progress.uberAsked ?? 0) + 1;
      return question && { tell: question() };
    },
  };
}
