// Picks the changes that `--path` asks for.

import { CadetError } from "../../support/errors.ts";
import { isUnder } from "../../support/files.ts";
import { concernsFile, type NetChange } from "../changes.ts";
import { type Change, isFile, withFolders } from "../version.ts";

/** The old names of moved files. Taking back only a file's new name would leave no copy of it. */
function formerNames(net: NetChange[], isChosen: (change: Change) => boolean, history: Change[]): string[] {
  const contents = new Set(history.filter(isChosen).map(({ after }) => after?.hash));
  return net.flatMap(({ path, before, after }) =>
    !after && isFile(before) && before?.size && contents.has(before.hash) ? path : [],
  );
}

/** The chosen paths, and the folders above them that must come back, or that may go once they are empty. */
export function changesAt(net: NetChange[], chosen: string[], history: Change[]): NetChange[] {
  const missing = chosen.find((path) => !net.some((change) => isUnder(path, change.path)));
  if (missing) throw new CadetError(`The task did not change ${missing}. \`task show\` lists what it changed.`);
  const isChosen = (change: Change) => chosen.some((path) => isUnder(path, change.path));
  const unchosen = net.filter((change) => !isChosen(change));
  const moved = new Set(formerNames(unchosen, isChosen, history));
  const folders = new Set(withFolders([...chosen, ...moved]));
  return net.filter(
    (change) => isChosen(change) || moved.has(change.path) || (!concernsFile(change) && folders.has(change.path)),
  );
}
