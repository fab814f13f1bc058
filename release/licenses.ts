import { readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";

const root = join(import.meta.dir, "..");

const read = (path: string) => readFileSync(resolve(root, path), "utf8").trim();

const section = (title: string, text: string) => `${"=".repeat(80)}\n${title}\n${"=".repeat(80)}\n\n${text}\n`;

function packageSection(folder: string): string {
  const { name, version, license = "see below" } = JSON.parse(read(join(folder, "package.json")));
  // Data from Unicode has terms of its own, which a package keeps beside that data.
  const unicode = new Bun.Glob("src/UNICODE-LICENSE*").scanSync(resolve(root, folder));
  const texts = readdirSync(resolve(root, folder))
    .filter((file) => /^(licen[cs]e|copying|notice|patents|authors)|-source\.md$/i.test(file))
    .concat([...unicode])
    .sort()
    .map((file) => `--- ${file} ---\n\n${read(join(folder, file))}`);
  return section(`${name} ${version} (${license})`, texts.join("\n\n") || "The package holds no licence file.");
}

/** The terms of the runtime, the model catalog, and every package that one of these files belongs to. */
export function thirdPartyLicenses(bundledFiles: string[]): string {
  const folders = bundledFiles.flatMap(
    (file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file.replaceAll("\\", "/"))?.[0] ?? [],
  );
  if (folders.length === 0) throw new Error("The bundler listed no packages, so their licences cannot be collected.");
  return [
    section(`Bun ${Bun.version}`, read("node_modules/bun-types/docs/project/license.mdx")),
    section("The model catalog", read("lib/providers/catalog/NOTICE")),
    ...new Set([...new Set(folders)].map(packageSection).sort()),
  ].join("\n");
}
