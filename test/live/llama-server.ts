import { existsSync, mkdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { until } from "../support/project.ts";
import { writeGguf } from "./gguf.ts";

export const defaultModel = "HuggingFaceTB/SmolLM2-135M-Instruct";

const cache =
  process.env.CADET_LIVE_CACHE ?? join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "cadet-live");

async function serverProgram() {
  const prefix = join(cache, "llama");
  const found = Bun.which("llama-server") ?? Bun.which("llama-server", { PATH: join(prefix, "bin") });
  if (found) return found;
  if (!Bun.which("micromamba")) throw new Error("Put llama-server on PATH, or micromamba to install it with.");
  const build = process.platform === "linux" ? "llama.cpp=*=cpu*" : "llama.cpp";
  await Bun.$`micromamba create -y -q -p ${prefix} -c conda-forge ${build}`;
  return join(prefix, "bin", "llama-server");
}

/** A GGUF file as it is, or a SmolLM2 model by its Hugging Face name, downloaded and converted once. */
export async function modelFile(model) {
  if (model.endsWith(".gguf")) return model;
  const folder = join(cache, model.replace("/", "--"));
  const path = `${folder}.gguf`;
  if (existsSync(path)) return path;
  mkdirSync(folder, { recursive: true });
  for (const name of ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]) {
    const response = await fetch(
      `${process.env.HF_ENDPOINT ?? "https://huggingface.co"}/${model}/resolve/main/${name}`,
    );
    if (!response.ok) throw new Error(`Could not download ${name} of ${model}: HTTP ${response.status}.`);
    await Bun.write(join(folder, name), response);
  }
  await writeGguf(folder, join(folder, "model.gguf"));
  renameSync(join(folder, "model.gguf"), path);
  rmSync(folder, { recursive: true });
  return path;
}

/** A real llama-server on loopback, ready to answer, and stopped on disposal. */
export async function startLlamaServer({ model = defaultModel, window = 8192, args = [] } = {}) {
  const [program, file] = await Promise.all([serverProgram(), modelFile(model)]);
  const probe = Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data() {} } });
  const { port } = probe;
  probe.stop(true);
  mkdirSync(cache, { recursive: true });
  const log = join(cache, `server-${port}.log`);
  const options = ["--host", "127.0.0.1", "--port", port, "--ctx-size", window, "--parallel", 1, "--jinja", ...args];
  const child = Bun.spawn([program, "--model", file, ...options.map(String)], {
    stdout: "ignore",
    stderr: Bun.file(log),
  });
  const root = `http://127.0.0.1:${port}`;
  const stop = async () => {
    child.kill("SIGKILL");
    await child.exited;
    rmSync(log);
  };
  try {
    await until(async () => {
      if (child.exitCode !== null) throw new Error(`llama-server stopped:\n${readFileSync(log, "utf8").slice(-2000)}`);
      return (await fetch(`${root}/health`, { proxy: false }).catch(() => undefined))?.ok;
    });
  } catch (error) {
    await stop();
    throw error;
  }
  return { root, url: `${root}/v1`, [Symbol.asyncDispose]: stop };
}
