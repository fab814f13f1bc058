/* Keeps output that was too long for a model in a file, so that it can search it and need not run the command again. */

import { appendFileSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { firstChars } from "../support/cut.ts";
import { makePrivateDir, timestampedId } from "../support/files.ts";
import type { Workspace } from "../workspace/workspace.ts";

export const maxKeptChars = 8_000_000;

/** How many are kept for a project. The oldest go first. */
const maxFiles = 50;

function newFile({ artifactsDir }: Workspace): string {
  const earlier = readdirSync(makePrivateDir(artifactsDir)).filter((name) => name.startsWith("output-"));
  for (const name of earlier.sort().slice(0, 1 - maxFiles)) rmSync(join(artifactsDir, name), { force: true });
  return join(artifactsDir, `output-${timestampedId()}.txt`);
}

export interface KeptOutput {
  /** The text must have been redacted. */
  add(text: string): void;
  /** Absent until something has been written. */
  path?: string;
  /** Some of the text did not fit, in the file or on the disk. */
  isPartial: boolean;
}

export function keptOutput(workspace: Workspace): KeptOutput {
  // A command's output arrives cut to the limit, with a line that says so.
  let room = maxKeptChars + 100;
  const kept: KeptOutput = {
    isPartial: false,
    add(text) {
      if (kept.isPartial) return;
      try {
        const path = kept.path ?? newFile(workspace);
        appendFileSync(path, firstChars(text, room), { mode: 0o600 });
        room -= text.length;
        kept.path = path;
        kept.isPartial = room < 0;
      } catch {
        // The model still gets the part that fits its window.
        kept.isPartial = true;
      }
    },
  };
  return kept;
}

/** Keeps a redacted text, and gives the note that tells a model where. */
export function keepOutput(workspace: Workspace, text: string): string | undefined {
  const kept = keptOutput(workspace);
  kept.add(text);
  return kept.path && `To see what was cut, use grep or read on ${kept.path}`;
}
