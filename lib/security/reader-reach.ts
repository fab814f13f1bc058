// What a line in the reader sandbox may open. Nobody was asked about it, so `cat $(…)` must not reach the user's
// other files. The programs that it starts still need the system, their own installation and their settings.

import { homedir } from "node:os";
import { delimiter, dirname, isAbsolute } from "node:path";
import { isUnder } from "../support/files.ts";
import { once } from "../support/scoped.ts";
import type { Project } from "../workspace/text-file.ts";
import { realPath } from "../workspace/workspace.ts";
import { allowsPath } from "./path-rules.ts";
import { isFreeToRead } from "./paths.ts";

export { isClosedCredential } from "./closed-files.ts";

const systemFolder = /^\/(etc|usr|lib\w*|s?bin|proc|sys|dev|run|opt|nix|gnu|snap|var\/(lib|cache))\//;

const realHome = once(() => realPath(homedir()));

/** The installations that the environment points to, such as the parent of a `bin` on the PATH, or `JAVA_HOME`. */
const toolFolders = once((): string[] => {
  const named = Object.entries(process.env).flatMap(([name, value]) =>
    /_(HOME|ROOT|PREFIX)$|^(VIRTUAL_ENV|NVM_DIR|GOROOT)$/.test(name) ? (value ?? []) : [],
  );
  const onPath = (process.env.PATH ?? "").split(delimiter).flatMap((folder) => [folder, dirname(folder)]);
  const folders = [...named, ...onPath].filter((folder) => isAbsolute(folder)).map((folder) => realPath(folder));
  return folders.filter((folder) => !isUnder(folder, realHome()));
});

export function isWithinReadersReach(place: Project, path: string): boolean {
  if (isUnder(place.workspace.root, path)) return true;
  const home = realHome();
  if (isUnder(home, path) ? path.startsWith(`${home}/.`) : systemFolder.test(path)) return true;
  return (
    isFreeToRead(place, path) ||
    toolFolders().some((folder) => isUnder(folder, path)) ||
    allowsPath({ ...place, caller: "model", tools: [] }, "read", path)
  );
}
