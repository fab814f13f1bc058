import { CadetError } from "../../support/errors.ts";
import { describeStoreError } from "./journal.ts";

/** The error for a change whose old version could not be saved. */
export function noStore(cause: unknown): CadetError {
  const wayOut = "Mend that, or pass --no-checkpoints to work without undo.";
  return new CadetError(
    `The change was refused, because it could not be saved for undo: ${describeStoreError(cause)} ${wayOut}`,
  );
}
