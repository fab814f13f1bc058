import { addressOf, type Quirks } from "./endpoint.ts";
import type { GuardedInit } from "./http.ts";
import { requestJson } from "./json-request.ts";

export interface LoadedModel {
  /** llama.cpp with one model serves it under any name, given here as "". */
  id: string;
  /** The window that it was loaded with. */
  window?: number;
  /** llama.cpp silently drops tools when the model's template has no place for them. */
  toolCalling?: boolean;
  images?: boolean;
  /** The levels of effort that its template knows. */
  efforts?: string[];
  quirks?: Quirks;
}

/** A server that identified itself. */
export interface LocalServer {
  kind: "Ollama" | "LM Studio" | "llama.cpp";
  root: string;
  /** The models in memory. */
  loaded: LoadedModel[];
}

type ProbeOptions = Pick<GuardedInit, "headers" | "signal">;

/** A closed port answers at once. This bounds only a program that accepts the connection and stays silent. */
const probeTimeoutMs = 2000;

/** How to give a model a larger window. */
export const windowAdvice: Record<LocalServer["kind"], string> = {
  Ollama: "Restart it with OLLAMA_CONTEXT_LENGTH=32768 or more.",
  "LM Studio": "Load the model again with a context length of 32768 or more.",
  "llama.cpp": "Restart llama-server with -c 32768 or more.",
};

// Whatever listens on these ports may answer anything, so no shape is assumed.
function at(value: unknown, ...path: string[]): unknown {
  return path.reduce((inner, key) => Object(inner)[key], value);
}

function loadedModel(id: unknown, window: unknown): LocalServer["loaded"] {
  if (typeof id !== "string") return [];
  return [{ id, window: typeof window === "number" && window > 0 ? window : undefined }];
}

/** llama.cpp's own `reasoning_effort` can only turn thinking off. Anything else has to reach the model's template. */
function thinkingOf(props: unknown): Pick<LoadedModel, "efforts" | "quirks"> {
  const levels = at(props, "chat_template_caps", "reasoning_effort_levels");
  const quirks: Quirks = { effortForm: "templateArguments" };
  if (Array.isArray(levels) && levels.length > 0) return { quirks, efforts: ["none", ...levels.map(String)] };
  return String(at(props, "chat_template")).includes("enable_thinking") ? { quirks } : {};
}

function llamaModel(id: string, props: unknown): LoadedModel[] {
  const flag = (...path: string[]) => [true, false].find((value) => value === at(props, ...path));
  const can = {
    toolCalling: flag("chat_template_caps", "supports_tools"),
    images: flag("modalities", "vision"),
    ...thinkingOf(props),
  };
  return loadedModel(id, at(props, "default_generation_settings", "n_ctx")).map((model) => ({ ...model, ...can }));
}

const propsPath = (model: string) => `/props?model=${encodeURIComponent(model)}`;

/** In router mode, llama.cpp runs a server for each model in memory, and has no window of its own. */
async function routedModels(ask: (path: string) => Promise<unknown>): Promise<LoadedModel[]> {
  const running = [at(await ask("/models"), "data")]
    .flat()
    .filter((model) => ["loaded", "sleeping"].includes(String(at(model, "status", "value"))))
    .map((model) => String(at(model, "id")));
  return (
    await Promise.all(running.map(async (id) => llamaModel(id, await ask(`${propsPath(id)}&autoload=false`))))
  ).flat();
}

/** Tells which server is at an address, by the paths that only it serves. */
export async function identifyServer(address: string, probe: ProbeOptions): Promise<LocalServer | undefined> {
  const root = address.replace(/(\/v1)?\/*$/, "");
  const ask = async (path: string) => {
    const reply = await requestJson(addressOf(root, path), { ...probe, timeoutMs: probeTimeoutMs }).catch(
      () => undefined,
    );
    probe.signal?.throwIfAborted();
    return reply?.ok ? reply.body : undefined;
  };
  const [props, running, studio] = await Promise.all(["/props", "/api/ps", "/api/v1/models"].map(ask));

  const llama = at(props, "default_generation_settings");
  if (llama) {
    return {
      kind: "llama.cpp",
      root,
      loaded: at(llama, "n_ctx") === 0 ? await routedModels(ask) : llamaModel("", props),
    };
  }
  const inMemory = at(running, "models");
  if (Array.isArray(inMemory)) {
    const loaded = inMemory.flatMap((model) => loadedModel(at(model, "name"), at(model, "context_length")));
    return { kind: "Ollama", root, loaded };
  }
  const installed = at(studio, "models");
  if (!Array.isArray(installed)) return undefined;
  const loaded = installed
    .flatMap((model) => at(model, "loaded_instances") ?? [])
    .flatMap((instance) => loadedModel(at(instance, "id"), at(instance, "config", "context_length")));
  return { kind: "LM Studio", root, loaded };
}

export async function findLocalServers(addresses: string[], signal: AbortSignal): Promise<LocalServer[]> {
  const servers = await Promise.all(addresses.map((address) => identifyServer(address, { signal })));
  return servers.filter((server) => server !== undefined);
}

export function findLoaded({ loaded }: LocalServer, model: string): LoadedModel | undefined {
  return loaded.find(({ id }) => id === "" || id === model || id === `${model}:latest`);
}

/** Ollama and llama.cpp's router decide a model's window only as they load it. The first request would wait for that anyway. */
export async function loadModel(
  server: LocalServer,
  model: string,
  probe: ProbeOptions & { timeoutMs: number },
): Promise<LocalServer> {
  const body = JSON.stringify({ model, stream: false });
  if (server.kind === "Ollama")
    await requestJson(addressOf(server.root, "/api/generate"), { ...probe, method: "POST", body });
  else await requestJson(addressOf(server.root, propsPath(model)), probe);
  return (await identifyServer(server.root, probe)) ?? server;
}
