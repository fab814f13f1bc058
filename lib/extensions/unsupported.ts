// The parts of a user's setup that cadet does not act on. Each is announced once in a project, and `doctor` lists all.

import { join } from "node:path";
import { notify, type Runtime } from "../runtime/context.ts";
import { sha256 } from "../support/files.ts";
import { fieldsOf, readVersioned, writeVersioned } from "../support/json.ts";
import { scoped } from "../support/scoped.ts";
import { headline, plural } from "../support/text.ts";
import { displayPath } from "../workspace/workspace.ts";

const maxAnnouncedFiles = 5;

const partsByFile = scoped((_: Runtime) => new Map<string, Set<string>>());

/** Each part is a field's name, or a few words that finish "cadet does not use…". */
export function noteUnsupported(runtime: Runtime, path: string, parts: string[]): void {
  for (const part of parts)
    partsByFile(runtime)
      .getOrInsertComputed(path, () => new Set())
      .add(headline(part, 200));
}

/** The keys of an object in a setup file that are not among the known ones. */
export function otherKeys(fields: unknown, known: string[], prefix = ""): string[] {
  return Object.keys(fieldsOf(fields)).flatMap((key) => (known.includes(key) ? [] : prefix + key));
}

/** A line for each file, among those read so far, that has parts which pass the filter. */
export function unsupportedLines(runtime: Runtime, filter = (_path: string, _part: string) => true): string[] {
  return [...partsByFile(runtime)].flatMap(([path, all]) => {
    const parts = [...all].filter((part) => filter(path, part));
    return parts.length > 0 ? `${displayPath(runtime.workspace, path)}: ${parts.join("; ")}` : [];
  });
}

/** Warns of the parts that no run in this project has warned of. */
export function announceUnsupported(runtime: Runtime): void {
  if (partsByFile(runtime).size === 0) return;
  const file = join(runtime.workspace.stateDir, "unsupported.json");
  const announced = new Set([readVersioned<{ announced?: string[] }>(file)?.announced ?? []].flat());
  const lines = unsupportedLines(runtime, (path, part) => {
    const digest = sha256(`${path} ${part}`).slice(0, 16);
    return !announced.has(digest) && Boolean(announced.add(digest));
  });
  if (lines.length === 0) return;
  const more =
    lines.length > maxAnnouncedFiles ? [`and parts of ${plural(lines.length - maxAnnouncedFiles, "more file")}`] : [];
  const heading = "cadet does not use these parts of your setup. It says so once; `cadet doctor` lists them.";
  notify(runtime.front, "warning", [heading, ...lines.slice(0, maxAnnouncedFiles), ...more].join("\n  "));
  writeVersioned(file, { announced: [...announced] });
}
