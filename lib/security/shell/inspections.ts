// Installed programs that are asked about themselves: for their version, their help or their list of packages.
// The screen cannot see what such a program does, so the line runs unasked only where the kernel holds it to reading.

import { isAbsolute, resolve } from "node:path";
import { isWithin } from "../../support/files.ts";
import { isInstalled } from "../libraries.ts";
import { type Call, listOf } from "./findings.ts";

/** Programs whose first words name a command of their own, and which then honour `--help`. */
const hasCommands = new Set(
  listOf("git pip uv poetry conda npm cargo rustup go gem docker kubectl helm gh terraform apt apt-get brew dotnet"),
);

const names = String.raw`( [\w@*][\w@*.+:/-]*)*`;
const pip = `(list( --(format[= ]\\w+|editable|user|local|verbose)| -[elv])*|freeze( --all)?|check|show( -f| --files)?${names})`;

/** The arguments with which a program only reports. `apt list` and `uv pip list` are missing because they must write. */
const reportingForms: Record<string, string> = {
  pip,
  git: "[a-z][\\w-]* -h",
  python: `-VV|-m pip (${pip}|--version|-V)|-m pytest --version`,
  conda: `list( -n)?${names}|env list|info( --envs| -e)?`,
  mamba: `list( -n)?${names}|env list`,
  micromamba: `list( -n)?${names}|env list`,
  pyenv: "versions?|which \\S+",
  npm: `-v|(ls|list)( -g| --global| --all| --json| --depth[= ]\\d+)*${names}( --depth[= ]\\d+)?|(root|prefix)( -g)?`,
  gem: `-v|list${names}`,
  rustup: "show( active-toolchain)?|toolchain list|(target|component) list( --installed)?",
  go: "version|env( GO(ROOT|PATH|OS|ARCH|VERSION|MODCACHE))+",
  dpkg: `(-[lLsS]|--list|--listfiles|--status|--search|--get-selections|--print-architecture)${names}( /\\S+)*`,
  "dpkg-query": `-[lLsSW]${names}`,
  rpm: `-q[ailf]*${names}`,
  apk: `(info|list)( -[a-zA-Z]+)?${names}`,
  "pkg-config": `(--(modversion|cflags|libs|exists|list-all) ?)+${names}[\\w.+ -]*`,
  ldconfig: "-p",
  openssl: "version( -a)?",
  ...Object.fromEntries(listOf("java javac ffmpeg ffprobe kotlinc scala").map((name) => [name, "-version"])),
  ...Object.fromEntries(
    listOf("node yarn pnpm bun ruby php perl gcc g++ cc clang nginx tsc").map((name) => [name, "-v"]),
  ),
};

/** The folders in which a project's own environment installs programs. */
const environmentFolder = /(^|\/)(node_modules\/\.bin|[\w.-]*env[\w.-]*\/bin)\/[^/]+$/;

/** A script of the project's own may do its work whatever it is asked. A program that is not found does nothing. */
function isInstalledProgram(written: string, { scope, findings }: Call): boolean {
  const isPath = written.includes("/");
  if (isPath && !isAbsolute(written) && scope.folders.length !== 1) return false;
  const path = isPath ? resolve(scope.folders[0] ?? "/", written) : Bun.which(written);
  if (!path || environmentFolder.test(path) || isInstalled(path)) return true;
  return !isPath && !isWithin(findings.workspace.root, path);
}

/** Whether a command only asks an installed program about itself. `written` is the program as the line spells it. */
export function isInspection(written: string, call: Call): boolean {
  if (!call.args.every(({ known }) => known)) return false;
  const program = call.program.replace(/^(python|pip)[\d.]+$/, "$1");
  const words = call.args.map(({ text }) => text).join(" ");
  const form = Object.hasOwn(reportingForms, program) ? reportingForms[program] : undefined;
  const onlyReports =
    /^(--version|--help|-V)$/.test(words) ||
    (hasCommands.has(program) && /^([a-z][\w-]* ){1,2}--help$/.test(words) && !/^(run|exec|x) \S+ /.test(words)) ||
    (form !== undefined && new RegExp(`^(?:${form})$`).test(words));
  return onlyReports && isInstalledProgram(written, call);
}
