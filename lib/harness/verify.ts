import type { Context } from "../runtime/context.ts";
import { certificateOf, describeListed, openReplayEnvironment, replayRecord } from "./certificate.ts";
import type { Certificate } from "./record/entries.ts";
import { type StoredRun, startOf } from "./record/store.ts";
import { ModelFault } from "./world-model/rules.ts";

export interface Verification {
  problem?: string;
  /** From the replay, which happens only when the chain is whole. */
  certificate?: Certificate;
}

/** Replays a sound record's final world model, and holds the result against the certificate that the run ended with. */
export async function verify(context: Context, run: StoredRun): Promise<Verification> {
  if (run.problem) return { problem: run.problem };
  const { entries } = run;
  const environment = openReplayEnvironment(context, startOf(run).folder);
  try {
    const certificate = certificateOf(await replayRecord(environment, entries), entries);
    const last = entries.at(-1);
    const admitted = new Set(
      (last?.type === "end" ? last.certificate : certificate).mismatches.map(({ entry }) => entry),
    );
    const hidden = certificate.mismatches.find(({ entry }) => !admitted.has(entry));
    return { certificate, problem: hidden && `The run's certificate does not hold for ${describeListed(hidden)}.` };
  } catch (error) {
    if (error instanceof ModelFault) return { problem: `The final world model cannot be replayed. ${error.message}` };
    throw error;
  } finally {
    environment.sandbox.close();
  }
}
