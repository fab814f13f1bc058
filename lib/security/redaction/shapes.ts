// Tokens that their issuers mark with a prefix. Lengths are minimums, since issuers lengthen their tokens.

import { looksGenerated } from "../../support/generated.ts";
import type { Span } from "./replace.ts";

/** No identifier starts like these. */
const unmistakable = [
  /gh[pousr]_[A-Za-z\d]{20,}|github_pat_\w{22,}/, // GitHub
  /gl(?:pat|ptt|rt|dt|ft|cbt|oas|soat|imt|agent)-[\w.-]{19,}\w/, // GitLab
  /[sr]k_(?:live|test|prod)_[A-Za-z\d]{16,}|whsec_[A-Za-z\d+/]{24,}/, // Stripe
  /A[KS]IA[A-Z\d]{16}(?![A-Za-z\d])|ABSK[A-Za-z\d+/]{100,}/, // AWS
  /AIza[\w-]{35}(?![\w-])|ya29\.[\w.-]{30,}\w|GOCSPX-[\w-]{24,}/, // Google
  /xox[abeprs]-\d[\w-]{10,}|xapp-\d-[\w-]{20,}/, // Slack
  /sk-(?:ant|proj|svcacct|admin|or-v1)-[\w-]{32,}/, // Anthropic, OpenAI, OpenRouter
  /pypi-Ag[\w-]{40,}|rubygems_[a-f\d]{48}|dckr_pat_[\w-]{24,}/, // Package registries
  /do[opr]_v1_[a-f\d]{64}|shp(?:at|ca|pa|ss)_[a-f\d]{32}|dapi[a-f\d]{32}/, // DigitalOcean, Shopify, Databricks
  /SG\.[\w-]{20,}\.[\w-]{30,}|xkeysib-[\w-]{60,}/, // SendGrid, Brevo
  /AGE-SECRET-KEY-1[A-Z\d]{58}|ops_eyJ[\w+/-]{100,}|ATATT3[\w=-]{100,}/, // age, 1Password, Atlassian
  /eyJ[\w-]{10,}\.e[wy][\w-]{10,}\.[\w-]{16,}/, // A signed JSON Web Token
];

/** An identifier could start like these, so the rest must look generated. */
const ambiguous = [
  /(?:sk|xai|pplx|nvapi|csk|tvly|tskey|PMAK|NRAK|pul|sq0atp|sq0csp)-[\w-]{20,}/,
  /(?:hf|npm|gsk|r8|sbp|sb_secret|lin_api|ntn|glsa|glc|sntry[su]|pscale_(?:pw|tkn)|lsv2|fo1|nfp|figd)_[\w-]{24,}/,
  /(?:hv[sb]|dp\.(?:pt|st|sa))\.[\w.-]{23,}\w/, // Vault, Doppler
];

/** The address is public. What follows it is the secret. */
const webhook =
  /(?:hooks\.slack\.com\/(?:services|workflows|triggers)|discord(?:app)?\.com\/api\/webhooks)\/([\w/-]{24,})/;

const anyOf = (shapes: RegExp[]): string => shapes.map(({ source }) => source).join("|");

/** In JSON a token can follow the `n` of `\n`, where there is no word boundary. */
const token = new RegExp(
  String.raw`(?:\b|\\[nrt])(?:(${anyOf(unmistakable)})|(${anyOf(ambiguous)})|${webhook.source})`,
  "g",
);

const standIn = /x{12}|0{16}|your[_-]/i;

/** Where a text holds tokens of well-known shapes. */
export function tokensByShape(text: string): Span[] {
  const found: Span[] = [];
  for (const { 0: whole, 1: certain, 2: likely, 3: hook, index } of text.matchAll(token)) {
    const value = certain ?? likely ?? hook ?? "";
    const isToken = !standIn.test(value) && (certain || looksGenerated(value.replace(/^[a-z\d]+[_.-]/, "")));
    if (isToken) found.push([index + whole.length - value.length, index + whole.length]);
  }
  return found;
}
