import { addUsage, noUsage } from "../../lib/events.ts";
import { columns, formatCount } from "../../lib/support/text.ts";

const cell = (attempt) => (attempt ? `${attempt.passed ? "pass" : "FAIL"} (${attempt.usage.requests})` : "not run");

function totals(agent, attempts) {
  const usage = attempts.map((attempt) => attempt.usage).reduce(addUsage, noUsage());
  const tokens = (count) => `${usage.estimated ? "~" : ""}${formatCount(count)}`;
  return [
    agent,
    `${attempts.filter(({ passed }) => passed).length} of ${attempts.length}`,
    String(attempts.filter(({ passed, ending }) => !passed && ending === "done").length),
    formatCount(usage.requests),
    ...[usage.inputTokens, usage.cachedTokens, usage.outputTokens].map(tokens),
    usage.cost === undefined ? "unknown" : `$${usage.cost.toFixed(4)}`,
  ];
}

/** A row for each task, with requests in brackets, and then a row for each agent. */
export function report(tasks, agents, attempts) {
  const of = (agent) => attempts.filter((attempt) => attempt.agent === agent);
  const byTask = tasks.map(({ name }) => [
    name,
    ...agents.map((agent) => cell(of(agent).find(({ task }) => task === name))),
  ]);
  const heading = ["Agent", "Passed", "Wrongly done", "Requests", "Tokens in", "Cached", "Tokens out", "Cost"];
  const byAgent = agents.map((agent) => totals(agent, of(agent)));
  return `${columns([["Task", ...agents], ...byTask])}\n\n${columns([heading, ...byAgent])}`;
}
