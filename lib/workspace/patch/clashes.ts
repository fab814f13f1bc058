import { dirname } from "node:path";
import { CadetError } from "../../support/errors.ts";
import type { PlannedChange } from "../changes.ts";
import { filesUnder } from "../tree.ts";
import { displayPath, statInPlace, type Workspace } from "../workspace.ts";

/** Some file systems ignore letter case and Unicode normalization in names. */
const folded = (path: string) => path.normalize().toLowerCase();

/** Refuses a result in which one name would be both a folder and something else. */
export function refuseClashes(workspace: Workspace, changes: Map<string, PlannedChange>): void {
  const staying = [...changes.values()].filter(({ after }) => after);
  const links = new Set(staying.flatMap(({ path, isLink }) => (isLink ? folded(path) : [])));
  const isFileAfterwards = (path: string) =>
    changes.has(path) ? changes.get(path)?.after !== undefined : statInPlace(path)?.isDirectory() === false;
  function refuse(path: string, reason: string): never {
    throw new CadetError(`${displayPath(workspace, path)} ${reason}, so nothing was changed.`);
  }

  for (const { path, before } of staying) {
    for (let folder = dirname(path); folder !== dirname(folder); folder = dirname(folder)) {
      // Access was decided by where the names lead now, so nothing may be written through a new link.
      if (links.has(folded(folder))) refuse(folder, "becomes a symbolic link and the diff writes beyond it");
      if (!before && isFileAfterwards(folder)) refuse(folder, "is a file, where the diff needs a folder");
    }
    const replacesFolder = !before && statInPlace(path) !== undefined;
    if (replacesFolder && filesUnder(path).some(isFileAfterwards)) refuse(path, "is a folder with files in it");
  }
}
