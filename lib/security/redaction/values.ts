import { basename } from "node:path";
import { isCertainSecretName, isSecretName } from "./names.ts";

/** A shorter value occurs in ordinary text too often to be replaced. */
const minLength = 6;

/** Stand-ins, references and everyday words, which would garble source code if they were replaced. */
const ordinary = new RegExp(
  [
    "^(password|passwd|secret|changeme|change[_-]me|example|default|postgres(ql)?|mongodb|rabbitmq|mariadb|localhost",
    "|development|production|staging|testing|enabled|disabled|required|optional|undefined|placeholder|bearer|no-key",
    "|not[_-]?(needed|required|set)|ollama|lm-?studio|dummy|redacted|(your|my|dummy|fake)[_-](api[_-])?(key|token|secret|password)",
    "|your[_-][a-z_-]+|[x*.]+|<.*>|\\$\\{.*\\}|\\$\\(.*\\)|\\$[a-z_]+|\\d{0,7}|~?\\.{0,2}(/[a-z_.-]+)+)$",
  ].join(""),
  "i",
);

export function couldBeSecret(value: string): boolean {
  return value.length >= minLength && !ordinary.test(value);
}

/** Whether text holds a generated run of characters, as a token does and a model's name or a host's does not. */
function looksGenerated(value: string): boolean {
  return (value.match(/[A-Za-z\d]{8,}/g) ?? []).some((run) => {
    const turns = run.match(/\d[A-Za-z]|[a-z][A-Z](?![a-z]{2})/g)?.length ?? 0;
    return value.length >= 16 && turns >= 3;
  });
}

const tokenPrefix = /^(sk|rk|gh[pousr]|github_pat|glpat|xox[abprs]|hf|npm|pypi|whsec)[_-][\w-]{12,}$|^AKIA[A-Z\d]{16}$/;

/** The passwords and tokens in addresses and connection strings. */
export function embeddedSecrets(text: string): string[] {
  const found: string[] = [];
  for (const [, user = "", password] of text.matchAll(/:\/\/([^\s/:@]*)(?::([^\s/]+))?@/g)) {
    if (password && password !== user) found.push(password, decoded(password));
    if (looksGenerated(user)) found.push(user);
  }
  for (const [, name = "", value = ""] of text.matchAll(/[?&;] ?([\w-]+)=([^\s&;]+)/g)) {
    if (isSecretName(name)) found.push(value);
  }
  return found.filter(couldBeSecret);
}

const copiedLine =
  /(?:KEY|SECRET|TOKEN|PASS|PASSWORD|DSN)=["']?([^\s"'`$]{6,200})|:\/\/[^\s/:@]{0,200}:([^\s/@]{6,200})@/g;

/** Whether a text has a line such as a credential file would hold, with more than a stand-in for its value. */
export function looksCopied(text: string): boolean {
  return text.matchAll(copiedLine).some(([, value, password]) => couldBeSecret(value ?? password ?? ""));
}

function decoded(text: string): string {
  return new URLSearchParams(`=${text.replace(/[+&]/g, encodeURIComponent)}`).get("") ?? text;
}

/** The secrets in one named value, such as an environment variable. */
export function secretsOfVariable(name: string, value: string): string[] {
  const inner = /@|[?&;].*=/.test(value) ? embeddedSecrets(value) : [];
  if (value.length < minLength || !isSecretName(name) || !couldBeSecret(value)) return inner;
  const isWords = /^[a-z_.:-]{0,24}$/i.test(value) && !isCertainSecretName(name);
  return isWords ? inner : [value, value.replace(/^(Bearer|Basic|Token) /i, ""), ...inner, ...privateKeyLines(value)];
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

/** The secret values in a credential file. Its ports, hosts and modes are not among them. */
export function secretsOfFile(path: string, text: string): string[] {
  const keyLines = privateKeyLines(text);
  if (text.trimStart().startsWith("-----BEGIN")) return keyLines;
  // Line by line as well, so that a stray quote hides nothing, and word by word for `export A=1 B=2`.
  const lines = text.split(/[\r\n]+/);
  const pairs = [text, ...lines, ...text.split(/[\s;]+/).filter((word) => word.includes("="))].flatMap(pairsOf);
  const loneTokens = lines
    .map((line) => line.trim())
    .filter((line) => /^[\w+/.-]+=*$/.test(line) && looksGenerated(line));
  // A password that is also the name of the database or the user is no secret, and is all over the source.
  const everyday = new Set(
    pairs.flatMap(([name, value]) => (isSecretName(name) || !/^[a-z_-]+$/.test(value) ? [] : value)),
  );
  const found = pairs.flatMap(([name, value]) => {
    const inner = secretsOfVariable(name, value);
    const unnamed =
      inner.length === 0 &&
      !path.includes(".tfstate") &&
      !identifier.test(name) &&
      (looksGenerated(value) || tokenPrefix.test(value));
    return unnamed ? [value] : value.startsWith("{") && path !== "" ? [...inner, ...secretsOfFile("", value)] : inner;
  });
  const name = basename(path);
  const fields = /^([._]netrc)$/.test(name)
    ? /\bpassword\s+(\S+)/g
    : /^\.(pgpass|htpasswd)$/.test(name)
      ? /:([^:\s]+)\s*$/gm
      : /^\s*([\w+/.-]{16,}=*)\s*$/g;
  const unpaired = [...text.matchAll(fields)].map(([, value = ""]) => value);
  return [...keyLines, ...found, ...unpaired, ...loneTokens, ...embeddedSecrets(text.replace(/["']/g, " "))].filter(
    (value) => couldBeSecret(value) && !everyday.has(value),
  );
}
