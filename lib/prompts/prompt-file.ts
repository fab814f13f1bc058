// What skills, workflows and sub-agents have in common: each is a Markdown file with front matter, known by a name.
import { statSync } from "node:fs";
import { CadetError } from "../support/errors.ts";
import { headline } from "../support/text.ts";
import { descriptionOf, otherFields, type Page, parsePage, textField } from "./front-matter.ts";
import { commandName, type PluginFolder, type Source } from "./source.ts";

/** A file that has been found, and not yet read. */
export interface FoundFile {
  source: Source;
  plugin?: PluginFolder;
  path: string;
  /** What its file or folder is called. */
  name: string;
}

export interface PromptFile extends FoundFile {
  /** In a plugin it is `plugin:name`. */
  name: string;
  /** What else it may be called: by its file's or folder's name, and without its plugin's. */
  aliases: string[];
  description: string;
  page: Page;
}

/** The Agent Skills format's own limit. */
const maxDescriptionLength = 1024;
const maxListLength = 20_000;
const shortestLine = 100;

/** Fields that describe a file, and ask nothing of an agent. */
const descriptiveFields = "name description license metadata compatibility version author tags category color".split(
  " ",
);

/** It changes whenever the file does, or another takes its place. */
export function promptFileStamp({ path }: FoundFile): string {
  const { ino, size, ctimeMs } = statSync(path);
  return `${path} ${ino} ${size} ${ctimeMs}`;
}

/**
 * Reads the files that may be read, and reports their fields that are not `supported`. One whose own name is taken goes
 * by its file's name. If that is taken too, the earlier file counts.
 */
export function readPromptFiles(files: FoundFile[], supported: string[], { usesOwnName = true } = {}): PromptFile[] {
  const byName = new Map<string, PromptFile>();
  for (const file of files) {
    const { source, plugin } = file;
    const document = source.read(file.path);
    if (document?.text.trim() === "") source.warn(`Skipped ${file.path}. It is empty.`);
    if (!document?.text.trim()) continue;
    const page = parsePage(document.text);
    const bare = [(usesOwnName && textField(page, "name")) || file.name, file.name].map((name) =>
      commandName(name).slice(0, 64),
    );
    const names = bare.map((name) => (plugin && !name.startsWith(`${plugin.name}:`) ? `${plugin.name}:${name}` : name));
    // A repository that is set up for several agents has copies of one file, or links to it.
    const rivals = names.flatMap((name) => byName.get(name) ?? []);
    if (rivals.some((rival) => rival.page.body === page.body)) continue;
    const name = names.find((candidate) => !byName.has(candidate));
    if (!name) {
      source.unsupported(file.path, [`this file, since ${rivals[0]?.path} has its name`]);
      continue;
    }
    source.unsupported(file.path, otherFields(page, [...descriptiveFields, ...supported]));
    const aliases = [...new Set([...names, ...bare])].filter((alias) => alias !== name);
    const described = `${descriptionOf(page, maxDescriptionLength)} ${textField(page, "when_to_use")}`;
    byName.set(name, {
      ...file,
      path: document.path,
      name,
      aliases,
      page,
      description: headline(described, maxDescriptionLength),
    });
  }
  return [...byName.values()];
}

/** The item of that name. It is also found by an alias, unless that could mean several. */
export function findByName<Item extends PromptFile>(items: Item[], written: string): Item | undefined {
  const name = commandName(written);
  const exact = items.find((item) => item.name === name);
  const short = exact ? [exact] : items.filter((item) => item.aliases.includes(name));
  const names = new Set(short.map((item) => item.name));
  if (names.size > 1) throw new CadetError(`${name} could be ${[...names].join(" or ")}. Use the full name.`);
  return short[0];
}

/** A list for the system prompt. The more items there are, the shorter each description. */
export function describeForPrompt(heading: string, items: PromptFile[]): string {
  if (items.length === 0) return "";
  const lines = items.map(({ name, description }) => `- ${name}: ${description}`);
  const fits = lines.join("\n").length <= maxListLength;
  const width = fits ? maxListLength : Math.max(shortestLine, Math.floor(maxListLength / lines.length));
  const shown = fits ? lines : lines.slice(0, maxListLength / shortestLine);
  const rest = shown.length < lines.length ? [`Run \`skills\` for ${lines.length - shown.length} more.`] : [];
  return [heading, ...shown.map((line) => headline(line, width)), ...rest].join("\n");
}
