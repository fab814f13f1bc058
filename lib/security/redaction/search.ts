import { homedir } from "node:os";
import { dirname, join } from "node:path";
import type { Settings } from "../../settings/schema.ts";
import { isWithin } from "../../support/files.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { resolvePath } from "../../workspace/workspace.ts";
import { isCredentialFile } from "../credential-files.ts";
import type { CredentialScanner } from "./scan.ts";
import { createScanner } from "./scan.ts";

/**
 * What a step can print: the files at `paths`, and every file under `trees`.
 * A program that is not proved read-only can print `anything`.
 */
export type Exposure = { paths: string[]; trees: string[] } | "anything";

/** Decides which folders are searched for credential files, and when. */
export interface CredentialSearch {
  /**
   * Looks at the top of the project, and to the bottom of the trees that are `exposed`. For `anything` it begins a new
   * search of the whole project. In a large one, that goes on while nothing else happens.
   */
  refresh(exposed?: Exposure): void;
  /** Reads those of these files that are named as credential files are. */
  readFiles(paths: string[]): void;
  /** Finishes the search of the whole project, if it is not finished. */
  finish(): void;
  /** Searches the whole project again. */
  repeat(): void;
  isFinished(): boolean;
}

/**
 * How many files and folders of the project are searched before the first request and before the first result.
 * The rest is searched while nothing else happens, or at once when something calls for it.
 */
const entriesAtStart = 100;
const entriesAtFirstStep = 2000;
const entriesPerIdleTurn = 1000;
const idleMs = 50;

const userFiles = [
  ...[".env", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".git-credentials", ".vault-token", ".aws/credentials"],
  ...[".config/gh/hosts.yml", ".docker/config.json", ".kube/config", ".cargo/credentials.toml", ".gem/credentials"],
];

/** The credential files outside the project that ordinary tools read, and so may print. */
function scanSurroundings(scanner: CredentialScanner, { root, home }: Workspace): void {
  for (const name of ["copilot-auth.json", "chatgpt-auth.json"]) scanner.file(join(home, name));
  for (const name of userFiles) scanner.file(join(homedir(), name));
  scanner.folder(join(homedir(), ".ssh"));
  for (let folder = root; folder !== dirname(folder); folder = dirname(folder))
    scanner.file(join(dirname(folder), ".env"));
}

/** `onFile` is given each credential file, and git's configuration, when it is new or has changed. */
export function createCredentialSearch(
  workspace: Workspace,
  settings: Settings,
  onFile: (path: string, text: string) => void,
): CredentialSearch {
  const { root, cwd } = workspace;
  const scanner = createScanner(onFile);
  function* everything() {
    for (const folder of [root, ...settings["security.addDirs"].map((each) => resolvePath(workspace, each))])
      yield* scanner.tree(folder);
  }
  let wholeProject = everything();
  const budgets = { start: entriesAtStart, step: entriesAtFirstStep };
  let idle: Timer | undefined;
  let searchedWhole = false;
  let isLarge = false;

  function searchOn(entries: number, pauseMs: number): void {
    clearTimeout(idle);
    for (let seen = 0; seen < entries && !searchedWhole; ) {
      const { done = false, value } = wholeProject.next();
      searchedWhole = done;
      seen += (value?.size ?? 0) + 1;
    }
    if (!searchedWhole) idle = setTimeout(searchOn, pauseMs, entriesPerIdleTurn, 1).unref();
  }

  function repeat(): void {
    [wholeProject, searchedWhole] = [everything(), false];
    searchOn(Number.POSITIVE_INFINITY, 0);
  }

  return {
    refresh(exposed) {
      const moment = exposed ? "step" : "start";
      if (exposed === "anything") {
        const wasUnderWay = !searchedWhole;
        if (searchedWhole) wholeProject = everything();
        searchedWhole = false;
        // A small project is searched whole around every program. A large one's turn comes when it has waited.
        searchOn(Math.max(budgets.step, isLarge ? 0 : entriesAtFirstStep), idleMs);
        // Such a search listed some folders before the program ran.
        if (wasUnderWay && searchedWhole) repeat();
        isLarge = !searchedWhole;
      } else searchOn(budgets[moment], idleMs);
      budgets[moment] = 0;
      for (const config of [join(root, ".git", "config"), join(homedir(), ".gitconfig")]) scanner.file(config);
      if (exposed === "anything") scanSurroundings(scanner, workspace);
      const { paths = [], trees = [] } = exposed === "anything" ? {} : (exposed ?? {});
      for (const path of trees) scanner.whole(path);
      // A log or a dump tends to repeat the secrets of the folders above it.
      const above = new Set([root]);
      for (const path of [cwd, ...paths, ...trees]) {
        for (let at = path; isWithin(root, at) && !above.has(at); at = dirname(at)) above.add(at);
      }
      for (const folder of above) scanner.folder(folder);
    },
    finish: () => searchOn(Number.POSITIVE_INFINITY, 0),
    readFiles(paths) {
      for (const path of paths) if (isCredentialFile(path)) scanner.file(path);
    },
    repeat,
    isFinished: () => searchedWhole,
  };
}
