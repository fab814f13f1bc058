/*
 * What a model is told unasked along with a request. It goes in the request's own message, which is stored and never
 * changes, so the system prompt stays the same bytes for a provider's cache whatever happens to the files.
 */

import { checkScriptsOf, describeAllowances } from "../runtime/access-policy.ts";
import { askerOf } from "../runtime/context.ts";
import { readOnlyReason } from "../runtime/mode.ts";
import { modelReadRefusal } from "../security/paths.ts";
import { parseRule } from "../security/rules.ts";
import { someOf } from "../support/text.ts";
import { formatDuration } from "../support/time.ts";
import { outlineOf } from "../workspace/outline/outline.ts";
import { displayPath } from "../workspace/workspace.ts";
import type { Agent } from "./agent.ts";

/** What the model may do and spend, as far as that differs from "anything". Finding it out by trying costs requests. */
function limitsOf({ context, maxSteps }: Agent): (string | false | undefined)[] {
  const { settings, runtime, task, workspace } = context;
  const { "agent.maxSeconds": seconds, "agent.maxCost": cost, "security.deny": denied } = settings;
  // Plan mode has a prompt of its own.
  const readOnly = runtime.mode === "agent" && readOnlyReason(context);
  const allowances = describeAllowances(context);
  const scripts = checkScriptsOf({ task }).map((path) => displayPath(workspace, path));
  return [
    readOnly,
    !readOnlyReason(context) && allowances && !askerOf(context) && `Nobody is there to approve actions. ${allowances}`,
    denied.length > 0 &&
      `Never allowed: ${someOf(
        denied.map((rule) => parseRule(rule).source),
        10,
      )}.`,
    scripts.length > 0 && `Part of the check, and not to be changed: ${someOf(scripts)}.`,
    !settings["security.network"] && "Commands can reach only loopback.",
    seconds > 0 && `Time limit for the whole task: ${formatDuration(seconds * 1000)}`,
    maxSteps > 0 && `Step limit, in replies of yours: ${maxSteps}`,
    cost > 0 && `Cost limit: $${cost}`,
  ];
}

/** The project's outline, for a conversation's first request, and the run's limits, for each one. */
export function firstLook(agent: Agent, maxBytes: number): string {
  const { context, conversation } = agent;
  const isFirst = conversation.messages.length === 0;
  const outline = isFirst && outlineOf(context.workspace, (path) => !modelReadRefusal(context, path), maxBytes);
  const lines = [outline, ...limitsOf(agent)].filter(Boolean);
  return lines.length > 0 ? `<outline>\n${lines.join("\n")}\n</outline>` : "";
}
