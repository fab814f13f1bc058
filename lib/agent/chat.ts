import type { Context } from "../runtime/context.ts";
import { switchMode } from "../runtime/mode.ts";
import { currentSession, setProposal } from "../runtime/sessions.ts";
import type { SessionState } from "../session/log.ts";
import { CadetError } from "../support/errors.ts";
import { keepEnds } from "../support/text.ts";
import type { Outcome } from "./agent.ts";
import type { UserRequest } from "./input.ts";
import { resumable } from "./resumable.ts";
import { asTask, runAssignment } from "./task.ts";

export const carryOn =
  "Your run was interrupted, and is now resumed. Carry on with the request from where you stopped.";

/** The most of a request that its resume point holds. */
const savedChars = 20_000;

function takeTurn(context: Context, request: UserRequest): Promise<Outcome> {
  const point = { command: "chat", input: { request: keepEnds(request.text, savedChars, () => "…") } };
  return resumable(context, point, {}, ({ state, isResumed }) =>
    runAssignment(context, {
      request,
      template: "chat",
      progress: state,
      continuation: isResumed ? carryOn : undefined,
    }),
  );
}

type PlanProposal = NonNullable<SessionState["proposal"]>;

export function requireProposal({ proposal }: SessionState): PlanProposal {
  if (proposal) return proposal;
  throw new CadetError("There is no plan to carry out. Make one with `plan <description>`.");
}

/** Leaves Plan mode and carries out the saved proposal. Consent must have been given. Approvals stay as they were. */
export async function carryOutProposal(context: Context, instructions = ""): Promise<Outcome> {
  const session = currentSession(context.runtime);
  const proposal = requireProposal(session.state);
  switchMode(context.runtime, "agent");
  setProposal(context.runtime, null);
  const text = `Plan mode is over. Carry out this plan.\n\nThe request:\n${proposal.request}\n\nThe plan:\n${proposal.text}\n\n${instructions}`;
  let isUntouched = true;
  try {
    const outcome = await takeTurn(context, { text: text.trim() });
    isUntouched = outcome.status === "unreachable";
    return outcome;
  } finally {
    // A run that never began must be safe to try again.
    if (isUntouched) session.update({ proposal });
  }
}

/** A later turn in Plan mode may revise the plan, question it or only agree, so it is added and replaces nothing. */
function withTurn(earlier: PlanProposal | null | undefined, request: string, reply: string): PlanProposal {
  if (!earlier) return { request, text: reply };
  const turn = `Later the user said this. Where the turn changes the plan, it counts.\n\n> ${request.replaceAll("\n", "\n> ")}`;
  return { ...earlier, text: [earlier.text, "---", turn, reply].filter(Boolean).join("\n\n") };
}

/** One task in the session's conversation. In Plan mode its answer is saved as the proposal, or added to it. */
export function converse(person: Context, request: UserRequest): Promise<Outcome> {
  return asTask(person, async (context) => {
    const { runtime, emit, task } = context;
    const session = currentSession(runtime);
    const planning = runtime.mode === "plan";
    const earlier = session.state.proposal;
    // Work in Agent mode outdates a plan.
    if (earlier && !planning) session.update({ proposal: null });
    const outcome = await takeTurn(context, request);
    if (!planning || outcome.status) return outcome;

    setProposal(runtime, withTurn(earlier, request.text.length > 2000 ? task.title : request.text, outcome.text));
    if (!runtime.options.executePlan) return { ...outcome, note: "Nothing was changed. `act` carries out this plan." };
    emit({ type: "commentary", text: outcome.text });
    return carryOutProposal(context);
  });
}
