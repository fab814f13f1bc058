import type * as acp from "@agentclientprotocol/sdk";
import { entriesOf } from "../../lib/commands/lookup.ts";
import { submit, userCommands } from "../../lib/dispatch/submit.ts";
import { hasOutput } from "../../lib/events.ts";
import { hostServers } from "../../lib/extensions/setup-files.ts";
import type { Message } from "../../lib/providers/model.ts";
import { currentModelName } from "../../lib/providers/selection.ts";
import type { Runtime, WaitingMessage } from "../../lib/runtime/context.ts";
import { closeRuntime } from "../../lib/runtime/runtime.ts";
import { currentSession } from "../../lib/runtime/sessions.ts";
import { withoutOutline } from "../../lib/session/conversation.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { editorAsker } from "./asker.ts";
import { availableModes, configOptions, modeOf, setConfigOption, setMode } from "./options.ts";
import { readPrompt, serverDefinitions } from "./prompt.ts";
import { requireProvider } from "./sign-in.ts";
import { createTranslator } from "./updates.ts";

export interface SessionRequest {
  cwd: string;
  /** A saved session to go on with. */
  sessionId?: string;
  mcpServers?: acp.McpServer[];
}

export interface EditorSession {
  id: string;
  modes(): acp.SessionModeState;
  options(): Promise<acp.SessionConfigOption[]>;
  setMode(id: string): Promise<acp.SetSessionModeResponse>;
  setOption(id: string, value: unknown): Promise<acp.SetSessionConfigOptionResponse>;
  /** Sends the commands, and what was noticed while opening. */
  announce(): Promise<void>;
  prompt(blocks: acp.ContentBlock[], signal: AbortSignal): Promise<acp.PromptResponse>;
  cancel(): void;
  close(): Promise<void>;
}

interface EditorTurn {
  interrupt: AbortController;
  inbox: WaitingMessage[];
  response: Promise<acp.PromptResponse>;
}

type EditorPrompt = Awaited<ReturnType<typeof readPrompt>>;

/** What the person and the model said. */
function replayed(messages: readonly Message[]): acp.SessionUpdate[] {
  return messages.flatMap((message): acp.SessionUpdate | [] => {
    const content = { type: "text", text: withoutOutline(message.text) } as const;
    if (message.role === "user" && message.kind && message.kind !== "summary")
      return { sessionUpdate: "user_message_chunk", content };
    return message.role === "assistant" && message.text ? { sessionUpdate: "agent_message_chunk", content } : [];
  });
}

/** One editor conversation, on a runtime of its own. */
export async function openSession(
  launcher: Runtime,
  { cwd, sessionId: resume, mcpServers = [] }: SessionRequest,
  client: acp.AgentContext,
  replay: boolean,
): Promise<EditorSession> {
  let held: acp.SessionUpdate[] | undefined = [];
  // When the editor has gone, the server closes every session.
  const post = (update: acp.SessionUpdate) =>
    client.notify("session/update", { sessionId: id, update }).catch(() => {});
  const send = (update: acp.SessionUpdate) => void (held?.push(update) ?? post(update));
  const { emit, watch } = createTranslator(send);
  const asker = editorAsker(client, () => id);
  const runtime = await launcher.openAnother({ front: { kind: "host", emit, asker: () => asker }, cwd, resume });
  await requireProvider(runtime).catch(async (error) => {
    await closeRuntime(runtime);
    throw error;
  });
  runtime.interceptors.editor = watch;
  Object.assign(hostServers(runtime), serverDefinitions(mcpServers));
  const { id, messages } = currentSession(runtime);
  for (const update of replay ? replayed(messages) : []) await post(update);

  let turn: EditorTurn | undefined;

  async function announce(): Promise<void> {
    if (!held) return;
    for (const update of held.splice(0)) post(update);
    held = undefined;
    const builtIn = entriesOf(runtime.groups).filter(
      ({ shellOnly, name }) => !shellOnly && !["acp", "shell", "fail"].includes(name),
    );
    const entries = [...builtIn, ...(await userCommands(runtime))];
    const availableCommands = entries.map(({ name, summary }) => ({
      name,
      description: summary,
      input: { hint: "arguments" },
    }));
    send({ sessionUpdate: "available_commands_update", availableCommands });
  }

  /** An editor may show the mode in two places, and a command may change any option. */
  async function reportingChanges<T>(work: () => T | Promise<T>): Promise<T> {
    const choices = () => [
      modeOf(runtime),
      currentModelName(runtime.settings, runtime.mode),
      runtime.settings["ai.effort"],
    ];
    const before = choices();
    const result = await work();
    if (modeOf(runtime) !== before[0]) send({ sessionUpdate: "current_mode_update", currentModeId: modeOf(runtime) });
    if (!Bun.deepEquals(before, choices()))
      send({ sessionUpdate: "config_option_update", configOptions: await configOptions(runtime) });
    return result;
  }

  async function takeTurn(
    { line, images }: EditorPrompt,
    inbox: WaitingMessage[],
    signal: AbortSignal,
  ): Promise<acp.PromptResponse> {
    await announce();
    const { status, text, error } = await reportingChanges(() => submit(runtime, line, { signal, images, inbox }));
    if (signal.aborted) return { stopReason: "cancelled" };
    if (status === "unreachable") await requireProvider(runtime);
    if (status === "stopped" || hasOutput({ status, error })) return { stopReason: "end_turn" };
    throw new CadetError(text);
  }

  /** Steers a running turn with a prompt. Gives that turn's response, unless the prompt still needs a turn of its own. */
  async function join(running: EditorTurn, { line, images }: EditorPrompt): Promise<acp.PromptResponse | undefined> {
    const message = { text: line.replace(/^\//, ""), images };
    const isCommand = /^\/(?!\/)/.test(line);
    if (!isCommand) running.inbox.push(message);
    await Promise.allSettled([running.response]);
    if (running.interrupt.signal.aborted) return { stopReason: "cancelled" };
    return isCommand || running.inbox.includes(message) ? undefined : running.response;
  }

  return {
    id,
    announce,
    modes: () => ({ currentModeId: modeOf(runtime), availableModes }),
    options: () => configOptions(runtime),
    async setMode(wanted) {
      await reportingChanges(() => setMode(runtime, wanted));
      return {};
    },
    async setOption(option, value) {
      await reportingChanges(() => setConfigOption(runtime, option, value));
      return { configOptions: await configOptions(runtime) };
    },
    async prompt(blocks, signal) {
      const prompt = await readPrompt(blocks, runtime);
      while (turn) {
        const response = await join(turn, prompt);
        if (response) return response;
      }
      const interrupt = new AbortController();
      const inbox: WaitingMessage[] = [];
      const response = takeTurn(prompt, inbox, AbortSignal.any([signal, interrupt.signal])).finally(() => {
        turn = undefined;
      });
      turn = { interrupt, inbox, response };
      return response;
    },
    cancel: () => turn?.interrupt.abort(),
    async close() {
      turn?.interrupt.abort();
      await Promise.allSettled([turn?.response]);
      await closeRuntime(runtime);
    },
  };
}
