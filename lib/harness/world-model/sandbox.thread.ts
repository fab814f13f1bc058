import { readFileSync } from "node:fs";
import variant from "@jitl/quickjs-wasmfile-release-sync";
import wasmPath from "@jitl/quickjs-wasmfile-release-sync/wasm" with { type: "file" };
import { DefaultIntrinsics, newQuickJSWASMModuleFromVariant, newVariant, Scope } from "quickjs-emscripten-core";
import { describeError } from "../../support/errors.ts";
import { once } from "../../support/scoped.ts";
import { prelude } from "./prelude.ts";

// QuickJS cannot interrupt its own built-in functions, so it runs where it can be abandoned.

export interface SandboxRequest {
  question: string;
  /** By revision. */
  sources: Map<number, string>;
  /** What `before` has asked for so far. An absent file has no text. */
  files: Map<string, string | undefined>;
}

export interface Fault {
  message: string;
  stack?: string;
  /** The rule that was running. */
  rule?: string;
}

export type SandboxReply = { answer: string } | { needs: string } | { fault: Fault };

declare const self: Worker;

const pagesPerMegabyte = 16;
/** QuickJS polls about once in 10,000 steps. A count, unlike a clock, gives every replay the same result. */
const maxPolls = 1000;
let polls = 0;

const start = once(async () => {
  const wasmMemory = new WebAssembly.Memory({ initial: 16 * pagesPerMegabyte, maximum: 128 * pagesPerMegabyte });
  const wasmBinary = new Uint8Array(readFileSync(wasmPath)).buffer;
  const runtime = (await newQuickJSWASMModuleFromVariant(newVariant(variant, { wasmBinary, wasmMemory }))).newRuntime();
  runtime.setMaxStackSize(128 * 1024);
  runtime.setInterruptHandler(() => ++polls > maxPolls);
  const vm = runtime.newContext({ intrinsics: { ...DefaultIntrinsics, Date: false } });
  return { vm, answer: vm.unwrapResult(vm.evalCode(prelude, "prelude.js")) };
});

async function reply({ question, sources, files }: SandboxRequest): Promise<SandboxReply> {
  const { vm, answer } = await start();
  let needs: string | undefined;
  let rule: string | undefined;
  polls = 0;
  return Scope.withScope((scope) => {
    // Each question loads its sources afresh, so that no variable of theirs carries over.
    const load = vm.newFunction("load", (handle) => {
      const revision = vm.getNumber(handle);
      return vm.evalCode(`(function (rule, remove) { ${sources.get(revision)}\n})`, `model-${revision}.js`, {
        type: "global",
        strict: true,
      });
    });
    const read = vm.newFunction("read", (handle) => {
      const path = vm.getString(handle);
      if (!files.has(path)) needs ??= path;
      const text = files.get(path);
      if (needs !== undefined) throw new Error("The file is not here yet.");
      return text === undefined ? vm.undefined : vm.newString(text);
    });
    const enter = vm.newFunction("enter", (handle) => {
      rule = vm.getString(handle);
    });
    const given = [vm.newString(question), load, read, enter].map((handle) => scope.manage(handle));
    const result = scope.manage(vm.callFunction(answer, vm.undefined, given));
    if (needs !== undefined) return { needs };
    if (!result.error) return { answer: vm.getString(result.value) };
    const thrown = vm.dump(result.error);
    // With no memory left, QuickJS cannot even make the error.
    const message = polls > maxPolls ? "it ran too long" : String(thrown?.message ?? (thrown || "out of memory"));
    return { fault: { message, stack: String(thrown?.stack), rule } };
  });
}

self.onmessage = async ({ data }: MessageEvent<SandboxRequest>) =>
  self.postMessage(await reply(data).catch((error) => ({ fault: { message: describeError(error) } })));
