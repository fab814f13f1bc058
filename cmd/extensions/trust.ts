import { type } from "arktype";
import { defineCommand, defineVerbs } from "../../lib/commands/command.ts";
import { asksForTrust } from "../../lib/extensions/front-matter-grants.ts";
import { reloadExtensions } from "../../lib/extensions/lifecycle.ts";
import { pluginSetupPaths } from "../../lib/extensions/setup-files.ts";
import { installedPlugins, sourcesOf } from "../../lib/extensions/sources.ts";
import { loadAgents } from "../../lib/prompts/agents.ts";
import { loadSkills } from "../../lib/prompts/skills.ts";
import { loadWorkflows } from "../../lib/prompts/workflows.ts";
import type { Context } from "../../lib/runtime/context.ts";
import { acceptFiles, type GatedFile, gatedFiles, revokeTrust } from "../../lib/security/trust.ts";
import { columns, plural, showControlCharacters } from "../../lib/support/text.ts";

const input = type({ "force?": "boolean" });

/** `shown` is read once, so that what is accepted is what the person saw. */
type TrustInput = typeof input.infer & { shown?: GatedFile[] };

const nothingGated = "This project has no settings, hooks, MCP servers or plugins that need trust.";

/** All the files that need trust, with the skills, sub-agents and plugin files that only a search finds. */
function allGatedFiles({ runtime, workspace }: Context): GatedFile[] {
  const sources = sourcesOf(runtime);
  const prompts = [loadSkills, loadWorkflows, loadAgents]
    .flatMap((load) => load(sources))
    .filter((file) => file.source.scope === "project" && asksForTrust(file));
  const inPlugins = installedPlugins(runtime)
    .filter(({ scope }) => scope === "project")
    .flatMap((plugin) => (["hooks", "servers"] as const).flatMap((kind) => pluginSetupPaths(plugin, kind)));
  return gatedFiles(workspace, [...prompts.map(({ path }) => path), ...inPlugins]);
}

const accept = defineCommand({
  about: "Show the files that are new or changed, and ask whether to use them",
  input,
  args: { force: { help: "Accept them without asking", alias: "f" } },
  prepare: (given: TrustInput, context): TrustInput => ({
    ...given,
    shown: allGatedFiles(context).filter(({ state }) => state !== "trusted"),
  }),
  access({ force, shown = [] }: TrustInput) {
    const detail = shown
      .map(({ path, state, text }) => showControlCharacters(`── ${path} (${state})\n${text.trim()}`))
      .join("\n\n");
    const question = "These files can run programs as you and change what needs approval. Trust them?";
    return shown.length > 0 ? [{ kind: "consent", question, detail, forced: force }] : [];
  },
  async run({ shown = [] }: TrustInput, context) {
    const { workspace, runtime } = context;
    if (shown.length === 0)
      return { text: allGatedFiles(context).length > 0 ? "This project is trusted." : nothingGated };
    await acceptFiles(workspace, shown);
    reloadExtensions(runtime);
    const waits = runtime.front.kind !== "cli" && shown.some(({ path }) => path.startsWith(".cadet/config"));
    return {
      text: `Trusted ${plural(shown.length, "file")}: ${shown.map(({ path }) => path).join(", ")}`,
      note: waits ? "The project's settings apply from the next start." : undefined,
    };
  },
});

const list = defineCommand({
  about: "List the files that need trust, and their state",
  access: () => [],
  run(_, context) {
    const data = allGatedFiles(context).map(({ path, state }) => ({ path, state }));
    const text = columns(data.map(({ path, state }) => [path, state]));
    return { text, data, note: data.length === 0 ? nothingGated : undefined };
  },
});

const revoke = defineCommand({
  about: "Withdraw trust from all of this project's files",
  access: () => [{ kind: "setup" }],
  run(_, { workspace, runtime }) {
    revokeTrust(workspace);
    reloadExtensions(runtime);
    const note =
      runtime.front.kind === "cli" ? undefined : "Settings that are already loaded hold until the next start.";
    return { text: "This project is no longer trusted.", note };
  },
});

export default defineVerbs({ accept, list, revoke }, "accept");
