import type { Asker } from "../../lib/events.ts";
import type { Shell } from "../state.ts";

const typingPauseMs = 1500;

/** Puts the agent's questions in dialogs, which load when first needed. */
export function dialogAsker(shell: Shell): Asker {
  const { dialogs, composer, attention } = shell;
  /** A question waits for an open dialog, and a moment more, so that the keys that close one do not answer the next. */
  async function whenFree<T>(module: Promise<T>, question: string, isBusy: () => boolean, signal: AbortSignal) {
    const loaded = await module;
    attention.call(question);
    while (!signal.aborted && (isBusy() || dialogs.current)) await Bun.sleep(dialogs.current ? 300 : 50);
    return loaded;
  }
  const panels = (question: string, signal: AbortSignal) =>
    whenFree(import("./approval.ts"), question, () => false, signal);
  // These take every key, so they also wait for a pause in typing.
  const isTyping = () => composer.text !== "" && performance.now() - composer.lastTypedAt < typingPauseMs;
  const fields = (question: string, signal: AbortSignal) =>
    whenFree(import("./questions.ts"), question, isTyping, signal);
  return {
    approve: async (request, signal) => (await panels(request.title, signal)).askApproval(shell, request, signal),
    confirm: async (question, options, signal) =>
      (await panels(question, signal)).askConfirmation(shell, question, options, signal),
    question: async (question, choices, signal) =>
      (await panels(question, signal)).askQuestion(shell, question, choices, signal),
    choose: async (question, choices, signal) =>
      (await (await fields(question, signal)).pick(dialogs, question, choices, { signal }))?.value,
    text: async (question, options, signal) =>
      (await fields(question, signal)).askText(dialogs, question, options, signal),
  };
}
