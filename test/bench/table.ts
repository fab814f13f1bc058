import { peers } from "./agents.ts";

const digits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

export const figure = (value, unit = "") => (Number.isFinite(value) ? `${digits.format(value)}${unit}` : "-");

export function printTable(title, header, rows) {
  const widths = header.map((_, column) => Math.max(...[header, ...rows].map((row) => row[column].length)));
  const line = (cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |`;
  const rule = widths.map((width) => "-".repeat(width));
  if (title) console.log(`\n### ${title}`);
  console.log(`\n${[header, rule, ...rows].map(line).join("\n")}`);
}

export const verdict = (value, limit) => (Number.isFinite(value) ? (value <= limit ? "met" : "**missed**") : "-");

/** The name and figure of the peer whose figure is lowest. */
export const bestPeer = (results, key) =>
  peers
    .filter(({ name }) => results[name])
    .map(({ name }) => [name, results[name][key]])
    .sort((a, b) => a[1] - b[1])[0] ?? [];

/** The last three cells of a row. A target is `{ times }`, of the yardstick, or `{ under }`, in the row's unit. */
function judged(value, yardstick, unit, target) {
  const ratio = value / yardstick;
  if (!target) return [figure(ratio, "x"), "", ""];
  return target.times
    ? [figure(ratio, "x"), `at most ${figure(target.times, "x")}`, verdict(ratio, target.times)]
    : [figure(ratio, "x"), `under ${target.under}${unit}`, verdict(value, target.under)];
}

/** Each row is `[work, results by agent, the figure's key, unit, target]`. */
export function printAgainstPeers(title, rows) {
  const names = ["cadet", ...peers.map(({ name }) => name)];
  const cells = rows.map(([work, results, key, unit, target]) => [
    work,
    ...names.map((name) => figure(results[name]?.[key], unit)),
    ...judged(results.cadet?.[key], bestPeer(results, key)[1], unit, target),
  ]);
  printTable(title, ["Work", ...names, "Ratio to best", "Target", "Result"], cells);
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
