import { lstatSync } from "node:fs";
import { pathToBytes } from "../../support/path-bytes.ts";
import type { StatShare } from "./stat-pool.ts";

declare const self: Worker;

let share: Omit<StatShare, "paths"> & { paths: (string | Buffer)[] };

function look({ paths, stamps, unchanged }: typeof share): void {
  for (const [index, path] of paths.entries()) {
    try {
      const { ctimeMs, mtimeMs, size, ino } = lstatSync(path);
      const at = index * 4;
      const isSame = stamps[at] === ctimeMs && stamps[at + 1] === mtimeMs;
      if (isSame && stamps[at + 2] === size && stamps[at + 3] === ino) unchanged[index] = 1;
    } catch {
      // The main thread looks at it itself.
    }
  }
}

self.onmessage = ({ data }: MessageEvent<StatShare | "look">) => {
  if (data === "look") self.postMessage(look(share));
  else share = { ...data, paths: data.paths.map(pathToBytes) };
};
