// Decides what text may leave cadet. It joins the search for credential files to the values that a run knows.

import type { Settings } from "../settings/schema.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { mainCheckout } from "../workspace/workspace.ts";
import { credentialText } from "./closed-files.ts";
import { isCredentialFile } from "./credential-files.ts";
import { createKnownSecrets } from "./redaction/known.ts";
import { repository } from "./redaction/lazy-repository.ts";
import { replaceSpans } from "./redaction/replace.ts";
import type { CredentialSearch, Exposure } from "./redaction/search.ts";
import { createCredentialSearch } from "./redaction/search.ts";
import { type RedactingStream, redactingStream } from "./redaction/stream.ts";
import { couldBeSecret, looksCopied, mayShowSecret, secretsOfEnvironment, secretsOfFile } from "./redaction/values.ts";

export { placeholder } from "../support/placeholder.ts";

/** The secret values that this run knows, so that they can be kept out of requests and stored files. */
export interface Secrets {
  /** Reads the credential files in all that a step exposes. The dispatch path calls it before and after the step. */
  refresh(exposed: Exposure, output?: string): void;
  /** Reads the credential files among those that an action has just written. */
  noteWritten(paths: string[]): void;
  /** Makes the next `redact` look again at the top of the project, where the user may have saved a `.env`. */
  markStale(): void;
  /** Adds a value learned while running, such as a token. */
  add(value: string): void;
  /** Learns the secrets of the credential files among `files`, and what such files once held in the repositories. */
  learn(shown: { files: string[]; histories: string[] }): void;
  /** Notes text that a model wrote, so that a token which it made up is not then hidden from it. */
  noteAuthored(text: string): void;
  /** The values themselves, for work that cannot call `redact`. */
  known(): string[];
  /** Replaces the secrets in plain text or JSON, and what a cut has left of one. */
  redact(text: string): string;
  stream(): RedactingStream;
}

function allOf(searches: CredentialSearch[]): CredentialSearch {
  const forEach = (act: (search: CredentialSearch) => void) => searches.forEach(act);
  return {
    refresh: (exposed) => forEach((search) => search.refresh(exposed)),
    readFiles: (paths) => searches[0]?.readFiles(paths),
    finish: () => forEach((search) => search.finish()),
    repeat: () => forEach((search) => search.repeat()),
    isFinished: () => searches.every((search) => search.isFinished()),
  };
}

export function createSecrets(workspace: Workspace, settings: Settings): Secrets {
  const known = createKnownSecrets(workspace);
  // A worktree lacks its checkout's ignored files, whose secrets can reach a task all the same.
  const search = allOf(
    [...new Set([workspace, mainCheckout(workspace)])].map((each) =>
      createCredentialSearch(each, settings, (path, text) => known.addFound(secretsOfFile(path, text))),
    ),
  );
  const foldersWithKnownHistory = new Set<string>();

  function add(value: string): void {
    if (couldBeSecret(value.trim())) known.add(value.trim());
  }

  known.addFound(secretsOfEnvironment(process.env));
  let isStale = true;

  let exposesAnything = false;

  function refresh(exposed?: Exposure, output = ""): void {
    exposesAnything = exposed === "anything";
    isStale = false;
    for (const key of Object.values(settings["ai.providerApiKeys"])) add(key);
    search.refresh(exposed);
    if (exposesAnything && !search.isFinished() && mayShowSecret(output)) search.repeat();
  }

  return {
    add,
    known: known.values,
    refresh,
    noteWritten: search.readFiles,
    markStale() {
      isStale = true;
    },
    learn({ files, histories }) {
      for (const path of files.filter(isCredentialFile))
        known.addFound(secretsOfFile(path, credentialText(path) ?? ""));
      for (const folder of histories.filter((each) => !foldersWithKnownHistory.has(each))) {
        foldersWithKnownHistory.add(folder);
        known.addFound(repository().secretsInHistory(workspace, folder));
      }
    },
    noteAuthored: known.noteAuthored,
    redact(text) {
      if (isStale) refresh();
      if (!search.isFinished() && looksCopied(text)) search.finish();
      known.learnFrom(text);
      return replaceSpans(text, known.spansIn(text));
    },
    stream() {
      let nextSearch = 0;
      return redactingStream(known, (held) => {
        // The program may have just made the file that it prints. Looking takes a tenth of the time at most.
        const now = performance.now();
        if (now < nextSearch || !(exposesAnything ? mayShowSecret : looksCopied)(held)) return;
        search.repeat();
        nextSearch = now + 10 * (performance.now() - now);
      });
    },
  };
}
