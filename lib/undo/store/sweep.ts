import { rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Settings } from "../../settings/schema.ts";
import { namesInFolder } from "../../support/files.ts";
import { scoped } from "../../support/scoped.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { megabyte } from "../version.ts";
import { contentFolder, objectsFolder } from "./content.ts";
import { journalFiles, storeFolder } from "./journal.ts";

const hour = 3_600_000;
/** A journal that was written this lately may belong to a task that is still running. */
const activeMs = hour / 4;

const progress = scoped((_workspace: Workspace) => ({ checkedAt: 0, addedBytes: 0 }));

const statOf = (path: string) => statSync(path, { throwIfNoEntry: false });
const ageOf = (path: string) => Date.now() - (statOf(path)?.mtimeMs ?? Date.now());
const stampOf = (stateDir: string) => join(storeFolder({ stateDir }), "swept");
const remove = (path: string) => rmSync(path, { recursive: true, force: true });

function sizeOf(folder: string): number {
  return namesInFolder(folder).reduce((sum, name) => sum + (statOf(join(folder, name))?.size ?? 0), 0);
}

/** Removes the oldest tasks until the store is within its age and size. The newest that saved anything stays. */
export function sweep(workspace: Workspace, settings: Settings): void {
  const maxAgeMs = settings["checkpoints.maxAgeDays"] * 24 * hour;
  writeFileSync(stampOf(workspace.stateDir), "");

  let room = settings["checkpoints.maxStoreMb"] * megabyte;
  let isNewest = true;
  let oldestKeptAge = 0;
  for (const journal of journalFiles(workspace)) {
    const [age, folder] = [ageOf(journal.path), contentFolder(workspace, journal)];
    const savedBytes = sizeOf(folder);
    if (age >= activeMs && (age > maxAgeMs || (room < savedBytes && !isNewest))) {
      remove(journal.path);
      remove(folder);
    } else oldestKeptAge = Math.max(oldestKeptAge, age);
    room -= savedBytes + (statOf(journal.path)?.size ?? 0);
    isNewest &&= savedBytes === 0;
  }
  // The journals of version 1 share their content, so it goes when the last of them has.
  if (ageOf(objectsFolder(workspace)) > Math.max(maxAgeMs, oldestKeptAge)) remove(objectsFolder(workspace));

  // A project that is never opened again would otherwise keep its store for good.
  const projects = dirname(workspace.stateDir);
  for (const stateDir of namesInFolder(projects).map((name) => join(projects, name))) {
    if (!statOf(stateDir)?.isDirectory()) continue;
    const lastUsedAge = Math.min(ageOf(stampOf(stateDir)), ageOf(join(storeFolder({ stateDir }), "tasks")));
    if (lastUsedAge > maxAgeMs + 2 * hour) remove(storeFolder({ stateDir }));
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
