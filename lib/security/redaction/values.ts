// Finds the secret values in text that is known to hold credentials: a credential file, a diff of one, or a variable.

import { basename } from "node:path";
import { isPlainWord, looksGenerated, looksLikeToken } from "../../support/generated.ts";
import { isCredentialFile } from "../credential-files.ts";
import { endsAsSecretName, isLikelySecretName, isSecretName, isSettingName } from "./names.ts";
import { tokensByShape } from "./shapes.ts";

export interface FoundSecret {
  value: string;
  /** For a value that may be ordinary: each way that it is written with its name, up to its end, such as `DB_PASSWORD=bookshop`. */
  assignments: string[];
  /** The same file also gives the word to a name that is no secret, such as the database's. */
  isShared?: boolean;
  /** It is a plain word, or its name leaves doubt. So it is no secret if the project's tracked files use it. */
  mayBeOrdinary?: boolean;
}

/** A shorter value occurs in ordinary text too often to be replaced. */
const minLength = 6;

/** Stand-ins, references and everyday words, which would garble source code if they were replaced. */
const ordinary = new RegExp(
  [
    "^(password|passwd|secret|changeme|change[_-]me|example|default|postgres(ql)?|mongodb|rabbitmq|mariadb|localhost",
    "|development|production|staging|testing|enabled|disabled|required|optional|undefined|placeholder|bearer|no-key",
    "|not[_-]?(needed|required|set)|ollama|lm-?studio|dummy|redacted|(your|my|dummy|fake)[_-](api[_-])?(key|token|secret|password)",
    "|(access|refresh|auth|id|session|bearer|client|api|secret)[_-]?(token|key|secret)|#[\\da-f]{6,8}|\\{+[\\w. ]+\\}+",
    "|your[_-][a-z_-]+(\\d{1,3}[a-z_-]+)?|[a-z_-]*(x{12,}|[_-]x{3,})|0+|[x*.]+|<.*>|\\$\\{.*\\}|\\$\\(.*\\)|\\$[a-z_]+|\\d{0,7}|~?\\.{0,2}(/[a-z_.-]+)+)$",
  ].join(""),
  "i",
);

/** `{"1": "<old key>"}` and `ghp_...` show the form of a value. */
const leavesAGap = /<[\w -]+>|\.\.\.$/;

export function couldBeSecret(value: string): boolean {
  return value.length >= minLength && !ordinary.test(value) && (!leavesAGap.test(value) || looksGenerated(value));
}

/** The passwords and tokens in addresses and connection strings. */
function embeddedSecrets(text: string): string[] {
  const found: string[] = [];
  for (const [, user = "", password] of text.matchAll(/:\/\/([^\s/:@]*)(?::([^\s/]+))?@/g)) {
    if (password && password !== user) found.push(password, decoded(password));
    if (looksLikeToken(user)) found.push(user);
  }
  for (const [, name = "", value = ""] of text.matchAll(/[?&;] ?([\w-]+)=([^\s&;]+)/g)) {
    if (isNamedSecret(name, value)) found.push(value);
  }
  return found.filter(couldBeSecret);
}

const copiedLine =
  /(?:KEY|SECRET|TOKEN|PASS|PASSWORD|DSN)=["']?([^\s"'`$]{6,200})|:\/\/[^\s/:@]{0,200}:([^\s/@]{6,200})@/g;

/** Whether a text has a line such as a credential file would hold, with more than a stand-in for its value. */
export function looksCopied(text: string): boolean {
  return text.matchAll(copiedLine).some(([, value, password]) => couldBeSecret(value ?? password ?? ""));
}

/** A word with both letters and digits, or a long one whose case keeps changing. */
const unlikeAWord = /(?=[\w+/=-]{8})(?:[a-zA-Z][\w+/=-]{0,8}\d|\d[\w+/=-]{0,8}[a-zA-Z]|(?:[a-z]{1,3}[A-Z]{1,3}){3})/;

/** Whether a program's output has anything in it that could be a secret, with or without its name. */
export const mayShowSecret = (text: string): boolean => unlikeAWord.test(text) || looksCopied(text);

function decoded(text: string): string {
  return new URLSearchParams(`=${text.replace(/[+&]/g, encodeURIComponent)}`).get("") ?? text;
}

const listOrPath = /^(?=.*[ ,:/\\@])[\w ,:/\\@.-]+$/;
const compoundName = /^[a-z\d]+([_.-][a-z\d]+)+$/;
const amount = /^\d+ ?[a-z]{0,7}$/i;

/** Under a doubtful name such as `AUTH_PROVIDERS` or `SORT_KEY`, ids, words, lists, addresses and amounts are settings. */
function isSetting(name: string, value: string): boolean {
  if (/_id$/i.test(name)) return true;
  if (looksGenerated(value) || (/webhook/i.test(name) && value.includes("://"))) return false;
  if (/^[a-z_.-]{0,24}$/i.test(value) || listOrPath.test(value)) return true;
  if (isSettingName(name) && compoundName.test(value)) return true;
  return !/key$/i.test(name) && (amount.test(value) || isPlainWord(value));
}

function isNamedSecret(name: string, value: string): boolean {
  if (value.length < minLength || !isSecretName(name) || !couldBeSecret(value)) return false;
  return isLikelySecretName(name) || !isSetting(name, value);
}

/** The secrets in one named value, such as an environment variable. */
export function secretsOfVariable(name: string, value: string): string[] {
  const inner = /@|[?&;].*=/.test(value) ? embeddedSecrets(value) : [];
  if (!isNamedSecret(name, value)) return inner;
  return [value, value.replace(/^(Bearer|Basic|Token) /i, ""), ...inner, ...privateKeyLines(value)];
}

const keyBlock = /-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(.{0,20000}?)(?=-----|$)/gs;

/** The lines of every private key in a text, also when they are numbered, indented or JSON-escaped. */
export function privateKeyLines(text: string): string[] {
  if (!text.includes("PRIVATE KEY")) return [];
  return [...text.matchAll(keyBlock)].flatMap(([, body = ""]) => {
    const runs = body.replace(/\\+[nr]/g, "\n").match(/[A-Za-z\d+/]{12,}={0,2}/g) ?? [];
    // Only the last line is short, and it follows a full one.
    const isFull = (run = "") => run.length >= 60 && /[A-Z]/.test(run);
    return runs.filter(
      (run, index) => isFull(run) || (isFull(runs[index - 1]) && /[A-Z]/.test(run) && /[\d+/=]/.test(run)),
    );
  });
}

/** `name = value` and `name: value`, as dotenv, shell, INI, TOML, YAML and JSON write them. */
const pair =
  /(?<![\w.-])([\w.-]+)["']?[ \t]*(?:=|:(?!\/))[ \t]*(?:"((?:\\.|[^"\\])*)"|'([^']*)'|`([^`]*)`|(?![ \t]|[{[]\s*["{[]|[\w.-]+[\]}]*,\s*"|\[\]|\{\})([^\r\n]*))/gs;

function pairsOf(text: string): [name: string, value: string][] {
  return [...text.matchAll(pair)].flatMap(([, name = "", double, single, backtick, bare]) => {
    const written = double ?? single ?? backtick ?? bare ?? "";
    // Readers of these files disagree on escapes and on where a comment starts, so each reading counts.
    const readings =
      bare === undefined
        ? [written, written.replace(/\\(.)/g, (_, next) => (next === "n" ? "\n" : next))]
        : [written.replace(/(^|\s)#.*/, ""), written.replace(/#.*/, "")];
    const lines = readings.flatMap((value) =>
      value.includes("\n") ? [value, ...value.split("\n").filter((line) => /^\S{16,}$/.test(line.trim()))] : value,
    );
    return lines.map((value): [string, string] => [name, value.trim()]);
  });
}

/** Names of values that look generated and are no secret. Terraform's state is full of such values, under any name. */
const identifier = /public|publishable|(^|_)(id|sha|commit|version|arn)$/i;

const publicBlock = /-----BEGIN (?![A-Z ]*PRIVATE)[A-Z ]+-----[^-]*-----END [A-Z ]+-----/g;

const commentLine = /^[ \t]*#.*/gm;
/** A stand-in such as `<your key>` is one word, as quoted text is. */
const shellWord = /(?:"[^"\n]*"|'[^'\n]*'|<[\w -]{1,80}>|[^\s;])+/g;

function pairsInEveryReading(text: string): [name: string, value: string][] {
  // Line by line as well, so that a stray quote hides nothing, and word by word for `export A=1 B=2`.
  const assignments = (text.match(shellWord) ?? []).filter((word) => word.includes("="));
  return [text, ...text.split(/[\r\n]+/), ...assignments].flatMap(pairsOf);
}

/** A comment may hold a setting that is switched off, or a sentence such as `Token: ask the team for one.` */
function pairsOfComment(comment: string): [name: string, value: string][] {
  const isSetting = /^[\s#]*(export )?[\w.-]+=/.test(comment);
  return pairsInEveryReading(comment).flatMap(([name, value]): [string, string][] => {
    if (isSetting) return [[name, value]];
    const words = value.split(/\s+/).map((word) => word.replace(/^["'`(]+|["'`).,;]+$/g, ""));
    return words.filter((word) => words.length === 1 || looksGenerated(word)).map((word) => [name, word]);
  });
}

function namedValuesOf(text: string): [name: string, value: string][] {
  return [
    ...pairsInEveryReading(text.replace(commentLine, "")),
    ...(text.match(commentLine) ?? []).flatMap(pairsOfComment),
  ];
}

function secretsOfPair(name: string, value: string, takesUnnamed: boolean): string[] {
  const named = secretsOfVariable(name, value);
  if (named.length === 0 && takesUnnamed && !identifier.test(name) && looksLikeToken(value)) return [value];
  if (!value.startsWith("{")) return named;
  return [...named, ...pairsOf(value).flatMap(([inner, text]) => secretsOfVariable(inner, text))];
}

/** Where a file of this name keeps a secret that has no name of its own. */
function secretField(fileName: string): RegExp {
  if (/^[._]netrc$/.test(fileName)) return /\bpassword\s+(\S+)/g;
  if (/^\.(pgpass|htpasswd)$/.test(fileName)) return /:([^:\s]+)\s*$/gm;
  // The name of a file such as `db_password.txt` stands for the name of the one value in it.
  if (endsAsSecretName(fileName.replace(/\.txt$/, ""))) return /^\s*(?![A-Z_]+=)([^\s{[]\S*)\s*$/g;
  return /^\s*([\w+/.-]{16,}=*)\s*$/g;
}

/** The values that a file holds without a name: a token on a line of its own, or a field of a table. */
function unpairedSecrets(fileName: string, text: string): string[] {
  const loneTokens = text
    .split("\n")
    .map((line) => line.trim())
    .filter((line) => /^[\w+/.-]+=*$/.test(line) && looksLikeToken(line));
  return [...loneTokens, ...[...text.matchAll(secretField(fileName))].map(([, value = ""]) => value)];
}

/** Each place where a word follows a secret's name, or the user in an address. */
function assignmentsOf(word: string, text: string): string[] {
  const written = new RegExp(`([\\w.-]{1,100})["']?[ \\t]*([=: ])[ \\t]*["']?${RegExp.escape(word)}(?=(@?))`, "g");
  return [...text.matchAll(written)]
    .filter(([, name = "", separator, next]) => isSecretName(name) || (separator === ":" && next === "@"))
    .map(([assignment]) => assignment);
}

/** Names, paths and numbers. A value with other punctuation, such as `Winter2024!`, is a password. */
const settingLike = /^[\w./:-]+$/;

/** `pairs` are the named values of the text in which the secrets were found. */
function describe(values: string[], text: string, pairs: [name: string, value: string][] = []): FoundSecret[] {
  const pairsByValue = Map.groupBy(pairs, ([, value]) => value);
  return [...new Set(values)].filter(couldBeSecret).map((value) => {
    const names = (pairsByValue.get(value) ?? []).map(([name]) => name);
    const isDoubtful = names.length > 0 && !names.some(endsAsSecretName) && settingLike.test(value);
    if (looksGenerated(value) || !(isPlainWord(value) || isDoubtful)) return { value, assignments: [] };
    const isShared = isPlainWord(value) && !names.every(isSecretName);
    return { value, assignments: assignmentsOf(value, text), isShared, mayBeOrdinary: true };
  });
}

function secretsOfGitConfig(text: string): string[] {
  const headers = [...text.matchAll(/authorization: *\w+ +([^\s"]+)/gi)].map(([, token = ""]) => token);
  return [...embeddedSecrets(text), ...headers];
}

/** The secret values in a credential file, or in git's configuration. Ports, hosts and modes are not among them. */
export function secretsOfFile(path: string, content: string): FoundSecret[] {
  if (/\.git[\\/]?config$/.test(path)) return describe(secretsOfGitConfig(content), content);
  const text = content.replace(publicBlock, "");
  const keyLines = privateKeyLines(text);
  if (text.trimStart().startsWith("-----BEGIN")) return describe(keyLines, text);

  const pairs = namedValuesOf(text);
  const found = [
    ...keyLines,
    ...tokensByShape(text).map(([start, end]) => text.slice(start, end)),
    ...pairs.flatMap(([name, value]) => secretsOfPair(name, value, !path.includes(".tfstate"))),
    ...unpairedSecrets(basename(path), text),
    ...embeddedSecrets(text.replace(/["'`]/g, " ")),
  ];
  // `token.json` is as often a design system's, where a token is the name of a colour.
  const isDesignWord = (value: string) => basename(path) === "token.json" && isPlainWord(value);
  return describe(
    found.filter((value) => !isDesignWord(value)),
    text,
    pairs,
  );
}

/** Whether a credential file gives a password that is too short to be replaced in other text. */
export function hasShortPassword(text: string): boolean {
  return namedValuesOf(text).some(
    ([name, value]) =>
      /(pass(word|wd|phrase)?|secret)$/i.test(name) &&
      value.length < minLength &&
      !/^(|true|false|null|none|yes|no|root|test|admin|x+|\*+|\d|[{[|>~]|\$.*)$/i.test(value),
  );
}

/** The secrets in a process's environment. */
export function secretsOfEnvironment(env: Record<string, string | undefined>): FoundSecret[] {
  return Object.entries(env).flatMap(([name, value = ""]) => {
    const found = secretsOfVariable(name, value);
    return found.length === 0 ? [] : describe(found, `${name}=${value}`, [[name, value]]);
  });
}

/** A diff can show what a credential file held in the past, which is on disk no more. */
export function secretsInDiffs(text: string): FoundSecret[] {
  if (!text.includes("diff --git ")) return [];
  const [, ...sections] = text.split("diff --git ");
  return sections.flatMap((section) => {
    const path = /\S+?(?="?$)/m.exec(section.slice(0, 1000))?.[0] ?? "";
    const firstHunk = section.indexOf("\n@@");
    if (firstHunk === -1 || !isCredentialFile(`/${path}`)) return [];
    const [hunks = ""] = section.slice(firstHunk).split(/\n(?![-+ @\\])/, 1);
    return secretsOfFile(path, hunks.replace(/^(@@.*?@@|[-+ ])/gm, ""));
  });
}
