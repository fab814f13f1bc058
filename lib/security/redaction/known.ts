// The secret values that a run knows, and where they are in a text.

import { isPlainWord, looksGenerated } from "../../support/generated.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { secretsInText } from "./in-text.ts";
import { repository } from "./lazy-repository.ts";
import { formsOf, type SecretSpan, spansOf } from "./replace.ts";
import type { FoundSecret } from "./values.ts";
import { privateKeyLines, secretsInDiffs } from "./values.ts";

export interface KnownSecrets {
  /** Adds a value that is a secret wherever it appears. */
  add(value: string): void;
  /** Adds values from credential files and variables. One that a person spelled may turn out to be no secret. */
  addFound(found: FoundSecret[]): void;
  /** Notes text that a model wrote. A token that first appears there is its own invention, and stays as it is. */
  noteAuthored(text: string): void;
  /** Learns the private keys and the diffs of credential files in a text. */
  learnFrom(text: string): void;
  /** Where a text holds secrets: known ones, and those that their shape or name gives away. */
  spansIn(text: string): SecretSpan[];
  /** The values that are secret wherever they appear. */
  values(): string[];
  /** Every text that may have to be replaced, for a stream to wait for. */
  candidates(): string[];
}

/** Every known value is looked for in every text. Past this many, a token is replaced only where it is recognised. */
const maxLearnedFromText = 200;

/** A test's fake key may be a piece of an alphabet, which other code spells out for its own ends. */
const alphabet = "0123456789abcdefghijklmnopqrstuvwxyz0123456789";

export function createKnownSecrets(workspace: Workspace): KnownSecrets {
  const values = new Set<string>();
  const authored = new Set<string>();
  /** Words and phrases that no text has held yet, so that git has not been asked whether the project uses them. */
  const undecidedWords = new Set<string>();
  /** Text such as `DB_PASSWORD=bookshop`, with the word that ends it. */
  const assignments = new Map<string, string>();
  const projectUse = new Map<string, boolean>();
  let learnedFromText = 0;

  const isUsedByProject = (text: string) =>
    projectUse.getOrInsertComputed(text, () => repository().projectUses(workspace, text));

  /** Source code may hold a real password such as `Winter2024!`, so only a template makes that one public. */
  const isPublic = (word: string) =>
    isPlainWord(word)
      ? isUsedByProject(word)
      : projectUse.getOrInsertComputed(word, () => repository().isInTemplate(workspace, word));

  function add(value: string): void {
    if (!values.has(value)) for (const form of formsOf(value)) values.add(form);
  }

  function addFound(found: FoundSecret[]): void {
    for (const { value, assignments: written, isShared } of found) {
      if (looksGenerated(value)) add(value);
      else {
        if (!isShared && !projectUse.has(value)) undecidedWords.add(value);
        for (const assignment of written) assignments.set(assignment, value);
      }
    }
  }

  function decideWords(isNeeded: (word: string) => boolean): void {
    for (const word of undecidedWords) {
      if (!isNeeded(word)) continue;
      undecidedWords.delete(word);
      if (!isPublic(word)) add(word);
    }
  }

  /** A template such as `.env.example` may hold the very same line, which is then public. */
  function assignedWords(text: string): SecretSpan[] {
    const spans: SecretSpan[] = [];
    for (const [assignment, word] of assignments) {
      if (values.has(word) || !text.includes(word)) continue;
      for (const form of new Set(formsOf(assignment))) {
        for (let at = text.indexOf(form); at !== -1; at = text.indexOf(form, at + 1)) {
          const end = at + form.length;
          const isWhole = form.endsWith(word) && !/\w/.test(text.charAt(end));
          if (isWhole && !isUsedByProject(assignment)) spans.push([end - word.length, end]);
        }
      }
    }
    return spans;
  }

  function recognised(text: string): SecretSpan[] {
    return secretsInText(text).filter(([start, end]) => {
      const value = text.slice(start, end);
      if (authored.has(value)) return false;
      const isNew = !values.has(value) && !alphabet.includes(value.toLowerCase());
      if (isNew && learnedFromText++ < maxLearnedFromText) add(value);
      return true;
    });
  }

  return {
    add,
    addFound,
    noteAuthored(text) {
      for (const [start, end] of secretsInText(text)) authored.add(text.slice(start, end));
    },
    learnFrom(text) {
      for (const line of privateKeyLines(text)) add(line);
      addFound(secretsInDiffs(text));
    },
    spansIn(text) {
      decideWords((word) => spansOf(text, formsOf(word)).length > 0);
      return [...recognised(text), ...spansOf(text, values), ...assignedWords(text)];
    },
    values() {
      decideWords(() => true);
      return [...values];
    },
    candidates: () => [...values, ...[...undecidedWords].flatMap(formsOf), ...assignments.keys()],
  };
}
