import type { Emit } from "../../lib/events.ts";
import type { Stream } from "./streams.ts";

/** Prints for programs: each event as one line of JSON. */
export function jsonPrinter(stdout: Stream): Emit {
  return (event) => stdout.write(`${JSON.stringify(event)}\n`);
}
