import { basename, isAbsolute, join } from "node:path";
import { CadetError } from "../../support/errors.ts";
import { didYouMean } from "../../support/suggest.ts";
import { looseForm, visibleForm } from "../spelling.ts";
import type { Project } from "../text-file.ts";
import { displayPath } from "../workspace.ts";
import { listFiles } from "./scope.ts";

async function projectFiles(project: Project, name: string): Promise<string[]> {
  const { workspace, signal } = project;
  const include = [visibleForm(name).replace(/[^\w.]+/g, "*")];
  const files = await listFiles(project, { folder: workspace.root, include, anyCase: true, signal });
  return files.map((file) => join(workspace.root, file));
}

/** The project's files whose paths end in the one written, as they are shown. */
export async function completePath(project: Project, written: string): Promise<string[]> {
  if (isAbsolute(written) || /^~|\.\.\//.test(written)) return [];
  const ending = join("/", written);
  const files = await projectFiles(project, basename(written));
  const exact = files.filter((file) => file.endsWith(ending));
  const found = exact.length > 0 ? exact : files.filter((file) => looseForm(file).endsWith(looseForm(ending)));
  return found.map((file) => displayPath(project.workspace, file));
}

/** Says that a file is missing, and which ones may have been meant. */
export async function missingFile(project: Project, written: string): Promise<CadetError> {
  const name = basename(written);
  if (written.includes("\ufffd")) {
    return new CadetError(
      `${written} cannot be opened by that name: \ufffd stands for bytes that are not UTF-8. In a shell, put ? or * in their place.`,
    );
  }
  const files = await projectFiles(project, "*");
  const wanted = looseForm(name);
  const namesakes = files.filter((file) => looseForm(basename(file)) === wanted);
  const shown = namesakes.slice(0, 10).map((file) => displayPath(project.workspace, file));
  const names = new Set(files.map((file) => basename(file)));
  const hint = shown.length > 0 ? ` Files of that name: ${shown.join(", ")}` : didYouMean(name, names);
  return new CadetError(`${written} does not exist.${hint || " Find the right path with glob."}`);
}
