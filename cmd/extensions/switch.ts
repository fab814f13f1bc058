import { type } from "arktype";
import { defineCommand } from "../../lib/commands/command.ts";
import { reloadExtensions } from "../../lib/extensions/lifecycle.ts";
import type { Command, Runtime } from "../../lib/runtime/context.ts";
import { saveSettings } from "../../lib/settings/files.ts";

type Switches = "mcp.enabled" | "plugins.enabled";

/** Saves the user's choice for a server or a plugin. `undefined` forgets it. */
export async function setSwitch(runtime: Runtime, setting: Switches, name: string, on?: boolean): Promise<void> {
  const { [name]: previous, ...others } = runtime.settings[setting];
  if (on !== undefined || previous !== undefined) {
    await saveSettings(runtime.settingsFiles.user, { [`${setting}.${name}`]: on });
  }
  runtime.settings[setting] = on === undefined ? others : { ...others, [name]: on };
  reloadExtensions(runtime);
}

/** The `enable` and `disable` verbs of `mcp` and `plugins`. */
export function switchVerbs(
  setting: Switches,
  noun: string,
  find: (runtime: Runtime, name: string) => { name: string },
): Record<string, Command> {
  const verb = (on: boolean) =>
    defineCommand({
      about: on ? `Use a disabled ${noun} again` : `Stop using a ${noun}, and keep it`,
      input: type({ name: "string" }),
      args: { name: { help: `The ${noun}`, positional: true } },
      access: () => [{ kind: "setup" }],
      async run(input, { runtime }) {
        const { name } = find(runtime, input.name);
        await setSwitch(runtime, setting, name, on);
        return { text: `${on ? "Enabled" : "Disabled"} ${name}.` };
      },
    });
  return { enable: verb(true), disable: verb(false) };
}
