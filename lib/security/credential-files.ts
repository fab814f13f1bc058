import { sep } from "node:path";

/** A name matches in any folder. A pattern with a slash matches the end of a path. */
const patterns = [
  ...[".env", ".env.*", "*.env", ".env-*", ".env_*", ".envrc", ".dev.vars", ".flaskenv", ".secrets"],
  ...["*.pem", "*.key", "*.p8", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore", "*.kdbx"],
  ...["id_rsa", "id_dsa", "id_ecdsa", "id_ecdsa_sk", "id_ed25519", "id_ed25519_sk"],
  ...[".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".my.cnf", ".htpasswd", ".git-credentials", ".vault-token"],
  ...["credentials.json", ".credentials.json", "credentials.toml", "credentials.yml", "credentials.yaml"],
  ...["secrets.json", "secrets.toml", "secrets.yml", "secrets.yaml", "token.json", "*.tfstate", "*.tfstate.backup"],
  ...["client_secret*.json", "service-account*.json", "service_account*.json", "*_credentials.json", "kubeconfig"],
  ...[".ssh/**", ".gnupg/**", ".aws/credentials", ".aws/sso/**", ".azure/*token*", ".config/gcloud/**"],
  ...[".kube/config", ".docker/config.json", ".config/gh/hosts.yml", ".gem/credentials", ".codex/auth.json"],
];

/** Endings that mark a template or a public key, which people share on purpose. */
const sharedEndings = ["example", "sample", "template", "dist", "defaults", "schema", "pub", "md", "ts", "js"];
const sharedName = new RegExp(`[._-](${sharedEndings.join("|")})$|(^|[/._-])(example|sample|template)\\.env$`, "i");

const systemFiles = /^(\/private)?\/etc\/(g?shadow-?|sudoers|master\.passwd)$|^\/proc\/.*\/(environ|mem)$/;

function toExpression(pattern: string): string {
  return pattern.replace(/\*\*|[*.]/g, (token) => ({ "**": ".*", "*": "[^/]*" })[token] ?? "\\.");
}

const anyOf = (list: string[]) => list.map(toExpression).join("|");
const credentialName = new RegExp(`^(${anyOf(patterns.filter((pattern) => !pattern.includes("/")))})$`, "i");
const credentialPath = new RegExp(`/(${anyOf(patterns.filter((pattern) => pattern.includes("/")))})$`, "i");

/** Whether a real, absolute path holds credentials, which are closed to a model. */
export function isCredentialFile(path: string): boolean {
  const portable = sep === "/" ? path : path.replaceAll(sep, "/");
  const name = portable.slice(portable.lastIndexOf("/") + 1);
  // Whole trees are put through this, and few paths lead through a hidden folder.
  const byPath = (portable.includes("/.") && credentialPath.test(portable)) || systemFiles.test(portable);
  return (byPath || credentialName.test(name)) && !sharedName.test(name);
}
