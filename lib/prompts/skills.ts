import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { headline } from "../support/text.ts";
import { flagField } from "./front-matter.ts";
import { describeForPrompt, type FoundFile, type PromptFile, readPromptFiles } from "./prompt-file.ts";
import {
  type Locations,
  type PromptFolder,
  promptFoldersOf,
  type Sources,
  visibleFilesUnder,
  visibleNamesIn,
} from "./source.ts";

const locations: Locations = {
  own: ["skills"],
  project: [".agents/skills", ".claude/skills", ".codex/skills", ".cursor/skills", ".opencode/skills"],
  home: [".agents/skills", ".claude/skills"],
};

/** The fields of a skill or a workflow that cadet acts on. */
export const invocationFields = [
  "when_to_use",
  "arguments",
  "argument-hint",
  "disable-model-invocation",
  "user-invocable",
  "allowed-tools",
  "disallowed-tools",
  "model",
  "effort",
  "context",
  "agent",
  "hooks",
];

const maxFileListLength = 3000;

/** Only a person starts it, so the model is not told of it. */
export const isManual = ({ page }: PromptFile): boolean => flagField(page, "disable-model-invocation");

const skillFileIn = (folder: string): string | undefined =>
  [`${folder}/SKILL.md`, `${folder}/skill.md`].find(existsSync);

/** The skills in a folder, and in the folders that group them one level down. */
function skillFilesIn(place: PromptFolder, nested = false): FoundFile[] {
  const { source, folder, plugin } = place;
  // A plugin's manifest may name a skill's own folder.
  const own = plugin && !nested ? skillFileIn(folder) : undefined;
  if (own) return [{ source, plugin, path: own, name: basename(folder) }];
  return visibleNamesIn(place).flatMap((name) => {
    const path = skillFileIn(`${folder}/${name}`);
    if (path) return { source, plugin, path, name };
    return nested ? [] : skillFilesIn({ ...place, folder: join(folder, name) }, true);
  });
}

export function findSkillFiles(sources: Sources): FoundFile[] {
  return promptFoldersOf(sources, locations).flatMap((place) => skillFilesIn(place));
}

export const readSkills = (files: FoundFile[]): PromptFile[] => readPromptFiles(files, invocationFields);

export const loadSkills = (sources: Sources): PromptFile[] => readSkills(findSkillFiles(sources));

export function describeSkills(skills: PromptFile[]): string {
  const heading =
    "Skills are instructions for particular jobs. Before a job that one fits, run `skills show <name>` with the cadet tool and follow it.";
  return describeForPrompt(heading, skills);
}

/** How to reach the files that come with a skill. Empty when it has none. */
export function bundledFilesNote({ name, source, path }: PromptFile): string {
  const folder = dirname(path);
  const files = visibleFilesUnder({ source, folder }).filter((file) => file.toLowerCase() !== "skill.md");
  if (files.length === 0) return "";
  const listed = headline(files.join(", "), maxFileListLength);
  return `This skill's files are in ${folder}, and \`skills show ${name} <file>\` prints one: ${listed}`;
}
