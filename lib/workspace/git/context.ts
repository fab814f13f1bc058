import type { Settings } from "../../settings/schema.ts";
import type { Workspace } from "../workspace.ts";

const maxBranches = 20;

/** What a task's request says about the repository. By default nothing, and git is not started. */
export async function repositoryContext({
  workspace,
  settings,
}: {
  workspace: Workspace;
  settings: Settings;
}): Promise<string> {
  const [branches, history] = [settings["git.includeBranches"], settings["git.includeCommitHistory"]];
  if (!settings["git.enabled"] || !workspace.isRepository || !(branches || history)) return "";
  const { askGit, hasGit } = await import("./git.ts");
  const { currentBranch, log } = await import("./repository.ts");
  if (!hasGit()) return "";

  async function describeBranches(): Promise<string> {
    const [current, listed] = await Promise.all([
      currentBranch(workspace),
      askGit(workspace, [
        "for-each-ref",
        "--sort=-committerdate",
        `--count=${maxBranches + 1}`,
        "--format=%(refname:lstrip=2)",
        "refs/heads",
      ]),
    ]);
    const others = (listed?.split("\n") ?? []).filter((name) => name !== current).slice(0, maxBranches);
    const here = current ? `Current git branch: ${current}` : "No git branch is checked out.";
    return others.length > 0 ? `${here}\nOther branches, latest first: ${others.join(", ")}` : here;
  }

  async function describeHistory(): Promise<string> {
    const commits = await log(workspace, settings["git.maxCommitHistory"], "%h %<(120,trunc)%s");
    return commits ? `Recent commits, newest first:\n${commits.replace(/ +$/gm, "")}` : "";
  }

  return (await Promise.all([branches && describeBranches(), history && describeHistory()])).filter(Boolean).join("\n");
}
