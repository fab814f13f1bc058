import { startThread } from "../../support/threads.ts";
import { within } from "../../support/time.ts";
import type { SandboxReply, SandboxRequest } from "./sandbox.thread.ts";

const deadlineMs = 10_000;

export interface RuleSandbox {
  /** One request at a time. */
  ask(request: SandboxRequest): Promise<SandboxReply>;
  close(): void;
}

/** Where models run. Nothing is loaded until the first request. */
export function createSandbox(signal: AbortSignal): RuleSandbox {
  let thread: Worker | undefined;
  function close(): void {
    thread?.terminate();
    thread = undefined;
  }
  return {
    async ask(request) {
      thread ??= startThread("lib/harness/world-model/sandbox.thread.ts");
      const { promise, resolve } = Promise.withResolvers<SandboxReply>();
      thread.onmessage = ({ data }) => resolve(data);
      thread.onerror = ({ message }) => resolve({ fault: { message } });
      thread.postMessage(request);
      const reply = (await within(deadlineMs, promise, signal)) ?? { fault: { message: "it ran too long" } };
      // After a fault the interpreter may be out of memory, or still running.
      if ("fault" in reply) close();
      return reply;
    },
    close,
  };
}
