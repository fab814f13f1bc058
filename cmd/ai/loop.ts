import { type } from "arktype";
import { readRequest } from "../../lib/agent/input.ts";
import { runPasses } from "../../lib/agent/passes.ts";
import { defineCommand } from "../../lib/commands/command.ts";
import type { Command } from "../../lib/runtime/context.ts";

export function loopCommand(name: "loop" | "loopfresh"): { default: Command } {
  const command = defineCommand({
    input: type({ "goal?": "string", "times?": "1 <= number.integer <= 1000" }),
    args: {
      goal: { help: "What every pass works towards", positional: "task" },
      times: { help: "Passes to run: 100 by default, 1000 at most" },
    },
    access: () => [],
    run: async ({ goal, times = 100 }, context) => runPasses(context, name, await readRequest(goal, context), times),
  });
  return { default: command };
}
