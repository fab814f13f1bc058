import type { Denial, Usage } from "../../events.ts";
import type { Status } from "../../support/errors.ts";
import type { FileSummary } from "../../undo/diff.ts";

export const recordVersion = 2;

/** What the caller fixed before the run began. Nothing that the agent sends reaches it. */
export interface GatePolicy {
  blindActions: number;
  plateauRequests: number;
  check?: string;
  maxSteps: number;
}

/** An action as a rule sees it. Paths are relative to the folder where the run began. */
export interface GatedAction {
  tool: string;
  /** The shell line, or else what the tool acts on. */
  command: string;
  input: unknown;
  paths: string[];
  /** False when a dry run shows that a file tool would fail. */
  applies: boolean;
  irreversible: boolean;
}

export interface Prediction {
  ok: boolean | "unknown";
  changed: string[] | "unknown";
  output?: string | { source: string; flags: string };
}

export interface Observed {
  ok: boolean;
  /** Absent when no checkpoint covered the action. */
  changed?: string[];
  output: string;
}

/** How a world model fared on one action. It is `unchecked` when the checkpoint that it needs is gone. */
export interface Finding {
  verdict: "held" | "mismatch" | "unmatched" | "unknown" | "unchecked";
  rule?: string;
  why?: string;
}

export type EntryFinding = Finding & { entry: number; label: string };

export interface Certificate {
  /** An `unproven` world model has no mismatch, and no definite prediction that held either. */
  state: "none" | "red" | "unproven" | "green";
  revision: number;
  actions: number;
  held: number;
  mismatches: EntryFinding[];
  waived: EntryFinding[];
  unknown: EntryFinding[];
  unchecked: EntryFinding[];
  exercised: string[];
  untested: string[];
}

export type EntryBody =
  | {
      type: "start";
      version: number;
      task: string;
      /** Relative to the project. */
      folder: string;
      model: string;
      worker?: number;
      policy: GatePolicy;
      policyHash: string;
    }
  | { type: "resume"; model: string }
  /** `output` is an excerpt, and `digest` is of the whole. */
  | { type: "read"; label: string; ok: boolean; output: string; digest: string }
  /** Written before the action runs. */
  | { type: "action"; label: string; action: GatedAction; rule?: string; prediction?: Prediction }
  | ({
      type: "outcome";
      of: number;
      /** Absent when the action was declined, blocked or interrupted, which says nothing about the project. */
      finding?: Finding;
      checkpoint?: { task: string; id: number };
      /** Of the workspace before the action. */
      fingerprint?: string;
    } & Observed)
  | { type: "refusal"; label: string; why: string }
  | { type: "external"; changed: string[] }
  | { type: "model"; revision: number; source: string; state: Certificate["state"]; repaired: number[] }
  | { type: "note"; text: string; evidence?: number[]; refutes?: number; waive?: number }
  | { type: "check"; command: string; ok: boolean; output: string }
  | { type: "plateau"; handedTo?: string }
  /** `files`, `usage`, `diff` and `denied` count from the start, or from the latest resume. Version 1 lacks the last two. */
  | {
      type: "end";
      status: Status;
      text: string;
      certificate: Certificate;
      files: FileSummary[];
      usage: Usage;
      diff?: string;
      denied?: Denial[];
    };

export type LedgerEntry = EntryBody & { index: number; time: string; prev: string; hash: string };

export type EntryOf<Type extends LedgerEntry["type"]> = Extract<LedgerEntry, { type: Type }>;

export function ofType<Type extends LedgerEntry["type"]>(entries: readonly LedgerEntry[], type: Type): EntryOf<Type>[] {
  return entries.filter((entry): entry is EntryOf<Type> => entry.type === type);
}

/** An action that ran, with what came of it. */
export interface Transition {
  action: EntryOf<"action">;
  outcome: EntryOf<"outcome">;
}

export function transitionsOf(entries: readonly LedgerEntry[]): Transition[] {
  return ofType(entries, "outcome").flatMap((outcome) => {
    const action = entries[outcome.of];
    return outcome.finding && action?.type === "action" ? { action, outcome } : [];
  });
}
