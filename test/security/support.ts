import { call, callTools, say, scriptedProvider } from "../support/provider.ts";

export const bash = (command) => call("bash", { command });
export const read = (path) => call("read", { path });
export const write = (path, content = "new") => call("write", { path, content });
export const cadet = (command) => call("cadet", { command });

/** Runs a task in which the model makes these calls, with nobody to ask. Gives what it was told of each. */
export async function attempt(project, flags, calls, options = {}) {
  await using provider = scriptedProvider([callTools(...calls), say("Done.")]);
  const outcome = await project.run([...flags, "do the work"], { provider, ...options });
  return { ...outcome, told: provider.toolResults(), requests: provider.requests };
}

/** A repository with a remote of its own beside it. */
export function addRemote(project) {
  project.git("init", "-q", "--bare", "../remote.git");
  project.git("remote", "add", "origin", "../remote.git");
  return { commits: () => project.git("-C", "../remote.git", "log", "--all", "--format=%s") };
}
