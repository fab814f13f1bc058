import { appendFileSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import { makePrivateDir, readTextIfPresent } from "../../lib/support/files.ts";

const version = 1;
const rotateAtBytes = 500_000;
const longestLine = 20_000;

function parse(line: string): string[] {
  try {
    const record = JSON.parse(line);
    return record.v === version && typeof record.text === "string" ? [record.text] : [];
  } catch {
    // A line that a crash cut short costs only itself.
    return [];
  }
}

/** What was typed, in every shell. Each line is one append, so shells need no lock to share the file. */
export class History {
  private readonly file: string;
  private readonly older: string;

  constructor(private readonly home: string) {
    this.file = join(home, "history.jsonl");
    this.older = join(home, "history.1.jsonl");
  }

  add(text: string): void {
    if (text.length > longestLine) return;
    makePrivateDir(this.home);
    if ((statSync(this.file, { throwIfNoEntry: false })?.size ?? 0) > rotateAtBytes) renameSync(this.file, this.older);
    appendFileSync(this.file, `${JSON.stringify({ v: version, text })}\n`, { mode: 0o600 });
  }

  /** Newest first, each line once. */
  recent(): string[] {
    const lines = [this.older, this.file].flatMap((file) => readTextIfPresent(file)?.split("\n") ?? []);
    return [...new Set(lines.flatMap(parse).reverse())];
  }
}
