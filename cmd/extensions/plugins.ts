import { rmSync } from "node:fs";
import { type } from "arktype";
import { defineCommand, defineVerbs } from "../../lib/commands/command.ts";
import { describePlugin, findPlugin, installPlugin } from "../../lib/extensions/plugins.ts";
import { installedPlugins } from "../../lib/extensions/sources.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { columns, headline } from "../../lib/support/text.ts";
import { setSwitch, switchVerbs } from "./switch.ts";

const list = defineCommand({
  about: "List your plugins and the project's",
  access: () => [],
  run(_, { runtime }) {
    const data = installedPlugins(runtime).map((plugin) => {
      const { name, scope, enabled, folder } = plugin;
      return { name, description: describePlugin(plugin), scope, enabled, folder };
    });
    const rows = data.map((item) => [
      item.name,
      item.enabled ? "enabled" : "disabled",
      item.scope,
      headline(item.description),
    ]);
    return {
      text: columns(rows),
      data,
      note: data.length === 0 ? "There are no plugins. Add one with `plugins add`." : undefined,
    };
  },
});

const add = defineCommand({
  about: "Install a copy of a plugin. Its hooks and MCP servers will run as you",
  input: type({ origin: "string > 0" }),
  args: { origin: { help: "A folder or a git address", positional: true } },
  access: () => [{ kind: "setup" }],
  async run({ origin }, context) {
    const name = await installPlugin(origin, context);
    await setSwitch(context.runtime, "plugins.enabled", name);
    return { text: `Added ${name}.`, note: describePlugin(findPlugin(context.runtime, name)) };
  },
});

const remove = defineCommand({
  about: "Delete the installed copy of a plugin",
  input: type({ name: "string" }),
  args: { name: { help: "The plugin", positional: true } },
  access: () => [{ kind: "setup" }],
  async run({ name }, { runtime }) {
    const { scope, folder, fromClaude } = findPlugin(runtime, name);
    if (fromClaude)
      throw new CadetError(`Claude Code installed ${name}. Remove it there, or run \`plugins disable ${name}\`.`);
    if (scope === "project") {
      throw new CadetError(`${name} is part of the project. Run \`plugins disable ${name}\`, or delete ${folder}.`);
    }
    rmSync(folder, { recursive: true });
    await setSwitch(runtime, "plugins.enabled", name);
    return { text: `Removed ${name}.` };
  },
});

export default defineVerbs({ list, add, remove, ...switchVerbs("plugins.enabled", "plugin", findPlugin) }, "list");
