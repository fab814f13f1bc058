import { basename, dirname } from "node:path";
import { isWithin, relativeName } from "../support/files.ts";
import { flagField, listField, parsePage, textField } from "./front-matter.ts";
import { type Document, type Locations, markdownUnder, promptFoldersOf, type Sources } from "./source.ts";

export interface InstructionRule extends Document {
  /** Always, when a file that matches `globs` is touched, or when the model finds `description` relevant. */
  applies: "always" | "paths" | "request";
  globs: string[];
  /** The folder that the globs start from. */
  base: string;
  description: string;
}

const locations: Locations = {
  own: ["rules"],
  project: [".claude/rules", ".cursor/rules", ".github/instructions"],
  home: [".claude/rules"],
};

export function loadRules(sources: Sources): InstructionRule[] {
  const { root, cwd } = sources.workspace;
  return promptFoldersOf(sources, locations).flatMap((place) => {
    const owner = dirname(dirname(place.folder));
    const base = isWithin(root, owner) && isWithin(owner, cwd) ? owner : root;
    const documents = markdownUnder(place).flatMap(({ path }) => place.source.read(path) ?? []);
    return documents.flatMap(({ path, text }): InstructionRule | [] => {
      const page = parsePage(text);
      const globs = ["paths", "globs", "applyto"].flatMap((name) => listField(page, name));
      // Cursor's rules apply only when they say so. The others apply unless they name paths.
      const unconditional = path.endsWith(".mdc") ? "request" : "always";
      const applies = flagField(page, "alwaysapply") ? "always" : globs.length > 0 ? "paths" : unconditional;
      return page.body
        ? { path, text: page.body, applies, globs, base, description: textField(page, "description") }
        : [];
    });
  });
}

/** As in `.gitignore`, a glob with no slash matches a name at any depth, and a folder covers what is in it. */
export function ruleCovers({ globs, base }: InstructionRule, path: string): boolean {
  if (!isWithin(base, path)) return false;
  const file = relativeName(base, path);
  const matches = (written: string) => {
    const glob = written.replace(/^\.?\/|\/$/g, "");
    return (
      new Bun.Glob(glob).match(written.includes("/") ? file : basename(path)) || new Bun.Glob(`${glob}/**`).match(file)
    );
  };
  const last = globs.findLast((glob) => matches(glob.replace(/^!/, "")));
  return last !== undefined && !last.startsWith("!");
}
