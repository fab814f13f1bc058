// Decides which credential files are closed to a model. In the home folder's usual places all are. Elsewhere a file
// is closed for holding a secret, not for its name alone.

import { isUtf8 } from "node:buffer";
import { existsSync, readFileSync, realpathSync, type Stats, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename } from "node:path";
import { decodeText, isWithin } from "../support/files.ts";
import { once } from "../support/scoped.ts";
import { isTooRecent } from "../workspace/tree.ts";
import { realHome } from "../workspace/workspace.ts";
import { isCredentialFile, systemCredentials } from "./credential-files.ts";
import { homeCredentialLocations, isClosedIn } from "./home-credentials.ts";
import { wasMadeByRun } from "./own-work.ts";
import { isOpenedByRule, type PathUse } from "./path-rules.ts";
import type { PathPolicy } from "./policy.ts";
import { repository } from "./redaction/lazy-repository.ts";
import { hasShortPassword, secretsOfFile } from "./redaction/values.ts";

const maxFileBytes = 4 * 1024 * 1024;

/** A credential file's text. Undefined when it is not one that can be searched: binary, huge, a pipe or unreadable. */
export function credentialText(path: string): string | undefined {
  try {
    const stats = statSync(path);
    if (!stats.isFile() || stats.size > maxFileBytes) return undefined;
    const bytes = readFileSync(path);
    const text = decodeText(bytes);
    const isKeyStore = !isUtf8(bytes) && /\.(p8|p12|pfx|jks|keystore|kdbx|key|pem)$/i.test(path);
    return isKeyStore || text.includes("\0") ? undefined : text;
  } catch {
    return undefined;
  }
}

/** These hold one value and nothing else, in any form. */
const keyFile = /(\.(pem|key|p8|ppk|vault-token)|[\\/]id_\w+)$/i;
const publicKey = /-----BEGIN [A-Z\d ]*(CERTIFICATE|PUBLIC KEY|CRL|PARAMETERS)|^(ssh|ecdsa)-\S+ AAAA/;

/** What cannot be searched is taken to hold a secret. */
function holdsSecret(path: string): boolean {
  const text = credentialText(path);
  if (text === undefined) return true;
  if (keyFile.test(path) && text.trim() !== "" && !publicKey.test(text)) return true;
  return text.includes("PRIVATE KEY-----") || secretsOfFile(path, text).length > 0 || hasShortPassword(text);
}

export function isFileWithSecret(path: string): boolean {
  return isCredentialFile(path) && statIfReachable(path)?.isFile() === true && holdsSecret(path);
}

/** These are committed only by mistake. Any other committed file, such as a test's key, is shared on purpose. */
const neverShared = /^(\.env(\.prod\w*)?(\.\w+)?\.local|\.env(\.prod\w*)?|id_\w+)$/i;

export const isNeverShared = (path: string): boolean => neverShared.test(basename(path));

const verdicts = new Map<string, { ctimeMs: number; isPrivate: boolean }>();

function holdsPrivateSecret({ workspace }: PathPolicy, path: string, stats: Stats): boolean {
  const known = verdicts.get(path);
  if (known?.ctimeMs === stats.ctimeMs) return known.isPrivate;
  const isShared = () =>
    isWithin(workspace.root, path) && !isNeverShared(path) && repository().isCommitted(workspace, path);
  const isPrivate = holdsSecret(path) && !isShared();
  if (!isTooRecent(stats)) verdicts.set(path, { ctimeMs: stats.ctimeMs, isPrivate });
  return isPrivate;
}

/** Each location as it is written, and where it really is. */
const homeLocations = once(() =>
  homeCredentialLocations().flatMap((location) => [
    ...new Set([location, existsSync(location) ? realpathSync(location) : location.replace(homedir(), realHome())]),
  ]),
);

/** The place in the home folder that a path lies in. One that holds the project counts as the project. */
function homeLocationOf({ workspace: { root } }: PathPolicy, path: string): string | undefined {
  if (isWithin(root, path) && !isWithin(root, realHome())) return undefined;
  return homeLocations().find((location) => path === location || path.startsWith(`${location}/`));
}

function statIfReachable(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

function isCredential(policy: PathPolicy, path: string): boolean {
  if (systemCredentials.test(path)) return true;
  const location = homeLocationOf(policy, path);
  if (location) return isClosedIn(location, path);
  if (!isCredentialFile(path)) return false;
  // A Python environment is often a folder called `.env`.
  const stats = statIfReachable(path);
  if (!stats || stats.isDirectory()) return false;
  return !wasMadeByRun(policy, stats) && holdsPrivateSecret(policy, path, stats);
}

/** Whether an absolute path is a credential file, or a folder of them, that no allow rule opens for this use. */
export function isClosedCredential(policy: PathPolicy, path: string, use: PathUse = "read"): boolean {
  return isCredential(policy, path) && !isOpenedByRule(policy, path, use);
}
