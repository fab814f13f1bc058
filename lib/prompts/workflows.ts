import type { PromptFile } from "./prompt-file.ts";
import { readPromptFiles } from "./prompt-file.ts";
import { invocationFields } from "./skills.ts";
import { type Locations, markdownUnder, promptFoldersOf, type Sources } from "./source.ts";

const locations: Locations = {
  own: ["workflows", "commands"],
  project: [".claude/commands", ".cursor/commands", ".opencode/command", ".opencode/commands"],
  home: [".claude/commands", ".codex/prompts"],
};

/** A workflow in a subfolder is named `folder:file`. */
export function loadWorkflows(sources: Sources): PromptFile[] {
  const files = promptFoldersOf(sources, locations).flatMap((place) =>
    markdownUnder(place).map(({ path, name }) => ({ ...place, path, name: name.replaceAll("/", ":") })),
  );
  return readPromptFiles(files, invocationFields, { usesOwnName: false }).filter(({ page }) => page.body);
}

const placeholder = /\$ARGUMENTS\[(\d+)\]|\$ARGUMENTS\b|\$(\d)(?!\.?\d)|\$([A-Za-z](?:[\w-]*\w)?)/g;

export interface Arguments {
  /** All that was typed. */
  typed: string;
  words: string[];
  /** The names that the prompt gives its words, in order. */
  names: string[];
}

/**
 * Gives the function that puts the arguments in any part of a prompt, and whether the prompt has a place for them.
 * `$1` is the first word, unless the prompt counts from `$0`. The highest number takes the remaining words, so that
 * none is lost. A number with no word, such as a price, stays as written.
 */
export function argumentFiller(body: string, { typed, words, names }: Arguments) {
  const first = /\$0(?!\.?\d)/.test(body) ? 0 : 1;
  /** Which word a placeholder stands for. -1 is text that only looks like one. */
  function position([written, index, digit, name]: (string | undefined)[]): number | "all" {
    if (written === "$ARGUMENTS") return "all";
    if (digit) return Number(digit) - first;
    return index ? Number(index) : names.indexOf(name ?? "");
  }
  const used = [...body.matchAll(placeholder)].map(position).filter((at) => at !== -1);
  const last = used.includes("all") ? undefined : Math.max(...used.filter((at) => at !== "all"));
  function replace(written: string, index?: string, digit?: string, name?: string): string {
    const at = position([written, index, digit, name]);
    if (at === "all") return typed;
    if (at === -1 || (digit && at >= words.length)) return written;
    return words.slice(at, at === last ? undefined : at + 1).join(" ");
  }
  return {
    fill: (text: string): string => text.replace(placeholder, replace),
    hasPlace: used.some((at) => at === "all" || at < words.length),
  };
}
