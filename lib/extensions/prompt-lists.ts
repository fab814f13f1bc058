// The system prompt's lists of skills and sub-agents. They are kept on disk, so that a run need not open every file.

import { join } from "node:path";
import { version as release } from "../../package.json";
import { describeAgents, findAgentFiles, readAgents } from "../prompts/agents.ts";
import type { PromptFile } from "../prompts/prompt-file.ts";
import { promptFileStamp } from "../prompts/prompt-file.ts";
import { describeSkills, findSkillFiles, isManual, readSkills } from "../prompts/skills.ts";
import type { Runtime } from "../runtime/context.ts";
import { denial } from "../security/policy.ts";
import { sha256 } from "../support/files.ts";
import { mapStrings, readVersioned, writeVersioned } from "../support/json.ts";
import { sourcesOf, warningCount } from "./sources.ts";

interface Lists {
  skills: string;
  agents: string;
}

/** Whether a rule closes a skill to the model. Loading one asks nobody, so a rule that would ask closes it too. */
export function skillRefusal({ settings }: Pick<Runtime, "settings">, skill: PromptFile): string | undefined {
  const rules = [...settings["security.deny"], ...settings["security.ask"]];
  return denial(
    { settings: { ...settings, "security.deny": rules }, tools: ["skills"] },
    [],
    [skill.name, ...skill.aliases],
  );
}

export function promptLists(runtime: Runtime): Lists {
  const { settings, workspace, secrets } = runtime;
  const sources = sourcesOf(runtime);
  const [skillFiles, agentFiles] = [findSkillFiles(sources), findAgentFiles(sources)];
  const files = [...skillFiles, ...agentFiles];
  if (files.length === 0) return { skills: "", agents: "" };
  const access = Object.entries(settings).filter(([name]) => name.startsWith("security."));
  const stamp = sha256(JSON.stringify([release, access, files.map(promptFileStamp)]));
  const path = join(workspace.stateDir, "prompt-lists.json");
  const kept = readVersioned<Lists & { stamp: string }>(path);
  if (kept?.stamp === stamp) return kept;

  const warningsBefore = warningCount(runtime);
  const lists = {
    skills: describeSkills(readSkills(skillFiles).filter((skill) => !isManual(skill) && !skillRefusal(runtime, skill))),
    agents: describeAgents(readAgents(agentFiles)),
  };
  // A file that was skipped is warned of on every run, until it is mended.
  if (warningCount(runtime) === warningsBefore) writeVersioned(path, { stamp, ...mapStrings(lists, secrets.redact) });
  return lists;
}
