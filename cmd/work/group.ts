// The commands that run shell lines, jobs and scripts, and keep timers and the todo list.

import type { CommandGroup } from "../../lib/runtime/context.ts";

export const work: CommandGroup = {
  title: "Shell and background work",
  commands: [
    {
      name: "bash",
      summary: "Run a shell command",
      model: {
        tool: "bash",
        description: "Run a bash command. Each starts afresh in the working folder, with no input or terminal.",
      },
      needs: "security.shell",
      load: () => import("./bash.ts"),
    },
    {
      name: "job",
      summary: "Run commands in the background",
      model: {
        usage:
          "job start <command>: for servers and long work, 8 at most; job start --tty <command>, then job send <id> <text or Ctrl+C>: for prompts and REPLs; job wait [id] [-t s]; job output <id>; job stop <id>; job list",
      },
      needs: "security.shell",
      load: () => import("./job.ts"),
    },
    {
      name: "timer",
      summary: "Set repeating reminders for the model",
      model: { usage: "timer create --every 2m <note>; timer wait|list|cancel <id>" },
      load: () => import("./timer.ts"),
    },
    {
      name: "todoread",
      summary: "Show the session's todo list",
      model: { usage: "todoread" },
      load: () => import("./todoread.ts"),
    },
    {
      name: "todowrite",
      summary: "Change the session's todo list",
      model: { usage: "todowrite add <text> | update <id> -s in_progress|completed | remove <id>: for long tasks" },
      load: () => import("./todowrite.ts"),
    },
    {
      name: "askuser",
      summary: "Put a question with choices to the user",
      model: { usage: 'askuser "<question>" "<choice>"...: only for a decision that is the user\'s to make' },
      asksUser: true,
      load: () => import("./askuser.ts"),
    },
    { name: "execute", summary: "Run the commands in a script file", load: () => import("./execute.ts") },
  ],
};
