import { accessSync, constants } from "node:fs";
import { launcherFor } from "../../lib/actions/confining.ts";
import { whyScanning } from "../../lib/actions/interception-limits.ts";
import { defineCommand } from "../../lib/commands/command.ts";
import type { Context } from "../../lib/runtime/context.ts";
import { askOnce, modelOf } from "../../lib/runtime/model.ts";
import { untrustedFiles } from "../../lib/security/trust.ts";
import { describeError } from "../../lib/support/errors.ts";
import { makePrivateDir } from "../../lib/support/files.ts";
import { columns, formatCount } from "../../lib/support/text.ts";
import { askGit, git } from "../../lib/workspace/git/git.ts";
import { isTerminal } from "../output/streams.ts";
import { hasUnicode } from "../output/style.ts";

/** A check says what it found, and what to do if that is less than it could be. It throws when cadet cannot work. */
type Check = (context: Context) => Promise<{ found: string; advice?: string }>;

const checks: Record<string, Check> = {
  async provider(context) {
    Object.assign(context.settings, { "ui.interactivePrompts": false, "ai.maxAttempts": 1 });
    const { provider, id, window } = await modelOf(context);
    await askOnce(context, "Reply with the one word OK.", "Are you there?");
    const advice =
      window < 16_000 ? "Tasks will be compacted often. Give the model a larger window if you can." : undefined;
    return { found: `${provider}/${id} answers, with a window of ${formatCount(window)} tokens`, advice };
  },
  async git({ workspace }) {
    const version = await git(workspace, ["--version"]).catch(() => undefined);
    if (!version) return { found: "not installed", advice: "Install git to use `commit`, `push` and worktrees." };
    const identity = await askGit(workspace, ["var", "GIT_AUTHOR_IDENT"]);
    return {
      found: version.trim(),
      advice: identity ? undefined : "Set user.name and user.email with `git config` before `commit`.",
    };
  },
  async confinement(context) {
    if (!context.settings["security.isolation"])
      return { found: "turned off", advice: "Set security.isolation to true to confine commands." };
    const mechanism = process.platform === "linux" ? "Landlock" : "sandbox-exec";
    if ((await launcherFor(context, { confinement: "project", intercepts: false, checkFiles: [] })).confines)
      return { found: `${mechanism}. On a disposable machine, --full-access lifts it.` };
    return {
      found: "not available",
      advice: "It needs macOS, or Linux 5.19 with Landlock on. Use -y or --full-access only in a container.",
    };
  },
  async undo(context) {
    if (!context.settings["checkpoints.enabled"]) return { found: "turned off" };
    const { calls } = whyScanning(context)
      ? {}
      : await launcherFor(context, { confinement: "none", intercepts: true, checkFiles: [] });
    if (calls) return { found: "intercepts each write" };
    return {
      found: `scans the project around each command, because ${whyScanning(context) ?? "the kernel refused to intercept"}`,
    };
  },
  async terminal() {
    if (!isTerminal(1)) return { found: "none on standard output" };
    const { columns: width, rows } = process.stdout;
    const advice = hasUnicode(process.env) ? undefined : "Set LANG to a UTF-8 locale for proper symbols.";
    return { found: `${process.env.TERM ?? "unknown"}, ${width} by ${rows}`, advice };
  },
  async extensions({ runtime }) {
    const { found, unsupported } = (await import("../../lib/extensions/survey.ts")).surveySetup(runtime);
    return { found, advice: unsupported.length > 0 ? ["cadet does not use:", ...unsupported].join("\n") : undefined };
  },
  async settings({ runtime, workspace }) {
    accessSync(makePrivateDir(workspace.home), constants.W_OK);
    const { user, unknown } = runtime.settingsFiles;
    const untrusted = untrustedFiles(workspace);
    const advice = [
      unknown.length > 0 && `These are no settings, and can be removed: ${unknown.map(({ key }) => key).join(", ")}.`,
      untrusted.length > 0 && `Run \`cadet trust\` to use ${untrusted.join(", ")}.`,
    ];
    return { found: user, advice: advice.filter(Boolean).join(" ") || undefined };
  },
};

export default defineCommand({
  about: "It sends the model one request of a few tokens.",
  access: () => [],
  async run(_input, person) {
    const settings = { ...person.settings };
    const context = { ...person, settings };
    const data = await Promise.all(
      Object.entries(checks).map(([name, check]) =>
        check(context).then(
          ({ found, advice }) => ({ name, state: advice ? "warning" : "ok", found, advice }),
          (error) => ({ name, state: "problem", found: describeError(error), advice: undefined }),
        ),
      ),
    );
    const rows = data.flatMap(({ name, state, found, advice }) => [
      [name, state, found.replaceAll("\n", " ")],
      ...(advice?.split("\n").map((line) => ["", "", line]) ?? []),
    ]);
    const broken = data.filter(({ state }) => state === "problem").map(({ name }) => name);
    return {
      text: columns(rows),
      data,
      ...(broken.length > 0 && { status: "failed", error: `Needs attention: ${broken.join(", ")}.` }),
    };
  },
});
