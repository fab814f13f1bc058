// The yardstick for `cadet index`: SQLite's FTS5 over the same files, with its default tokenizer and no stored text.
// Usage: bun test/bench/fts-baseline.ts FOLDER
import { Database } from "bun:sqlite";
import { mkdtempSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { defaultSettings } from "../../lib/settings/schema.ts";
import { maxIndexedBytes } from "../../lib/workspace/index/content.ts";
import { listFiles } from "../../lib/workspace/search/scope.ts";
import { looksBinary } from "../../lib/workspace/text-file.ts";
import { openWorkspace } from "../../lib/workspace/workspace.ts";

const scratch = mkdtempSync(join(tmpdir(), "cadet-fts-"));
try {
  const workspace = openWorkspace(process.argv[2] ?? ".", scratch);
  const database = new Database(join(scratch, "baseline.sqlite"));
  database.run("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF");
  database.run("CREATE VIRTUAL TABLE files USING fts5(path, body, content = '')");
  const insert = database.prepare("INSERT INTO files (path, body) VALUES (?, ?)");
  const files = await listFiles({ workspace, settings: defaultSettings() });
  database.transaction(() => {
    for (const file of files) {
      const path = join(workspace.cwd, file);
      const bytes = statSync(path).size <= maxIndexedBytes ? readFileSync(path) : Buffer.of();
      insert.run(file, looksBinary(bytes) ? "" : bytes.toString());
    }
  })();
  database.close();
  const { user, system } = process.cpuUsage();
  const figures = {
    files: files.length,
    ms: Math.round(performance.now()),
    cpuMs: Math.round((user + system) / 1000),
    indexBytes: statSync(join(scratch, "baseline.sqlite")).size,
  };
  console.log(JSON.stringify(figures));
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
