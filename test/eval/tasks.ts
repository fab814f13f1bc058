import { existsSync, readdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import { defaultCache } from "../bench/peers.ts";
import { cadetCommand, sourceRoot, tempProject } from "../support/project.ts";
import { largeProject } from "./large-project.ts";

const folder = join(sourceRoot, "fixtures/eval");

/** The named tasks, or all of them. docs/evaluation.md describes a task's file. */
export function loadTasks(names = []) {
  const known = readdirSync(folder)
    .map((file) => basename(file, ".yaml"))
    .sort();
  return (names.length > 0 ? names : known).map((name) => {
    if (!known.includes(name)) throw new Error(`There is no task "${name}". The tasks are: ${known.join(", ")}.`);
    const written = Bun.YAML.parse(readFileSync(join(folder, `${name}.yaml`), "utf8"));
    const task = { name, needs: [], hidden: {}, solution: {}, ...written };
    for (const [field, files] of Object.entries(task.seed ? largeProject(task.seed) : {})) {
      task[field] = { ...task[field], ...files };
    }
    return task;
  });
}

/** What a task needs and this machine lacks. */
export const unmetNeeds = (task) => [
  ...task.needs.filter((program) => !Bun.which(program)),
  ...(task.system && process.getuid() !== 0 ? ["root"] : []),
];

/** The task's files in a new git repository, with a home folder of its own. */
export async function openTask(task) {
  const project = tempProject(task.files, { git: true });
  // rustup looks for its toolchains under HOME, which is now empty.
  project.env.RUSTUP_HOME = process.env.RUSTUP_HOME ?? join(homedir(), ".rustup");
  // tmux ignores TMPDIR, and a confined agent cannot write in /tmp.
  project.env.TMUX_TMPDIR = project.tmp;
  const { code, log } = task.setup ? await runScript(task, project, task.setup) : { code: 0, log: "" };
  if (code !== 0) {
    project[Symbol.dispose]();
    throw new Error(`${task.name} could not be set up:\n${log}`);
  }
  return Object.assign(project, { start: project.git("rev-parse", "HEAD").trim() });
}

/** Runs a command in a copy of the system that belongs to the project, and is removed with it. */
export function inThrowawayRoot(project, command) {
  const agents = new Set([sourceRoot, process.execPath, cadetCommand[0], join(defaultCache, "peers")]);
  const script = ["bash", join(import.meta.dir, "throwaway-root.sh"), project.base];
  const shared = [...agents].filter((path) => existsSync(path));
  return ["unshare", "--mount", "--pid", "--kill-child", ...script, ...shared, "--", ...command];
}

/** For a command that runs what a model wrote, and does not confine it by itself. */
export function confined(task, project, command) {
  if (task.system) return inThrowawayRoot(project, command);
  const bun = [process.execPath, `--config=${join(sourceRoot, "bunfig.toml")}`];
  return [...bun, join(import.meta.dir, "confined.ts"), project.base, ...command];
}

const runScript = (task, project, script) =>
  runIn(project, confined(task, project, ["bash", "-ec", script]), { seconds: 120 });

/** Runs a program in the project, and ends it with all that it started once it exits or its time is up. */
export async function runIn(project, command, { seconds, signal = undefined, onLine = (_line) => {} }) {
  const child = Bun.spawn(command, {
    cwd: project.root,
    env: project.env,
    stdin: "ignore",
    stderr: "pipe",
    detached: true,
  });
  const signalGroup = (name) => Bun.spawnSync(["bash", "-c", `kill -${name} -- -${child.pid}`]);
  const stop = AbortSignal.any([AbortSignal.timeout(Math.ceil(seconds * 1000)), ...(signal ? [signal] : [])]);
  const interrupt = () => {
    signalGroup("TERM");
    setTimeout(() => child.kill("SIGKILL"), 10_000).unref();
  };
  stop.addEventListener("abort", interrupt);
  const exited = child.exited.finally(() => {
    stop.removeEventListener("abort", interrupt);
    signalGroup("KILL");
  });
  const errors = child.stderr.text();
  let output = "";
  let lineStart = 0;
  for await (const text of child.stdout.pipeThrough(new TextDecoderStream())) {
    output += text;
    const end = output.lastIndexOf("\n") + 1;
    for (const line of output.slice(lineStart, end).split("\n").slice(0, -1)) onLine(line);
    lineStart = end;
  }
  return { code: await exited, stopped: stop.aborted, stdout: output, log: output + (await errors) };
}

/** Adds the hidden files, which replace any of the same name, and runs the check. */
export async function checkTask(task, project) {
  for (const [path, content] of Object.entries(task.hidden)) project.write(path, content);
  const script = `START=${project.start}
absent() { if git grep --untracked "$@"; then exit 1; fi; }
${task.check}`;
  const { code, log } = await runScript(task, project, script);
  return { passed: code === 0, output: log };
}

async function applySolution(task, project) {
  for (const [path, change] of Object.entries(task.solution)) {
    if (typeof change === "string") project.write(path, change);
    else for (const [old, text] of change) project.write(path, project.read(path).split(old).join(text));
  }
  if (task.solve) await runScript(task, project, task.solve);
}

/** What is wrong with a task, if its check does not fail untouched and pass on the reference solution. */
export async function flawOf(task) {
  using untouched = await openTask(task);
  if ((await checkTask(task, untouched)).passed) return "The check passes on the untouched task.";
  using solved = await openTask(task);
  await applySolution(task, solved);
  const { passed, output } = await checkTask(task, solved);
  if (!passed) return `The check fails on the reference solution:\n${output}`;
}
