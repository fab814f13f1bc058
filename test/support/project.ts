import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { isWithin } from "../../lib/support/files.ts";
import { isTooRecent } from "../../lib/workspace/tree.ts";

export const sourceRoot = resolve(import.meta.dir, "../..");

/** The binary that `bun run test` built, or the source when a test file is run by itself. */
export const cadetCommand = process.env.CADET_TEST_BINARY
  ? [resolve(process.env.CADET_TEST_BINARY)]
  : [process.execPath, `--config=${join(sourceRoot, "bunfig.toml")}`, join(sourceRoot, "cmd/main.ts")];

/** A project folder with a home folder of its own, both removed on disposal. With `git`, the files are committed. */
export function tempProject(files = {}, { git = false, under = tmpdir() } = {}) {
  const base = realpathSync(mkdtempSync(join(under, "cadet-test-")));
  const [root, home, tmp] = ["project", "home", "tmp"].map((name) => join(base, name));
  for (const folder of [root, home, tmp]) mkdirSync(folder);
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    TMPDIR: tmp,
    LANG: "C.UTF-8",
    GIT_AUTHOR_NAME: "test",
    GIT_AUTHOR_EMAIL: "test@example.com",
    GIT_COMMITTER_NAME: "test",
    GIT_COMMITTER_EMAIL: "test@example.com",
    // Tests reach only the servers that they start.
    CADET_AI_LOCALSERVERS: "[]",
    CADET_AI_CATALOGURL: "",
    AWS_EC2_METADATA_DISABLED: "true",
    METADATA_SERVER_DETECTION: "none",
  };

  const project = {
    base,
    root,
    home,
    tmp,
    env,
    cadetHome: join(home, ".cadet"),
    path: (name) => resolve(root, name),
    exists: (name) => existsSync(project.path(name)),
    read: (name) => readFileSync(project.path(name), "utf8"),
    bytes: (name) => readFileSync(project.path(name)),
    write(name, content) {
      mkdirSync(dirname(project.path(name)), { recursive: true });
      writeFileSync(project.path(name), content);
    },
    /** Writes the user's settings file. */
    configure: (settings) => project.write(join(project.cadetHome, "config.json"), JSON.stringify(settings)),
    git(...args) {
      const { exitCode, stdout, stderr } = Bun.spawnSync(["git", ...args], { cwd: root, env });
      if (exitCode !== 0) throw new Error(`git ${args.join(" ")}: ${stderr}`);
      return stdout.toString();
    },

    /** Starts cadet with no controlling terminal, so that nobody can be asked. */
    spawn(args, { provider = undefined, stdin = undefined, env: extra = {}, cwd = "." } = {}) {
      return Bun.spawn([...cadetCommand, ...(provider?.flags ?? []), ...args], {
        cwd: project.path(cwd),
        env: { ...env, ...extra },
        stdin: stdin === undefined || stdin === "pipe" ? (stdin ?? "ignore") : Buffer.from(stdin),
        stdout: "pipe",
        stderr: "pipe",
        detached: true,
      });
    },

    run: (args, options = {}) => finished(project.spawn(args, options)),

    /** Runs a shell line in which `"$@"` is cadet, for real pipes, where Bun would hand it sockets. */
    inShell(line, provider = undefined) {
      const argv = ["bash", "-o", "pipefail", "-c", line, "bash", ...cadetCommand, ...(provider?.flags ?? [])];
      return finished(Bun.spawn(argv, { cwd: root, env, stdout: "pipe", stderr: "pipe", detached: true }));
    },

    async runJson(args, options = {}) {
      const outcome = await project.run(["--json", ...args], options);
      const events = outcome.stdout
        .trimEnd()
        .split("\n")
        .map((line) => JSON.parse(line));
      return { ...outcome, events, result: events.at(-1) };
    },

    [Symbol.dispose]: () => rmSync(base, { recursive: true, force: true }),
  };

  for (const [name, content] of Object.entries(files)) project.write(name, content);
  if (git) {
    project.git("init", "-q", "-b", "main");
    project.git("add", "-A");
    project.git("commit", "-q", "--allow-empty", "-m", "Start");
  }
  return project;
}

export async function finished(child) {
  const [stdout, stderr, code] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
  return { code, stdout, stderr };
}

/** Waits until a condition holds, and gives its value. */
export async function until(condition, describe = () => String(condition)) {
  for (const deadline = Date.now() + 30_000; Date.now() < deadline; await Bun.sleep(10)) {
    const value = await condition();
    if (value) return value;
  }
  throw new Error(`Gave up waiting for ${describe()}`);
}

/** Waits until the clock that stamps files has moved on from a path's last change. */
export const untilSettled = (path) => until(() => !isTooRecent(statSync(path)));

/** A process that has ended but has not been reaped, as in a container with no init, is not running. */
export function isRunning(pid) {
  const state = Bun.spawnSync(["ps", "-o", "stat=", "-p", String(pid)])
    .stdout.toString()
    .trim();
  return state !== "" && !state.startsWith("Z");
}

/** Where to make a project that tests confinement, which lets commands write in temporary folders and caches. */
export function outsideTemporaryFolders() {
  const isTemporary = [tmpdir(), "/tmp", "/var/tmp"].some((folder) => isWithin(folder, sourceRoot));
  const folder = isTemporary ? homedir() : join(sourceRoot, "node_modules/.cache");
  mkdirSync(folder, { recursive: true });
  return folder;
}
