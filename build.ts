import { statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseArgs } from "node:util";
import { $ } from "bun";
import { pack } from "./release/archive.ts";
import { compile } from "./release/compile.ts";
import { thirdPartyLicenses } from "./release/licenses.ts";
import { executable, host, nameOf, targets } from "./release/targets.ts";

const { values } = parseArgs({
  options: {
    /** Bytecode in place of machine code: built in seconds, but larger and slower to start. */
    quick: { type: "boolean", default: false },
    /** Where this machine's binary goes. */
    outfile: { type: "string", default: executable("dist/cadet", host) },
    /** Also packs the binary into dist/release. */
    archive: { type: "boolean" },
    /** Builds and packs every target. */
    all: { type: "boolean" },
  },
});

process.chdir(import.meta.dir);

const maxLinuxBytes = 140e6;

const report = (path: string) => console.error(`${path}  ${(statSync(path).size / 1e6).toFixed(1)} MB`);

if (values.all) await $`${process.execPath} install --frozen-lockfile --silent ${["--os=*", "--cpu=*", "--libc=*"]}`;

for (const target of values.all ? targets : [host]) {
  const name = nameOf(target);
  const binary = name === nameOf(host) ? values.outfile : executable(`dist/${name}/cadet`, target);
  const licenses = thirdPartyLicenses(await compile(target, binary, values.quick ? "quick" : "release"));
  writeFileSync(join(dirname(binary), "THIRD-PARTY-LICENSES"), licenses);
  report(binary);
  if (values.archive && !values.quick && name === "linux-x64" && statSync(binary).size > maxLinuxBytes)
    throw new Error(`${binary} is over its budget of ${maxLinuxBytes / 1e6} MB.`);
  if (values.all || values.archive) report(await pack(target, binary, licenses, "dist/release"));
}
