import { existsSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { joinChecks } from "../../lib/agent/verdict/join-checks.ts";
import {
  type FoundOption,
  looksLikeOption,
  type OptionTable,
  readOption,
  unknownOption,
} from "../../lib/commands/options.ts";
import type { RuntimeRequest } from "../../lib/runtime/runtime.ts";
import type { Override } from "../../lib/settings/load.ts";
import type { SettingName } from "../../lib/settings/schema.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { expandHome } from "../../lib/support/files.ts";
import { parseDuration } from "../../lib/support/time.ts";

type GlobalOption = OptionTable[string] & {
  /** The setting that it overrides: with the option's own value, or with the one given here. */
  sets?: [SettingName, unknown?];
};

const flag = (description: string, more?: Partial<GlobalOption>): GlobalOption => ({
  type: "boolean",
  description,
  ...more,
});
const value = (valueHint: string, description: string, more?: Partial<GlobalOption>): GlobalOption => ({
  type: "string",
  valueHint,
  description,
  ...more,
});

export const globalOptions = {
  yes: flag("Approve changes and commands without asking", { grants: true, alias: ["y"] }),
  allow: value("rule", "Approve what a rule matches, such as 'bash(npm test*)'", {
    grants: true,
    sets: ["security.autoApprove"],
  }),
  deny: value("rule", "Refuse what a rule matches, whatever else allows it", { sets: ["security.deny"] }),
  "full-access": flag("For a disposable machine: -y, no confinement, and no path or program refused", {
    grants: true,
    sets: ["security.isolation", false],
  }),
  check: value("command", "Succeed only if this shell command does; repeatable"),
  attempts: value("n", "With --check: try afresh up to this often, taking back each try that fails"),
  atomic: flag("Take back the changes of a run that does not succeed"),
  json: flag("Print one JSON event per line"),
  schema: value("file|json", "Require an answer that is valid against this JSON Schema"),
  stdin: flag("Require standard input, and wait for it"),
  "no-stdin": flag("Never read standard input"),
  directory: value("dir", "Run as if cadet had been started in this folder", { grants: true, alias: ["C"] }),
  worktree: value("name", "Work in a git worktree, and leave the result on a branch. The name is optional", {
    valueIsOptional: true,
  }),
  "system-prompt": value("text", "Use this in place of cadet's own instructions to the model"),
  "append-system-prompt": value("text", "Add this to the end of the system prompt"),
  mode: value("plan|agent", "Plan investigates and changes nothing"),
  "execute-plan": flag("Plan the task and carry the plan out. With no task, carry out the latest plan", {
    grants: true,
  }),
  "max-steps": value("n", "Fail after this many model requests", { sets: ["agent.maxSteps"] }),
  "max-time": value("duration", "Fail after this long, such as 90s or 10m", { sets: ["agent.maxSeconds"] }),
  "max-cost": value("dollars", "Fail once this much is spent", { sets: ["agent.maxCost"] }),
  continue: flag("Go on with this project's latest session", { alias: ["c"] }),
  resume: value("id", "Go on with a saved session. With no id, pick one in the shell", { alias: ["r"] }),
  interactive: flag("Open the full-screen shell", { alias: ["i"] }),
  script: value("file", "Run the commands in a file", { alias: ["s"] }),
  provider: value("id", "Connector to use", { sets: ["ai.provider"] }),
  model: value("name", "Model to use", { alias: ["ai-model"], sets: ["ai.model"] }),
  "provider-key": value("key", "API key. Other users can see it in the process list"),
  "ai-endpoint": value("url", "Base URL in place of the connector's", { grants: true }),
  "ai-temp": value("n", "Sampling temperature", { sets: ["ai.temperature"] }),
  "fallback-model": value("name", "Model that takes over when the provider fails; repeatable", {
    sets: ["ai.fallbackModels"],
  }),
  effort: value("level", "Reasoning effort, from none to max", { sets: ["ai.effort"] }),
  "context-tokens": value("n", "The model's input window", { sets: ["ai.contextTokens"] }),
  "chat-template": value("name", "Use raw completion with this chat template", { sets: ["ai.chatTemplate"] }),
  "read-only": flag("Refuse every change", { sets: ["security.readOnlyMode", true] }),
  "add-dir": value("dir", "Treat another folder as part of the project", { grants: true, sets: ["security.addDirs"] }),
  "mcp-config": value("file", "Add the MCP servers in a file, or in JSON text, for this run"),
  "trust-project": flag("Use the project's settings, hooks and servers unseen", { grants: true }),
  "no-network": flag("Let commands reach only loopback", { sets: ["security.network", false] }),
  "no-isolation": flag("Do not confine commands", { grants: true, sets: ["security.isolation", false] }),
  "no-shell": flag("Run no shell commands", { sets: ["security.shell", false] }),
  "no-git": flag("Turn off the git commands and context", { sets: ["git.enabled", false] }),
  "no-checkpoints": flag("Record nothing for undo", { grants: true, sets: ["checkpoints.enabled", false] }),
  "no-subagents": flag("Allow no workers or delegation", { sets: ["agent.subagents", false] }),
  "no-hooks": flag("Run no hooks", { grants: true, sets: ["hooks.enabled", false] }),
  "no-compact": flag("Never shorten the conversation", { sets: ["compaction.enabled", false] }),
  "no-color": flag("Print without colour", { sets: ["ui.colorEnabled", false] }),
  verbose: flag("Print all output and detail", { sets: ["ui.verbosityLevel", 2] }),
  debug: flag("Write every detail to the log file", { sets: ["logging.debugEnabled", true] }),
  define: value("setting=value", "Override any setting for this run", { grants: true, alias: ["D"] }),
  config: value("file", "Settings file to read and write", { grants: true }),
  "config-dir": value("dir", "Folder for the settings and all state", { grants: true }),
  "base-dir": value("dir", "Folder for all state but the settings", { grants: true, sets: ["baseDir"] }),
  help: flag("Show this help", { alias: ["h"] }),
  version: flag("Show the version", { alias: ["V"] }),
} satisfies Record<string, GlobalOption>;

export type GivenOptions = FoundOption["values"];

/** Reads global options up to the first other word. */
export function leadingOptions(argv: string[]): { given: GivenOptions; rest: string[] } {
  const given: GivenOptions = [];
  let index = 0;
  for (let word = argv[0]; word !== undefined && looksLikeOption(word); word = argv[index]) {
    const found = readOption(globalOptions, word, argv[index + 1]);
    if (!found) throw unknownOption(globalOptions, word, "cadet --help");
    given.push(...found.values);
    index += found.span;
  }
  return { given, rest: argv.slice(index) };
}

/** The arguments without a leading `--resume` that has no id, which opens the shell's list. `undefined` if none does. */
export function withoutBareResume(argv: string[]): string[] | undefined {
  const at = argv.findIndex((word, index) => /^(--resume|-r)$/.test(word) && looksLikeOption(argv[index + 1] ?? "-x"));
  if (at === -1) return undefined;
  return leadingOptions(argv.slice(0, at)).rest.length === 0 ? argv.toSpliced(at, 1) : undefined;
}

export function textOption(given: GivenOptions, name: keyof typeof globalOptions): string | undefined {
  return given.findLast(([option]) => option === name)?.[1] as string | undefined;
}

/** Every value of an option that may be repeated. */
function textOptions(given: GivenOptions, name: keyof typeof globalOptions): string[] {
  return given.filter(([option]) => option === name).map(([, text]) => String(text));
}

/** Applies `-C`, before any other option's path is read. As with git, each is relative to the one before. */
export function changeDirectory(given: GivenOptions): void {
  for (const folder of textOptions(given, "directory")) {
    // An unset variable in `-C "$dir"` must not turn a task loose on the current folder.
    if (folder === "") throw new CadetError("-C is empty. Give it a folder.");
    const path = resolve(expandHome(folder));
    if (!existsSync(path) || !statSync(path).isDirectory())
      throw new CadetError(`-C needs a folder, and ${path} is not one.`);
    process.chdir(path);
    process.env.PWD = process.cwd();
  }
}

export function hasFlag(given: GivenOptions, name: keyof typeof globalOptions): boolean {
  return given.findLast(([option]) => option === name)?.[1] === true;
}

function overrideFor([option, given]: GivenOptions[number]): Override[] {
  const origin = `--${option}`;
  if (option === "define") {
    const [name = "", ...text] = String(given).split("=");
    return [{ name, value: text.length > 0 ? text.join("=") : "true", origin: `-D${name}` }];
  }
  const [name, fixed] = (globalOptions as Record<string, GlobalOption>)[option]?.sets ?? [];
  if (!name || given === false) return [];
  if (option === "allow" || option === "deny" || option === "fallback-model" || option === "add-dir")
    return [{ name, value: [given], origin, adds: true }];
  return [{ name, value: option === "max-time" ? parseDuration(String(given)) / 1000 : (fixed ?? given), origin }];
}

/** What the global options ask of the runtime. */
export function runtimeOptions(given: GivenOptions): Omit<RuntimeRequest, "front" | "groups"> {
  const mode = textOption(given, "mode")?.toLowerCase();
  if (mode !== undefined && mode !== "plan" && mode !== "agent")
    throw new CadetError(
      `--mode must be plan or agent, not "${mode}".${mode === "json" ? " For events, write --json." : ""}`,
    );
  const checks = textOptions(given, "check");
  if (checks.some((check) => check.trim() === ""))
    throw new CadetError("--check is empty, so it would always pass. Give it a shell command.");
  return {
    cwd: process.cwd(),
    configDir: textOption(given, "config-dir"),
    configFile: textOption(given, "config"),
    overrides: given.flatMap(overrideFor),
    mode,
    autoApprove: hasFlag(given, "yes") || hasFlag(given, "full-access"),
    resume: textOption(given, "resume") ?? (hasFlag(given, "continue") || undefined),
    options: {
      check: joinChecks(checks),
      schema: textOption(given, "schema"),
      endpoint: textOption(given, "ai-endpoint"),
      providerKey: textOption(given, "provider-key"),
      trustProject: hasFlag(given, "trust-project"),
      mcpConfigs: textOptions(given, "mcp-config"),
      executePlan: hasFlag(given, "execute-plan"),
      systemPrompt: textOption(given, "system-prompt"),
      appendSystemPrompt: textOptions(given, "append-system-prompt").join("\n\n"),
      fullAccess: hasFlag(given, "full-access"),
    },
  };
}

const maxAttempts = 20;

/** What `--attempts` and `--atomic` ask for, if either is given. */
export function attemptOptions(given: GivenOptions): { attempts?: number; atomic: boolean } | undefined {
  const [written, atomic] = [textOption(given, "attempts"), hasFlag(given, "atomic")];
  if (written === undefined) return atomic ? { atomic } : undefined;
  const attempts = Number(written);
  if (Number.isInteger(attempts) && attempts >= 1 && attempts <= maxAttempts) return { attempts, atomic };
  throw new CadetError(`--attempts must be a whole number from 1 to ${maxAttempts}, not "${written}".`);
}
