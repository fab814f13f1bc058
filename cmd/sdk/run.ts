import type { CadetEvent, ResultEvent } from "../../lib/events.ts";

import type { Image } from "../../lib/providers/model.ts";

/** One task. Iterating gives all of its events from the start, and ends with the result. */
export interface Run extends AsyncIterable<CadetEvent> {
  /** It never rejects: a failure is a result whose `status` says so. */
  result: Promise<ResultEvent>;
  /** Gives the model a message at its next step. Resolves when the run ends, with false if that came first. */
  steer(text: string, options?: { images?: Image[] }): Promise<boolean>;
  abort(): void;
}

/** Holds a run's events for readers that come late or read slowly. */
export function eventLog(): { add(event: CadetEvent): void; read(): AsyncGenerator<CadetEvent> } {
  const events: CadetEvent[] = [];
  let arrival = Promise.withResolvers<void>();
  return {
    add(event) {
      events.push(event);
      arrival.resolve();
      arrival = Promise.withResolvers();
    },
    async *read() {
      for (let index = 0; ; index++) {
        if (index === events.length) await arrival.promise;
        const event = events[index] as CadetEvent;
        yield event;
        if (event.type === "result") return;
      }
    },
  };
}
