// Plays rounds of moves among a project's packages. Some of them reach the project itself.
import { linkSync, mkdirSync, renameSync, rmdirSync, symlinkSync, unlinkSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";

export const moves = {
  mkdir: ({ path }) => mkdirSync(path),
  rmdir: ({ path }) => rmdirSync(path),
  unlink: ({ path }) => unlinkSync(path),
  rename: ({ path, other }) => renameSync(other, path),
  hardLink: ({ path, other }) => linkSync(other, path),
  linkToFolder: ({ path }) => symlinkSync(resolve("."), path),
  linkToFile: ({ path, id }) => symlinkSync(resolve(id), path),
  write: ({ path }) => writeFileSync(path, "x"),
  writeInside: ({ path, id }) => writeFileSync(`${path}/${id}`, "x"),
  writeAbove: ({ id }) => writeFileSync(`node_modules/../${id}`, "x"),
};

if (import.meta.main) {
  for (const [round, steps] of (await Bun.file(process.argv[2]).json()).entries()) {
    const folder = `node_modules/${round}`;
    mkdirSync(folder);
    for (const [index, [move, name, other]] of steps.entries()) {
      try {
        moves[move]({ path: `${folder}/${name}`, other: `${folder}/${other}`, id: `${round}-${index}` });
      } catch {
        // Most random moves are impossible.
      }
    }
  }
}
