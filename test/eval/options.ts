import { parseArgs } from "node:util";
import { loadTasks } from "./tasks.ts";

const usage = `Usage: bun run eval --model NAME [options] [task...]
       bun run eval --verify [task...]

  --provider ID       cadet's connector (local). The key comes from EVAL_API_KEY.
  --endpoint URL      Its base URL. pi needs this, and it must speak Chat Completions.
  --model NAME        The model. With --llama, a .gguf file or a SmolLM2 model's Hugging Face name.
  --llama             Serve the model with a llama-server of this run's own, at temperature 0.
  --agents LIST       Of chat,agent,pi (chat,agent).
  --steps N           Most requests for one attempt (30).
  --seconds N         Most time for one attempt (600).
  --minutes N         Most time for the whole run. A task that it cuts short is not counted.
  --window N          The model's context, in tokens (8192 with --llama).
  --max-tokens N      The longest reply.
  --env NAME          Pass this variable on to the agents. Repeatable.
  -D SETTING=VALUE    A setting for cadet. Repeatable.
  --out FOLDER        Keep each attempt's events, diff and check output.
  --verify            Check that each task fails untouched and passes on its reference solution.`;

const text = { type: "string" };
const list = { type: "string", multiple: true, default: [] };

export function parseOptions() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      ...Object.fromEntries(
        ["endpoint", "model", "minutes", "window", "max-tokens", "out"].map((name) => [name, text]),
      ),
      provider: { ...text, default: "local" },
      agents: { ...text, default: "chat,agent" },
      steps: { ...text, default: "30" },
      seconds: { ...text, default: "600" },
      env: list,
      define: { ...list, short: "D" },
      llama: { type: "boolean" },
      verify: { type: "boolean" },
      help: { type: "boolean", short: "h" },
    },
  });
  if (values.help || !(values.model || values.verify)) throw new Error(usage);
  const [steps, seconds, minutes, window, maxTokens] = ["steps", "seconds", "minutes", "window", "max-tokens"].map(
    (name) => {
      if (values[name] !== undefined && !(values[name] > 0)) throw new Error(`--${name} takes a number above 0.`);
      return values[name] && Number(values[name]);
    },
  );
  const agents = [...new Set(values.agents.split(","))];
  if (agents.some((agent) => !["chat", "agent", "pi"].includes(agent)))
    throw new Error("--agents takes chat,agent,pi.");
  if (agents.includes("pi") && !values.endpoint && !values.llama) throw new Error("pi needs --endpoint or --llama.");
  return { ...values, tasks: loadTasks(positionals), agents, steps, seconds, minutes, window, maxTokens };
}
