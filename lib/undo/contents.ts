import type { Workspace } from "../workspace/workspace.ts";
import { readBorrowed } from "./scan/borrowed.ts";
import { readStored } from "./store/content.ts";
import { capture, statEntry, timeOf, type Version } from "./version.ts";

/** A version's bytes, wherever they still are: in the store, in git, or in the file itself. */
export function contentOf(workspace: Workspace, path: string, version: Version): Buffer | undefined {
  if (version.unsaved || timeOf(version) !== undefined) return undefined;
  const saved = readStored(workspace, version) ?? readBorrowed(workspace, version);
  const stats = saved ? undefined : statEntry(path);
  const onDisk = stats && capture(path, stats, version.size);
  return saved ?? (onDisk?.version.hash === version.hash ? onDisk.bytes : undefined);
}
