import { isAbsolute } from "node:path";
import { type Arg, type Call, cannotRead, type Effect, listOf, literal, notePath, raise, touch } from "./findings.ts";
import { hasOption, type ParsedOptions, parseOptions, valuesOf } from "./options.ts";

const showsContent = "-p -u -U -L -c --patch --unified --cc --word-diff --color-words -v --verbose";

const history = `-0123456789 -abcEFgimpPrRstuwzBCMUW -nSGL= --oneline --graph --all --branches --tags --remotes --decorate
  --no-decorate --pretty --format --date= --abbrev --abbrev-commit --no-abbrev --author= --committer= --grep= --since=
  --until= --after= --before= --max-count= --skip= --reverse --first-parent --merges --no-merges --follow --left-right
  --cherry-pick --topo-order --date-order --ancestry-path --full-history --all-match --invert-grep --not --parents
  --regexp-ignore-case --count --stat --shortstat --numstat --dirstat --summary --compact-summary --name-only
  --name-status --raw --patch --no-patch --unified --cc --cached --staged --merge-base --check --exit-code --quiet
  --color --no-color --color-moved --color-words --word-diff --diff-filter= --find-renames --no-renames --relative
  --ignore-all-space --ignore-space-change --ignore-blank-lines --minimal --patience --histogram --no-prefix
  --function-context --no-ext-diff --no-textconv --no-commit-id --no-index --root --submodule --find-copies
  --find-copies-harder --diff-merges= --inter-hunk-context= --diff-algorithm= --ignore-space-at-eol --ignore-cr-at-eol
  --binary --full-index --full-diff --simplify-by-decoration --source --boundary --no-walk --pickaxe-regex --pickaxe-all
  --fixed-strings --extended-regexp --walk-reflogs --author-date-order --no-notes --text --exclude=`;

const refListing = `--list --contains --no-contains --merged --no-merged --points-at --sort= --format= --color --no-color
  --column --no-column`;

/** The subcommands that can be proved to change nothing, each with its harmless options. */
const readingOptions: Record<string, string> = {
  status: "-sbvzunoal --short --branch --porcelain --long --untracked-files --ignored --show-stash --no-renames",
  log: history,
  show: history,
  diff: history,
  "diff-tree": history,
  "diff-index": history,
  "diff-files": history,
  whatchanged: history,
  "rev-list": history,
  "name-rev": "--name-only --tags --always",
  cherry: "-v",
  shortlog: "-sne --summary --numbered --email --all --no-merges --since= --until=",
  blame: "-bcelnpstwCM -L= --porcelain --line-porcelain --date= --show-email",
  grep: `-0123456789 -EFGPiIvwclLnhHqpW -eABCm= --line-number --ignore-case --count --name-only --files-with-matches
    --cached --untracked --word-regexp --fixed-strings --extended-regexp --heading --break --color --no-color`,
  "ls-files":
    "-cdmoiskutvz --cached --deleted --modified --others --ignored --stage --exclude-standard --error-unmatch",
  "ls-tree": "-rdtlz --name-only --long --full-tree --full-name",
  "cat-file": "-ptse",
  "rev-parse": `-q --short --verify --quiet --abbrev-ref --symbolic-full-name --show-toplevel --show-prefix --git-dir
    --git-common-dir --is-inside-work-tree --is-shallow-repository`,
  "merge-base": "-a --all --is-ancestor --fork-point",
  describe: "--tags --always --long --all --abbrev --dirty --exact-match --contains --match=",
  "show-ref": "-dq --heads --tags --verify --hash",
  "for-each-ref": `${refListing} --count=`,
  "check-ignore": "-vqn --verbose --no-index",
  "count-objects": "-vH",
  version: "",
  branch: `-arvl ${refListing} --all --remotes --verbose --show-current`,
  tag: `-ln0123456789 ${refListing}`,
  remote: "-v --verbose --all --push",
  stash: "-p --stat --patch --name-only --oneline",
  worktree: "-v --porcelain",
  reflog: history,
  config: "-l --get --get-all --get-regexp --list --local --global --show-origin",
};

const listsRefs = (parsed: ParsedOptions) =>
  parsed.operands.length === 0 ||
  hasOption(parsed, "-l --list --contains --no-contains --merged --no-merged --points-at");
const verbIsOneOf = (verbs: (string | undefined)[]) => (parsed: ParsedOptions) =>
  verbs.includes(parsed.operands[0]?.text);

/** Subcommands that only read in some of their forms. */
const readingForms: Record<string, (parsed: ParsedOptions) => boolean> = {
  branch: listsRefs,
  tag: listsRefs,
  remote: verbIsOneOf([undefined, "get-url"]),
  stash: verbIsOneOf(["list", "show"]),
  worktree: verbIsOneOf(["list"]),
  reflog: verbIsOneOf([undefined, "show", "HEAD"]),
  config: ({ operands: [first, ...rest] }) =>
    first === undefined || ["get", "list"].includes(first.text) || (first.text.includes(".") && rest.length === 0),
};

/** Matched against the subcommand and its arguments. The first match decides. git accepts abbreviated options. */
const effects: [RegExp, Effect][] = [
  [/^(push|send-pack)( .*)? (--(for|m|de|pru)\S*|-[a-z46]*[fd][a-z46]*|["']?[+:]\S+)( |$)/s, "force-push"],
  [/^(push|send-pack|http-push|send-email|lfs push|subtree push|svn dcommit|p4 submit)( |$)/, "uncovered"],
  [/^clean(?!( -[a-df-z]+)* (-[a-df-z]*n|--dry-run))( .*)? -[a-zA-Z]*[xX]/s, "uncovered"],
  [/^(stash (drop|clear)|reflog (expire|delete|drop)|prune|filter-branch|filter-repo|credential\S*)( |$)/, "uncovered"],
  [
    /^(gc .*--pr|update-ref .*-d|worktree remove .*(-f|--f)|branch( .*)? (-[a-z]*D|-[a-z]*(df|fd)|--for(?!m)|-f ))/s,
    "uncovered",
  ],
  [/^(commit|commit-tree|merge|rebase|cherry-pick|revert|am|pull)( |$)/, "commit"],
];

const otherSubcommands = `add apply archive bisect bundle checkout checkout-index clean clone
  fetch format-patch fsck gc hash-object help init lfs ls-remote merge-file merge-tree mv notes range-diff
  read-tree repack reset restore rm show-branch sparse-checkout submodule subtree switch symbolic-ref update-index
  update-ref var verify-commit verify-tag write-tree`;

const cosmeticSetting = /^(color\.[\w.]+=\w+|core\.quotepath=\w+|core\.pager=(cat)?|(user|advice)\.\w+=.*)$/i;

/** Settings that name a program for git to run later, or that turn a push into a forced one. */
const potentSetting =
  /^(alias|include|includeif|filter|credential|pager)\.|\.(fsmonitor|hookspath|sshcommand|pager|editor|askpass|external|textconv|command|cmd|driver|program|push|mirror|uploadpack|receivepack)(=|$)/i;

/** Subcommands that take the name of a file without showing or storing what it holds. */
const namesOnly = ["status", "ls-files", "ls-tree", "check-ignore", "rev-parse", "reset"];

/** Options that list commits, names and counts. `-S` and `-G` are missing, since they test what a file holds. */
const listingOption =
  /^(-\d|-n|--(oneline|graph|all|decorate|pretty|format|date|author|since|until|max-count|reverse|follow|full-history|diff-filter|stat|name-only|name-status))$/;

function showsOnlyNames(subcommand: string, { options, understood }: ParsedOptions): boolean {
  if (subcommand !== "log" && subcommand !== "rev-list") return namesOnly.includes(subcommand);
  return understood && options.every(([name]) => listingOption.test(name));
}

function judgeReading(call: Call, subcommand: string, args: Arg[], spec: string): void {
  const parsed = parseOptions(args, spec);
  // After an option, `list` is the name of a file to stash.
  const misleading = subcommand === "stash" && parsed.operands[0] !== args[0];
  if (parsed.hasUnlistedOption || misleading || readingForms[subcommand]?.(parsed) === false) raise(call, "change");
  // A word that is not known may be a new branch's name or a setting's value, but after `git diff` it is a revision.
  if (!parsed.understood) raise(call, subcommand === "config" ? "change" : "look");
  const paths = parsed.operands
    .slice(subcommand === "grep" && !hasOption(parsed, "-e") ? 1 : 0)
    .filter(({ text }) => !/^:(!|\^|\(exclude)/.test(text));
  const takesPaths = !(subcommand in readingForms);
  const use = showsOnlyNames(subcommand, parsed) ? "name" : "read";
  for (const path of takesPaths ? paths : []) touch(call, path, use);
  for (const { text } of [...paths, ...valuesOf(parsed, "-L")]) {
    const inRevision = text.slice(text.lastIndexOf(":") + 1).replace(/[)"'`]+$/, "");
    if (text.includes(":")) notePath(call.findings, { use: "read", written: inRevision });
  }
  // Comparing folders outside the index follows no ignore rules and can reach anywhere under them.
  if (hasOption(parsed, "--no-index")) for (const path of paths) touch(call, path, "search");
  const summary = hasOption(parsed, "--stat --shortstat --numstat --name-only --name-status --quiet --no-patch");
  const printsFiles = ["diff", "show", "grep", "cat-file", "blame"].includes(subcommand) && !summary;
  if (printsFiles || (hasOption(parsed, showsContent) && !["branch", "remote", "worktree"].includes(subcommand))) {
    const { folders } = call.scope;
    for (const folder of folders.length > 0 ? folders : [call.findings.workspace.root])
      call.findings.histories.add(folder);
  }
  if (hasOption(parsed, "--word-diff --color-words --color")) call.findings.reshapes = true;
  if (subcommand === "config" && call.effect !== "read" && paths.some(({ text }) => potentSetting.test(text))) {
    raise(call, "uncovered");
  }
}

/** Judges a call of git, and drops its harmless global options so that a rule such as `git push*` still matches. */
export function judgeGit(call: Call): void {
  const { findings } = call;
  const global = parseOptions(
    call.args,
    "-P --no-pager --no-optional-locks --version -Cc= --git-dir= --work-tree= --namespace= --config-env=",
    true,
  );
  const settings = valuesOf(global, "-c").filter(({ text }) => !cosmeticSetting.test(text));
  const redirected = hasOption(global, "--git-dir --work-tree --namespace --config-env");
  if (global.hasUnlistedOption || redirected || settings.length > 0 || global.operands[0]?.known === false) {
    raise(call, "change");
  } else if (!global.understood) raise(call, "look");
  else if (global.operands.length > 0) call.args = global.operands;
  for (const { text, known } of valuesOf(global, "-C")) {
    const folders = isAbsolute(text) ? [text] : call.scope.folders.map((folder) => `${folder}/${text}`);
    call.scope = { ...call.scope, folders: known ? folders : [] };
  }
  touch(call, literal("."), "name");

  call.gist = global.operands;
  const [first, ...args] = global.operands;
  if (!first) return;
  const subcommand = first.text;
  const words = global.operands.map(({ text }) => text).join(" ");
  const effect = effects.find(([pattern]) => pattern.test(words))?.[1];
  if (effect) raise(call, effect);
  const potent = settings.some(({ text }) => potentSetting.test(text));
  // What is not known of a push could be what forces it.
  if (subcommand === "push" && (potent || args.some(({ known, text }) => !known && !namesBranch(text))))
    raise(call, "force-push");
  if (settings.some(({ text }) => /^alias\./i.test(text))) raise(call, "uncovered");

  if (Object.hasOwn(readingOptions, subcommand)) {
    judgeReading(call, subcommand, args, readingOptions[subcommand] ?? "");
    return;
  }
  raise(call, "change");
  if (!effect && !listOf(otherSubcommands).includes(subcommand))
    cannotRead(findings, `git ${subcommand} may be an alias for anything.`);
  if (namesOnly.includes(subcommand) || (subcommand === "rm" && words.includes(" --cached"))) return;
  for (const path of parseOptions(args, "-m= --message=").operands) touch(call, path, "mention");
}

function namesBranch(text: string): boolean {
  return /^"?\$\(git (branch --show-current|rev-parse --abbrev-ref HEAD)\)"?$/.test(text);
}
