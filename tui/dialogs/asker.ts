import type { Asker } from "../../lib/events.ts";
import type { Composer } from "../composer/composer.ts";
import type { Dialogs } from "./dialog.ts";

const typingPauseMs = 700;

/** Puts the runtime's questions in dialogs, which load when first needed. */
export function dialogAsker(dialogs: Dialogs, composer: Composer): Asker {
  /** A question waits for a pause in typing. Otherwise the next `y` or Enter of a draft would answer it unread. */
  async function whenReady<T>(module: Promise<T>, signal: AbortSignal): Promise<T> {
    const loaded = await module;
    const isTyping = () => composer.text !== "" && performance.now() - composer.lastTypedAt < typingPauseMs;
    while (!signal.aborted && (isTyping() || dialogs.current)) await Bun.sleep(50);
    return loaded;
  }
  const approval = (signal: AbortSignal) => whenReady(import("./approval.ts"), signal);
  const questions = (signal: AbortSignal) => whenReady(import("./questions.ts"), signal);
  return {
    approve: async (request, signal) => (await approval(signal)).askApproval(dialogs, request, signal),
    confirm: async (question, options, signal) =>
      (await approval(signal)).askConfirmation(dialogs, question, options, signal),
    choose: async (question, choices, signal) =>
      (await (await questions(signal)).pick(dialogs, question, choices, { signal }))?.value,
    text: async (question, options, signal) => (await questions(signal)).askText(dialogs, question, options, signal),
  };
}
