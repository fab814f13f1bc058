// Where tools keep credentials in the home folder. This one list closes them to the file tools, to the shell screen
// and, through the kernel, to confined commands.

import { homedir } from "node:os";
import { basename, isAbsolute, join, sep } from "node:path";
import { once } from "../support/scoped.ts";

const under = (folder: string, names: string[]): string[] => names.map((name) => `${folder}/${name}`);

const keys = [".ssh", ...under(".gnupg", ["private-keys-v1.d", "secring.gpg", "openpgp-revocs.d"])];

const passwordStores = [
  ...[".password-store", ".local/share/keyrings", ".local/share/kwalletd", "Library/Keychains", ".pki/nssdb"],
  ...[".config/op", ".config/sops/age", ".vault-token", ".env", ".netrc", ".pgpass", ".my.cnf", ".mylogin.cnf"],
];

const clouds = [
  ...[".aws", ".azure", ".config/gcloud", ".boto", ".s3cfg", ".oci", ".aliyun", ".config/doctl", ".config/hcloud"],
  ...[".config/rclone", ".fly/config.yml", ".config/netlify", ".local/share/com.vercel.cli", ".databrickscfg"],
  ...[".wrangler/config", ".config/.wrangler/config", ".cloudflared", ".config/configstore/firebase-tools.json"],
  ...[".terraform.d/credentials.tfrc.json", ".pulumi/credentials.json", ".config/stripe"],
];

const clustersAndContainers = [
  ...[".kube", ".config/helm/registry", ".config/argocd", ".talos", ".docker/config.json"],
  ".config/containers/auth.json",
];

/** Logins that only publish. What a build needs to download, such as `.npmrc`, stays readable and is redacted. */
const forgesAndRegistries = [
  ...[".git-credentials", ".config/git/credentials", ".config/gh/hosts.yml", ".config/hub", ".config/glab-cli"],
  ...[".config/tea", ".pypirc", ".gem/credentials", ".local/share/gem/credentials"],
];

const histories = [
  ...[".bash_history", ".zsh_history", ".zhistory", ".histfile", ".sh_history", ".ash_history", ".history"],
  ...[".bash_sessions", ".zsh_sessions", ".local/share/fish/fish_history", ".local/share/atuin"],
  ...[".local/share/powershell/PSReadLine", ".python_history", ".node_repl_history", ".irb_history"],
  ...[".psql_history", ".mysql_history", ".sqlite_history", ".rediscli_history"],
];

const browsers = [
  ...[".mozilla", ".librewolf", ".thunderbird", "snap/firefox", "snap/chromium", "Library/Safari", "Library/Cookies"],
  ...under(".config", ["google-chrome", "google-chrome-beta", "chromium", "BraveSoftware", "microsoft-edge"]),
  ...under(".config", ["vivaldi", "opera", "mozilla"]),
  ...under(".var/app", ["org.mozilla.firefox", "com.google.Chrome", "org.chromium.Chromium", "com.brave.Browser"]),
  ...under("Library/Application Support", ["Google/Chrome", "Chromium", "Firefox", "BraveSoftware", "Microsoft Edge"]),
];

const otherAgents = [
  ...[".claude/.credentials.json", ".claude.json", ".codex/auth.json", ".local/share/opencode/auth.json"],
  ...[".local/share/opencode/mcp-auth.json", ".pi/agent/auth.json", ".gemini/oauth_creds.json", ".gemini/.env"],
  ...[".qwen/oauth_creds.json", ".config/github-copilot", ".copilot/config.json", ".config/cursor/auth.json"],
  ...[".config/goose/secrets.yaml", ".local/share/amp/secrets.json", ".aider/oauth-keys.env", ".mcp-auth"],
];

const usualPaths = [
  ...keys,
  ...passwordStores,
  ...clouds,
  ...clustersAndContainers,
  ...forgesAndRegistries,
  ...histories,
  ...browsers,
  ...otherAgents,
];

/** Variables that move one of the usual paths, or the folder that holds it. */
const movedBy: Record<string, string> = {
  XDG_CONFIG_HOME: ".config",
  XDG_DATA_HOME: ".local/share",
  GNUPGHOME: ".gnupg",
  AWS_SHARED_CREDENTIALS_FILE: ".aws",
  AZURE_CONFIG_DIR: ".azure",
  CLOUDSDK_CONFIG: ".config/gcloud",
  DOCKER_CONFIG: ".docker",
  GH_CONFIG_DIR: ".config/gh",
  HISTFILE: ".bash_history",
  CLAUDE_CONFIG_DIR: ".claude",
  CODEX_HOME: ".codex",
};

function movedPaths(): string[] {
  return Object.entries(movedBy).flatMap(([variable, usual]) => {
    const chosen = process.env[variable];
    if (!chosen || !isAbsolute(chosen) || chosen.startsWith("/dev/")) return [];
    const moved = usualPaths.filter((path) => `${path}/`.startsWith(`${usual}/`));
    return moved.map((path) => join(chosen, path.slice(usual.length)));
  });
}

/** The absolute paths of the files and folders that hold credentials. They may not exist, and may be links. */
export const homeCredentialLocations = once((): string[] => [
  ...new Set([...usualPaths.map((path) => join(homedir(), path)), ...movedPaths()]),
]);

/** What ssh needs from `.ssh`, none of it secret: settings, host keys, public keys and the agent's socket. */
const publicSshName = /^(config|known_hosts|authorized_keys|allowed_signers|agent)([._-].*|\d)?$|\.(pub|conf|sock)$/;

/** Whether this entry of a location's folder stays readable. */
export function staysReadable(location: string, entry: string): boolean {
  return basename(location) === ".ssh" && publicSshName.test(entry);
}

/** Whether an absolute path lies in a location, and is not one of its readable entries. */
export function isClosedIn(location: string, path: string): boolean {
  if (path === location) return true;
  if (!path.startsWith(location + sep)) return false;
  const [entry = ""] = path.slice(location.length + 1).split(sep);
  return !staysReadable(location, entry);
}
