import { rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Settings } from "../settings/schema.ts";
import { scoped } from "../support/scoped.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { getBaseline, type JournalFile, journalFiles, namesIn, readRecords, storeFolder } from "./store.ts";
import { megabyte } from "./version.ts";

const hour = 3_600_000;
/** Longer than any action: its old content is stored before it runs, and named in the journal only after. */
const graceMs = hour / 4;

const progress = scoped((_workspace: Workspace) => ({ checkedAt: 0, addedBytes: 0 }));

const statOf = (path: string) => statSync(path, { throwIfNoEntry: false });
const ageOf = (path: string) => Date.now() - (statOf(path)?.mtimeMs ?? Date.now());
const stampOf = (stateDir: string) => join(storeFolder({ stateDir }), "swept");

function* objectsOf(workspace: Workspace, file: JournalFile): Generator<string | undefined> {
  for (const record of readRecords(file)) {
    if (record.type === "changes") for (const { before, after } of record.changes) yield* [before?.hash, after?.hash];
    if (record.type !== "baseline") continue;
    yield record.hash;
    for (const { hash } of Object.values(getBaseline(workspace, record.hash)?.files ?? {})) yield hash;
  }
}

/** Removes the oldest tasks until the store is within its age and size. The newest task stays, whatever its size. */
export function sweep(workspace: Workspace, settings: Settings): void {
  const maxAgeMs = settings["checkpoints.maxAgeDays"] * 24 * hour;
  const objects = join(storeFolder(workspace), "objects");
  writeFileSync(stampOf(workspace.stateDir), "");

  const unused = new Set(namesIn(objects));
  let room = settings["checkpoints.maxStoreMb"] * megabyte;
  for (const [index, file] of journalFiles(workspace).entries()) {
    // Another process may still be writing to it.
    const active = ageOf(file.path) < graceMs;
    const current = active || (room > 0 && ageOf(file.path) <= maxAgeMs);
    const own = new Set(current ? objectsOf(workspace, file) : []).intersection(unused);
    for (const path of [file.path, ...own.values().map((hash) => join(objects, hash))]) room -= statOf(path)?.size ?? 0;
    if (current && (room > 0 || active || index === 0)) for (const hash of own) unused.delete(hash);
    else rmSync(file.path, { force: true });
  }
  for (const name of unused) if (ageOf(join(objects, name)) > graceMs) rmSync(join(objects, name), { force: true });

  // A project that is never opened again would otherwise keep its store for good.
  const projects = dirname(workspace.stateDir);
  for (const stateDir of namesIn(projects).map((name) => join(projects, name))) {
    if (!statOf(stateDir)?.isDirectory() || ageOf(stampOf(stateDir)) <= maxAgeMs + 2 * hour) continue;
    rmSync(storeFolder({ stateDir }), { recursive: true, force: true });
  }
}

/** Sweeps once an hour, and sooner when much has been added. */
export function sweepIfDue(workspace: Workspace, settings: Settings, addedBytes: number): void {
  const state = progress(workspace);
  state.addedBytes += addedBytes;
  state.checkedAt ||= statOf(stampOf(workspace.stateDir))?.mtimeMs ?? 0;
  const grown = state.addedBytes > (settings["checkpoints.maxStoreMb"] * megabyte) / 64;
  if (!grown && Date.now() - state.checkedAt < hour) return;
  Object.assign(state, { checkedAt: Date.now(), addedBytes: 0 });
  sweep(workspace, settings);
}
