// The programs that only read, each with the options under which that is proved.

import { statSync } from "node:fs";
import { resolve } from "node:path";
import { isPlainAwk, isPlainJq, isPlainSed, onlyPicksLines } from "./filter-scripts.ts";
import { type Arg, type Call, listOf, literal, raise, touch, type Use } from "./findings.ts";
import { hasOption, type ParsedOptions, parseOptions, valuesOf } from "./options.ts";
import { isSecretVariable } from "./variables.ts";

/** How a program is proved to change nothing. */
interface Reader {
  /** The options that neither write, nor start a program, nor follow links out of a folder. See `parseOptions`. */
  options: string;
  /** What it does with its operands. When absent, they are plain text. */
  operands?: Use;
  /** The first operand is a pattern or a script, unless one of these options is given. */
  scriptUnless?: string;
  /** The options whose value is the script. */
  scriptOptions?: string;
  isPlain?(script: string): boolean;
  /** The options whose value is a file that it reads. */
  fileOptions?: string;
  /** With no operand it works on the current folder. */
  defaultsToHere?: boolean;
  /** It prints whole lines of its input or none, unless one of these options is given. */
  keepsLinesUnless?: string;
  /** Any further condition. */
  holds?(parsed: ParsedOptions, call: Call): boolean;
  /** It may follow links to files that the line does not name. */
  followsLinks?(parsed: ParsedOptions, call: Call): boolean;
}

const digits = "-0123456789";
const names = (options: string): Reader => ({ options, operands: "name", keepsLinesUnless: "" });
const filter = (options: string): Reader => ({ options, operands: "read" });
const lines = (options: string, unless = ""): Reader => ({ ...filter(options), keepsLinesUnless: unless });

const matching = `--regexp= --file= --ignore-case --invert-match --word-regexp --line-regexp --count --fixed-strings
  --files-with-matches --files-without-match --line-number --with-filename --no-filename --only-matching --quiet --text
  --max-count= --after-context= --before-context= --context --color --null --no-messages --line-buffered`;

const search = { scriptUnless: "-e --regexp -f --file --files", fileOptions: "-f --file", defaultsToHere: true };

const grep: Reader = {
  ...search,
  options: `${digits} -EFGPiyvwxclLnhHoqsabIrzZT -efmABC= ${matching} --recursive --extended-regexp --perl-regexp
    --include= --exclude= --exclude-dir= --binary-files= --colour --no-group-separator`,
  keepsLinesUnless: "-o --only-matching",
};

const awk: Reader = { ...filter("-Fv="), scriptUnless: "", isPlain: isPlainAwk };
const checksum = lines("-bt -a= --tag");

function isFolder({ text }: Arg, { scope }: Call): boolean {
  try {
    return scope.folders.some((folder) => statSync(resolve(folder, text), { throwIfNoEntry: false })?.isDirectory());
  } catch {
    return true;
  }
}

/** A second operand is the file that it writes, and some versions take any word after the first as one. */
function hasOneOperandLast({ operands }: ParsedOptions, { args }: Call): boolean {
  return operands.every((operand) => operand === args.at(-1));
}

/** For a program that does not read `-Lx` as getopt would: each of these options must be a word of its own. */
function standAlone(letters: RegExp, { args }: Call): boolean {
  return args.every(({ text }) => !/^-\w./.test(text) || !letters.test(text));
}

const withoutOperands = (options: string): Reader => ({ options, holds: ({ operands }) => operands.length === 0 });

/** BSD's `ps e`, macOS's `ps -E` and the column `environ` print each process's environment. */
function hidesEnvironments(parsed: ParsedOptions): boolean {
  const takesColumns = (index: number) => /^[a-zA-Z]*o$/.test(parsed.operands[index - 1]?.text ?? "");
  const words = [...parsed.operands, ...valuesOf(parsed, "-o -O --format")];
  return (
    words.every(({ text }) => !/env/i.test(text)) &&
    parsed.operands.every(({ text }, index) => takesColumns(index) || !/e/i.test(text))
  );
}

/** Programs that describe the machine and its processes. */
const machineReaders: Record<string, Reader> = {
  ps: {
    options: "-AadefFHjlLmrTuwx -CgGoOpqUt= --sort= --pid= --ppid= --format= --forest --no-headers --no-header",
    // With `x`, procps reads the whole word as BSD would, and its `e` then asks for environments.
    holds: (parsed) => hidesEnvironments(parsed) && !(hasOption(parsed, "-e") && hasOption(parsed, "-x -u")),
  },
  pgrep: { options: "-acfilnovx -dgPtuU= --full --list-full --list-name --count --exact" },
  pidof: { options: "-sx" },
  pstree: { options: "-aclnpsTu" },
  top: { options: "-bcH -dnopuw=", holds: (parsed) => hasOption(parsed, "-b") && hasOption(parsed, "-n") },
  free: { options: "-bghkmtw --human --mega --giga" },
  uptime: { options: "-ps" },
  vmstat: withoutOperands("-adsw -S="),
  ss: { options: "-46aeHilmnopstuwx --listening --tcp --udp --numeric --processes" },
  netstat: { options: "-46aeilnprstuwx" },
  lsof: { options: "-anPt -cipsu=" },
  lscpu: { options: "-eJ" },
  lsblk: { options: "-abdfJlnp -o=" },
  findmnt: { options: "-Jlnr -otT=" },
  hostname: withoutOperands("-fiIs"),
  arch: withoutOperands(""),
  groups: { options: "" },
  locale: { options: "-a" },
  getconf: { options: "-a" },
  lsb_release: { options: "-acdirs" },
  sw_vers: withoutOperands(""),
  whereis: { options: "-bm" },
  printenv: {
    options: "",
    holds: ({ operands }) =>
      operands.length > 0 && operands.every(({ text, known }) => known && !isSecretVariable(text)),
  },
};

/**
 * These have no option that writes a file or starts a program, so one that is not listed can only read more.
 * The text of the line then no longer proves what is read.
 */
const cannotWrite = new Set(
  listOf(`cat head tail wc nl tac diff cmp comm cut paste column fold expand rev od hexdump strings base64 md5sum sha1sum
    sha256sum sha512sum shasum cksum grep egrep fgrep ls du df stat readlink realpath basename dirname tr seq which uname
    id nproc zcat nm readelf objdump free pgrep lscpu lsblk`),
);

const readers: Record<string, Reader> = {
  cat: lines("-AbeEnstTuv --number --number-nonblank --show-all --squeeze-blank"),
  head: lines(`${digits} -qv -nc= --lines= --bytes= --quiet`, "-c --bytes"),
  tail: lines(`${digits} -qvr -nc= --lines= --bytes= --quiet`, "-c --bytes"),
  wc: names("-clmwL --lines --words --bytes --chars --max-line-length"),
  nl: lines("-p -bnswvi="),
  tac: lines(""),
  sort: lines("-bdfghiMnrRVcCsuz -kt= --reverse --unique --numeric-sort --human-numeric-sort --key= --stable"),
  uniq: { ...lines("-cdDiuz -fsw= --count --repeated --unique"), holds: hasOneOperandLast },
  xxd: {
    ...filter("-abipu -cgls="),
    holds: (parsed, call) => hasOneOperandLast(parsed, call) && standAlone(/[cgls]/, call),
  },
  // Between folders it follows links.
  diff: {
    ...lines("-abBcdiNpqstuwZ -UC= --unified --brief --color --ignore-all-space --strip-trailing-cr"),
    followsLinks: ({ operands }, call) => operands.some((operand) => isFolder(operand, call)),
  },
  cmp: filter("-bls -n="),
  comm: lines("-123"),
  cut: filter("-sz -bcdf= --delimiter= --fields= --characters= --complement"),
  paste: filter("-s -d="),
  column: filter("-tx -sc="),
  fold: filter("-bs -w="),
  expand: filter("-i -t="),
  rev: filter(""),
  od: filter("-abcdovx -AjNt="),
  hexdump: filter("-bcCdovx -ns="),
  // `@file` is a file of further arguments.
  strings: { ...filter("-a -nt="), holds: (_, { args }) => !args.some(({ text }) => text.startsWith("@")) },
  zcat: filter(""),
  nm: filter("-aACDgnuU"),
  readelf: filter("-adehlrsSW"),
  objdump: filter("-CdDfhprstTx -jM="),
  base64: filter("-d -w= --decode"),
  file: lines("-bhiL --brief --mime --mime-type --mime-encoding"),
  md5sum: checksum,
  sha1sum: checksum,
  sha256sum: checksum,
  sha512sum: checksum,
  shasum: checksum,
  cksum: checksum,
  grep,
  egrep: grep,
  fgrep: grep,
  rg: {
    ...search,
    options: `-FPiSsvwxclnNHIoqauUp0. -efmABCgtTMjdr= ${matching} --files --hidden --no-ignore --no-ignore-vcs --glob=
      --iglob= --type= --type-not= --smart-case --case-sensitive --multiline --multiline-dotall --pcre2 --heading
      --no-heading --no-line-number --column --vimgrep --json --stats --count-matches --max-depth= --max-columns=
      --max-filesize= --sort= --sortr= --trim --replace= --pretty --no-config --context= --color= -L --follow
      --no-ignore-parent --no-ignore-dot --one-file-system --passthru --byte-offset --crlf --type-list --encoding=`,
    followsLinks: (parsed) => hasOption(parsed, "-L --follow"),
    operands: "search",
    keepsLinesUnless: "-o --only-matching -r --replace --json -p --pretty",
  },
  sed: {
    ...filter("-nErsuz -e= --quiet --silent --regexp-extended --expression="),
    scriptUnless: "-e --expression -f --file",
    scriptOptions: "-e --expression",
    isPlain: isPlainSed,
  },
  awk,
  gawk: awk,
  mawk: awk,
  jq: {
    ...filter("-rjacsSenRCM --raw-output --compact-output --slurp --sort-keys --exit-status --null-input --tab"),
    scriptUnless: "",
    isPlain: isPlainJq,
  },
  ls: {
    ...names(`-1aAbBcCdfFgGhiklmnopqQrRsStuUvxX -I= --all --almost-all --color --human-readable --recursive --reverse
      --classify --directory --group-directories-first --full-time --sort= --time-style= --ignore=`),
    defaultsToHere: true,
  },
  tree: {
    ...names("-adfFhipsugDrtCnJ -LIP= --dirsfirst --noreport --gitignore --prune --du"),
    defaultsToHere: true,
    holds: (_, call) => standAlone(/[LIP]/, call),
  },
  du: { ...names("-abchkmsx -d= --max-depth= --summarize --human-readable --exclude="), defaultsToHere: true },
  df: { options: "-ahHiklmPT -Btx= --output --total" },
  stat: names("-Ltf -c= --format= --printf="),
  readlink: names("-efmn"),
  realpath: names("-emsq"),
  basename: { options: "-a -s=" },
  dirname: { options: "" },
  tr: { options: "-cCdst" },
  seq: { options: "-w -sf=" },
  sleep: { options: "" },
  pwd: { options: "-LP" },
  which: { options: "-a" },
  type: { options: "-aptP" },
  uname: { options: "-amnoprsv" },
  whoami: { options: "" },
  id: { options: "-ugGn" },
  nproc: { options: "--all" },
  ...machineReaders,
  // Any other operand sets the clock.
  date: {
    options: "-uRI -d= --utc --iso-8601",
    holds: ({ operands }) => operands.every(({ text }) => text[0] === "+"),
  },
};

export const isReader = (program: string): boolean => Object.hasOwn(readers, program);

/** Judges a program that only reads when its options allow. False when it is no such program. */
export function judgeReader(call: Call): boolean {
  if (!isReader(call.program)) return false;
  const reader = readers[call.program] as Reader;
  // BSD sed is told to keep no backup with `-i ''`.
  const args = call.args.filter(
    ({ text }, index) => call.program !== "sed" || text !== "" || call.args[index - 1]?.text !== "-i",
  );
  const parsed = parseOptions(args, `${reader.options} --help --version`);
  const leadsWithScript = reader.scriptUnless !== undefined && !hasOption(parsed, reader.scriptUnless);
  const scripts = leadsWithScript ? parsed.operands.slice(0, 1) : valuesOf(parsed, reader.scriptOptions ?? "");
  const operands = parsed.operands.slice(leadsWithScript ? 1 : 0);
  const isPlain = scripts.every((script) => isPlainScript(reader, script));
  const mayWrite = parsed.hasUnlistedOption && !cannotWrite.has(call.program);
  if (mayWrite || !isPlain || reader.holds?.(parsed, call) === false) raise(call, "change");
  if (!parsed.understood || reader.followsLinks?.(parsed, call)) raise(call, "look");

  const use = useOfOperands(reader, parsed, call);
  const here = reader.defaultsToHere && use !== "read" ? [literal(".")] : [];
  if (use) for (const operand of operands.length > 0 ? operands : here) touch(call, operand, use);
  for (const file of valuesOf(parsed, reader.fileOptions ?? "")) touch(call, file, "read");
  if (call.program === "sort")
    for (const file of valuesOf(parseOptions(call.args, "-okt= --output="), "-o --output")) touch(call, file, "write");

  const keepsLines =
    call.program === "sed"
      ? scripts.every(({ text }) => onlyPicksLines(text))
      : reader.keepsLinesUnless !== undefined && !hasOption(parsed, reader.keepsLinesUnless);
  if (!keepsLines && (reader.operands || reader === grep || call.program === "tr")) call.findings.reshapes = true;
  // Colour codes can land in the middle of a secret.
  if (valuesOf(parsed, "--color --colour").some(({ text }) => !/^(never|auto)$/.test(text)))
    call.findings.reshapes = true;
  return true;
}

/** A script such as `"$start,+20p"` is judged as it is meant, with a number for each part that is not known. */
function isPlainScript({ isPlain }: Reader, { text, known }: Arg): boolean {
  if (!isPlain || known) return isPlain?.(text) ?? true;
  return /^"..*"$/s.test(text) && isPlain(text.slice(1, -1).replace(/\$\(\(?[^()]*\)\)?|\$\{\w+\}|\$\w+/g, "1"));
}

function useOfOperands(reader: Reader, parsed: ParsedOptions, { program }: Call): Use | undefined {
  if (reader === grep) return hasOption(parsed, "-r -R --recursive --dereference-recursive") ? "search" : "read";
  if (program === "diff") return "search";
  if (program === "rg" && hasOption(parsed, "--files")) return "name";
  return program === "sed" && hasOption(parsed, "-i --in-place") ? "write" : reader.operands;
}
