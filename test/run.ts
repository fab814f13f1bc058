import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { suiteOptions } from "./support/suite.ts";

// Builds the release binary, runs every test against it, and ends with the count.
const root = join(import.meta.dir, "..");
const report = join(root, "dist", "junit.xml");
const binary = join(root, "dist", process.platform === "win32" ? "cadet.exe" : "cadet");

function bun(args, env = {}) {
  return Bun.spawn([process.execPath, ...args], {
    cwd: root,
    env: { ...process.env, ...env },
    stdio: ["ignore", "inherit", "inherit"],
  }).exited;
}

function giveUp(reason) {
  console.log(`${reason}\n0 passed, 1 failed`);
  process.exit(1);
}

if ((await bun(["run", "build"])) !== 0) giveUp("The build failed.");
rmSync(report, { force: true });
const options = [...suiteOptions, "--reporter=junit", `--reporter-outfile=${report}`, ...process.argv.slice(2)];
const exitCode = await bun(["test", ...options], { CADET_TEST_BINARY: binary });
if (!existsSync(report)) giveUp("The tests ended without a report.");

const totals = /<testsuites [^>]*/.exec(readFileSync(report, "utf8"))[0];
const [tests, failures, skipped] = ["tests", "failures", "skipped"].map((name) =>
  Number(new RegExp(` ${name}="(\\d+)"`).exec(totals)[1]),
);
// A file that fails to load is a failure that the report does not count.
console.log(`${tests - failures - skipped} passed, ${failures || Math.min(exitCode, 1)} failed`);
process.exit(exitCode);
