// What a hook's exit code and output come to.

import { type Fields, fieldsOf, isRecord, parseObject, stringsOf } from "../../support/json.ts";

export interface HookOutput {
  exitCode: number;
  stdout: string;
  stderr: string;
}

export interface HookReply {
  /** `stop` ends the task. `failed` is any exit code but 0 and 2. */
  verdict: "pass" | "allow" | "ask" | "block" | "stop" | "failed";
  /** The reason for a verdict against, or for a failure. */
  reason: string;
  /** What it has to tell the model. */
  context?: string;
  /** What it has to tell the user. */
  systemMessage?: string;
  /** What it printed, when that was not JSON. */
  printed?: string;
  /** The input that the tool is to get instead. */
  updatedInput?: Fields;
  /** The tool's output that the model is to get instead. */
  updatedOutput?: unknown;
}

const text = (...values: unknown[]): string => stringsOf(values).filter(Boolean).join("\n");

const verdicts = new Map<unknown, HookReply["verdict"]>([
  ["allow", "allow"],
  ["approve", "allow"],
  ["ask", "ask"],
  ["deny", "block"],
  ["block", "block"],
  // It would leave the call for another program to decide, and there is none.
  ["defer", "ask"],
]);

export function interpret({ exitCode, stdout, stderr }: HookOutput): HookReply {
  const json = parseObject(stdout);
  if (!json) {
    if (exitCode === 0) return { verdict: "pass", reason: "", printed: stdout };
    if (exitCode === 2) return { verdict: "block", reason: text(stderr, stdout) };
    return { verdict: "failed", reason: text(`Exit code ${exitCode}.`, stderr, stdout) };
  }
  const specific = fieldsOf(json.hookSpecificOutput);
  const permission = fieldsOf(specific.decision);
  const updatedInput = specific.updatedInput ?? permission.updatedInput;
  const reply = {
    reason: text(specific.permissionDecisionReason, permission.message, json.reason) || stderr,
    context: text(specific.additionalContext),
    systemMessage: text(json.systemMessage),
    updatedInput: isRecord(updatedInput) ? updatedInput : undefined,
    updatedOutput: specific.updatedToolOutput ?? specific.updatedMCPToolOutput,
  };
  if (json.continue === false || permission.interrupt === true)
    return { ...reply, verdict: "stop", reason: text(json.stopReason) || reply.reason };
  // Claude Code refuses a bare `"decision": "allow"`, so a hook that prints it has never approved anything.
  const older = json.decision === "allow" ? undefined : json.decision;
  const given = [specific.permissionDecision, permission.behavior, older].map((word) => verdicts.get(word));
  if (exitCode === 2 || given.includes("block")) return { ...reply, verdict: "block" };
  if (given.includes("ask")) return { ...reply, verdict: "ask" };
  if (exitCode !== 0) return { verdict: "failed", reason: text(`Exit code ${exitCode}.`, reply.reason) };
  return { ...reply, verdict: given.includes("allow") ? "allow" : "pass" };
}

export const withVerdict = (replies: HookReply[], ...wanted: HookReply["verdict"][]): HookReply[] =>
  replies.filter(({ verdict }) => wanted.includes(verdict));

export const contextsOf = (replies: HookReply[]): string => text(...replies.map(({ context }) => context));

export const reasonsOf = (replies: HookReply[]): string =>
  text(...replies.flatMap(({ reason, context }) => reason || context));

/** Why the replies refuse, if any does. */
export function objectionIn(replies: HookReply[], lead: string): string | undefined {
  const against = withVerdict(replies, "block", "stop");
  return against.length > 0 ? `${lead} ${reasonsOf(against)}`.trim() : undefined;
}
