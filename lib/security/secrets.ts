import { homedir } from "node:os";
import { dirname, join } from "node:path";
import type { Settings } from "../settings/schema.ts";
import { isWithin } from "../support/files.ts";
import { resolvePath, type Workspace } from "../workspace/workspace.ts";
import { isCredentialFile } from "./credential-files.ts";
import { formsOf, replaceValues, safeLength } from "./redaction/replace.ts";
import { createScanner, type Scanner } from "./redaction/scan.ts";
import {
  couldBeSecret,
  embeddedSecrets,
  looksCopied,
  privateKeyLines,
  secretsOfFile,
  secretsOfVariable,
} from "./redaction/values.ts";

export { placeholder } from "./redaction/replace.ts";

/**
 * What a step can print: the files at `paths`, and every file under `trees`.
 * A program that is not proved read-only can print `anything`.
 */
export type Exposure = { paths: string[]; trees: string[] } | "anything";

/** The secret values that this run knows, so that they can be kept out of requests and stored files. */
export interface Secrets {
  /** Reads the credential files in all that a step exposes. The dispatch path calls it before and after the step. */
  refresh(exposed: Exposure): void;
  /** Makes the next `redact` look again at the top of the project, where the user may have saved a `.env`. */
  markStale(): void;
  /** Adds a value learned while running, such as a token. */
  add(value: string): void;
  /** The values themselves, for work that cannot call `redact`. */
  known(): string[];
  /** Replaces the secrets in plain text or JSON, and what a cut has left of one. */
  redact(text: string): string;
  /** Redacts output that arrives in chunks. `push` holds back what may be the start of a secret until more is known. */
  stream(): { push(chunk: string): string; end(): string };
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
function scanSurroundings(scanner: Scanner, { root, home }: Workspace): void {
  for (const name of ["copilot-auth.json", "chatgpt-auth.json"]) scanner.file(join(home, name));
  for (const name of userFiles) scanner.file(join(homedir(), name));
  scanner.folder(join(homedir(), ".ssh"));
  for (let folder = root; folder !== dirname(folder); folder = dirname(folder))
    scanner.file(join(dirname(folder), ".env"));
}

/** A diff can show what a credential file held in the past, which is on disk no more. */
function secretsInDiffs(text: string): string[] {
  if (!text.includes("diff --git ")) return [];
  const [, ...sections] = text.split("diff --git ");
  return sections.flatMap((section) => {
    const path = /([^\s/"]+)"?$/m.exec(section.slice(0, 1000))?.[1] ?? "";
    const hunks = isCredentialFile(path)
      ? section.slice(section.indexOf("\n@@")).split(/\n(?![-+ @\\])/, 1)[0]
      : undefined;
    return hunks ? secretsOfFile(path, hunks.replace(/^(@@.*?@@|[-+ ])/gm, "")) : [];
  });
}

export function createSecrets(workspace: Workspace, settings: Settings): Secrets {
  const { root, cwd } = workspace;
  const values = new Set<string>();
  const gitConfigs = [join(root, ".git", "config"), join(homedir(), ".gitconfig")];
  const learn = (found: string[]) => {
    for (const value of found) if (!values.has(value)) for (const form of formsOf(value)) values.add(form);
  };
  const learnFrom = (text: string) => learn([...privateKeyLines(text), ...secretsInDiffs(text)]);
  const scanner = createScanner((path, text) =>
    learn(gitConfigs.includes(path) ? gitSecrets(text) : secretsOfFile(path, text)),
  );
  const wholeProject = scanner.tree(root);
  const budgets = { start: entriesAtStart, step: entriesAtFirstStep };
  let idle: Timer | undefined;
  let searchedWhole = false;

  function searchOn(entries: number, pauseMs: number): void {
    clearTimeout(idle);
    for (let seen = 0; seen < entries && !searchedWhole; ) {
      const { done = false, value } = wholeProject.next();
      searchedWhole = done;
      seen += (value?.size ?? 0) + 1;
    }
    if (!searchedWhole) idle = setTimeout(searchOn, pauseMs, entriesPerIdleTurn, 1).unref();
  }

  function add(value: string): void {
    if (couldBeSecret(value.trim())) learn([value.trim()]);
  }

  for (const [name, value = ""] of Object.entries(process.env)) learn(secretsOfVariable(name, value));
  let isStale = true;

  function refresh(exposed?: Exposure): void {
    isStale = false;
    for (const key of Object.values(settings["ai.providerApiKeys"])) add(key);
    const moment = exposed ? "step" : "start";
    searchOn(budgets[moment], idleMs);
    budgets[moment] = 0;
    for (const config of gitConfigs) scanner.file(config);
    if (exposed === "anything") scanSurroundings(scanner, workspace);
    const { paths = [], trees = [] } =
      exposed === "anything"
        ? { trees: [root, ...settings["security.addDirs"].map((folder) => resolvePath(workspace, folder))] }
        : (exposed ?? {});
    for (const path of trees) scanner.whole(path);
    // A log or a dump tends to repeat the secrets of the folders above it.
    const above = new Set([root]);
    for (const path of [cwd, ...paths, ...trees]) {
      for (let at = path; isWithin(root, at) && !above.has(at); at = dirname(at)) above.add(at);
    }
    for (const folder of above) scanner.folder(folder);
  }

  return {
    add,
    known: () => [...values],
    refresh,
    markStale() {
      isStale = true;
    },
    redact(text) {
      if (isStale) refresh();
      if (!searchedWhole && looksCopied(text)) searchOn(Number.POSITIVE_INFINITY, 0);
      learnFrom(text);
      return replaceValues(text, values);
    },
    stream() {
      let held = "";
      let nextSearch = 0;
      const release = (length: number) => {
        const ready = held.slice(0, length);
        held = held.slice(length);
        return replaceValues(ready, values);
      };
      return {
        push(chunk) {
          held += chunk;
          learnFrom(held);
          // The program may have just made the file that it prints. Looking takes a tenth of the time at most.
          const now = performance.now();
          if (now >= nextSearch && looksCopied(held)) {
            scanner.whole(root);
            nextSearch = now + 10 * (performance.now() - now);
          }
          return release(Math.min(safeLength(held, values), openKeyAt(held)));
        },
        end: () => release(held.length),
      };
    },
  };
}

function gitSecrets(config: string): string[] {
  return [
    ...embeddedSecrets(config),
    ...[...config.matchAll(/authorization: *\w+ +([^\s"]+)/gi)].map(([, token = ""]) => token),
  ];
}

/** Where a private key starts whose end has not arrived, or the text's length. */
function openKeyAt(text: string): number {
  const recent = Math.max(0, text.length - 20_000);
  const at = text
    .slice(recent)
    .search(/-----BEGIN [A-Z ]*(PRIVATE KEY(?!.*-----END)|$)|(-{1,4}|-----(B|BE|BEG|BEGI|BEGIN)?)$/s);
  return at === -1 ? text.length : recent + at;
}
