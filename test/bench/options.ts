import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { defaultCache, pins } from "./peers.ts";

export const usage = `Usage: bun run bench [options] [section...]

  --binary FILE   Measure this build. Without it, the release binary is built.
  --peers LIST    Of codex,claude,opencode,pi, or none. All by default.
  --runs N        Runs behind each median, after one that is discarded (5).
  --patience S    Repeat a measurement no further once it has taken this many seconds (5).
  --tree FOLDER   A large git repository to measure in too. It is cloned, and never written.
  --only-tree     Leave out the small repository.
  --cache FOLDER  Where the peers and the clone are kept (~/.cache/cadet-bench). Codex refuses /tmp.

It needs Linux x64, with git, npm, unshare, ip and GNU time.`;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    binary: { type: "string" },
    peers: { type: "string", default: Object.keys(pins).join(",") },
    runs: { type: "string", default: "5" },
    patience: { type: "string", default: "5" },
    tree: { type: "string" },
    "only-tree": { type: "boolean" },
    cache: { type: "string", default: defaultCache },
    help: { type: "boolean", short: "h" },
  },
});

export const options = {
  help: values.help,
  sections: positionals,
  builds: !values.binary,
  binary: resolve(values.binary ?? join(import.meta.dir, "../../dist/cadet")),
  peers: values.peers === "none" ? [] : values.peers.split(","),
  runs: Number(values.runs),
  patienceMs: Number(values.patience) * 1000,
  tree: values.tree && resolve(values.tree),
  onlyTree: values["only-tree"],
  cache: resolve(values.cache),
};
