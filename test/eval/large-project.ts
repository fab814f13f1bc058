// Generates the tariff rules of the js-large-tariff task: hundreds of files that look alike, a few of them wrong.

const towns = ["ash", "birch", "cedar", "elm", "fir", "hazel", "larch", "oak"];
const zones = towns.flatMap((town) => ["ford", "gate", "holm", "mere", "wick"].map((ending) => town + ending));
const fees = "handling fuel toll storage customs security sorting linehaul insurance packing".split(" ");

const order = {
  id: 1042,
  parcels: [
    { grams: 420, cents: 2500 },
    { grams: 1310, cents: 9900 },
  ],
};

/** What a fee can be charged on: the helper that a rule calls, and what it gives for the order above. */
const measures = [
  { unit: "started kilogram", helper: "billableWeight", amount: 3 },
  { unit: "parcel", helper: "parcelCount", amount: 2 },
  { unit: "started 100.00 of value", helper: "valueBands", amount: 2 },
];

function randomBelow(seed) {
  let state = seed;
  return (limit) => {
    state = (state * 48_271) % 2_147_483_647;
    return state % limit;
  };
}

const ruleSource = ({ fee, zone, base, rate, measure }, helper) => `import { ${helper} } from "../../measures/index.js";

const BASE = ${base};
const RATE = ${rate};

/** The ${fee} fee in ${zone}, in cents: a base, and a rate for each ${measure.unit}. */
export default function ${fee}(order) {
  return BASE + RATE * ${helper}(order);
}
`;

const zoneSource = `${fees.map((fee) => `import ${fee} from "./${fee}.js";`).join("\n")}

export default { ${fees.join(", ")} };
`;

const money = (cents) => (cents / 100).toFixed(2);

export function largeProject(seed) {
  const random = randomBelow(seed);
  const rules = zones.flatMap((zone) =>
    fees.map((fee) => ({ zone, fee, base: random(200), rate: 5 + random(90), measure: measures[random(3)] })),
  );
  const pathOf = ({ zone, fee }) => `src/zones/${zone}/${fee}.js`;
  const byWeight = rules.filter(({ measure }) => measure === measures[0]);
  const wrong = Array.from({ length: 4 }, () => byWeight.splice(random(byWeight.length), 1)[0]);
  const soundZones = zones.filter((zone) => wrong.every((rule) => rule.zone !== zone));
  const route = [soundZones[3], wrong[0].zone, soundZones[20]];
  const centsIn = (zone) =>
    rules
      .filter((rule) => rule.zone === zone)
      .reduce((sum, { base, rate, measure }) => sum + base + rate * measure.amount, 0);

  const files = Object.fromEntries([
    ...rules.map((rule) => [pathOf(rule), ruleSource(rule, wrong.includes(rule) ? "weight" : rule.measure.helper)]),
    ...zones.map((zone) => [`src/zones/${zone}/index.js`, zoneSource]),
    ["samples/order-1042.json", JSON.stringify({ ...order, route })],
    ["samples/invoice-1042.txt", route.map((zone) => `${zone} ${money(centsIn(zone))}\n`).join("")],
  ]);
  const expected = { order, cents: Object.fromEntries(zones.map((zone) => [zone, centsIn(zone)])) };
  return {
    files,
    hidden: { "expected.json": JSON.stringify(expected) },
    solution: Object.fromEntries(wrong.map((rule) => [pathOf(rule), ruleSource(rule, rule.measure.helper)])),
  };
}
