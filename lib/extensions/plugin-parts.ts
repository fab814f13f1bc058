import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Runtime } from "../runtime/context.ts";
import { stringsOf } from "../security/claude-settings.ts";
import { isRecord } from "../support/json.ts";
import { enabledPlugins } from "./sources.ts";
import { noteUnsupported } from "./unsupported.ts";

const knownKeys = [
  ..."$schema name displayName version description author homepage repository license keywords category tags".split(
    " ",
  ),
  ..."skills commands workflows agents rules hooks mcpServers userConfig".split(" "),
];

const otherParts = [".lsp.json", "output-styles", "themes", "monitors", "bin", "settings.json"];

/** Records what the enabled plugins hold that cadet does not use. */
export function noteUnsupportedPluginParts(runtime: Runtime): void {
  for (const { folder, manifest } of enabledPlugins(runtime)) {
    const inline = ["skills", "commands", "agents"].filter((key) => isRecord(manifest[key]));
    const bundles = stringsOf(manifest.mcpServers).filter((path) => !path.endsWith(".json"));
    noteUnsupported(runtime, folder, [
      ...Object.keys(manifest).filter((key) => !knownKeys.includes(key)),
      ...inline.map((key) => `${key} written inside plugin.json`),
      ...bundles,
      ...otherParts.filter((part) => existsSync(join(folder, part))),
    ]);
  }
}
