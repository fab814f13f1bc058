// Installs the last commit in each way that npm can. It needs the npm registry and builds many times, so it runs
// apart from the suite: bun run test:install
import { afterAll, expect, test } from "bun:test";
import { existsSync, readdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { once } from "../../lib/support/scoped.ts";
import { sourceRoot, tempProject } from "../support/project.ts";
import { callCadet, say, scriptedProvider } from "../support/provider.ts";
import { expectToRunTask, run } from "./support.ts";

const shared = tempProject();
afterAll(() => shared[Symbol.dispose]());

/** The user's environment, without Bun and without what `bun run` added. */
const env = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^npm_(?!config_(registry|cache))/.test(name))),
  PATH: process.env.PATH.split(delimiter)
    .filter((folder) => !existsSync(join(folder, "bun")))
    .join(delimiter),
};

async function succeed(argv, cwd) {
  const { code, stdout, stderr } = await run(argv, { cwd, env });
  expect({ code, stderr }).toMatchObject({ code: 0 });
  return stdout + stderr;
}

async function freshClone(name) {
  await succeed(["git", "clone", "-q", sourceRoot, name], shared.root);
  return shared.path(name);
}

const tarball = once(async () => {
  await succeed(["npm", "pack", "--pack-destination", shared.tmp], await freshClone("packed"));
  return join(shared.tmp, readdirSync(shared.tmp)[0]);
});
const sources = { tarball, "git URL": () => `git+${pathToFileURL(sourceRoot)}` };

test("a fresh clone runs a task, with its input, quoting and exit code intact", async () => {
  await using provider = scriptedProvider([say("The answer."), callCadet("fail no way")]);
  const task = `it's "quoted" $HOME; *`;
  const argv = ["npx", "-y", "bun@1.5.0", "start", ...provider.flags, "--config-dir", shared.cadetHome, task];
  const cwd = await freshClone("started");
  const start = () => run(argv, { cwd, env: { ...shared.env, ...env }, stdin: Bun.file(join(sourceRoot, "NOTICE")) });
  expect(await start()).toMatchObject({ code: 0, stdout: "The answer.\n" });
  expect(provider.lastMessage()).toContain(task);
  expect(provider.lastMessage()).toContain("Apache License");
  expect(existsSync(join(cwd, "dist"))).toBe(false);
  expect((await start()).code).toBe(1);
});

for (const [kind, source] of Object.entries(sources)) {
  const install = async (project, ...flags) => {
    const log = await succeed(["npm", "install", "--foreground-scripts", ...flags, await source()], project.root);
    expect(log).not.toMatch(/download-git|TAR_ENTRY_ERROR|EBADENGINE/);
    return log;
  };

  test(`a ${kind} installs in a project, with the command and the SDK`, async () => {
    using project = tempProject({ "package.json": "{}", ".gitignore": "node_modules\n" }, { git: true });
    await install(project);
    await expectToRunTask([project.path("node_modules/.bin/cadet")], project);
    expect(project.exists("node_modules/dugite")).toBe(false);

    await succeed(["npm", "install", "--ignore-scripts", "dugite@3.3.4"], project.root);
    const program = `import { openAgent } from "cadet";
      await using agent = await openAgent();
      console.log((await agent.command("grep needle").result).text);`;
    const { stdout } = await run([process.execPath, "-e", program], { cwd: project.root, env: project.env });
    expect(stdout).toContain("needle.txt");
  });

  test(`a ${kind} installs globally`, async () => {
    using project = tempProject({}, { git: true });
    await install(project, "--global", `--prefix=${project.home}`);
    await expectToRunTask([join(project.home, "bin/cadet")], project);
  });

  test(`a ${kind} installs with no warning, given the manual's option`, async () => {
    using project = tempProject({}, { git: true });
    const option = kind === "tarball" ? "--ignore-scripts" : `--allow-scripts=${await source()}`;
    expect(await install(project, "--global", `--prefix=${project.home}`, option)).not.toContain("npm warn");
    await expectToRunTask([join(project.home, "bin/cadet")], project);
  });
}
