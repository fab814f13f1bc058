import { chooseSetting } from "../../lib/actions/settings.ts";
import { defineCommand } from "../../lib/commands/command.ts";
import type { Command } from "../../lib/runtime/context.ts";

/** A verb that saves a setting as on or off, or with no value flips it. */
export function switchCommand(name: "compaction.enabled" | "ai.uberMode", label: string, value?: boolean): Command {
  return defineCommand({
    access: () => [{ kind: "setup" }],
    async run(_input, context) {
      const on = value ?? !context.settings[name];
      return { text: `${label} is ${on ? "on" : "off"}.`, note: await chooseSetting(context, name, on), data: on };
    },
  });
}
