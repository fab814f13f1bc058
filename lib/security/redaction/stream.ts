// Redacts output that arrives in chunks, such as a running command's.

import { unfinishedSecretAt } from "./in-text.ts";
import type { KnownSecrets } from "./known.ts";
import { contextLength } from "./literals.ts";
import { replaceSpans, type SecretSpan, safeLength } from "./replace.ts";

export interface RedactingStream {
  /** Gives what can be shown so far. It holds back what may be the start of a secret until more is known. */
  push(chunk: string): string;
  end(): string;
}

/** Where a private key starts whose end has not arrived, or the text's length. */
function unfinishedKeyAt(text: string): number {
  const recent = Math.max(0, text.length - 20_000);
  const at = text
    .slice(recent)
    .search(/-----BEGIN [A-Z ]*(PRIVATE KEY(?!.*-----END)|$)|(-{1,4}|-----(B|BE|BEG|BEGI|BEGIN)?)$/s);
  return at === -1 ? text.length : recent + at;
}

/** `onText` sees all that is held back, before any of it is released. */
export function redactingStream(known: KnownSecrets, onText: (held: string) => void): RedactingStream {
  /** The end of what was released, which may name the value that follows. */
  let before = "";
  let held = "";

  function release(wanted: number): string {
    if (wanted <= 0) return "";
    const spans = known
      .spansIn(before + held.slice(0, wanted))
      .filter(([, end]) => end > before.length)
      .map(([start, end]): SecretSpan => [Math.max(0, start - before.length), end - before.length]);
    const ready = held.slice(0, wanted);
    before = (before + ready).slice(-contextLength);
    held = held.slice(wanted);
    return replaceSpans(ready, spans);
  }

  return {
    push(chunk) {
      held += chunk;
      known.learnFrom(held);
      onText(held);
      const unfinished = Math.min(unfinishedKeyAt(held), unfinishedSecretAt(before + held) - before.length);
      return release(safeLength(held, known.candidates(), unfinished));
    },
    end: () => release(held.length),
  };
}
