import { lstatSync } from "node:fs";
import { dirname, join } from "node:path";
import { type } from "arktype";
import { defineCommand } from "../../lib/commands/command.ts";
import { listRuns } from "../../lib/harness/record/store.ts";
import type { PruneRule, Pruning } from "../../lib/session/prune.ts";
import { planPruning, prune } from "../../lib/session/prune.ts";
import { findSession } from "../../lib/session/session.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { namesInFolder } from "../../lib/support/files.ts";
import { formatBytes, plural } from "../../lib/support/text.ts";
import { parseDuration } from "../../lib/support/time.ts";
import type { Workspace } from "../../lib/workspace/workspace.ts";
import { mainCheckout } from "../../lib/workspace/workspace.ts";

const input = type({
  "ids?": "(string > 0)[]",
  "olderThan?": "string",
  "keep?": "number.integer >= 0",
  "all?": "boolean",
  "allProjects?": "boolean",
  "dryRun?": "boolean",
  "force?": "boolean",
});

type PruneInput = typeof input.infer;
type Planned = PruneInput & { plans: { workspace: Workspace; pruning: Pruning }[] };

function ruleOf({ ids, olderThan, keep, all }: PruneInput, workspace: Workspace): PruneRule {
  if ([ids, all, olderThan ?? keep].filter((given) => given !== undefined).length > 1)
    throw new CadetError("Give sessions' ids, or --all, or --older-than and --keep, but only one of the three.");
  if (ids) return { ids: ids.map((id) => findSession(workspace, id)) };
  // A bare number would be seconds, and so nearly everything.
  if (/^\s*[\d.]*[1-9][\d.]*\s*$/.test(olderThan ?? ""))
    throw new CadetError(`--older-than needs a unit, as in ${olderThan}d for days.`);
  const age = olderThan ?? (all || keep !== undefined ? "0" : "30d");
  return { before: Date.now() - parseDuration(age), keep: keep ?? 0 };
}

/** The state of the other projects. Their folders may be gone, so records inside those are not looked for. */
function otherProjects(workspace: Workspace): Workspace[] {
  const projects = dirname(workspace.stateDir);
  const folders = namesInFolder(projects).map((name) => join(projects, name));
  return folders
    .filter((stateDir) => stateDir !== workspace.stateDir && lstatSync(stateDir).isDirectory())
    .map((stateDir) => ({ ...workspace, root: stateDir, stateDir, artifactsDir: join(stateDir, "artifacts") }));
}

function summary({ plans }: Planned) {
  const all = <Key extends "sessions" | "leftovers" | "inUse">(key: Key) =>
    plans.flatMap(({ pruning }) => pruning[key]);
  const bytes = plans.reduce((sum, { pruning }) => sum + pruning.bytes, 0);
  const data = { sessions: all("sessions"), files: all("leftovers"), inUse: all("inUse"), bytes };
  const what = `${plural(data.sessions.length, "session")} and ${plural(data.files.length, "saved file or record", "saved files and records")} (${formatBytes(bytes)})`;
  return { data, what, isEmpty: data.sessions.length + data.files.length === 0 };
}

export const pruneVerb = defineCommand({
  input,
  args: {
    ids: { help: "The sessions. Without any, those not used for 30 days", positional: "rest" },
    olderThan: { help: "Those not used for this long, such as 7d" },
    keep: { help: "All but this many of the latest" },
    all: { help: "All of this project's" },
    allProjects: { help: "In every project, not only this one" },
    dryRun: { help: "Only list what would be removed", alias: "n" },
    force: { help: "Do not ask first", alias: "f" },
  },
  about: "Remove sessions for good, with their saved input, archives and run records",
  async prepare(given, context): Promise<Planned> {
    const workspace = mainCheckout(context.workspace);
    const rule = ruleOf(given, workspace);
    const plans = [workspace, ...(given.allProjects ? otherProjects(workspace) : [])].map((each) => ({
      workspace: each,
      pruning: planPruning(
        each,
        rule,
        listRuns(each).map(({ path }) => path),
      ),
    }));
    const { sessions, inUse } = summary({ plans }).data;
    const missed = "ids" in rule && rule.ids.find((id) => !sessions.includes(id));
    if (missed && inUse.includes(missed)) throw new CadetError(`Session ${missed} is open in a cadet. End that first.`);
    if (missed) throw new CadetError(`Session ${missed} is another project's. Run cadet there, or add --all-projects.`);
    return { ...given, plans };
  },
  access(given) {
    const { what, isEmpty } = summary(given as Planned);
    if (given.dryRun || isEmpty) return [{ kind: "setup" }];
    return [{ kind: "consent", question: `Remove ${what} for good?`, forced: given.force, changesFiles: true }];
  },
  async run(given) {
    const { data, what, isEmpty } = summary(given as Planned);
    const note =
      data.inUse.length > 0 ? `Left alone, because a cadet has it open: ${data.inUse.join(", ")}.` : undefined;
    if (isEmpty) return { text: "There is nothing to remove.", note, data };
    if (given.dryRun)
      return { text: [`Would remove ${what}:`, ...data.sessions, ...data.files].join("\n"), note, data };
    for (const { workspace, pruning } of (given as Planned).plans) prune(workspace, pruning);
    return { text: `Removed ${what}.`, note, data };
  },
});
