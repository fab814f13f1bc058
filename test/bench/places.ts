// The repositories that agents work in, and their home folders.
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { $ } from "bun";
import { tempProject } from "../support/project.ts";
import { options } from "./options.ts";

export const scratch = join(options.cache, `run-${process.pid}`);
mkdirSync(scratch, { recursive: true });
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(130));

export function writeFile(path, content) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}

export const lines = (count, line) => Array.from({ length: count }, (_, at) => `${line(at)}\n`).join("");

/** A place with files of its own, committed. */
export const repository = (name, files = {}) => ({
  name,
  root: tempProject(files, { git: true, under: scratch }).root,
});

/** A TypeScript project with this many files of 3 KB, twenty to a folder. */
export function generatedRepository(count) {
  const source = (file) => lines(60, (line) => `export const value_${file}_${line} = compute(${line}, "padding");`);
  const pathOf = (file) => `src/area${Math.floor(file / 400)}/part${file % 20}/file${file}.ts`;
  const files = Array.from({ length: count }, (_, file) => [pathOf(file), source(file)]);
  return repository(`${count.toLocaleString("en")} files`, Object.fromEntries(files));
}

export const restore = ({ root }) => $`git -C ${root} reset -q --hard && git -C ${root} clean -qfd`;

/** Agents write in a repository's .git, and some sections change a file, so they all get a clone. */
async function largeRepository(tree) {
  const commit = (await $`git -C ${tree} rev-parse --short HEAD`.text()).trim();
  const root = join(options.cache, "trees", `${basename(tree)}-${commit}`);
  if (!existsSync(root)) {
    console.error(`Cloning ${tree} into ${root}`);
    await $`rm -rf ${root}.partial && git clone -q ${tree} ${root}.partial`;
    renameSync(`${root}.partial`, root);
  }
  await restore({ root });
  return { name: basename(tree), root, isLarge: true };
}

export const places = [
  ...(options.onlyTree ? [] : [generatedRepository(400)]),
  ...(options.tree ? [await largeRepository(options.tree)] : []),
];

/** Files that are longer than 2 KB, each with a word of its first 2 KB that no earlier one has. */
export function readableFiles({ root }, count) {
  const tracked = Bun.spawnSync(["git", "ls-files"], { cwd: root }).stdout.toString().split("\n");
  const files = [];
  let seen = "";
  for (const path of tracked.filter((name) => /^\w[\w/-]*\.(c|h|ts|js|py|go|rs|java)$/.test(name))) {
    if (!statSync(join(root, path), { throwIfNoEntry: false })?.isFile()) continue;
    const bytes = readFileSync(join(root, path));
    const start = bytes.toString("utf8", 0, 2048);
    const word = start.match(/\b[a-z]+[_A-Z]\w{3,16}\b/g)?.find((found) => !(seen + path).includes(found));
    if (bytes.length <= 2048 || !word) continue;
    seen += start + path;
    if (files.push({ path, word }) === count) return files;
  }
  throw new Error(`${root} has only ${files.length} of the ${count} source files that are needed.`);
}

const homeOf = (agent, place) => join(scratch, "homes", Bun.hash(`${agent.name} ${place.root}`).toString(36));

export const emptyHome = (agent, place) => rmSync(homeOf(agent, place), { recursive: true, force: true });

export const cadetHome = (place) => join(homeOf({ name: "cadet" }, place), ".cadet");

/** Sets an agent's home up for a provider, and gives its folder and its whole environment. */
export function surroundings(agent, place, url = "") {
  const home = homeOf(agent, place);
  const { files = {}, env = {} } = agent.setup(url, place.root);
  mkdirSync(`${home}-tmp`, { recursive: true });
  mkdirSync(home, { recursive: true });
  for (const [name, content] of Object.entries(files)) writeFile(join(home, name), content);
  const base = { PATH: "/usr/local/bin:/usr/bin:/bin", SHELL: "/bin/bash", LANG: "C.UTF-8", TERM: "xterm-256color" };
  return { cwd: place.root, env: { ...base, HOME: home, TMPDIR: `${home}-tmp`, PWD: place.root, ...env } };
}
