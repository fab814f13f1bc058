import { homedir } from "node:os";
import { basename } from "node:path";
import type { Usage } from "../lib/events.ts";
import { formatCost } from "../lib/metrics.ts";
import { isWithin } from "../lib/support/files.ts";
import { plural } from "../lib/support/text.ts";
import { formatDuration } from "../lib/support/time.ts";
import type { ShellStatus } from "./dispatcher.ts";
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

function switchedOn({ dispatcher, facts, conversation: { workers, workerTotal } }: Shell): Span[][] {
  const team = workers.filter(({ number }) => number > 0);
  const done = team.filter((worker) => worker.done).length;
  return [
    dispatcher?.status().uberMode && "uber",
    team.length > 0 && `${done}/${workerTotal} workers done`,
    facts.jobs > 0 && plural(facts.jobs, "job"),
    facts.timers > 0 && plural(facts.timers, "timer"),
  ].flatMap((text) => (text ? [[span(text, "warning")]] : []));
}

/** The folder and branch; what is switched on; the model. Short of room, the path and the provider go first. */
export function topLine(shell: Shell, width: number): Span[] {
  const { branch, model: name, effort, cwd = process.cwd() } = shell.dispatcher?.status() ?? {};
  const model = name && effort ? `${name} · ${effort} effort` : (name ?? "");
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
  const name = [marker, ...fit([span(phase)], Math.max(24, width - 30))];
  if (hint) return fit([marker, span(phase.split(" ", 1)[0] ?? ""), span(` · ${oneLine(hint)}`, "warning")], width);
  const tokens = activity.climbingTokens();
  const timed = elapsed >= figuresAfterMs;
  const measured = timed && shell.settings["ui.showMetrics"];
  const details = [
    "esc to interrupt",
    timed && formatDuration(Math.floor(elapsed / 1000) * 1000),
    measured && tokens > 0 && `~${compactCount(tokens)} tokens written`,
  ];
  return asManyAsFit([name, ...details.map((text) => (text ? [muted(text)] : undefined))], width);
}

const barCells = 8;
/** A click on it opens the plan's usage page. */
export const planLabel = "ChatGPT plan";

function contextBar(share: number): Span[] {
  const filled = clamp(Math.ceil(share * barCells), 0, barCells);
  const used = span("━".repeat(filled), share > 0.8 ? "warning" : "muted");
  return [used, span("─".repeat(barCells - filled), "faint"), span(" ")];
}

/** The session's cost where it is known, and otherwise its tokens. */
function spending({ cost, inputTokens, outputTokens, estimated }: Usage, onPlan: boolean): Span {
  const about = estimated ? "~" : "";
  if (onPlan) return muted(planLabel);
  return muted(
    `${about}${cost === undefined ? `${compactCount(inputTokens + outputTokens)} tokens` : formatCost(cost)} spent`,
  );
}

/** Who approves, and what was allowed for good: by name, or as a count. */
function approvalState({ approver = "user", grants = [] }: Partial<ShellStatus>, byName: boolean): Span[] {
  if (approver === "nobody") return [span("auto-approve", "success")];
  const base = approver === "model" ? span("model approves", "success") : muted("ask first");
  if (grants.length === 0) return [base];
  const names = oneLine(grants.map(({ label }) => label).join(", "));
  return [base, span(byName ? `, except ${names}` : `, ${grants.length} allowed`, "warning")];
}

/** The mode, the approval state and the usage. Short of room, the key hints, the bar and the grants' names go. */
export function footer(shell: Shell, width: number): Span[] {
  const status: Partial<ShellStatus> = shell.dispatcher?.status() ?? {};
  const { contextFill, onPlan } = shell.facts;
  const mode = (name: string) =>
    name.toLowerCase() === (status.mode ?? "agent") ? bold(`● ${name}`, "accent") : muted(`○ ${name}`);
  // A dialog takes these keys, so they are not offered under one.
  const key = (name: string, isShown: boolean) => muted(isShown && !shell.dialogs.current ? ` (${name})` : "");
  const controls = (keysShown: number, byName = true) => [
    ...[mode("Agent"), span(" "), mode("Plan"), key("ctrl+t", keysShown > 0)],
    ...[wideGap, ...approvalState(status, byName), key("shift+tab", keysShown > 1)],
  ];
  const share = contextFill && contextFill.tokens / contextFill.window;
  const filled = share === undefined ? [] : [muted(`context ${Math.round(share * 100)}% full`)];
  const spent = status.usage?.requests ? [muted(filled.length > 0 ? " · " : ""), spending(status.usage, onPlan)] : [];
  const figures = [...filled, ...spent];
  const withBar = share === undefined ? figures : [...contextBar(share), ...figures];
  const layouts: [Span[], Span[]][] = [
    [controls(2), withBar],
    [controls(2), figures],
    [controls(1), figures],
    [controls(0), figures],
    [controls(0), filled],
    [controls(0, false), figures],
    [controls(0, false), filled],
  ];
  const [left, right] = layouts.find((both) => widthOf(both.flat()) + 2 <= width) ?? [controls(0, false), []];
  return spread(left, right, width);
}

/** The window's title: the state first, since a tab may show little more. */
export function windowTitle({ dispatcher, dialogs, running }: Shell): string {
  const isAsking = dialogs.current?.dialog.leavesToDraft !== undefined;
  const state = isAsking ? "Needs you" : running && !dialogs.current ? "Working" : "Ready";
  return `${state} · ${basename(dispatcher?.status().cwd ?? process.cwd())} · cadet`;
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
