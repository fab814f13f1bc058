// The reasons for which a screened line is refused, whoever would approve it.

import { existsSync, statSync } from "node:fs";
import { isAbsolute, join, relative } from "node:path";
import { formatCount } from "../support/text.ts";
import { filesUnder } from "../workspace/tree.ts";
import { isClosedCredential } from "./closed-files.ts";
import { isCredentialFile } from "./credential-files.ts";
import { deniesPath, isOpenedByRule } from "./path-rules.ts";
import { type AccessPolicy, checkScriptRefusal, denial, type PathPolicy } from "./policy.ts";
import { readRefusal } from "./protected-paths.ts";
import {
  additionRestriction,
  credentialReason,
  readRestriction,
  removalRestriction,
  unlessFullAccess,
  writeRestriction,
} from "./restrictions.ts";
import { parseRule } from "./rules.ts";
import { pathsUsed, type Screening, type TouchedPath } from "./shell/screen.ts";

/** Linux passes no longer argument to a program, so bash could not be given more. */
const maxLineBytes = 131_071;

const sandboxPrograms = "echo pwd cd ls dir cat type grep find git mvn npm yarn python java javac node".split(" ");

/** Why bash could not be given this line at all. */
export function textRefusal(line: string): string | undefined {
  if (line.includes("\0")) return "A shell line cannot contain a NUL character.";
  if (Buffer.byteLength(line) <= maxLineBytes) return undefined;
  return `The line is longer than ${formatCount(maxLineBytes)} bytes. Put it in a script file.`;
}

/** Under `--full-access` the screen looks only for denied commands and forced pushes. */
function limitRefusal(policy: AccessPolicy, line: string, { pastLimit }: Screening): string | undefined {
  const hasNothingToFind = policy.fullAccess && policy.settings["security.deny"].length === 0 && !line.includes("push");
  return pastLimit && !hasNothingToFind ? `${pastLimit} Put it in a script file.` : undefined;
}

/** A file that cannot be looked into, such as `$DIR/.env` or `HEAD~1:.env`, is as open as the project's file of that name. */
function restrictionByName(policy: PathPolicy, { use, written }: TouchedPath): string | undefined {
  if (use === "name" || use === "add" || !isCredentialFile(`/${written}`)) return undefined;
  const inProject = join(policy.workspace.root, written);
  const isOpen =
    isOpenedByRule(policy, inProject) ||
    (!isAbsolute(written) && existsSync(inProject) && !isClosedCredential(policy, inProject));
  return isOpen ? undefined : unlessFullAccess(policy, credentialReason(written, `read(${written})`));
}

function restrictionOf(policy: PathPolicy, touched: TouchedPath): string | undefined {
  const { use, path, written } = touched;
  if (path === undefined) return restrictionByName(policy, touched);
  switch (use) {
    case "name":
      return undefined;
    case "load":
      return unlessFullAccess(policy, readRefusal(policy.workspace, path));
    case "add":
      return additionRestriction(policy, path);
    case "write":
      return writeRestriction(policy, path);
    case "remove":
      return removalRestriction(policy, path);
    default: {
      // A link called `.env` is a credential file, whatever its target is called.
      const isNamedLink = join(written) !== path && isCredentialFile(join(written));
      return readRestriction(policy, path) ?? (isNamedLink ? readRestriction(policy, join(written)) : undefined);
    }
  }
}

/** Why only `--full-access` would let this line run: a dangerous program, a protected path or a credential file. */
export function restrictionOfLine(policy: PathPolicy, { dangerous, paths }: Screening): string | undefined {
  if (policy.fullAccess) return undefined;
  if (dangerous) return unlessFullAccess(policy, dangerous);
  for (const touched of paths) {
    const restriction = restrictionOf(policy, touched);
    if (restriction) return restriction;
  }
  return undefined;
}

function remoteRefusal(policy: AccessPolicy, { commands }: Screening): string | undefined {
  const remote = commands.find(({ effect }) => effect === "remote");
  if (!remote || policy.settings["security.allowRemoteExecution"]) return undefined;
  return unlessFullAccess(policy, `${remote.text} acts on another machine, and security.allowRemoteExecution is off.`);
}

function sandboxModeRefusal({ settings }: AccessPolicy, { commands, unreadable }: Screening): string | undefined {
  if (!settings["security.sandboxMode"]) return undefined;
  const listed = settings["security.allowedCommands"];
  const allowed = listed.length > 0 ? listed : sandboxPrograms;
  const other = commands.find(({ program, redirectsTo }) => !redirectsTo && !allowed.includes(program))?.program;
  const problem = other ? `Sandbox mode does not allow ${other}.` : unreadable;
  return problem && `${problem} security.allowedCommands allows: ${allowed.join(" ")}.`;
}

export const hasReadRule = (rules: string[]): boolean => rules.some((rule) => parseRule(rule).tool === "read");

/** A search through a folder would print the files in it that a rule closes. */
function searchRefusal(policy: AccessPolicy, folder: string): string | undefined {
  if (!hasReadRule(policy.settings["security.deny"])) return undefined;
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return undefined;
  for (const file of filesUnder(folder)) {
    const refusal = deniesPath(policy, "read", file);
    if (refusal)
      return `${refusal} Search a folder that does not hold ${relative(folder, file)}, or use the grep tool.`;
  }
  return undefined;
}

function ruleRefusal(policy: AccessPolicy, line: string, screening: Screening): string | undefined {
  if (policy.settings["security.deny"].length === 0) return undefined;
  return [
    denial(policy, ["bash"], [line.trim(), ...screening.commands.flatMap(({ text, gist }) => [text, gist])]),
    ...pathsUsed(screening, "name", "read", "search", "load", "mention").map((path) =>
      deniesPath(policy, "read", path),
    ),
    ...pathsUsed(screening, "write", "add", "remove").map((path) => deniesPath(policy, "write", path)),
    ...pathsUsed(screening, "search").map((folder) => searchRefusal(policy, folder)),
  ].find(Boolean);
}

/** `chmod +x` on a script of the check changes nothing that it tests. */
function checkRefusal(policy: AccessPolicy, screening: Screening): string | undefined {
  if (!policy.checkScripts?.length || screening.commands.some(({ program }) => program === "chmod")) return undefined;
  return pathsUsed(screening, "write", "remove")
    .map((path) => checkScriptRefusal(policy, path))
    .find(Boolean);
}

/** Rules come first, so that a refusal never offers a flag that would not lift it. */
export function lineRefusal(policy: AccessPolicy, line: string, screening: Screening): string | undefined {
  return (
    limitRefusal(policy, line, screening) ??
    ruleRefusal(policy, line, screening) ??
    checkRefusal(policy, screening) ??
    sandboxModeRefusal(policy, screening) ??
    restrictionOfLine(policy, screening) ??
    remoteRefusal(policy, screening)
  );
}
