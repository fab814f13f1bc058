import { type Context, notify } from "../runtime/context.ts";
import { scratchConversation } from "../session/conversation.ts";
import { lastChars } from "../support/cut.ts";
import { plural } from "../support/text.ts";
import type { Outcome } from "./agent.ts";
import { sharedInput, type UserRequest } from "./input.ts";
import { noteInSession } from "./one-shot.ts";
import { resumable } from "./resumable.ts";
import { asTask, runAssignment } from "./task.ts";

const carriedChars = 2000;

/** `loop` and `loopfresh`: one goal, worked at in a fresh conversation each pass, whatever the model claims. */
export async function runPasses(
  person: Context,
  command: "loop" | "loopfresh",
  goal: UserRequest,
  times: number,
): Promise<Outcome> {
  const point = { command, input: { goal: goal.text, times } };
  const start = { pass: 1, lastAnswer: "", piped: await sharedInput(goal, person), uberAsked: 0 };
  return asTask(person, (context) =>
    resumable(context, point, start, async ({ state, save }) => {
      const { task, signal } = context;
      for (;;) {
        notify(context, "info", `Pass ${state.pass} of ${times}`);
        const carried =
          command === "loop" && state.lastAnswer ? `\n\nThe last pass ended by saying:\n${state.lastAnswer}` : "";
        const request = {
          text: `${goal.text}\n\nThis is one of several passes at this goal. See how the project stands, and move it on.${carried}`,
          piped: state.piped,
        };
        const before = { steps: task.steps, requests: task.usage.requests };
        const outcome = await runAssignment(context, {
          request,
          template: "chat",
          conversation: scratchConversation(),
          progress: state,
        });

        if (outcome.lostProvider) return { ...outcome, status: task.steps === before.steps ? "unreachable" : "failed" };
        // What stopped this pass from starting, or from acting, would stop every later one.
        const hopeless =
          signal.aborted ||
          outcome.status === "blocked" ||
          outcome.status === "stopped" ||
          task.usage.requests === before.requests;
        if (hopeless) return outcome;
        if (state.pass === times)
          return noteInSession(context, goal.text, { ...outcome, note: `Ran ${plural(times, "pass", "passes")}.` });
        if (outcome.status) notify(context, "warning", outcome.error ?? outcome.text);
        else context.emit({ type: "commentary", text: outcome.text });
        Object.assign(state, {
          pass: state.pass + 1,
          lastAnswer: lastChars(outcome.text, carriedChars),
          uberAsked: 0,
        });
        save();
      }
    }),
  );
}
