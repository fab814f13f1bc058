import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { $ } from "bun";
import { executable, nameOf, type Target } from "./targets.ts";

/** Packs a binary with its licences, and writes the checksum beside it as `sha256sum` would. Gives the archive's path. */
export async function pack(target: Target, binary: string, licenses: string, folder: string): Promise<string> {
  const name = `cadet-${nameOf(target)}`;
  const staged = join(folder, name);
  rmSync(staged, { recursive: true, force: true });
  mkdirSync(staged, { recursive: true });
  copyFileSync(binary, join(staged, executable("cadet", target)));
  for (const file of ["LICENSE", "NOTICE"]) copyFileSync(join(import.meta.dir, "..", file), join(staged, file));
  writeFileSync(join(staged, "THIRD-PARTY-LICENSES"), licenses);
  // The variable keeps macOS's tar from adding a resource file for each entry.
  await $`COPYFILE_DISABLE=1 tar -czf ${name}.tar.gz ${name}`.cwd(folder);
  rmSync(staged, { recursive: true });

  const archive = `${staged}.tar.gz`;
  writeFileSync(`${archive}.sha256`, `${Bun.SHA256.hash(readFileSync(archive), "hex")}  ${name}.tar.gz\n`);
  return archive;
}
