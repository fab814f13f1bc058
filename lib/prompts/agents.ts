import { basename } from "node:path";
import { describeForPrompt, type FoundFile, type PromptFile, readPromptFiles } from "./prompt-file.ts";
import { type Locations, markdownUnder, promptFoldersOf, type Sources } from "./source.ts";

const locations: Locations = { own: ["agents"], project: [".claude/agents"], home: [".claude/agents"] };

const agentFields = ["tools", "disallowedtools", "model", "effort", "maxturns", "permissionmode", "skills", "hooks"];

export function findAgentFiles(sources: Sources): FoundFile[] {
  return promptFoldersOf(sources, locations)
    .flatMap((place) => markdownUnder(place).map(({ path, name }) => ({ ...place, path, name: basename(name) })))
    .filter(({ name }) => name.toLowerCase() !== "readme");
}

export const readAgents = (files: FoundFile[]): PromptFile[] => readPromptFiles(files, agentFields);

export const loadAgents = (sources: Sources): PromptFile[] => readAgents(findAgentFiles(sources));

export function describeAgents(agents: PromptFile[]): string {
  const heading =
    "These sub-agents have their own instructions and tools. Give one a job that it fits with the cadet tool: " +
    '`delegate -a <name> "<task>"`, or `workers -a <name> "<task>"...`.';
  return describeForPrompt(heading, agents);
}
