import { homedir } from "node:os";
import { basename } from "node:path";
import type { Usage } from "../lib/events.ts";
import { formatCost } from "../lib/metrics.ts";
import { isWithin } from "../lib/support/files.ts";
import { plural } from "../lib/support/text.ts";
import { formatDuration } from "../lib/support/time.ts";
import { currentHint, type Shell } from "./state.ts";
import {
  asManyAsFit,
  bold,
  clamp,
  compactCount,
  fit,
  muted,
  oneLine,
  type Span,
  span,
  spread,
  widthOf,
} from "./text/rows.ts";

const wideGap = span("   ");

function switchedOn({ settings, facts, conversation: { workers, workerTotal } }: Shell): Span[][] {
  const team = workers.filter(({ number }) => number > 0);
  const done = team.filter((worker) => worker.done).length;
  return [
    settings["ai.uberMode"] && "uber",
    team.length > 0 && `${done}/${workerTotal} workers done`,
    facts.jobs > 0 && plural(facts.jobs, "job"),
    facts.timers > 0 && plural(facts.timers, "timer"),
  ].flatMap((text) => (text ? [[span(text, "warning")]] : []));
}

/** The folder and branch; what is switched on; the model. Short of room, the path and the provider go first. */
export function topLine(shell: Shell, width: number): Span[] {
  const { branch } = shell.facts;
  const model = shell.facts.model?.() ?? "";
  const cwd = shell.runtime?.workspace.cwd ?? process.cwd();
  const path = isWithin(homedir(), cwd) ? `~${cwd.slice(homedir().length)}` : cwd;
  const sides = (folder: string, modelName: string): [Span[], Span[]] => [
    [muted(oneLine(folder)), ...(branch ? [muted(` · ${oneLine(branch)}`)] : [])],
    asManyAsFit([...switchedOn(shell), modelName !== "" && [muted(oneLine(modelName))]], width),
  ];
  const shortModel = model.slice(model.lastIndexOf("/") + 1);
  const [left, right] =
    [sides(path, model), sides(basename(cwd), model)].find((both) => widthOf(both.flat()) + 2 <= width) ??
    sides(basename(cwd), shortModel);
  return spread(left, right, width);
}

const spinner = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
export const spinnerMs = 100;
/** A quick answer shows no figures, which would be gone before they could be read. */
const figuresAfterMs = 2000;
const stalledAfterMs = 4000;

export function statusRow(shell: Shell, width: number): Span[] {
  const hint = currentHint(shell);
  if (!shell.running || shell.dialogs.current) return hint ? fit([muted(`  ${oneLine(hint)}`)], width) : [];
  const { activity, abort } = shell.running;
  const now = performance.now();
  const elapsed = now - activity.startedAt;
  const frame = spinner[Math.floor(elapsed / spinnerMs) % spinner.length];
  const marker = span(`${frame} `, now - activity.lastOutputAt > stalledAfterMs ? "muted" : "accent");
  const phase = abort.signal.aborted ? "Stopping" : oneLine(activity.phase);
  const name = [marker, ...fit([span(phase)], Math.max(24, width - 32))];
  if (hint) return fit([marker, span(phase.split(" ", 1)[0] ?? ""), span(` · ${oneLine(hint)}`, "warning")], width);
  const tokens = activity.climbingTokens();
  const { input } = activity;
  const timed = elapsed >= figuresAfterMs;
  const measured = timed && shell.settings["ui.showMetrics"];
  const cached = input?.cachedShare ? ` (${Math.floor(input.cachedShare * 100)}% cached)` : "";
  const details = [
    "esc to interrupt",
    timed && formatDuration(Math.floor(elapsed / 1000) * 1000),
    measured && tokens > 0 && `~${compactCount(tokens)} out`,
    measured && input && `~${compactCount(input.tokens)} in${cached}`,
  ];
  return asManyAsFit([name, ...details.map((text) => (text ? [muted(text)] : undefined))], width);
}

const barCells = 10;
/** A click on it opens the plan's usage page. */
export const planLabel = "ChatGPT plan";

function contextBar(share: number): Span[] {
  const filled = clamp(Math.ceil(share * barCells), 0, barCells);
  const used = span("━".repeat(filled), share > 0.8 ? "warning" : "muted");
  return [used, span("─".repeat(barCells - filled), "faint"), span(" ")];
}

function spending({ cost, inputTokens, outputTokens, estimated }: Usage, onPlan: boolean): Span[] {
  const price = onPlan ? ` · ${planLabel}` : cost === undefined ? "" : ` · ${formatCost(cost)}`;
  return [muted(` (${estimated ? "~" : ""}${compactCount(inputTokens + outputTokens)})${price}`)];
}

function approvalState({ runtime, settings }: Shell): Span {
  if (runtime?.autoApprove || !settings["security.requireConfirmation"]) return span("auto-approve", "success");
  return settings["security.commandApproval"] === "auto" ? span("model approves", "success") : muted("ask first");
}

/** The mode, the approval state and the usage. Short of room, the bar and the key hints go. */
export function footer(shell: Shell, width: number): Span[] {
  const { runtime, facts } = shell;
  const mode = (name: string) =>
    name.toLowerCase() === (runtime?.mode ?? "agent") ? bold(`● ${name}`, "accent") : muted(`○ ${name}`);
  const controls = (keysShown: number) => [
    ...[mode("Agent"), span(" "), mode("Plan"), muted(keysShown > 0 ? " (ctrl+t)" : "")],
    ...[wideGap, approvalState(shell), muted(keysShown > 1 ? " (shift+tab)" : "")],
  ];
  const used = runtime?.usage.requests ? runtime.usage : undefined;
  const share = facts.contextShare;
  const filled = share === undefined ? [] : [muted(`${Math.round(share * 100)}%`)];
  const figures = used ? [...filled, ...spending(used, facts.onPlan)] : [];
  const withBar = used && share !== undefined ? [...contextBar(share), ...figures] : figures;
  const layouts: [Span[], Span[]][] = [
    [controls(2), withBar],
    [controls(1), withBar],
    [controls(1), figures],
    [controls(0), figures],
  ];
  const [left, right] = layouts.find((both) => widthOf(both.flat()) + 2 <= width) ?? [controls(0), []];
  return spread(left, right, width);
}

/** Where the reader is, when that is anywhere but at the end of the main transcript. */
export function whereabouts({ conversation }: Shell): string | undefined {
  const { watched, selectMode, hasFocus, shown } = conversation;
  if (selectMode) return "selecting · esc to leave";
  if (watched) {
    const name = watched.number === 0 ? "sub-agent" : `worker ${watched.number}`;
    return `${name} ${watched.done ? "done" : "running"} · tab next · esc back`;
  }
  if (hasFocus) return "focused · tab next · esc back";
  return shown.viewport.top ? "scrolled · ctrl+end to follow" : undefined;
}
