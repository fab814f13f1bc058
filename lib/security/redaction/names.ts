const secretWord =
  /(^|_)(key|pass|pwd|pw|pat|auth|authorization|dsn|salt|pepper|cookie|bearer|jwt|webhook|signature)s?(_|\d|$)|secret|token(?!s|iz)|passw(or)?d|passphrase|credential|(api|access|private|master|license)key/;

/** `TOKEN_URL` and `KEY_FILE` say where a secret is or how it is used, and `PUBLIC_KEY` is none. */
const aboutASecret =
  /_(file|path|dir|sock|name|user|username|type|mode|method|provider|helper|header|prefix|host|domain|port|region|issuer|audience|algorithm|ttl|timeout|expiry|expires_in|length|enabled)$|(?<!webhook)_(url|uri|endpoint)$|(^|_)(public|publishable)_|^(old)?pwd$|^git_config_key_/;

const certainWord =
  /secret|token|pass|pwd|credential|(^|_)(auth|authorization|pw|pat|salt|pepper)$|(api|app|access|account|auth|client|license|private|master|encryption|signing)_?key/;

/** `PASSWORD_HASHER` names an algorithm, and `AUTH_TOKEN_KEY` the field that a token is kept in. */
const settingOfASecret =
  /_(hasher|encoder|strategy|backend|driver|broker|scheme|field|column|param|claim|table|class|policy|var|label|format|pattern|regex|store|storage|source|location|manager|scope|cookie|validity|lifetime|expiration|expire|age|second|minute|hour|day|size|limit|round|link|route|email)s?$|(token|password)_key$/;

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

/** Whether the name leaves no doubt. `DB_PASSWORD` holds a secret, but `SORT_KEY` may hold a column's name. */
export function isCertainSecretName(name: string): boolean {
  const words = inSnakeCase(name);
  return certainWord.test(words) && !settingOfASecret.test(words);
}
