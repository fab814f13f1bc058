import { type } from "arktype";
import { actWithGit } from "../../lib/actions/git.ts";
import { defineCommand } from "../../lib/commands/command.ts";
import { quote } from "../../lib/commands/words.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { askGit } from "../../lib/workspace/git/git.ts";
import { commitId, currentBranch, requireRepository } from "../../lib/workspace/git/repository.ts";
import type { Workspace } from "../../lib/workspace/workspace.ts";

const input = type({ "branch?": "string > 0", "force?": "boolean", "setUpstream?": "boolean" });
type PushInput = typeof input.infer;

interface Route {
  remote: string;
  branch: string;
  /** The branch's name on the remote. */
  target: string;
}

type Routed = PushInput & { route: Route };

async function routeOf(workspace: Workspace, named: string | undefined): Promise<Route> {
  const branch = named ?? (await currentBranch(workspace));
  if (!branch) throw new CadetError("No branch is checked out. Name one with -b.");
  const ref = `refs/heads/${branch}`;
  if (!(await askGit(workspace, ["show-ref", "--verify", ref]))) {
    const cause = (await commitId(workspace))
      ? `There is no branch "${branch}". \`git branch\` lists them`
      : "There is no commit to push yet";
    throw new CadetError(`${cause}.`);
  }
  const [configured, upstream, mode, remotes] = await Promise.all([
    askGit(workspace, ["for-each-ref", "--format=%(push:remotename)", ref]),
    askGit(workspace, ["for-each-ref", "--format=%(upstream:remoteref)", ref]),
    askGit(workspace, ["config", "push.default"]),
    askGit(workspace, ["remote"]).then((listed) => listed?.split("\n") ?? []),
  ]);
  const remote =
    [configured, "origin"].find((name) => name && remotes.includes(name)) ?? (remotes.length === 1 && remotes[0]);
  if (!remote) {
    const next =
      remotes.length > 0
        ? "Choose one with `git config remote.pushDefault NAME`"
        : "Add one with `git remote add origin URL`";
    throw new CadetError(`It is not clear which remote to push to. ${next}.`);
  }
  const target = mode === "upstream" && upstream ? upstream.replace(/^refs\/heads\//, "") : branch;
  return { remote, branch, target };
}

const flagsOf = ({ force, setUpstream }: PushInput) => [...(force ? ["--force"] : []), ...(setUpstream ? ["-u"] : [])];

export default defineCommand({
  input,
  args: {
    branch: { help: "The branch, if not the current one", alias: "b" },
    force: { help: "Overwrite the remote branch. A person is asked every time", alias: "f" },
    setUpstream: { help: "Track the remote branch from now on", alias: "u" },
  },
  async prepare(given, context) {
    requireRepository(context);
    return { ...given, route: await routeOf(context.workspace, given.branch) };
  },
  access(given) {
    const { remote, branch, target } = (given as Routed).route;
    const words = ["git", "push", ...flagsOf(given), remote, branch === target ? branch : `${branch}:${target}`];
    return [{ kind: "push", command: words.map(quote).join(" "), force: given.force ?? false }];
  },
  async run(given, context) {
    const { remote, branch, target } = (given as Routed).route;
    // Both ends are spelled out, so that no configured refspec can widen the push or force it.
    const refspec = `refs/heads/${branch}:refs/heads/${target}`;
    const note = await actWithGit(context, ["push", ...flagsOf(given), "--", remote, refspec]);
    return { text: `Pushed ${branch} to ${remote}/${target}.`, note, data: { remote, branch, target } };
  },
});
