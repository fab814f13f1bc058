import type { Agent, Supervisor } from "../agent/agent.ts";
import { notify } from "../runtime/context.ts";
import { modelOf } from "../runtime/model.ts";
import { describeError } from "../support/errors.ts";
import { briefing } from "./briefing.ts";
import type { LedgerEntry } from "./record/entries.ts";
import type { HarnessRun } from "./state.ts";

/** What an entry could teach. It is progress the first time that the ledger shows it. */
function lessonsOf(entry: LedgerEntry, entries: readonly LedgerEntry[]): string[] {
  if (entry.type === "read") return entry.ok ? [`read ${entry.digest}`] : [];
  if (entry.type === "model") return entry.repaired.map((index) => `repaired ${index}`);
  if (entry.type !== "outcome" || entry.finding?.verdict !== "held") return [];
  const intent = entries[entry.of];
  if (intent?.type !== "action") return [];
  const { tool, command, input, paths } = intent.action;
  return [`held ${entry.fingerprint} ${Bun.hash(JSON.stringify([tool, command, paths.length > 0 && input]))}`];
}

async function handOver(run: HarnessRun, agent: Agent, stalled: string): Promise<string | undefined> {
  const { context } = run;
  const name = context.settings["ai.escalateTo"];
  if (!name) {
    notify(
      context,
      "info",
      `${stalled} To hand such a run to another model, run \`cadet config ai.escalateTo <model>\`.`,
    );
    return undefined;
  }
  try {
    agent.model = await modelOf(context, name);
  } catch (error) {
    notify(
      context,
      "warning",
      `${stalled} ai.escalateTo names ${name}, which cannot take over: ${describeError(error)}`,
    );
    return undefined;
  }
  const handedTo = `${agent.model.provider}/${agent.model.id}`;
  notify(context, "info", `${stalled} ${handedTo} takes over.`);
  return handedTo;
}

/** Counts the requests after which the ledger shows nothing new, and acts on the first plateau. */
export function plateauSupervisor(run: HarnessRun, agent: Agent): Supervisor {
  const { ledger, policy } = run;
  const learned = new Set<string>();
  let readUpTo = 0;
  let barren = -1;
  let reached = false;
  return {
    async beforeRequest() {
      if (reached) return undefined;
      const known = learned.size;
      for (const entry of ledger.entries.slice(readUpTo))
        for (const lesson of lessonsOf(entry, ledger.entries)) learned.add(lesson);
      readUpTo = ledger.entries.length;
      barren = learned.size > known ? 0 : barren + 1;
      if (barren < policy.plateauRequests) return undefined;

      reached = true;
      const stalled = `The last ${barren} requests confirmed no prediction, repaired none and read nothing new.`;
      const handedTo = await handOver(run, agent, stalled);
      ledger.append({ type: "plateau", handedTo });
      if (!handedTo) return undefined;
      const note = `You are taking this run over from another model, which stopped learning. ${stalled} Question its assumptions.`;
      return { tell: `${note}\n\n${briefing(run)}` };
    },
  };
}
