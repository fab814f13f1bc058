// Measures cadet beside its peers and against its targets, and prints Markdown. `bun run bench --help` says how.
import { existsSync } from "node:fs";
import { availableParallelism, cpus, loadavg } from "node:os";
import { join } from "node:path";
import { $ } from "bun";
import { options, usage } from "./options.ts";
import { install, pins } from "./peers.ts";

/** Each file of sections/, and the sections that it exports. */
const files = {
  work: ["work"],
  agents: ["task", "shell", "size"],
  features: ["protocols", "checkpoints", "harness"],
  files: ["commands", "search", "index"],
  undo: ["undo"],
  sessions: ["sessions"],
  sweep: ["sweep"],
  growth: ["growth"],
  programs: ["extensions", "certify", "load"],
};
const sections = Object.values(files).flat();

function refuse(message) {
  console.error(message);
  process.exit(1);
}

function checkOptions() {
  const unknown = (given, known) => given.find((name) => !known.includes(name));
  const wrong = unknown(options.sections, sections) ?? unknown(options.peers, Object.keys(pins));
  if (wrong) refuse(`"${wrong}" is neither a section nor a peer. See bun run bench --help.`);
  if (!(options.runs >= 1 && options.patienceMs > 0)) refuse("--runs and --patience take positive numbers.");
  if (options.onlyTree && !options.tree) refuse("--only-tree needs --tree FOLDER.");
  if (!options.builds && !existsSync(options.binary)) refuse(`There is no binary at ${options.binary}.`);
  if (options.tree && !existsSync(join(options.tree, ".git"))) refuse(`${options.tree} is not a git repository.`);
  const missing = ["git", "npm", "unshare", "ip", "time"].find((program) => !Bun.which(program));
  if (missing) refuse(`The benchmark needs ${missing}. Install it, and run this again.`);
}

/** Does what needs the network, then runs this file again where there is only loopback. */
async function prepareAndIsolate() {
  for (const name of options.peers) await install(name, options.cache);
  if (options.builds) await $`${process.execPath} ${join(import.meta.dir, "../../build.ts")} 1>&2`;
  const unshare = [
    "unshare",
    process.getuid() === 0 ? "-n" : "-rn",
    "sh",
    "-c",
    'ip link set lo up && exec "$@"',
    "sh",
  ];
  const { exitCode } = Bun.spawnSync([...unshare, ...process.argv], {
    env: { PATH: process.env.PATH, HOME: process.env.HOME, CADET_BENCH_ISOLATED: "1" },
    stdio: ["ignore", "inherit", "inherit"],
  });
  process.exitCode = exitCode ?? 1;
}

async function measure() {
  const version = (await $`${options.binary} --version`.text()).trim();
  console.log(`${[version, ...options.peers.map((name) => `${name} ${pins[name].version}`)].join(", ")}.`);
  console.log(`${availableParallelism()} cores of ${cpus()[0].model}, at a load of ${loadavg()[0].toFixed(1)}.`);
  console.log(`Medians of up to ${options.runs} runs. A ratio is cadet's figure over the other, so lower is better.`);
  console.log("An agent's memory is the resident size of its main process.");
  if (!options.tree) console.log("The rows for a large repository, and the sections search and index, need --tree.");
  for (const [file, names] of Object.entries(files)) {
    for (const name of names.filter((name) => options.sections.length === 0 || options.sections.includes(name))) {
      const start = performance.now();
      await (await import(`./sections/${file}.ts`))[name]();
      console.error(`(${name} took ${Math.round((performance.now() - start) / 1000)} s)`);
    }
  }
}

if (options.help) console.log(`${usage}\n\nSections, all by default: ${sections.join(", ")}`);
else if (process.env.CADET_BENCH_ISOLATED) await measure();
else {
  checkOptions();
  await prepareAndIsolate();
}
