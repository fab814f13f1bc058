// Tokens that their issuers mark with a prefix. Lengths are minimums, since issuers lengthen their tokens.

import { looksGenerated } from "../../support/generated.ts";
import type { SecretSpan } from "./replace.ts";

/** Prefixes, separated by spaces, and the pattern of what follows them. */
type Shape = [prefixes: string, rest: string];

/** No identifier starts like these. `W` stands for a letter, a digit, `_` or `-`, and `A` for a letter or a digit. */
const unmistakable: Shape[] = [
  ["ghp_ gho_ ghu_ ghs_ ghr_", "A{20,}"], // GitHub
  ["github_pat_ dckr_pat_ GOCSPX- xkeysib- pypi-Ag ops_eyJ ATATT3", "W{22,}"], // GitHub, Docker, Google, Brevo, PyPI, 1Password, Atlassian
  ["glpat- glptt- glrt- gldt- glcbt- gloas-", "W{20,}(?:\\.\\w+)*"], // GitLab
  ["sk_live_ sk_test_ rk_live_ rk_test_ whsec_", "A{16,}"], // Stripe
  ["sk-ant- sk-proj- sk-svcacct- sk-admin- sk-or-v1-", "W{32,}"], // Anthropic, OpenAI, OpenRouter
  ["AKIA ASIA", "[\\dA-Z]{16}\\b"], // AWS
  ["AIza", "W{35}(?!W)"], // Google
  ["ya29.", "W{30,}"], // Google
  ["xoxb- xoxp- xoxa- xoxe- xoxr- xoxs- xapp-", "\\dW{10,}"], // Slack
  ["rubygems_ dop_v1_ doo_v1_ shpat_ shpca_ shppa_ shpss_ dapi", "[a-f\\d]{32,}"], // RubyGems, DigitalOcean, Shopify, Databricks
  ["SG.", "W{20,80}\\.W{30,}"], // SendGrid
  ["AGE-SECRET-KEY-1", "A{58}"],
  ["eyJ", "W{10,300}\\.e[wy]W{10,8000}\\.W{16,}"], // A signed JSON Web Token
];

/** An identifier could start like these, so the rest must look generated. */
const ambiguous: Shape[] = [
  ["sk- xai- pplx- nvapi- tvly- tskey- PMAK- NRAK- pul- sq0atp- sq0csp-", "W{20,}"],
  ["hf_ npm_ gsk_ r8_ sbp_ sb_secret_ lin_api_ ntn_ glsa_ glc_ sntrys_ sntryu_ pscale_pw_ pscale_tkn_ lsv2_", "W{24,}"],
  ["hvs. hvb. dp.pt. dp.st.", "W{24,}"], // Vault, Doppler
  ["hooks.slack.com/services/ hooks.slack.com/workflows/ discord.com/api/webhooks/", "[\\w/-]{24,}"],
];

const shapes = [...unmistakable, ...ambiguous].flatMap(([prefixes, rest], index) =>
  prefixes.split(" ").map((prefix) => ({ prefix, rest, isCertain: index < unmistakable.length })),
);

/** A pattern is compiled only once a text has its prefix. Compiling them all would slow every start. */
const patterns = new Map<string, RegExp>();

function patternOf(rest: string): RegExp {
  return patterns.getOrInsertComputed(
    rest,
    () => new RegExp(rest.replaceAll("W", "[\\w-]").replace(/A(?=\{)/g, "[A-Za-z\\d]"), "y"),
  );
}

const anyPrefix = shapes.map(({ prefix }) => prefix.replaceAll(".", "\\.")).join("|");

/** One pass is quicker than a search for each prefix. In JSON a token can follow the `n` of `\n`. */
const tokenStart = new RegExp(String.raw`(?:\b|\\\w)(${anyPrefix})`, "g");

const standIn = /x{12}|0{16}|your[_-]/i;
/** Small words with a version or a size, as in the name of a model: `sk-kogptv2-kormath-7b`. */
const joinedWords = /^(([a-z]{1,12}\d{0,3}|\d{1,3}[a-z]?)([_-]|$)){3,12}$/;
const shortestToken = 16;

/** Where a text holds tokens of well-known shapes. */
export function tokensByShape(text: string): SecretSpan[] {
  const found: SecretSpan[] = [];
  if (text.length < shortestToken) return found;
  tokenStart.lastIndex = 0;
  for (let match = tokenStart.exec(text); match; match = tokenStart.exec(text)) {
    const [, written = ""] = match;
    const at = tokenStart.lastIndex - written.length;
    // A token that is too short for `sk-ant-` may still do for `sk-`.
    for (const { prefix, rest, isCertain } of shapes.filter((shape) => written.startsWith(shape.prefix))) {
      const pattern = patternOf(rest);
      pattern.lastIndex = at + prefix.length;
      const [body] = pattern.exec(text) ?? [];
      if (body === undefined) continue;
      // A webhook's address is public. What follows it is the secret.
      const start = prefix.endsWith("/") ? at + prefix.length : at;
      const isToken = isCertain || (looksGenerated(body) && !joinedWords.test(body));
      if (isToken && !standIn.test(body)) found.push([start, pattern.lastIndex]);
      tokenStart.lastIndex = pattern.lastIndex;
      break;
    }
  }
  return found;
}
