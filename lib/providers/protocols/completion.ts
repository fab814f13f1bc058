import { type ChatUsage, chatCounts, chatStops } from "./chat.ts";
import { type Draft, type StopReasons, stopFor } from "./draft.ts";
import type { Protocol, RequestPlan } from "./protocol.ts";
import { type ChatTemplateName, render, templates } from "./templates.ts";

/** A piece of llama.cpp's own reply, or of the OpenAI one that other servers give. */
interface CompletionChunk {
  content?: string;
  stop?: boolean;
  stop_type?: string;
  tokens_evaluated?: number;
  tokens_predicted?: number;
  timings?: { cache_n?: number };
  choices?: { text?: string; finish_reason?: string | null }[];
  usage?: ChatUsage | null;
}

const llamaStops: StopReasons = { eos: "end", word: "end", limit: "length" };

const asksLlama = ({ refused }: RequestPlan) => !refused.has("llamaCompletion");

function read(chunk: CompletionChunk, draft: Draft): void {
  const { text = chunk.content, finish_reason: reason } = chunk.choices?.[0] ?? {};
  draft.write(text);
  if (reason) draft.stop = stopFor(reason, chatStops);
  if (chunk.usage) draft.counts = chatCounts(chunk.usage);
  if (chunk.stop !== true) return;
  draft.stop = stopFor(chunk.stop_type ?? "eos", llamaStops);
  draft.closed = true;
  const { tokens_evaluated: input = 0, tokens_predicted: output = 0 } = chunk;
  draft.counts = { input, cached: chunk.timings?.cache_n ?? 0, written: 0, output };
}

/** Raw completion: llama.cpp's `/completion` beside the versioned base, or `/completions` under it after a 404. */
export function completionWith(name: ChatTemplateName): Protocol<CompletionChunk, CompletionChunk> {
  const template = templates[name];
  return {
    title: "raw completion",
    path(plan) {
      if (!asksLlama(plan)) return "/completions";
      return /\/v1\/*$/.test(new URL(plan.endpoint.baseUrl).pathname) ? "/../completion" : "/completion";
    },
    fields(plan) {
      const { endpoint, stream, maxTokens, temperature } = plan;
      // The OpenAI form stops after 16 tokens unless it is given a limit.
      const openAi = {
        max_tokens: maxTokens ?? Math.min(endpoint.maxOutput ?? Infinity, Math.floor(endpoint.window / 4)),
        stream_options: stream && !plan.refused.has("streamOptions") ? { include_usage: true } : undefined,
      };
      return {
        model: endpoint.model,
        stream,
        temperature,
        stop: template.stop,
        ...(asksLlama(plan) ? { n_predict: maxTokens, cache_prompt: true } : openAi),
        prompt: render(template, plan.system, plan.shape(plan.messages)),
      };
    },
    reader: (draft) => ({ event: (chunk) => read(chunk, draft), whole: (body) => read(body, draft) }),
  };
}
