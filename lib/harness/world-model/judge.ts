import { posix } from "node:path";
import type { Finding, GatedAction, Observed, Prediction } from "../record/entries.ts";

const maxPathsNamed = 8;

/** No project has these, so only a glob that would match anything matches one. */
const nowhere = ["qz7.qz", "qz7/x9", "qz7/x9/k3.qz"];

function covers(bound: string, path: string): boolean {
  const pattern = posix.normalize(bound);
  return pattern === path || path.startsWith(pattern.replace(/\/?$/, "/")) || new Bun.Glob(pattern).match(path);
}

export function unboundedGlob({ changed }: Prediction, { paths }: GatedAction): string | undefined {
  if (changed === "unknown") return undefined;
  return changed.find((bound) => !paths.includes(bound) && nowhere.some((path) => covers(bound, path)));
}

export function somePaths(paths: string[]): string {
  const more = paths.length - maxPathsNamed;
  return paths.slice(0, maxPathsNamed).join(", ") + (more > 0 ? ` and ${more} more` : "");
}

export const isDefinite = ({ ok, changed }: Prediction): boolean => ok !== "unknown" && changed !== "unknown";

function differences({ ok, changed, output }: Prediction, observed: Observed): string[] {
  const found: string[] = [];
  if (ok !== "unknown" && ok !== observed.ok) found.push(`predicted ok: ${ok}, but it ${ok ? "failed" : "succeeded"}`);
  if (changed !== "unknown") {
    const named = new Set(changed);
    const stray = observed.changed?.filter((path) => !named.has(path) && !changed.some((bound) => covers(bound, path)));
    if (stray?.length) found.push(`it also changed ${somePaths(stray)}`);
  }
  const pattern = typeof output === "object" ? new RegExp(output.source, output.flags) : output;
  if (pattern && !(typeof pattern === "string" ? observed.output.includes(pattern) : pattern.test(observed.output)))
    found.push(`its output does not have ${pattern}`);
  return found;
}

/** Holds a prediction against what happened. Its definite parts can be wrong even when another part is unknown. */
export function judge(rule: string, prediction: Prediction, observed: Observed): Finding {
  const wrong = differences(prediction, observed);
  if (wrong.length > 0) return { rule, verdict: "mismatch", why: wrong.join("; ") };
  if (!isDefinite(prediction)) return { rule, verdict: "unknown" };
  return observed.changed ? { rule, verdict: "held" } : { rule, verdict: "unchecked", why: "it has no checkpoint" };
}
