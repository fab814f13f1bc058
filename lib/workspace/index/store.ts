import { Database, SQLiteError } from "bun:sqlite";
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { CadetError } from "../../support/errors.ts";
import { makePrivateDir } from "../../support/files.ts";
import type { Project } from "../text-file.ts";
import { resolvePath } from "../workspace.ts";
import { bucketOf, buckets, type Slots, segmentCapacity, unpackTerm } from "./postings.ts";

/** A change to the tables, or to how terms are made, takes a new number. */
const version = 2;

/** A file's id is its segment's number times `segmentCapacity`, plus its position in the segment. */
const tables = `
  CREATE TABLE IF NOT EXISTS segments (id INTEGER PRIMARY KEY AUTOINCREMENT, size INTEGER NOT NULL);
  CREATE TABLE IF NOT EXISTS files (path TEXT PRIMARY KEY, id INTEGER NOT NULL UNIQUE, stamp REAL NOT NULL) WITHOUT ROWID;
  CREATE TABLE IF NOT EXISTS postings (bucket INTEGER, segment INTEGER, terms BLOB NOT NULL, UNIQUE (bucket, segment));
`;

export interface IndexedFile {
  /** From the top of the project. */
  path: string;
  /** Changes whenever the file does. */
  stamp: number;
}

const fileName = (format: number) => `search-v${format}.sqlite`;

export function indexPath({ workspace, settings }: Project): string {
  const location = settings["indexing.indexLocation"];
  const folder = location
    ? join(resolvePath({ cwd: workspace.root }, location), basename(workspace.stateDir))
    : join(workspace.stateDir, "index");
  return join(folder, fileName(version));
}

/** Segments are written once, each in one transaction. A changed file joins a new one, and its old id goes dead. */
function storeOn(database: Database) {
  const rows = <Row>(sql: string, ...values: (string | number)[]) => database.query(sql).values(...values) as Row[];
  const run = (sql: string, ...values: (string | number | Uint8Array)[]) => database.query(sql).run(...values);
  const write = (work: () => void) => database.transaction(work).immediate();
  const under = "path >= ?1 AND (?1 = '' OR path < substr(?1, 1, length(?1) - 1) || '0')";
  const segmentIds = `files.id BETWEEN segments.id * ${segmentCapacity} AND (segments.id + 1) * ${segmentCapacity} - 1`;

  const dataVersion = () => rows<[number]>("PRAGMA data_version")[0]?.[0];

  return {
    /**
     * Runs several reads, and again if another cadet wrote meanwhile: a file that it indexes gets a new id.
     * A transaction would hold its lock across an `await`, where a second search in this process may want to write.
     */
    async readConsistently<T>(read: () => Promise<T>): Promise<T> {
      for (;;) {
        const before = dataVersion();
        const result = await read();
        if (dataVersion() === before) return result;
      }
    },

    /** `prefix` is empty, or a folder with its final slash. */
    stamps: (prefix: string) => new Map(rows<[string, number]>(`SELECT path, stamp FROM files WHERE ${under}`, prefix)),
    ids: (prefix: string) =>
      new Set<number>(
        JSON.parse(rows<[string]>(`SELECT json_group_array(id) FROM files WHERE ${under}`, prefix).join("")),
      ),
    pathOf: (id: number) => rows<[string]>("SELECT path FROM files WHERE id = ?", id)[0]?.[0],
    stampsOf: (paths: string[]) =>
      new Map(
        rows<[string, number]>(
          "SELECT path, stamp FROM files WHERE path IN (SELECT value FROM json_each(?))",
          JSON.stringify(paths),
        ),
      ),

    /** The files of segments that are mostly dead. Indexing them again lets those segments go. */
    filesInSparseSegments: () =>
      rows<[string]>(
        `SELECT path FROM segments JOIN files ON ${segmentIds}
         WHERE segments.id IN (SELECT id FROM segments WHERE (SELECT count(*) FROM files WHERE ${segmentIds}) * 2 < size)`,
      ).flat(),

    addSegment(files: IndexedFile[], packed: Map<number, Uint8Array>): void {
      write(() => {
        const segment = Number(run("INSERT INTO segments (size) VALUES (?)", files.length).lastInsertRowid);
        for (const [position, { path, stamp }] of files.entries()) {
          run("INSERT OR REPLACE INTO files VALUES (?, ?, ?)", path, segment * segmentCapacity + position, stamp);
        }
        for (const [bucket, terms] of packed) run("INSERT INTO postings VALUES (?, ?, ?)", bucket, segment, terms);
      });
    },

    /** Forgets files, and drops every segment that has none left. */
    remove(paths: string[]): void {
      write(() => {
        for (const path of paths) run("DELETE FROM files WHERE path = ?", path);
        const emptied = `DELETE FROM segments WHERE NOT EXISTS (SELECT 1 FROM files WHERE ${segmentIds}) RETURNING id`;
        for (const [segment] of rows<[number]>(emptied)) {
          for (let bucket = 0; bucket < buckets; bucket++) {
            run("DELETE FROM postings WHERE bucket = ? AND segment = ?", bucket, segment);
          }
        }
      });
    },

    /** Where a term occurs, among the files that are `wanted`. */
    lookUp(term: string, wanted: Set<number>): Slots {
      const slots: Slots = [];
      const bytes = Buffer.from(term);
      const segments = rows<[number, Uint8Array]>(
        "SELECT segment, terms FROM postings WHERE bucket = ?",
        bucketOf(bytes),
      );
      for (const [segment, packed] of segments) {
        unpackTerm(packed, bytes, (slot, position) => {
          const id = segment * segmentCapacity + position;
          if (!wanted.has(id)) return;
          slots[slot] ??= [];
          slots[slot].push(id);
        });
      }
      return slots;
    },
  };
}

export type IndexStore = ReturnType<typeof storeOn>;

async function useStore<T>(path: string, work: (store: IndexStore) => Promise<T>): Promise<T> {
  // The folder may lie in the project, where neither git nor a search should see it.
  const ignoreFile = join(makePrivateDir(dirname(path)), ".gitignore");
  if (!existsSync(ignoreFile)) writeFileSync(ignoreFile, "*\n");
  // No later version reads an earlier one's index, which may be a hundred megabytes.
  if (!existsSync(path))
    for (let old = 1; old < version; old++) rmSync(join(dirname(path), fileName(old)), { force: true });
  using database = new Database(path);
  database.run(`PRAGMA busy_timeout = 60000; PRAGMA synchronous = NORMAL; ${tables}`);
  return await work(storeOn(database));
}

/** Runs work on the project's index. A damaged index is only a cache, so it is thrown away and the work redone. */
export async function withStore<T>(project: Project, work: (store: IndexStore) => Promise<T>): Promise<T> {
  const path = indexPath(project);
  try {
    return await useStore(path, work);
  } catch (error) {
    if (!(error instanceof SQLiteError)) throw error;
    if (!/^SQLITE_(CORRUPT|NOTADB)/.test(error.code ?? "")) {
      throw new CadetError(
        `The index at ${path} cannot be used: ${error.message}. Set indexing.indexLocation to move it.`,
      );
    }
    for (const file of [path, `${path}-journal`]) rmSync(file, { force: true });
    return useStore(path, work);
  }
}
