const secretWord =
  /(^|_)(key|pass|pwd|pw|pat|auth|authorization|dsn|salt|pepper|cookie|bearer|jwt|webhook|signature)s?(_|\d|$)|secret|token(?!s|iz)|passw(or)?d|passphrase|credential|(^|_)creds$|(api|access|private|master|license)key/;

/** `TOKEN_URL` and `KEY_FILE` say where a secret is or how it is used, and `PUBLIC_KEY` is none. */
const aboutASecret =
  /_(file|path|dir|sock|name|user|username|type|mode|method|provider|helper|header|prefix|host|domain|port|region|issuer|audience|algorithm|ttl|timeout|expiry|expires_in|length|enabled)$|(?<!webhook)_(url|uri|endpoint)$|(^|_)(public|publishable)_|^(old)?pwd$|^git_config_key_/;

const strongWords =
  "secret|token|pass(word|wd|phrase)?|pwd|credential|(api|app|access|account|auth|client|license|private|master|encryption|signing|secret)_?key";
/** These are parts of too many other words and names to count anywhere but at the end. */
const lastWords = "(^|_)(auth|authorization|creds|pw|pat|salt|pepper)";
const qualifier = String.raw`_?\d+|_(prod|production|staging|dev|test|local|live|old|new|base|value)`;

const strongWord = new RegExp(`${strongWords}|${lastWords}$`);
const strongEnding = new RegExp(`((${strongWords})s?|${lastWords})(${qualifier})*$`);

/** `PASSWORD_HASHER` names an algorithm, and `AUTH_TOKEN_KEY` the field that a token is kept in. */
const settingOfASecret =
  /_(hasher|encoder|strategy|backend|driver|broker|scheme|field|column|param|claim|table|class|policy|var|label|format|pattern|regex|store|storage|source|location|manager|scope|cookie|validity|lifetime|expiration|expire|age|second|minute|hour|day|size|limit|round|link|route|email|model|encoding|template|callback|project|symbol)s?$|_ms$|(token|password)_key$|^(max|min)_/;

export const inSnakeCase = (name: string): string =>
  name
    .replace(/([a-z])([A-Z])/g, "$1_$2")
    .replace(/[-.]/g, "_")
    .toLowerCase();

/** Whether a variable or a field, such as `GITHUB_TOKEN` or `clientSecret`, is named as secrets are. */
export function isSecretName(name: string): boolean {
  const words = inSnakeCase(name);
  return secretWord.test(words) && !aboutASecret.test(words);
}

/** Whether the name is that of a setting which goes with a secret, such as `TOKEN_MODEL`. */
export const isSettingName = (name: string): boolean => settingOfASecret.test(inSnakeCase(name));

/** Whether the name most likely holds a secret. `DB_PASSWORD_REPLICA` does, but `SORT_KEY` may hold a column's name. */
export function isLikelySecretName(name: string): boolean {
  return strongWord.test(inSnakeCase(name)) && !isSettingName(name);
}

/** Whether the name leaves no doubt. Its last word says what it holds: `DB_PASSWORD` a password, `TOKEN_FLAVOUR` a flavour. */
export function endsAsSecretName(name: string): boolean {
  return isLikelySecretName(name) && strongEnding.test(inSnakeCase(name));
}
