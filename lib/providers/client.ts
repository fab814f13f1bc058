import type { Settings } from "../settings/schema.ts";
import { once } from "../support/scoped.ts";
import { addressOf, type Endpoint, type Outgoing, type ProtocolName } from "./endpoint.ts";
import { exchange } from "./exchange.ts";
import { BrokenReply, ErrorReply } from "./failures.ts";
import { initialLimits } from "./limits.ts";
import { createMeter } from "./metering.ts";
import type { AssistantMessage, Model, ModelRequest, Reply } from "./model.ts";
import { chatTemplateOf, type LearnedTraits, planRequest, readsPdfs, seesImages } from "./plan.ts";
import { Body } from "./protocols/body.ts";
import { Draft } from "./protocols/draft.ts";
import { withDistinctIds } from "./protocols/history.ts";
import { opensThinking, withoutUnopenedThink } from "./protocols/markup.ts";
import type { Protocol, RequestPlan } from "./protocols/protocol.ts";
import { callFilter, withTextCalls } from "./protocols/text-form.ts";
import { findCallMarkup } from "./protocols/written-calls.ts";
import { learnFrom } from "./refusals.ts";
import { createRetrier } from "./retry.ts";

const protocols: Record<ProtocolName, () => Promise<{ protocol: Protocol }>> = {
  chat: () => import("./protocols/chat.ts"),
  responses: () => import("./protocols/responses.ts"),
  messages: () => import("./protocols/messages.ts"),
  gemini: () => import("./protocols/gemini.ts"),
  converse: () => import("./protocols/converse.ts"),
};

/** Whether a reply that stopped for a call has only text, which would pass for the answer. */
function lacksItsCall({ text, calls }: AssistantMessage, plan: RequestPlan): boolean {
  // Gateways get structured output through a tool of their own, and some pass its stop reason on.
  if (calls.length > 0 || plan.answerFormat) return false;
  const isOffered = (written: string) => plan.tools.some(({ name }) => name === written);
  // The loop sends back an empty reply, and a call that was left in the text.
  return text.trim() !== "" && findCallMarkup(text, isOffered) === undefined;
}

export function createModel(endpoint: Endpoint, settings: Settings): Model {
  const template = chatTemplateOf(endpoint, settings);
  const loadProtocol = once(async () =>
    template
      ? (await import("./protocols/completion.ts")).completionWith(template)
      : (await protocols[endpoint.protocol]()).protocol,
  );
  const retention = settings["ai.zeroDataRetention"] ? endpoint.retention : undefined;
  const extraFields = retention?.body ?? {};
  const learned: LearnedTraits = {
    refused: new Set(),
    refusedTools: new Set(),
    limits: initialLimits(endpoint),
    generation: 0,
    opensThinking: endpoint.isLocal && opensThinking(endpoint.model),
  };
  // Keyed by the conversation's first message, so that a body is freed with its conversation.
  const idleBodies = new WeakMap<object, Body>();
  const retrying = createRetrier({ ...endpoint, retention }, settings);
  const usageOf = createMeter(endpoint);

  async function send(
    request: ModelRequest,
    protocol: Protocol,
    plan: RequestPlan,
    draft: Draft,
    renew: boolean,
  ): Promise<Reply> {
    const path = protocol.path(plan);
    const headers = new Headers({ "content-type": "application/json" });
    for (const [name, value] of Object.entries({
      ...protocol.headers?.(plan),
      ...endpoint.headers,
      ...retention?.headers,
    })) {
      headers.set(name, value);
    }
    const first = request.messages[0] ?? request;
    const kept = idleBodies.get(first) ?? new Body();
    idleBodies.delete(first);
    const body = kept.write(protocol, plan, extraFields);
    const outgoing: Outgoing = { url: addressOf(endpoint.baseUrl, path), path, headers, body, request, renew };
    try {
      await endpoint.authorize?.(outgoing);
      await exchange({ endpoint, protocol, outgoing, draft, settings });
    } finally {
      idleBodies.set(first, kept);
    }
    const drafted = draft.message(plan.owner);
    const text = endpoint.isLocal ? withoutUnopenedThink(drafted.text) : drafted.text;
    learned.opensThinking ||= text !== drafted.text;
    const written = { ...drafted, text };
    const message = withDistinctIds(plan.textForm ? withTextCalls(written) : written, request.messages);
    const { stop = "end" } = draft;
    if (stop === "calls" && lacksItsCall(message, plan)) throw new BrokenReply("announced a tool call and sent none");
    if (message.calls.length === 0) draft.showRest(message.text);
    const usage = usageOf(request, message, draft.counts);
    return { message, stop: stop === "calls" ? "end" : stop, answerStart: draft.answerStart, usage };
  }

  async function attempt(request: ModelRequest): Promise<Reply> {
    const protocol = await loadProtocol();
    for (let renew = false; ; ) {
      const plan = planRequest(request, protocol, endpoint, settings, learned);
      const draft = new Draft(request.emit, plan.textForm ? callFilter() : undefined, learned.opensThinking);
      try {
        return await send(request, protocol, plan, draft, renew);
      } catch (error) {
        if (String(error).includes("schema_enforcement_failed")) learned.refused.add("answerSchema");
        if (!(error instanceof ErrorReply) || draft.parts.length > 0) throw error;
        if (error.status === 401 && endpoint.renewable && !renew) renew = true;
        else if (!learnFrom(error, plan, request, learned, settings)) throw error;
      }
    }
  }

  return {
    provider: endpoint.provider,
    id: endpoint.model,
    get window() {
      return learned.limits.window;
    },
    get seesImages() {
      return seesImages(endpoint, settings, learned.refused);
    },
    get readsPdfs() {
      return readsPdfs(endpoint, settings, learned.refused);
    },
    isLocal: endpoint.isLocal,
    billing: endpoint.billing,
    complete: (request) => retrying(async () => attempt({ ...request, ...(await request.latest?.()) }), request),
  };
}
