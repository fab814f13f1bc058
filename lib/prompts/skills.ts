import { existsSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { firstChars } from "../support/cut.ts";
import { headline } from "../support/text.ts";
import { descriptionOf, flagField, parsePage, textField } from "./front-matter.ts";
import {
  commandName,
  filesUnder,
  firstByName,
  type Locations,
  namesIn,
  type Shelf,
  type Source,
  type Sources,
  shelvesOf,
} from "./source.ts";

/** `folder` holds the skill's `SKILL.md` and the files that come with it. */
export interface Skill extends Shelf {
  name: string;
  description: string;
  body: string;
  /** Only a person starts it, so the model is not told of it. */
  manual: boolean;
}

const locations: Locations = {
  own: ["skills"],
  project: [".agents/skills", ".claude/skills", ".codex/skills", ".cursor/skills", ".opencode/skills"],
  home: [".agents/skills", ".claude/skills"],
};

/** The format's own limit. */
const maxDescriptionLength = 1024;
const maxListLength = 20_000;
const maxFileListLength = 3000;

export interface SkillFile {
  source: Source;
  path: string;
  /** It changes whenever the file does, or another takes its place. */
  stamp: string;
}

/** The skills in a folder, and in the folders that group them one level down. */
function skillFilesIn({ source, folder }: Shelf, nested = false): SkillFile[] {
  return namesIn({ source, folder }).flatMap((entry) => {
    const path = [`${folder}/${entry}/SKILL.md`, `${folder}/${entry}/skill.md`].find(existsSync);
    if (!path) return nested ? [] : skillFilesIn({ source, folder: join(folder, entry) }, true);
    const { ino, size, ctimeMs } = statSync(path);
    return { source, path, stamp: `${path} ${ino} ${size} ${ctimeMs}` };
  });
}

export function findSkillFiles(sources: Sources): SkillFile[] {
  return shelvesOf(sources, locations).flatMap((shelf) => skillFilesIn(shelf));
}

/** Leaves out the files that may not be read. Two skills may have one name. */
export function readSkills(files: SkillFile[]): Skill[] {
  return files.flatMap(({ source, path }) => {
    const document = source.read(path);
    if (document?.text.trim() === "") source.warn(`Skipped ${path}. It is empty.`);
    if (!document?.text.trim()) return [];
    const page = parsePage(document.text);
    return {
      source,
      folder: dirname(document.path),
      name: firstChars(commandName(textField(page, "name") || basename(dirname(path))), 64),
      description: descriptionOf(page, maxDescriptionLength),
      body: page.body,
      manual: flagField(page, "disable-model-invocation"),
    };
  });
}

export function loadSkills(sources: Sources): Skill[] {
  return firstByName(readSkills(findSkillFiles(sources)));
}

/** The prompt's list of skills. The more there are, the shorter each description. */
export function describeSkills(skills: Skill[]): string {
  const offered = firstByName(skills).filter(({ manual }) => !manual);
  if (offered.length === 0) return "";
  const lines = offered.map(({ name, description }) => `- ${name}: ${description}`);
  const width = lines.join("\n").length > maxListLength ? Math.max(100, maxListLength / lines.length) : maxListLength;
  const shown = width === 100 ? lines.slice(0, maxListLength / width) : lines;
  return [
    "Skills are instructions for particular jobs. Before a job that one fits, run `skills show <name>` with the cadet tool and follow it.",
    ...shown.map((line) => headline(line, Math.floor(width))),
    ...(shown.length < lines.length ? [`Run \`skills\` for ${lines.length - shown.length} more.`] : []),
  ].join("\n");
}

/** A skill's instructions, and how to reach the files that come with it. */
export function skillPrompt(skill: Skill): string {
  const { name, folder } = skill;
  const body = skill.body.replace(/\$\{(?:CLAUDE|CADET)_SKILL_DIR\}/g, () => folder);
  const files = filesUnder(skill).filter((file) => file.toLowerCase() !== "skill.md");
  if (files.length === 0) return body;
  const listed = headline(files.join(", "), maxFileListLength);
  return `${body}\n\nThis skill's files are in ${folder}, and \`skills show ${name} <file>\` prints one: ${listed}`;
}
