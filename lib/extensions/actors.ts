import type { Actor } from "../runtime/context.ts";
import type { Conversation } from "../session/conversation.ts";
import { scoped } from "../support/scoped.ts";

/** What extensions know of a running agent. */
interface ActorFacts {
  conversation?: Conversation;
  /** The model's id. */
  model?: string;
  /** Set for a sub-agent that the user's setup defines. */
  role?: { name: string; prompt: string };
}

export const factsOf = scoped((_: Actor): ActorFacts => ({}));

/** Claude Code's name for a sub-agent that has no definition. */
export const plainAgentType = "general-purpose";

export const agentTypeOf = (actor: Actor): string => factsOf(actor).role?.name ?? plainAgentType;
