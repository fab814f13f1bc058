import {
  chmodSync,
  existsSync,
  mkdirSync,
  renameSync,
  rmdirSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { CadetError, describeError, errorCode } from "../support/errors.ts";
import { uniqueId, writeAtomic } from "../support/files.ts";
import { reachedDirectly, type Workspace } from "../workspace/workspace.ts";
import { takeOver } from "./borrowed.ts";
import { netChanges } from "./history.ts";
import { getObject, type JournalHeader, objectPath, putObject, startJournal } from "./store.ts";
import {
  type Change,
  capture,
  isFile,
  isFolder,
  isLink,
  type Policy,
  sameVersion,
  statEntry,
  type Version,
} from "./version.ts";

export interface Obstacle {
  path: string;
  reason: string;
}

/** Each step goes from what is there now to what was there. */
export interface RestorePlan {
  steps: Change[];
  /** Steps that would lose someone else's work. */
  conflicts: (Change & Obstacle)[];
  impossible: Obstacle[];
}

/** Works out how to take changes back. It changes nothing in the project. */
export async function planRestore(workspace: Workspace, policy: Policy, changes: Change[]): Promise<RestorePlan> {
  const plan: RestorePlan = { steps: [], conflicts: [], impossible: [] };
  const net = netChanges(changes).sort((a, b) => (a.path < b.path ? -1 : 1));
  await takeOver(
    workspace,
    net.flatMap(({ before }) => before ?? []),
  );
  for (const { path, before: wanted, after: expected, interleaved } of net) {
    const found = capture(path, policy)?.version;
    if (sameVersion(found, wanted)) continue;
    const lost = wanted && !isFolder(wanted) && !existsSync(objectPath(workspace, wanted.hash));
    // What cannot be saved first is never replaced, or the restore could not be undone.
    const reason = wanted?.unsaved ?? found?.unsaved ?? (lost ? "its checkpoint is gone" : undefined);
    const step = { path, before: found, after: wanted };
    if (reason) plan.impossible.push({ path, reason });
    else if (!sameVersion(found, expected)) plan.conflicts.push({ ...step, reason: "changed since" });
    else if (interleaved) plan.conflicts.push({ ...step, reason: "also changed by someone else meanwhile" });
    else plan.steps.push(step);
  }
  return plan;
}

const permissions = ({ mode }: Version) => mode & 0o7777;

/** Makes room for a step's outcome, where a rename cannot simply replace what is there. */
function clear({ path, before, after }: Change): void {
  if (isFolder(before) && !isFolder(after)) rmdirSync(path);
  else if (before && !isFolder(before) && (!after || isFolder(after))) unlinkSync(path);
}

function place(workspace: Workspace, { path, before, after }: Change): void {
  if (!after) return;
  if (!reachedDirectly(path)) throw new CadetError("a link has taken the place of its folder");
  mkdirSync(isFolder(after) ? path : dirname(path), { recursive: true });
  if (isFolder(after)) return;
  const bytes = getObject(workspace, after.hash);
  if (!bytes) throw new CadetError("its checkpoint is damaged");
  const temporary = join(dirname(path), `.cadet-${uniqueId()}.tmp`);
  const owner = statEntry(path)?.uid;
  const sharesNames = after.inode !== undefined && after.inode === before?.inode;
  if (isLink(after)) {
    symlinkSync(bytes, temporary);
    renameSync(temporary, path);
  } else if (isFile(before) && (sharesNames || owner !== (process.getuid?.() ?? owner))) {
    // A rename would cut the file off from its other names, or change its owner.
    writeFileSync(path, bytes);
    if (before?.mode !== after.mode) chmodSync(path, permissions(after));
  } else {
    writeAtomic(temporary, bytes, permissions(after));
    renameSync(temporary, path);
  }
}

export interface Restored {
  /** The id of the restore's own journal. */
  id: string;
  done: Change[];
  failed: Obstacle[];
  /** Folders that stay, since they hold files that are no part of the restore. */
  keptFolders: string[];
}

/** Saves what is there, writes the restore's own journal, and only then changes files: a kill loses nothing. */
export function applyRestore(
  workspace: Workspace,
  policy: Policy,
  planned: Change[],
  header: Omit<JournalHeader, "id">,
): Restored {
  const steps = planned.map(({ path, before, after }) => ({ path, before, after }));
  steps.sort((a, b) => (a.path < b.path ? -1 : 1));
  for (const { path, before } of steps) {
    const { version, bytes } = capture(path, policy) ?? {};
    if (!sameVersion(version, before))
      throw new CadetError(`${path} changed just now, so nothing was restored. Try again.`);
    if (bytes) putObject(workspace, bytes, version?.hash);
  }
  const journal = startJournal(workspace, { ...header, id: uniqueId() });
  journal.append({ type: "begin", action: 1, at: Date.now(), label: header.title });
  journal.append({ type: "changes", action: 1, changes: steps });

  const failures = new Map<Change, unknown>();
  const each = (ordered: Change[], act: (step: Change) => void) => {
    for (const step of ordered) {
      try {
        if (!failures.has(step)) act(step);
      } catch (error) {
        failures.set(step, error);
      }
    }
  };
  // A folder is open for writing while it is worked in, and gets its own mode last.
  each(steps, ({ path, before }) => before && isFolder(before) && chmodSync(path, permissions(before) | 0o700));
  each(steps.toReversed(), clear);
  each(steps, (step) => place(workspace, step));
  each(steps.toReversed(), ({ path, after }) => after && isFolder(after) && chmodSync(path, permissions(after)));

  const restored: Restored = {
    id: journal.id,
    done: steps.filter((step) => !failures.has(step)),
    failed: [],
    keptFolders: [],
  };
  for (const [{ path, after }, error] of failures) {
    if (errorCode(error) === "ENOTEMPTY" && !after) restored.keptFolders.push(path);
    else restored.failed.push({ path, reason: describeError(error) });
  }
  const untouched = [...failures.keys()].map(({ path, before, after }) => ({ path, before: after, after: before }));
  journal.append({ type: "changes", action: 1, changes: untouched });
  // An incomplete journal does not count as having taken its task back, so the restore can be run again.
  journal.append({ type: "end", action: 1, uncovered: restored.failed.length > 0 ? "some files failed" : undefined });
  return restored;
}
