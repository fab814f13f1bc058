import { firstChars } from "../support/cut.ts";
import { sha256 } from "../support/files.ts";
import { plural } from "../support/text.ts";
import { certificateDetails, certificateHeadline, describeListed } from "./certificate.ts";
import type { Certificate, EntryFinding, GatedAction } from "./record/entries.ts";
import { certify, type HarnessRun } from "./state.ts";

// What the agent is told. Each message ends in something that it can send as it stands.

const maxListed = 5;
const filesRule = "(a) => ({ ok: a.applies, changed: a.paths })";
const unknownRule = '() => ({ ok: "unknown", changed: "unknown" })';

/** A rule that the gate would accept for an action, and that is true of it if it has run. */
export function suggestRule({ tool, command, paths, irreversible }: GatedAction): string {
  if (paths.length > 0) return `rule("${tool}", { on: "${tool}" }, ${filesRule});`;
  const isLine = tool === "bash" || tool === "job";
  // A line such as `git rebase` changes files too.
  const predict = irreversible ? `() => ({ ok: true, changed: ${isLine ? '"unknown"' : "[]"} })` : unknownRule;
  if (!isLine) return `rule("${tool.slice(-60)}", { on: "${tool}" }, ${predict});`;
  // The start of an irreversible line may be an everyday command.
  const match = irreversible ? command : firstChars(/\S.*/.exec(command)?.[0] ?? "", 60);
  const name = [...(match.match(/\w{1,16}/g) ?? []).slice(0, 3), sha256(tool + match).slice(0, 4)].join("-");
  return `rule("${name}", { on: "${tool}", match: ${JSON.stringify(match)} }, ${predict});`;
}

export const thenProceed = "and `proceed` in the same reply.";

export function sendRule(gated: GatedAction): string {
  return `Send \`model\` with a rule for it, ${thenProceed} This one will do:\n${suggestRule(gated)}`;
}

/** What an irreversible action still needs when no prediction has held. */
export const proveFirst = `An irreversible action needs a definite prediction that has held, and there is none yet.
In one reply send \`model\` with a rule for a reversible command, then that command, then \`proceed\`. For \`git add <files>\`:
rule("stage", { on: "bash", match: /^git add [^;&|]*$/ }, () => ({ ok: true, changed: [] }));`;

/** How to turn a red world model green. */
export function repairAdvice({ ledger }: HarnessRun, mismatches: EntryFinding[]): string {
  const cases = mismatches.slice(0, maxListed).flatMap((listed) => {
    const entry = ledger.entries[listed.entry];
    return entry?.type === "action" ? { ...listed, gated: entry.action } : [];
  });
  // Giving up on an irreversible action's outcome would bar the next one.
  const byRule = cases.filter(({ verdict, gated }) => verdict === "unmatched" || !gated.irreversible);
  const rules = new Set(byRule.map(({ gated }) => suggestRule(gated)));
  const waivable = cases.find(({ verdict }) => verdict === "mismatch");
  const ways = [
    rules.size > 0 &&
      `Send \`model\` with rules that fit every recorded run. If you cannot predict it, use:\n${[...rules].join("\n")}`,
    waivable &&
      `If the cause was outside the project's files (a flaky test, a hook, the network), send \`note\` with {"waive": ${waivable.entry}, "text": "<the cause>"}.`,
  ];
  return ways.filter(Boolean).join("\n");
}

export function redAdvice(run: HarnessRun, { mismatches }: Certificate): string {
  const listed = mismatches.slice(0, maxListed).map((each) => `- ${describeListed(each)}`);
  const more = mismatches.length > maxListed ? [`- and ${plural(mismatches.length - maxListed, "other")}`] : [];
  return ["The world model is red, so only reads run:", ...listed, ...more, repairAdvice(run, mismatches)].join("\n");
}

/** The certificate as the agent reads it. */
export function certificateText(run: HarnessRun, limit = maxListed): string {
  const certificate = certify(run);
  const advice = certificate.state === "red" ? [repairAdvice(run, certificate.mismatches)] : [];
  const opening = certificateHeadline(certificate) + (certificate.state === "unproven" ? " Go on." : "");
  return [opening, ...certificateDetails(certificate, limit), ...advice].join("\n");
}
