// The secret values that a run knows, and where they are in a text.

import { looksGenerated } from "../../support/generated.ts";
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
  const undecidedWords = new Map<string, FoundSecret>();
  /** Text such as `DB_PASSWORD=bookshop`, with the word that ends it. */
  const assignments = new Map<string, string>();
  const projectUse = new Map<string, boolean>();
  const isObjectId = new Map<string, boolean>();
  let learnedFromText = 0;

  const isUsedByProject = (text: string) =>
    projectUse.getOrInsertComputed(text, () => repository().projectUses(workspace, text));

  /** Source code may hold a real password such as `Winter2024!`, so only a template makes that one public. */
  const isPublic = ({ value, mayBeOrdinary }: FoundSecret) =>
    mayBeOrdinary
      ? isUsedByProject(value)
      : projectUse.getOrInsertComputed(value, () => repository().isInTemplate(workspace, value));

  function add(value: string): void {
    if (!values.has(value)) for (const form of formsOf(value)) values.add(form);
  }

  function addFound(found: FoundSecret[]): void {
    for (const secret of found) {
      const { value, assignments: written, isShared } = secret;
      if (looksGenerated(value)) add(value);
      else {
        // Where two files give the same value, the surer name decides.
        const isSurer = !undecidedWords.has(value) || !secret.mayBeOrdinary;
        if (!isShared && !projectUse.has(value) && isSurer) undecidedWords.set(value, secret);
        for (const assignment of written) assignments.set(assignment, value);
      }
    }
  }

  function decideWords(isNeeded: (word: string) => boolean): void {
    for (const [word, secret] of undecidedWords) {
      if (!isNeeded(word)) continue;
      undecidedWords.delete(word);
      if (!isPublic(secret)) add(word);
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

  /** A commit's id can follow a subject that ends in `token`, and only git can tell it from a token. */
  function askAboutIds(candidates: string[]): void {
    const unasked = candidates.filter((value) => /^[\da-f]{8,40}$/.test(value) && !isObjectId.has(value));
    if (unasked.length === 0 || !workspace.isRepository) return;
    for (const value of unasked) isObjectId.set(value, false);
    for (const id of repository().objectIdsAmong(workspace, unasked)) isObjectId.set(id, true);
  }

  function recognised(text: string): SecretSpan[] {
    const spans = secretsInText(text);
    askAboutIds(spans.map(([start, end]) => text.slice(start, end)));
    return spans.filter(([start, end]) => {
      const value = text.slice(start, end);
      if (authored.has(value) || isObjectId.get(value)) return false;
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
    candidates: () => [...values, ...[...undecidedWords.keys()].flatMap(formsOf), ...assignments.keys()],
  };
}
