import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { sourceRoot } from "../support/project.ts";

const manifestIn = (folder) => JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));

function installedFolder(name, from) {
  const folder = join(from, "node_modules", name);
  return existsSync(folder) || from === sourceRoot ? folder : installedFolder(name, dirname(from));
}

test("no package that npm fetches for cadet would make it warn on Node 20", () => {
  const { dependencies, bundleDependencies } = manifestIn(sourceRoot);
  const fetched = Object.keys(dependencies).filter((name) => !bundleDependencies.includes(name));
  const folders = new Set(fetched.map((name) => installedFolder(name, sourceRoot)));
  const warnedOf = [];
  for (const folder of folders) {
    const { name, engines, scripts = {}, dependencies: own = {} } = manifestIn(folder);
    const hasInstallScript = scripts.preinstall || scripts.install || scripts.postinstall;
    if (hasInstallScript || !Bun.semver.satisfies("20.20.0", engines?.node ?? "*")) warnedOf.push(name);
    const more = Object.keys(own).filter((each) => !bundleDependencies.includes(each));
    for (const each of more) folders.add(installedFolder(each, folder));
  }
  expect(warnedOf).toEqual([]);
});
