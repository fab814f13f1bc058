import { descriptionOf, parsePage } from "./front-matter.ts";
import { commandName, documentsUnder, firstByName, type Locations, type Sources, shelvesOf } from "./source.ts";

export interface Workflow {
  name: string;
  description: string;
  body: string;
  path: string;
}

const locations: Locations = {
  own: ["workflows", "commands"],
  project: [".claude/commands", ".cursor/commands", ".opencode/command", ".opencode/commands"],
  home: [".claude/commands", ".codex/prompts"],
};

/** A workflow in a subfolder is named `folder:file`. */
export function loadWorkflows(sources: Sources): Workflow[] {
  const workflows = shelvesOf(sources, locations)
    .flatMap(documentsUnder)
    .map(({ name, path, text }) => {
      const page = parsePage(text);
      const description = descriptionOf(page, 200);
      return { name: commandName(name.replaceAll("/", ":")), description, body: page.body, path };
    });
  return firstByName(workflows.filter(({ body }) => body));
}

const placeholder = /\$ARGUMENTS\[(\d+)\]|\$ARGUMENTS\b|\$(\d)(?!\.?\d)/g;

/**
 * Puts the arguments in a prompt, or after it when it has no place for them. `$1` is the first word, unless the
 * prompt counts from `$0`. The highest number takes the remaining words, so that none is lost. A number with no
 * word, such as a price, stays as written.
 */
export function fillArguments(body: string, typed: string, words: string[]): string {
  const first = /\$0(?!\.?\d)/.test(body) ? 0 : 1;
  const position = (index?: string, digit?: string) => (digit ? Number(digit) - first : Number(index));
  // NaN, which equals no position, when `$ARGUMENTS` takes them all.
  const last = Math.max(...[...body.matchAll(placeholder)].map(([, index, digit]) => position(index, digit)));
  let placed = false;
  const filled = body.replace(placeholder, (written, index, digit) => {
    const at = position(index, digit);
    if (at >= words.length) return digit ? written : "";
    placed = true;
    return Number.isNaN(at) ? typed : words.slice(at, at === last ? undefined : at + 1).join(" ");
  });
  return placed || !typed ? filled : `${filled}\n\n${typed}`;
}
