// The names under which credentials are kept. Such a file is searched for secrets, and closed only if it holds one.

import { sep } from "node:path";

/** A name matches in any folder. A pattern with a slash matches the end of a path. */
const patterns = [
  ...[".env", ".env.*", "*.env", ".env-*", ".env_*", ".envrc", ".dev.vars", ".flaskenv", ".secrets"],
  ...["*.pem", "*.key", "*.p8", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore", "*.kdbx"],
  ...["id_rsa", "id_dsa", "id_ecdsa", "id_ecdsa_sk", "id_ed25519", "id_ed25519_sk"],
  ...[".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".my.cnf", ".htpasswd", ".git-credentials", ".vault-token"],
  ...["credentials.json", ".credentials.json", "credentials.toml", "credentials.yml", "credentials.yaml"],
  ...["json", "toml", "yml", "yaml"].flatMap((type) => [`secrets.${type}`, `secrets.*.${type}`, `*.secrets.${type}`]),
  ...["token.json", "*.tfstate", "*.tfstate.backup"],
  ...["client_secret*.json", "service-account*.json", "service_account*.json", "*_credentials.json", "kubeconfig"],
  ...[".ssh/**", ".gnupg/**", ".aws/credentials", ".aws/sso/**", ".azure/*token*", ".config/gcloud/**"],
  ...[".kube/config", ".docker/config.json", ".config/gh/hosts.yml", ".gem/credentials", ".codex/auth.json"],
];

/** Endings that mark a template or a public key, which people share on purpose. */
const sharedEndings = ["example", "sample", "template", "dist", "defaults", "schema", "pub", "md", "ts", "js"];
const sharedName = new RegExp(
  `[._-](${sharedEndings.join("|")})$|(^|[/._-])(example|sample|template|schema)\\.(env|json|toml|ya?ml|txt)$`,
  "i",
);

/** Files that hold one value: `api_key.txt`, `.token`, and what Docker keeps in a folder called `secrets`. */
const valueName = "([\\w-]*[_-])?(password|passwd|secret|token|(api|access|secret|license)[_-]?key)";
const valueFile = new RegExp(`^(\\.${valueName}|${valueName}\\.txt)$`, "i");
const inSecretsFolder = /\/\.?secrets\/([a-z][\w-]*\.txt|[\w-]*(password|secret|token|key))$/;
/** `reset_password.txt` is the text of an email. */
const emailText = /(reset|forgot|change|confirm)[\w-]*\.txt$|\/templates\//i;

function holdsOneValue(path: string, name: string): boolean {
  return (valueFile.test(name) || (path.includes("secrets/") && inSecretsFolder.test(path))) && !emailText.test(path);
}

/** A workflow called `secrets.yml` only refers to them. */
const workflow = /\/\.(github|gitea|forgejo)\/workflows\/[^/]+\.ya?ml$/;

export const systemCredentials = /^(\/private)?\/etc\/(g?shadow-?|sudoers|master\.passwd)$|^\/proc\/.*\/(environ|mem)$/;

function toExpression(pattern: string): string {
  return pattern.replace(/\*\*|[*.]/g, (token) => ({ "**": ".*", "*": "[^/]*" })[token] ?? "\\.");
}

const credentialNamePatterns = patterns.filter((pattern) => !pattern.includes("/"));

const anyOf = (list: string[]) => list.map(toExpression).join("|");
const credentialName = new RegExp(`^(${anyOf(credentialNamePatterns)})$`, "i");
const credentialPath = new RegExp(`/(${anyOf(patterns.filter((pattern) => pattern.includes("/")))})$`, "i");

/** Whether an absolute path is named as credential files are. `holdsSecret` also looks at what it holds. */
export function isCredentialFile(path: string): boolean {
  const portable = sep === "/" ? path : path.replaceAll(sep, "/");
  const name = portable.slice(portable.lastIndexOf("/") + 1);
  // Whole trees are put through this, and few paths lead through a hidden folder.
  const byPath = (portable.includes("/.") && credentialPath.test(portable)) || systemCredentials.test(portable);
  const isNamed = byPath || credentialName.test(name) || holdsOneValue(portable, name);
  return isNamed && !sharedName.test(name) && !workflow.test(portable);
}
