// What people type out of habit from Claude Code, Codex, opencode, Gemini CLI and pi, and cadet's way of saying it.

import { UnknownOption } from "../../lib/commands/options.ts";
import { quote } from "../../lib/commands/words.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { nearest } from "../../lib/support/suggest.ts";

type Advice = [spellings: string, advice: string][];

const runsTask = 'A task needs no command or option: cadet "your task" prints the answer and exits.';

const optionAdvice: Advice = [
  ["-p --print --prompt --message --non-interactive --headless", runsTask],
  ["-m", "Write --model NAME."],
  ["--output-format --format --stream-json", "Write --json for one JSON event per line. The last is the result."],
  ["-o --output --output-last-message", "Standard output carries only the answer, so redirect it: > FILE."],
  ["--json-schema --output-schema", "Write --schema FILE."],
  ["--full-auto --yolo --auto --auto-approve --yes-always", "Write -y to approve changes and confined commands."],
  [
    "--dangerously-skip-permissions --dangerously-bypass-approvals-and-sandbox",
    "Write -y to approve changes and confined commands, or --full-access on a disposable machine.",
  ],
  [
    "-a --permission-mode --approval-mode --ask-for-approval --sandbox",
    "Write -y to approve changes, --allow RULE for some of them, --read-only for none, or --mode plan.",
  ],
  ["--allowedTools --allowed-tools --tools", "Write --allow RULE for each, as in --allow 'bash(npm test*)'."],
  ["--disallowedTools --disallowed-tools", "Write --deny RULE for each, as in --deny 'bash(rm*)'."],
  ["--max-turns", "Write --max-steps N."],
  ["--max-budget-usd", "Write --max-cost DOLLARS."],
  ["--timeout", "Write --max-time DURATION, such as 10m."],
  ["--cd --cwd --dir --workdir", "Write -C DIR."],
  ["--include-directories", "Write --add-dir DIR."],
  ["-w", "Write --worktree, or --worktree=NAME."],
  ["--session --session-id", "Write --resume ID."],
  ["--last", "Write --continue."],
  ["--fork-session --fork", "Run `cadet session fork -f`, and then give the task with --continue."],
  ["--api-key", "Set the provider's key variable, or write --provider-key KEY."],
  ["--base-url --api-base", "Write --ai-endpoint URL."],
  ["--temperature", "Write --ai-temp N."],
  ["--thinking --reasoning-effort --variant", "Write --effort LEVEL."],
  ["--oss --local", "Write --provider local."],
  ["--settings --profile", "Write --config FILE, or -DNAME=VALUE for one setting."],
  ["--system-prompt-file", 'Write --system-prompt "$(cat FILE)".'],
  ["--append-system-prompt-file", 'Write --append-system-prompt "$(cat FILE)".'],
  ["-f --file --image", "Mention it in the task as @FILE, or pipe it in."],
  ["--list-models", "Run `cadet models`."],
  ["-v", "Write -V for the version, or --verbose."],
  ["-q --quiet", "Progress goes to standard error, and -Dui.verbosityLevel=0 leaves only problems there."],
  ["--skip-git-repo-check", "Leave it out: cadet works outside a repository too."],
];

/** These never begin a task, whatever follows them. */
const commandAdvice: Advice = [
  ["exec e", runsTask],
  ["mcp-server app-server", "Editors connect with `cadet acp`. Programs use --json or the SDK."],
];

/** These may also begin a sentence, as in `cadet run the tests`. */
const wordAdvice: Advice = [
  ["run print", runsTask],
  ["version", "Write --version."],
  ["continue", 'Write --continue, as in cadet --continue "your task".'],
  ["sessions history", "Run `cadet session list`."],
  ["export", "Run `cadet session export`."],
  ["stats cost", "Run `cadet usage`."],
  ["init", "Run `cadet context create` to start the project's instructions."],
  ["new", "Each task starts a new session, unless you pass --continue."],
  ["fork", "Run `cadet session fork`."],
  ["apply", "Run `cadet worktree apply NAME`, or pipe a diff to `cadet patch`."],
  ["status", "Run `cadet doctor` for the setup, or `cadet session` for the latest session."],
  ["setup", "Run `cadet auth`."],
  ["logout", "Run `cadet login logout PROVIDER`."],
  ["completion", "Run `cadet completions bash`, zsh or fish."],
  ["update upgrade", "cadet does not update itself: install the new binary over this one."],
  ["serve", "Editors connect with `cadet acp`. Programs use --json or the SDK."],
];

/** For a command that cadet has too, by its name and another agent's verb for it. */
const verbAdvice: Advice = [
  ["config:set", "Write `cadet config NAME VALUE`."],
  ["config:get", "Write `cadet config NAME`."],
  ["config:list config:show", "Plain `cadet config` lists the settings."],
  ["auth:login", "Run `cadet login`, or plain `cadet auth` to choose a model too."],
  ["auth:logout", "Run `cadet login logout PROVIDER`."],
  ["auth:list auth:status", "Run `cadet login status`."],
  ["mcp:serve", "Editors connect with `cadet acp`. Programs use --json or the SDK."],
  ["session:delete session:remove session:rm", "Run `cadet session prune ID`."],
];

/** Words that are one letter from a command's name, and likelier to be meant as they stand. */
const nearMisses = "clean look match plain ready start watch".split(" ");

const adviceOn = (table: Advice, word: string): string | undefined =>
  table.find(([spellings]) => spellings.split(" ").includes(word))?.[1];

/** The same error, or for another agent's option one that says what to write in cadet. */
export function withOptionAdvice(error: unknown): unknown {
  const advice = error instanceof UnknownOption && adviceOn(optionAdvice, error.option);
  return advice ? new CadetError(`Unknown option ${error.option}. ${advice}`) : error;
}

export function refuseForeignVerb([name, verb]: string[]): void {
  const advice = adviceOn(verbAdvice, `${name}:${verb}`);
  if (advice) throw new CadetError(`${name} has no "${verb}". ${advice}`);
}

/** Throws if words that name no command are another agent's command, or a typo, and so not worth a paid request. */
export function refuseMistakenCommand([first = "", ...more]: string[], commands: string[]): void {
  if (!/^[a-z-]+$/i.test(first)) return;
  const [second] = more;
  const beginsSentence = second !== undefined && !/^-|\s/.test(second);
  const hasCommandShape = more.length <= 2 && !/^(an?|the|this|these|my|all|it)$/.test(second ?? "");
  // "Read the docs" is a sentence, but "Undo" by itself is not.
  const mayBeTypo = first.length > 3 && (!beginsSentence || (hasCommandShape && first === first.toLowerCase()));
  const meant = mayBeTypo && !nearMisses.includes(first.toLowerCase()) && nearest(first, commands, 1);
  const advice =
    adviceOn(commandAdvice, first) ??
    (beginsSentence ? undefined : adviceOn(wordAdvice, first)) ??
    (meant && !(beginsSentence && adviceOn(wordAdvice, first)) ? `Did you mean \`cadet ${meant}\`?` : undefined);
  if (!advice) return;
  const asTask = `cadet chat ${quote([first, ...more].join(" "))}`;
  throw new CadetError(`There is no command "${first}". ${advice}\nTo send these words to the model: ${asTask}`);
}
