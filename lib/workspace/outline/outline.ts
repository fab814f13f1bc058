/* A first look at a project, which saves a model the requests that it would spend on `ls` and on reading manifests. */

import { existsSync, readFileSync, statSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { decodeText } from "../../support/files.ts";
import { formatCount, showControlCharacters } from "../../support/text.ts";
import { listFolder, regenerableNames } from "../tree.ts";
import { realPath, type Workspace } from "../workspace.ts";
import { describeManifests, type ManifestFolder } from "./manifests.ts";

/** With the fixed prompt and the tools, the first request stays within 8 KB. */
export const maxOutlineBytes = 1400;
const maxListingBytes = 600;
const maxManifestBytes = 256 * 1024;

/** Where most projects keep the code. They are listed too, while there is room. */
const sourceFolders = ["src", "lib", "app", "test", "tests"];

/** Whether the model may be told what is at a real path. */
type MayShow = (path: string) => boolean;

/** Folders, files and then hidden names, each group in order. */
function namesIn(folder: string): string[] {
  const { folders, files } = listFolder(folder);
  const names = [...folders.map((path) => `${basename(path)}/`).sort(), ...files.map((path) => basename(path)).sort()];
  const isHidden = (name: string) => name.startsWith(".");
  return [...names.filter((name) => !isHidden(name)), ...names.filter(isHidden)].filter(
    (name) => !/^\.git\/?$/.test(name),
  );
}

function listing(folder: string, names: string[], mayShow: MayShow): string {
  const shown: string[] = [];
  let room = maxListingBytes;
  for (const [index, name] of names.entries()) {
    const word = /[\s"<>]/.test(name) ? JSON.stringify(name) : name;
    room -= Buffer.byteLength(word) + 1;
    if (room < 0) return `${shown.join(" ")} and ${formatCount(names.length - index)} more`;
    if (mayShow(join(folder, name))) shown.push(word);
  }
  return shown.join(" ");
}

function manifestFolder(folder: string, root: string, names: string[], mayShow: MayShow): ManifestFolder {
  const plainNames = names.map((name) => name.replace(/\/$/, ""));
  return {
    names: plainNames,
    has: (name) => plainNames.includes(name) || (folder !== root && existsSync(join(root, name))),
    read(name) {
      try {
        const path = plainNames.includes(name) && realPath(join(folder, name));
        if (!path || !mayShow(path)) return "";
        const stats = statSync(path);
        return stats.isFile() && stats.size <= maxManifestBytes ? decodeText(readFileSync(path)) : "";
      } catch {
        // The model meets the same failure if it needs the file.
        return "";
      }
    },
  };
}

/** The names in the starting folder, and what its manifests, or else the project's, say. It reads a few folders at most. */
export function outlineOf({ cwd, root }: Workspace, mayShow: MayShow, maxBytes = maxOutlineBytes): string {
  const names = namesIn(cwd);
  const manifestsIn = (folder: string, held: string[]) =>
    describeManifests(manifestFolder(folder, root, held, mayShow));
  const own = manifestsIn(cwd, names);
  const above = own.length > 0 || cwd === root ? [] : manifestsIn(root, namesIn(root));
  const sources = sourceFolders.flatMap((name) => {
    const folder = join(cwd, name);
    const held = names.includes(`${name}/`) && mayShow(folder) ? namesIn(folder) : [];
    const written = held.filter((each) => !regenerableNames.includes(each.slice(0, -1)));
    return written.length > 0 ? `${name}/: ${listing(folder, written, mayShow)}` : [];
  });

  const lines = [
    `./: ${names.length > 0 ? listing(cwd, names, mayShow) : "(empty)"}`,
    ...own,
    ...above.map((line) => `${relative(cwd, root)}/${line}`),
    ...sources,
  ];
  let room = Math.min(maxBytes, maxOutlineBytes);
  const fitting: string[] = [];
  for (const line of lines.map((each) => showControlCharacters(each).replaceAll("\n", " "))) {
    if (Buffer.byteLength(line) >= room) continue;
    room -= Buffer.byteLength(line) + 1;
    fitting.push(line);
  }
  return fitting.join("\n");
}
