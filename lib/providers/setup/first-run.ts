import type { Asker, Emit } from "../../events.ts";
import { CadetError } from "../../support/errors.ts";
import type { ProviderSetup } from "../connectors/connection.ts";
import { type Candidate, findCandidates } from "../discovery.ts";
import { ProviderError } from "../model.ts";
import { withChange } from "./change.ts";

/** A run that is about to connect. */
export interface ConnectingRun extends ProviderSetup {
  /** The user's settings file, where a setup at the terminal is saved. */
  settingsFile?: string;
  emit: Emit;
  asker(): Asker | undefined;
  signal: AbortSignal;
  /** Told of every credential in use, so that it can be redacted. */
  onSecret(value: string): void;
}

/** Why nothing could be picked, and what to do. */
export function noChoiceMessage(candidates: Candidate[]): string {
  if (candidates.length === 0) {
    return "No provider is set up. Run `cadet auth`, set a key such as ANTHROPIC_API_KEY, or start Ollama, LM Studio or llama.cpp.";
  }
  const lines = candidates.map(
    ({ label, connector, address }) =>
      `  ${label}: --provider ${connector.id}${address ? ` --ai-endpoint ${address}` : ""}`,
  );
  return ["Several providers could answer. Name one, or run `cadet auth` to save a choice.", ...lines].join("\n");
}

/** Makes a candidate the session's provider. Nothing is saved. */
export function adopt({ connector, address, model }: Candidate, { settings }: ProviderSetup): void {
  const options = address ? { baseURL: address } : undefined;
  Object.assign(settings, withChange(settings, { connector, options, model: model ?? settings["ai.model"] }));
}

/** Gives the session a provider when none is chosen. Returns how it was found, unless a person set it up. */
export async function chooseProviderForRun(run: ConnectingRun): Promise<string | undefined> {
  const { key, endpoint, settingsFile, signal } = run;
  if (key && !endpoint) throw new CadetError("--provider-key needs --provider, to say whose key it is.");
  const candidates = await findCandidates(run, signal);
  let [candidate] = candidates;
  if (candidates.length !== 1) {
    const asker = run.asker();
    if (asker && candidate) {
      const choices = candidates.map(({ label }, index) => ({ value: String(index), label }));
      candidate = candidates[Number(await asker.choose("Which provider should answer?", choices, signal))];
    } else if (asker && settingsFile) {
      const { setUpConnection } = await import("./flow.ts");
      if (await setUpConnection({ ...run, settingsFile, asker })) return undefined;
    } else throw new ProviderError(noChoiceMessage(candidates), "refused");
  }
  if (!candidate) throw new CadetError("No provider was chosen. Run `cadet auth` to set one up.", "stopped");
  adopt(candidate, run);
  return candidate.label;
}
