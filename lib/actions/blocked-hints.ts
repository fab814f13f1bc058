// A program reports what the kernel refused it as a bare permission error, or not at all. This says what it was.

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname } from "node:path";
import type { Context } from "../runtime/context.ts";
import type { Blocked } from "../security/kernel-guard.ts";
import { isUnder } from "../support/files.ts";
import { someOf } from "../support/text.ts";
import { displayPath } from "../workspace/workspace.ts";

interface Evidence {
  blocked: Blocked[];
  output: string;
  failed: boolean;
  isConfined: boolean;
  /** The credentials that it could not read. */
  closed: string[];
}

const fromHome = (path: string): string => (isUnder(homedir(), path) ? `~${path.slice(homedir().length)}` : path);

function nearestFolder(path: string): string {
  const folder = dirname(path);
  return existsSync(folder) ? folder : nearestFolder(folder);
}

function ruleToRead(path: string, closed: string[]): string {
  const location = closed.find((each) => isUnder(each, path)) ?? path;
  return `read(${fromHome(location)}${existsSync(`${location}/.`) ? "/*" : ""})`;
}

export const howToAsk = "If it must, give the same line again, and the user is asked.";

function hintFor({ workspace }: Context, rule: Blocked["rule"], subjects: string[], closed: string[]): string {
  const [first = ""] = subjects;
  const named = someOf(
    subjects.map((subject) =>
      rule === "network"
        ? subject
        : isUnder(workspace.root, subject)
          ? displayPath(workspace, subject)
          : fromHome(subject),
    ),
    3,
  );
  switch (rule) {
    case "outside":
      return (
        `This command was confined, and could not write ${named}. It can write only in the project, temporary folders and package caches. ` +
        `The user can pass --add-dir ${fromHome(nearestFolder(first))}, or --no-isolation.`
      );
    case "credential": {
      if (isUnder(workspace.home, first))
        return `This command was confined, and could not open ${named}, which is cadet's own.`;
      const others = subjects.filter((path) => !isUnder(workspace.home, path));
      const flags = new Set(others.map((path) => `--allow '${ruleToRead(path, closed)}'`));
      const holds = subjects.length > 1 ? "hold" : "holds";
      return `This command was confined, and could not open ${named}, which ${holds} credentials. The user can pass ${[...flags].join(" ")}.`;
    }
    case "hook":
      return `This command was confined, and could not write ${named}: a git hook would later run unconfined. The user can pass --no-isolation.`;
    case "setup":
      return `This command could not change ${named}, which is part of cadet's setup. The user can pass --full-access.`;
    case "denied":
      return `This command could not change ${named}, which a rule in security.deny names.`;
    case "check":
      return `This command could not change ${named}, which the check runs. The user can pass --allow 'edit(${displayPath(workspace, first)})'.`;
    case "network":
      return `This command could not reach ${named}: --no-network leaves only loopback.`;
    case "reader":
      return `This command ran unasked as one that only reads, and could not write ${named}. ${howToAsk}`;
    case "elsewhere":
      return `This command ran unasked, and could not read ${named} outside the project. ${howToAsk}`;
  }
}

const complains = (output: string): boolean =>
  /permission denied|operation not permitted|read-only file system|EACCES|EPERM/i.test(output);

/**
 * cargo notes here when it last used each download, and carries on if it cannot. Making the file writable would not
 * help, since SQLite needs a journal beside it, in a folder that also holds cargo's programs.
 */
const cargoUsageRecord = /\/\.global-cache(-journal)?$/;

export function explainBlocks(
  context: Context,
  { blocked, output, failed, isConfined, closed }: Evidence,
): string | undefined {
  const hasComplaint = complains(output);
  // Programs try things that they can do without: Python writes its bytecode, and `ps` reads each environment.
  const relevant = blocked.filter(({ rule, subject }) => {
    if (subject.startsWith("/proc/")) return output.includes("environ");
    if (cargoUsageRecord.test(subject)) return false;
    const isOptional = rule === "outside" || rule === "reader" || subject.endsWith("/.netrc");
    const mayHaveFailed = failed || (rule === "reader" && output === "");
    return !isOptional || hasComplaint || (mayHaveFailed && !subject.includes("__pycache__"));
  });
  // Landlock refuses a read without telling cadet, but the program's message names the file.
  const unread = hasComplaint ? closed.filter((path) => output.includes(path) || output.includes(fromHome(path))) : [];
  const all = relevant.some(({ rule }) => rule === "credential")
    ? relevant
    : [...relevant, ...unread.map((subject): Blocked => ({ rule: "credential", subject }))];
  const hints = [...Map.groupBy(all, ({ rule }) => rule)].map(([rule, group]) =>
    hintFor(
      context,
      rule,
      group.map(({ subject }) => subject),
      closed,
    ),
  );
  if (hints.length > 0 || !hasComplaint || !isConfined) return hints.join("\n") || undefined;
  return (
    "This command was confined: it can write only in the project, temporary folders and package caches, cannot read the " +
    "home folder's credentials, and can signal only what cadet started. The user can pass --add-dir or --no-isolation."
  );
}
