import { expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { finished, sourceRoot, tempProject } from "../support/project.ts";

const homeFiles = [
  ...[".ssh/id_ed25519", ".ssh/work", ".ssh/id_ed25519.pub", ".ssh/known_hosts", ".ssh/config"],
  ...[".aws/credentials", ".aws/config", ".docker/config.json", ".docker/daemon.json", ".bash_history", ".npmrc"],
  ...["dotfiles/kube/config", "xdg/gh/hosts.yml", ".gnupg/private-keys-v1.d/a.key", ".gnupg/pubring.kbx"],
];

/** The home folder is read once by a process, so each case has its own. */
async function closedUnder(rules, addDirs = []) {
  using project = tempProject(Object.fromEntries(homeFiles.map((name) => [`../home/${name}`, ""])));
  symlinkSync("dotfiles/kube", join(project.home, ".kube"));
  const script = `
    import { closedHomeCredentials } from "${sourceRoot}/lib/security/closed-paths.ts";
    const settings = ${JSON.stringify({ "security.autoApprove": rules, "security.addDirs": addDirs })};
    console.log(closedHomeCredentials({ settings, workspace: { root: process.cwd() } }).join("\\n"));`;
  const env = { ...project.env, XDG_CONFIG_HOME: join(project.home, "xdg") };
  const child = Bun.spawn([process.execPath, "-e", script], { cwd: project.root, env, stderr: "pipe" });
  const { stdout, stderr } = await finished(child);
  expect(stderr).toBe("");
  return stdout
    .trim()
    .split("\n")
    .map((path) => relative(project.home, path))
    .sort();
}

const all = [
  ".aws",
  ".bash_history",
  ".docker/config.json",
  ".gnupg/private-keys-v1.d",
  ".ssh/id_ed25519",
  ".ssh/work",
  "dotfiles/kube",
  "xdg/gh/hosts.yml",
];
const without = (...opened) => all.filter((path) => !opened.includes(path));

test.each([
  [[], all],
  [["read", "read(*)", "read(~/*)", "read(~/.*)", "read(*.json)", "*", "bash(~/.aws/*)"], all],
  [["read(~/.aws/*)"], without(".aws")],
  [["read(~/.aws/config)"], [".aws/credentials", ...without(".aws")]],
  [["read(~/.ssh/id_*)", "read(~/.docker/*)"], without(".ssh/id_ed25519", ".docker/config.json")],
])("the credentials that are closed under the rules %j", async (rules, expected) => {
  expect(await closedUnder(rules)).toEqual(expected);
});

test("adding gpg's own folder opens its keys, and adding the home folder opens nothing", async () => {
  expect(await closedUnder([], ["~/.gnupg"])).toEqual(without(".gnupg/private-keys-v1.d"));
  expect(await closedUnder([], ["~"])).toEqual(all);
});
