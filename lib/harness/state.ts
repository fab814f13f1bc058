import type { ToolCall } from "../providers/model.ts";
import type { Context } from "../runtime/context.ts";
import { certificateOf, type Evaluation, type ReplayEnvironment } from "./certificate.ts";
import type { Certificate, GatePolicy } from "./record/entries.ts";
import type { Ledger } from "./record/writer.ts";

/** The calls of one reply. */
export interface Plan {
  /** Held by earlier replies, until `proceed` takes them or a new change replaces them. */
  waiting: ToolCall[];
  held: ToolCall[];
  /** Why no more changes run. They are held, unless they rest on a belief that has just proved wrong. */
  stop?: { advice: string; drops?: boolean; told?: boolean };
  /** A change was put to the gate. */
  attempted?: boolean;
  /** A change ran. */
  acted?: boolean;
  finish?: { status: "done" | "stuck"; summary: string };
}

export interface HarnessRun {
  context: Context;
  environment: ReplayEnvironment;
  ledger: Ledger;
  policy: Readonly<GatePolicy>;
  evaluation: Evaluation;
  plan: Plan;
  /** Tells the user of each prediction and its fate. */
  verbose: boolean;
}

export const certify = ({ evaluation, ledger }: HarnessRun): Certificate => certificateOf(evaluation, ledger.entries);

export const heldSteps = ({ plan }: HarnessRun): ToolCall[] => [...plan.held, ...plan.waiting];
