import { join } from "node:path";
import { CadetError } from "../support/errors.ts";
import { readTextIfPresent, withLock, writeAtomic } from "../support/files.ts";
import { formatCount, plural, toLf } from "../support/text.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { mainCheckout } from "../workspace/workspace.ts";

/** All of it is in every request. */
const maxMemoryLength = 16_000;

const bullet = /^[-*+] +(?=\S)/;

export const memoryPath = (workspace: Workspace): string => join(mainCheckout(workspace).stateDir, "memory.md");

export function readMemory(workspace: Workspace): string {
  return toLf(readTextIfPresent(memoryPath(workspace)) ?? "").trim();
}

/** The file in pieces that join up to it again: each list item with its indented lines, and each other line. */
const pieces = (memory: string): string[] => (memory ? memory.split(/\n(?![ \t]+\S)/) : []);

export function memoryNotes(workspace: Workspace): string[] {
  return pieces(readMemory(workspace))
    .filter((piece) => bullet.test(piece))
    .map((piece) => piece.replace(bullet, "").replace(/\s+/g, " "));
}

function updateMemory(workspace: Workspace, change: (pieces: string[]) => string[]): Promise<void> {
  const path = memoryPath(workspace);
  return withLock(path, () => writeAtomic(path, `${change(pieces(readMemory(workspace))).join("\n")}\n`));
}

export function addNote(workspace: Workspace, note: string): Promise<void> {
  const line = `- ${note.trim().replace(/\s+/g, " ")}`;
  return updateMemory(workspace, (present) => {
    if (present.includes(line)) return present;
    if (present.join("\n").length + line.length > maxMemoryLength) {
      throw new CadetError(
        `Memory holds at most ${formatCount(maxMemoryLength)} characters. Shorten the note, or make room with \`memory remove <number>\`.`,
      );
    }
    return [...present, line];
  });
}

/** Removes a note by its number, from 1. What the user wrote around the notes stays. */
export function removeNote(workspace: Workspace, number: number): Promise<void> {
  return updateMemory(workspace, (present) => {
    const positions = present.flatMap((piece, position) => (bullet.test(piece) ? position : []));
    const position = positions[number - 1];
    if (position === undefined) {
      throw new CadetError(
        `There is no note ${number}: memory has ${plural(positions.length, "note")}. Run \`memory\`.`,
      );
    }
    return present.toSpliced(position, 1);
  });
}
