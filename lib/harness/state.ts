import type { Context } from "../dispatch/context.ts";
import type { ToolCall } from "../providers/model.ts";
import { type Bench, certificateOf, type Standing } from "./certificate.ts";
import type { Certificate, Policy } from "./record/entries.ts";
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

export interface Run {
  context: Context;
  bench: Bench;
  ledger: Ledger;
  policy: Readonly<Policy>;
  standing: Standing;
  plan: Plan;
  /** Tells the user of each prediction and its fate. */
  verbose: boolean;
}

export const certify = ({ standing, ledger }: Run): Certificate => certificateOf(standing, ledger.entries);

export const heldSteps = ({ plan }: Run): ToolCall[] => [...plan.held, ...plan.waiting];
