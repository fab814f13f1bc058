import { renameSync, statSync } from "node:fs";
import { join } from "node:path";
import { makePrivateDir, readTextIfPresent } from "../../lib/support/files.ts";
import { parseObject } from "../../lib/support/json.ts";
import { appendJsonLine } from "../../lib/support/json-lines.ts";

const version = 1;
const rotateAtBytes = 500_000;
const longestLine = 20_000;

/** The text of a stored line. A damaged line costs only itself, so that it never keeps the shell from opening. */
function parse(line: string): string[] {
  const record = parseObject(line);
  return record?.v === version && typeof record.text === "string" ? [record.text] : [];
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
    appendJsonLine(this.file, { v: version, text });
  }

  /** Newest first, each line once. */
  recent(): string[] {
    const lines = [this.older, this.file].flatMap((file) => readTextIfPresent(file)?.split("\n") ?? []);
    return [...new Set(lines.flatMap(parse).reverse())];
  }
}
