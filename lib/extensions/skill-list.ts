import { join } from "node:path";
import { version as release } from "../../package.json";
import { describeSkills, findSkillFiles, readSkills } from "../prompts/skills.ts";
import type { Runtime } from "../runtime/context.ts";
import { sha256 } from "../support/files.ts";
import { readVersioned, writeVersioned } from "../support/json.ts";
import { sourcesOf } from "./sources.ts";

/** The prompt's list of skills. It is kept on disk, so that a run need not open every skill to make it. */
export function skillList(runtime: Runtime): string {
  const { settings, workspace, secrets } = runtime;
  const files = findSkillFiles(sourcesOf(runtime));
  if (files.length === 0) return "";
  const access = Object.entries(settings).filter(([name]) => name.startsWith("security."));
  const stamp = sha256(JSON.stringify([release, access, files.map((file) => file.stamp)]));
  const path = join(workspace.stateDir, "skills.json");
  const kept = readVersioned<{ stamp: string; text: string }>(path);
  if (kept?.stamp === stamp) return kept.text;

  const skills = readSkills(files);
  const text = describeSkills(skills);
  // A skill that was skipped is warned of on every run, until it is mended.
  if (skills.length === files.length) writeVersioned(path, { stamp, text: secrets.redact(text) });
  return text;
}
