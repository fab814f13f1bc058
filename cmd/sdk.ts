// The library's entry point: an agent that a program drives. Its runs and tools are in sdk/.

import { entriesOf } from "../lib/commands/lookup.ts";
import { submit } from "../lib/dispatch/submit.ts";
import type { Approval, ApprovalRequest, Asker, CadetEvent, Emit, Mode } from "../lib/events.ts";
import type { MappedFile } from "../lib/extensions/project-map.ts";
import { killAllGroups } from "../lib/process/groups.ts";
import type { Image } from "../lib/providers/model.ts";
import type { WaitingMessage } from "../lib/runtime/context.ts";
import { closeRuntime, openRuntime } from "../lib/runtime/runtime.ts";
import type { Settings } from "../lib/settings/schema.ts";
import { CadetError } from "../lib/support/errors.ts";
import { once } from "../lib/support/scoped.ts";
import { untilAborted } from "../lib/support/time.ts";
import { groups } from "./registry.ts";
import { eventLog, type Run } from "./sdk/run.ts";
import { type Tool, toolEntries } from "./sdk/tools.ts";

export type { Approval, ApprovalRequest, CadetEvent, FileChange, Mode, ResultEvent, Usage } from "../lib/events.ts";
export type { Definition, MappedFile } from "../lib/extensions/project-map.ts";
export type { Tool, ToolResult } from "./sdk/tools.ts";
export type { Image, Run, Settings };
export { CadetError };

export interface AgentOptions {
  /** The starting folder. By default the process's. */
  cwd?: string;
  /** In place of `CADET_HOME` or `~/.cadet`. */
  configDir?: string;
  /** Overrides by dotted name, as `-D` gives them. */
  settings?: Partial<Settings>;
  /** A base URL in place of the provider's. */
  endpoint?: string;
  apiKey?: string;
  mode?: Mode;
  /** As `-y`. */
  autoApprove?: boolean;
  /** Answers what needs approval. Without it, such a task ends as `blocked`. */
  approve?(request: ApprovalRequest, signal: AbortSignal): boolean | Approval | Promise<boolean | Approval>;
  /** Answers the model's own questions, with one of the choices or other words. Without it, the model cannot ask. */
  answer?(question: string, choices: string[], signal: AbortSignal): string | undefined | Promise<string | undefined>;
  tools?: Tool<never>[];
  /** A shell command that the model must make pass. */
  check?: string;
  /** As `--system-prompt`. */
  systemPrompt?: string;
  /** As `--append-system-prompt`. */
  appendSystemPrompt?: string;
  /** As `--trust-project`. */
  trustProject?: boolean;
  /** A saved session's id, or `true` for the project's latest. */
  resume?: string | true;
}

export interface RunOptions {
  signal?: AbortSignal;
  images?: Image[];
}

/** One conversation. It does one thing at a time: a run that is started early waits for its turn. */
export interface Agent extends AsyncDisposable {
  /** Gives the model a task. The text is never read as a command. */
  run(task: string, options?: RunOptions): Run;
  /** Runs one of cadet's commands as the user, such as `undo -f`. */
  command(line: string, options?: RunOptions): Run;
  /** The files under the starting folder, with their top-level definitions. */
  mapProject(signal?: AbortSignal): Promise<MappedFile[]>;
  /** Aborts what is running, and stops the agent's jobs and MCP servers. */
  close(): Promise<void>;
}

function hostAsker({ approve, answer: answerQuestion }: AgentOptions): Asker | undefined {
  if (!approve && !answerQuestion) return undefined;
  async function ask(request: ApprovalRequest, signal: AbortSignal): Promise<Approval> {
    if (!approve) throw new CadetError(`Nobody can be asked to approve: ${request.detail}`, "blocked");
    const answer = await untilAborted(Promise.resolve(approve(request, signal)), signal);
    if (answer === true) return { choice: "once" };
    return answer && ["once", "session", "project", "no"].includes(answer.choice) ? answer : { choice: "no" };
  }
  return {
    approve: ask,
    confirm: async (title, { detail = "" }, signal) =>
      (await ask({ title, detail, format: "plain" }, signal)).choice !== "no",
    question:
      answerQuestion &&
      ((question, choices, signal) => untilAborted(Promise.resolve(answerQuestion(question, choices, signal)), signal)),
    choose: async () => undefined,
    text: async () => undefined,
  };
}

const leaveNoProcesses = once(() => process.on("exit", killAllGroups));

export async function openAgent(options: AgentOptions = {}): Promise<Agent> {
  const { cwd = process.cwd(), settings = {}, tools = [], endpoint, apiKey, check, trustProject } = options;
  const { systemPrompt, appendSystemPrompt } = options;
  const asker = hostAsker(options);
  /** What happens between runs, such as a notice while opening, is told with the next one. */
  const between: CadetEvent[] = [];
  const hold = (event: CadetEvent) => void between.push(event);
  let deliver: Emit = hold;
  const runtime = await openRuntime({
    front: { kind: "host", emit: (event) => deliver(event), asker: () => asker },
    groups: [...groups, { title: "Host tools", commands: toolEntries(tools, entriesOf(groups)) }],
    cwd,
    configDir: options.configDir,
    overrides: Object.entries(settings).flatMap(([name, value]) =>
      value === undefined ? [] : { name, value, origin: "openAgent's settings" },
    ),
    options: { endpoint, providerKey: apiKey, check, systemPrompt, appendSystemPrompt, trustProject },
    mode: options.mode,
    autoApprove: options.autoApprove,
    resume: options.resume,
  });
  leaveNoProcesses();
  const closing = new AbortController();
  let latest: Promise<unknown> = Promise.resolve();

  function start(line: string, { signal: given, images }: RunOptions = {}): Run {
    if (closing.signal.aborted) throw new CadetError("This agent is closed. Open another with openAgent.");
    const interrupt = new AbortController();
    const signal = AbortSignal.any([closing.signal, interrupt.signal, ...(given ? [given] : [])]);
    const log = eventLog();
    const inbox: WaitingMessage[] = [];
    const result = latest.then(async () => {
      deliver = log.add;
      for (const event of between.splice(0)) deliver(event);
      const ended = await submit(runtime, line, { signal, images, inbox });
      deliver = hold;
      return ended;
    });
    latest = result;
    const steer: Run["steer"] = async (text, { images } = {}) => {
      const message = { text, images };
      inbox.push(message);
      await result;
      return !inbox.includes(message);
    };
    return { result, steer, abort: () => interrupt.abort(), [Symbol.asyncIterator]: log.read };
  }
  const close = once(async () => {
    closing.abort();
    await latest;
    await closeRuntime(runtime);
  });

  return {
    run: (task, runOptions) => start(task.trim().replace(/^\//, "//"), runOptions),
    command: (line, runOptions) => start(line.trim().replace(/^\/*/, "/"), runOptions),
    mapProject: async (signal) => (await import("../lib/extensions/project-map.ts")).mapProject(runtime, signal),
    close,
    [Symbol.asyncDispose]: close,
  };
}
