import type { Settings } from "../settings/schema.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { isCredentialFile } from "./credential-files.ts";
import { formsOf, replaceValues, safeLength } from "./redaction/replace.ts";
import type { Exposure } from "./redaction/search.ts";
import { createCredentialSearch } from "./redaction/search.ts";
import {
  couldBeSecret,
  embeddedSecrets,
  looksCopied,
  privateKeyLines,
  secretsOfFile,
  secretsOfVariable,
} from "./redaction/values.ts";

export { placeholder } from "./redaction/replace.ts";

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
  const values = new Set<string>();
  const learn = (found: string[]) => {
    for (const value of found) if (!values.has(value)) for (const form of formsOf(value)) values.add(form);
  };
  const learnFrom = (text: string) => learn([...privateKeyLines(text), ...secretsInDiffs(text)]);
  const search = createCredentialSearch(workspace, settings, (path, text) =>
    learn(/\.git[\\/]?config$/.test(path) ? gitSecrets(text) : secretsOfFile(path, text)),
  );

  function add(value: string): void {
    if (couldBeSecret(value.trim())) learn([value.trim()]);
  }

  for (const [name, value = ""] of Object.entries(process.env)) learn(secretsOfVariable(name, value));
  let isStale = true;

  function refresh(exposed?: Exposure): void {
    isStale = false;
    for (const key of Object.values(settings["ai.providerApiKeys"])) add(key);
    search.refresh(exposed);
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
      if (!search.isFinished() && looksCopied(text)) search.finish();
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
            search.repeat();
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
