// Works out what "don't ask again" would cover: the start of a command, the file tools, a folder or a site.

import { basename, dirname } from "node:path";
import type { Action, Context } from "../runtime/context.ts";
import { hasAccess } from "../runtime/context.ts";
import type { Grant } from "../runtime/grants.ts";
import type { Access } from "../security/access.ts";
import { displayPath } from "../workspace/workspace.ts";

export interface ApprovalScope extends Omit<Grant, "lasts"> {
  /** Completes "don't ask again for …". */
  description: string;
}

/** Nobody would read a longer list of grants before agreeing to it. */
const mostScopes = 4;

const setOf = (words: string): Set<string> => new Set(words.split(" "));

/** Their first argument is a file or a script and names no kind of work, so each later one can do anything. */
const takeNoSubcommand = setOf(
  "rm rmdir mv cp ln chmod chown dd tee touch mkdir truncate install shred sed awk find xargs tar rsync curl wget " +
    "kill pkill eval exec env sudo source . export cat head tail grep rg ls echo printf > >>",
);
const interpreters = /^((ba|z|da|fi)?sh|python[\d.]*|node|bun|deno|ruby|perl|php)$/;
/** These do one kind of work, whatever follows. */
const singlePurpose = setOf("pytest jest vitest mocha rspec phpunit ctest tsc mypy pyright eslint prettier black");
/** After one of these comes the name of what is really run. */
const launchers = setOf("npx bunx uvx");
const launchingWords = setOf("run exec x dlx task -m");

const isBareName = (word = ""): boolean => /^[\w./][\w./:@+-]*$/.test(word);

/** The leading words that name a kind of work, such as `make test`. `undefined` when only the whole command does. */
function commandStart([program = "", ...args]: string[]): string[] | undefined {
  const name = basename(program);
  if (!isBareName(program) || takeNoSubcommand.has(name)) return undefined;
  if (singlePurpose.has(name)) return [program];
  const [first = ""] = args;
  if (!launchers.has(name) && !launchingWords.has(first)) return isBareName(first) ? [program, first] : undefined;

  const launcher = launchers.has(name) ? [program] : [program, first];
  const launched = args.slice(launcher.length - 1);
  const [target = ""] = launched;
  const runsAnything = interpreters.test(basename(target)) || takeNoSubcommand.has(basename(target));
  const start = runsAnything || !isBareName(target) ? commandStart(launched) : [target];
  return start && [...launcher, ...start];
}

export function commandScope(command: string): ApprovalScope | undefined {
  const start = commandStart(command.split(" "))?.join(" ");
  if (start) return { rule: `bash(${start} *)`, label: start, description: `commands that start with \`${start}\`` };
  // In a rule, a star would match anything.
  if (/[*\n]/.test(command) || command.length > 120) return undefined;
  return { rule: `bash(${command})`, label: command, description: `exactly \`${command}\`` };
}

function accessScope(access: Access, tool: string, { workspace }: Context): ApprovalScope | undefined {
  const named = (rule: string, label: string): ApprovalScope => ({ rule, label, description: label });
  if (access.kind === "write") return named("edit", "file edits");
  if (access.kind === "read") {
    const folder = access.recursive ? access.path : dirname(access.path);
    const isTooWide = folder.includes("*") || dirname(folder) === folder;
    return isTooWide ? undefined : named(`read(${folder}/*)`, `reads in ${displayPath(workspace, folder)}`);
  }
  if (access.kind !== "fetch") return named(tool, tool);
  const url = URL.parse(access.url);
  return url?.host ? named(`${tool}(${url.origin}/*)`, `pages of ${url.host}`) : named(tool, tool);
}

/** The grants under which this action would not have been asked about. Empty when no narrow ones would do. */
export function scopesOf(action: Action, context: Context): ApprovalScope[] {
  const { access, questions, tool = action.name } = action;
  const writes = access.filter(({ kind }) => kind === "write");
  const scopes = hasAccess(action, "shell")
    ? questions.flatMap(({ commands }) => commands?.map(commandScope) ?? [undefined])
    : (writes.length > 0 ? writes : access).map((each) => accessScope(each, tool, context));
  if (!scopes.every((scope) => scope !== undefined)) return [];
  const distinct = [...new Map(scopes.map((scope) => [scope.rule, scope])).values()];
  return distinct.length <= mostScopes ? distinct : [];
}
