// npm's `prepare` script. It runs on Node, before Bun or any package is there.
//
// `bundleDependencies` in package.json belongs with it. A package that bundles anything is prepared before npm unpacks
// its dependencies, which a global install from git would otherwise delete while they are being written. Those that
// are bundled ask for a newer Node than users may have, which npm would warn of, although only Bun runs them.
import { execSync } from "node:child_process";
import { lstatSync, mkdirSync, unlinkSync } from "node:fs";
import { join } from "node:path";

const { env } = process;

// For a git URL, npm runs an install of its own in a temporary clone, and then this script once more.
const isFirstPass = env._PACOTE_NO_PREPARE_ && env.INIT_CWD === process.cwd();

if (!isFirstPass) {
  execSync("npx -y bun@1.5.0 run build", { stdio: ["ignore", 2, 2] });
} else if (env.npm_config_global === "true") {
  // That install inherits --global, so it leaves a link to the clone where the package is about to be unpacked.
  const destination = join(env.npm_config_global_prefix, "lib/node_modules", env.npm_package_name);
  if (lstatSync(destination, { throwIfNoEntry: false })?.isSymbolicLink()) {
    unlinkSync(destination);
    mkdirSync(destination);
  }
}
