import { join } from "node:path";
import { type } from "arktype";
import { writePlanned } from "../../lib/actions/files.ts";
import { isMerged, pendingWork, uncommittedIn } from "../../lib/actions/worktree.ts";
import { defineCommand, defineVerbs } from "../../lib/commands/command.ts";
import type { Context } from "../../lib/runtime/context.ts";
import { withNote } from "../../lib/runtime/result.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { didYouMean } from "../../lib/support/suggest.ts";
import { columns, headline, someOf } from "../../lib/support/text.ts";
import { formatAge } from "../../lib/support/time.ts";
import { changesOf, mergeInto, type Overlay } from "../../lib/workspace/git/merge.ts";
import { commitId, requireRepository } from "../../lib/workspace/git/repository.ts";
import {
  isInUse,
  listWorktrees,
  removeWorktree,
  requireIdle,
  saveWorktree,
  type Worktree,
} from "../../lib/workspace/git/worktree.ts";
import type { Workspace } from "../../lib/workspace/workspace.ts";
import { mainCheckout } from "../../lib/workspace/workspace.ts";
import type { PlannedChange } from "../../lib/workspace/write.ts";

const choice = type({ "names?": "(string > 0)[]", "all?": "boolean" });

type WorktreeInput = typeof choice.infer;

const choiceArgs = {
  names: { help: "The worktrees, as `worktree list` names them", positional: "rest" },
  all: { help: "All that no cadet is working in" },
} as const;

function checkoutOf(context: Context): Workspace {
  requireRepository(context);
  return mainCheckout(context.workspace);
}

async function chosen({ names, all }: WorktreeInput, main: Workspace): Promise<Worktree[]> {
  if (Boolean(names) === Boolean(all)) throw new CadetError("Give names, as `worktree list` shows them, or --all.");
  const worktrees = await listWorktrees(main);
  if (!names) return worktrees.filter((worktree) => !isInUse(worktree));
  const found = names.map((written) => {
    const worktree = worktrees.find(({ name, branch, root }) => [name, branch, root].includes(written));
    const suggestion = didYouMean(
      written,
      worktrees.map(({ name }) => name),
    );
    if (!worktree)
      throw new CadetError(`There is no worktree "${written}".${suggestion} \`worktree list\` names them.`);
    requireIdle(worktree);
    return worktree;
  });
  return [...new Set(found)];
}

const list = defineCommand({
  input: type({}),
  args: {},
  about: "The worktrees that cadet made, and whether their work is merged",
  access: () => [],
  async run(_input, context) {
    const main = checkoutOf(context);
    const data = [];
    for (const worktree of await listWorktrees(main)) {
      const { name, root: path, branch, title, time } = worktree;
      const state = isInUse(worktree) ? "running" : (await isMerged(main, worktree)) ? "merged" : "unmerged";
      data.push({ name, path, branch, state, title, time });
    }
    const rows = data.map(({ name, state, time, title, path }) => [
      name,
      state,
      formatAge(time),
      headline(title, 50),
      path,
    ]);
    return {
      text: columns(rows),
      note: data.length === 0 ? "There are none. --worktree gives a task one." : undefined,
      data,
    };
  },
});

interface Merge {
  changes: PlannedChange[];
  /** Each with the tree that is being applied. */
  worktrees: Worktree[];
}

const apply = defineCommand({
  input: choice,
  args: choiceArgs,
  about: "Merge their work into your files, uncommitted. A conflict changes nothing, and `undo` takes the rest back",
  async prepare(given, context): Promise<WorktreeInput & Merge> {
    const main = checkoutOf(context);
    if (context.workspace.worktree) throw new CadetError(`This is a worktree. Apply it from ${main.root}.`);
    const overlay: Overlay = new Map();
    const worktrees: Worktree[] = [];
    for (const worktree of await chosen(given, main)) {
      const { from, to } = await pendingWork(main, worktree);
      const conflicts = await mergeInto(overlay, main, from, to);
      if (conflicts.length > 0) {
        const others = worktrees.length > 0 ? ", or with the worktrees before it," : "";
        throw new CadetError(
          `${worktree.name} conflicts with your checkout${others} in ${someOf(conflicts)}. Nothing was changed.\n` +
            `To settle it by hand, commit your own changes and run: git merge ${worktree.branch}`,
        );
      }
      worktrees.push({ ...worktree, applied: to });
    }
    return { ...given, worktrees, changes: changesOf(overlay) };
  },
  access: (given) => (given as Merge).changes.map(({ path }) => ({ kind: "write", path })),
  plan: (given) => (given as Merge).changes,
  async run(given, context) {
    const { changes, worktrees } = given as Merge;
    if (worktrees.length === 0) return { text: "There is no worktree to apply." };
    const result =
      changes.length > 0 ? await writePlanned(given, context) : { text: "Your checkout has all of that work." };
    worktrees.forEach(saveWorktree);
    const left = worktrees.flatMap((worktree) => uncommittedIn(worktree).map((name) => join(worktree.root, name)));
    const notes = [
      left.length > 0 && `Not applied, as ignored or holding credentials: ${someOf(left)}.`,
      `\`worktree remove ${given.all ? "--all" : worktrees.map(({ name }) => name).join(" ")}\` tidies up.`,
    ];
    return withNote(result, notes.filter(Boolean).join("\n"));
  },
});

interface Removal {
  worktrees: Worktree[];
  unmerged: string[];
}

const remove = defineCommand({
  input: choice.and({ "force?": "boolean" }),
  args: { ...choiceArgs, force: { help: "Do not ask before dropping unmerged work", alias: "f" } },
  about: "Remove worktrees and their branches. It asks first if their work is nowhere else",
  async prepare(given, context): Promise<WorktreeInput & Removal> {
    const main = checkoutOf(context);
    const worktrees = await chosen(given, main);
    const unmerged: string[] = [];
    for (const worktree of given.force ? [] : worktrees) {
      if (!(await isMerged(main, worktree))) unmerged.push(worktree.name);
    }
    return { ...given, worktrees, unmerged };
  },
  access(given) {
    const { unmerged } = given as Removal;
    const question = `Drop the unmerged work in ${someOf(unmerged)} for good?`;
    return [{ kind: "consent", question, forced: unmerged.length === 0, changesFiles: true }];
  },
  async run(given, context) {
    const main = checkoutOf(context);
    const lines: string[] = [];
    for (const worktree of (given as Removal).worktrees) {
      const commit = await commitId(main, `refs/heads/${worktree.branch}`);
      await removeWorktree(main, worktree);
      lines.push(`Removed ${worktree.name}${commit ? `, whose last commit was ${commit}` : ""}.`);
    }
    return { text: lines.join("\n") || "There is no worktree to remove." };
  },
});

export default defineVerbs({ list, apply, remove }, "list");
