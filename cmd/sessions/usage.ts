import { type } from "arktype";
import { defineCommand } from "../../lib/commands/command.ts";
import { addUsage, noUsage, type Usage } from "../../lib/events.ts";
import { formatCost } from "../../lib/metrics.ts";
import { type UsageRecord, usageSince } from "../../lib/session/usage.ts";
import { columns, formatCount, plural } from "../../lib/support/text.ts";
import { mainCheckout } from "../../lib/workspace/workspace.ts";

interface Total extends Usage {
  /** Requests that `cost` leaves out: their price is unknown, or a plan pays for them. */
  unpriced: number;
}

function localDay(time: number): string {
  const date = new Date(time);
  const twoDigits = (number: number) => String(number).padStart(2, "0");
  return `${date.getFullYear()}-${twoDigits(date.getMonth() + 1)}-${twoDigits(date.getDate())}`;
}

const groupings = {
  day: ({ time }: UsageRecord) => localDay(time),
  model: ({ model }: UsageRecord) => model,
  project: ({ project }: UsageRecord) => project,
};

type Grouping = keyof typeof groupings;

const emptyTotal = (): Total => ({ ...noUsage(), unpriced: 0 });

function add(total: Total, record: UsageRecord): Total {
  return { ...addUsage(total, record), unpriced: total.unpriced + (record.cost === undefined ? record.requests : 0) };
}

function row(name: string, { requests, inputTokens, cachedTokens, outputTokens, cost, estimated, unpriced }: Total) {
  const count = (tokens: number) => (estimated ? "~" : "") + formatCount(tokens);
  const price = cost === undefined ? "-" : formatCost(cost) + (unpriced > 0 ? "+" : "");
  return [name, formatCount(requests), count(inputTokens), formatCount(cachedTokens), count(outputTokens), price];
}

export default defineCommand({
  input: type({ "days?": "1 <= number.integer <= 3660", "by?": "'day' | 'model' | 'project'", "here?": "boolean" }),
  args: {
    days: { help: "How many days, today included: 30 by default", positional: true, alias: "d" },
    by: { help: "Show only this table" },
    here: { help: "Count only this project" },
  },
  about: "Costs come from the catalog's prices, and may differ from your bill.",
  access: () => [],
  run({ days = 30, by, here }, { runtime: { workspace } }) {
    const today = new Date();
    const since = new Date(today.getFullYear(), today.getMonth(), today.getDate() - days + 1).getTime();
    const tables = (by ? [by] : (Object.keys(groupings) as Grouping[])).map((name) => ({
      name,
      totals: new Map<string, Total>(),
    }));
    let total = emptyTotal();
    for (const record of usageSince(workspace.home, since)) {
      if (here && record.project !== mainCheckout(workspace).root) continue;
      total = add(total, record);
      for (const { name, totals } of tables) {
        const key = groupings[name](record);
        totals.set(key, add(totals.get(key) ?? emptyTotal(), record));
      }
    }

    const data: Record<string, unknown> = { since: localDay(since), total };
    const rows: string[][] = [];
    for (const { name, totals } of tables) {
      const sorted = [...totals].sort(([a], [b]) => (a < b ? -1 : 1));
      data[`${name}s`] = sorted.map(([key, each]) => ({ [name]: key, ...each }));
      const heading = [name.toUpperCase(), "REQUESTS", "INPUT", "CACHED", "OUTPUT", "COST"];
      rows.push(heading, ...sorted.map(([key, each]) => row(key, each)), []);
    }
    if (total.requests === 0)
      return { text: "", note: `No request was made in the last ${plural(days, "day")}.`, data };
    const notes = [
      total.estimated && "~ marks counts that a provider did not report, which are estimated.",
      total.unpriced > 0 &&
        `The cost leaves out ${plural(total.unpriced, "request")} on a plan or with no known price.`,
    ];
    return { text: columns([...rows, row("Total", total)]), note: notes.filter(Boolean).join("\n") || undefined, data };
  },
});
