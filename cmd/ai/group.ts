// The commands that give a model a task. Their logic is in lib/agent.

import type { CommandGroup } from "../../lib/runtime/context.ts";
import { workerConcurrency } from "../../lib/settings/sections/agent.ts";

const aboutFile = async (template: "explain" | "analyze" | "refactor", verb: string) =>
  (await import("./about-file.ts")).aboutFile(template, verb);
const loop = async (name: "loop" | "loopfresh") => (await import("./loop.ts")).loopCommand(name);

export const ai: CommandGroup = {
  title: "AI",
  commands: [
    { name: "chat", summary: "Do a task, or answer a question", load: () => import("./chat.ts") },
    { name: "plan", summary: "Investigate and propose a plan, changing nothing", load: () => import("./plan.ts") },
    { name: "act", summary: "Carry out the proposed plan", load: () => import("./act.ts") },
    { name: "mode", summary: "Show or switch between Agent and Plan mode", load: () => import("./mode.ts") },
    { name: "edit", summary: "Make a change that is described in words", load: () => import("./edit.ts") },
    {
      name: "refactor",
      summary: "Restructure a file and keep its behaviour",
      load: () => aboutFile("refactor", "Refactor"),
    },
    { name: "explain", summary: "Explain a file", load: () => aboutFile("explain", "Explain") },
    { name: "analyze", summary: "Review a file for defects and risks", load: () => aboutFile("analyze", "Review") },
    { name: "suggest", summary: "Suggest improvements, tests or documentation", load: () => import("./suggest.ts") },
    { name: "loop", summary: "Work at a goal in passes, each told how the last ended", load: () => loop("loop") },
    {
      name: "loopfresh",
      summary: "Work at a goal in passes that know nothing of each other",
      load: () => loop("loopfresh"),
    },
    {
      name: "workers",
      summary: "Run several agents side by side",
      model: {
        usage: (settings) =>
          `workers [start] "<task>"... [-b briefing] [-m steps]: up to 8 independent agents, ${workerConcurrency(settings)} at a time, one run at a time; also workers status|wait [s]|stop|list|show <n>`,
      },
      needs: "agent.subagents",
      load: () => import("./workers.ts"),
    },
    {
      name: "delegate",
      summary: "Have a read-only sub-agent find something out, or give a job to one of your own",
      model: { usage: "delegate <question>: a read-only sub-agent finds out and reports" },
      needs: "agent.subagents",
      load: () => import("./delegate.ts"),
    },
    {
      name: "fail",
      summary: "End a task or script as failed",
      model: { usage: "fail <reason>: end the task as failed" },
      load: () => import("./fail.ts"),
    },
  ],
};
