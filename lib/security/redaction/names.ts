const secretWord =
  /(^|_)(key|pass|pwd|pw|pat|auth|authorization|dsn|salt|pepper|cookie|bearer|jwt|webhook|signature)s?(_|\d|$)|secret|token(?!s|iz)|passw(or)?d|passphrase|credential|(api|access|private|master|license)key/;

/** `TOKEN_URL` and `KEY_FILE` say where a secret is or how it is used, and `PUBLIC_KEY` is none. */
const aboutASecret =
  /_(file|path|dir|sock|name|user|username|type|mode|method|provider|helper|header|prefix|host|domain|port|region|issuer|audience|algorithm|ttl|timeout|expiry|expires_in|length|enabled)$|(?<!webhook)_(url|uri|endpoint)$|(^|_)(public|publishable)_|^(old)?pwd$|^git_config_key_/;

/** Whether a variable or a field, such as `GITHUB_TOKEN` or `clientSecret`, is named as secrets are. */
export function isSecretName(name: string): boolean {
  const words = name
    .replace(/([a-z])([A-Z])/g, "$1_$2")
    .replace(/[-.]/g, "_")
    .toLowerCase();
  return secretWord.test(words) && !aboutASecret.test(words);
}

/** Whether the name leaves no doubt. `DB_PASSWORD` holds a secret, but `SORT_KEY` may hold a column's name. */
export function isCertainSecretName(name: string): boolean {
  return /secret|token|pass|pwd|credential|(api|access|private|master|encryption|signing)[_-]?key/i.test(name);
}
