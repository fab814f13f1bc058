import { peers } from "./agents.ts";

const digits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

export const figure = (value, unit = "") => (Number.isFinite(value) ? `${digits.format(value)}${unit}` : "-");

export function printTable(title, header, rows) {
  const widths = header.map((_, column) => Math.max(...[header, ...rows].map((row) => row[column].length)));
  const line = (cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |`;
  const rule = widths.map((width) => "-".repeat(width));
  console.log(`\n### ${title}\n\n${[header, rule, ...rows].map(line).join("\n")}`);
}

export const verdict = (value, limit) => (Number.isFinite(value) ? (value <= limit ? "met" : "**missed**") : "-");

/** The last three cells of a row. A target is `{ times }`, of the yardstick, or `{ under }`, in the row's unit. */
function judged(value, yardstick, unit, { times = undefined, under = undefined }) {
  const ratio = value / yardstick;
  return times
    ? [figure(ratio, "x"), `at most ${figure(times, "x")}`, verdict(ratio, times)]
    : [figure(ratio, "x"), `under ${under}${unit}`, verdict(value, under)];
}

/** Each row is `[work, results by agent, the figure's key, unit, target]`. */
export function printAgainstPeers(title, rows) {
  const names = peers.map(({ name }) => name);
  const cells = rows.map(([work, results, key, unit, target]) => {
    const of = (name) => results[name]?.[key];
    const rivals = names.map(of).filter(Number.isFinite);
    const best = rivals.length > 0 ? Math.min(...rivals) : undefined;
    return [
      work,
      ...["cadet", ...names].map((name) => figure(of(name), unit)),
      ...judged(of("cadet"), best, unit, target),
    ];
  });
  printTable(title, ["Work", "cadet", ...names, "Ratio to best", "Target", "Result"], cells);
}

/** Each row is `[work, cadet's figure, unit, target, the yardstick's name, its figure]`. */
export function printAgainstYardsticks(title, rows) {
  const cells = rows.map(([work, value, unit, target, name, yardstick]) => [
    work,
    figure(value, unit),
    name ? `${name}: ${figure(yardstick, unit)}` : "",
    ...judged(value, yardstick, unit, target),
  ]);
  printTable(title, ["Work", "cadet", "Yardstick", "Ratio", "Target", "Result"], cells);
}
