import { groups } from "../cmd/registry.ts";
import { parametersOf } from "../lib/agent/tools.ts";
import { entriesOf, ownTool } from "../lib/commands/lookup.ts";
import { executable, host, nameOf, type Target } from "./targets.ts";

function embedRipgrep(target: Target): Bun.BunPlugin {
  // Its Linux builds are static, so one serves both C libraries.
  const file = `@vscode/ripgrep-${target.os}-${target.cpu}/bin/${executable("rg", target)}`;
  const contents = `import rgPath from "${file}" with { type: "file" }; export { rgPath };`;
  return {
    name: "embed ripgrep",
    setup: (build) => void build.onLoad({ filter: /ripgrep-binary\.ts$/ }, () => ({ loader: "ts", contents })),
  };
}

const embedToolParameters: Bun.BunPlugin = {
  name: "embed the tools' parameters",
  setup(build) {
    build.onLoad({ filter: /built-tool-parameters\.ts$/ }, async () => {
      const tools = entriesOf(groups).filter((entry) => ownTool(entry) && !ownTool(entry)?.parameters);
      const pairs = await Promise.all(tools.map(async (entry) => [entry.name, await parametersOf(entry)]));
      const table = JSON.stringify(Object.fromEntries(pairs));
      return { loader: "js", contents: `export const builtToolParameters = ${table};` };
    });
  },
};

/** arktype writes a function for each validator by default. That takes longer than the few checks of a run save. */
const interpretValidators: Bun.BunPlugin = {
  name: "interpret validators",
  setup(build) {
    const main = JSON.stringify(Bun.resolveSync("arktype", import.meta.dir));
    const contents = `import { configure } from "arktype/config"; export * from ${main}; configure({ jitless: true });`;
    const path = `${import.meta.dir}/arktype-jitless.js`;
    build.onResolve({ filter: /^arktype$/ }, () => ({ path }));
    build.onLoad({ filter: /arktype-jitless\.js$/ }, () => ({ loader: "js", contents }));
  },
};

/** OpenTUI embeds 5 MB of grammars for highlighting, which the shell does with highlight.js. */
const omitGrammars: Bun.BunPlugin = {
  name: "omit grammars",
  setup: (build) =>
    void build.onLoad({ filter: /[\\/]tree-sitter(-\w+)?\.wasm$/ }, () => ({ loader: "file", contents: "" })),
};

/** OpenTUI's import of its glibc library is dead code on musl, but the bundler would still embed that library. */
const omitGlibcLibrary: Bun.BunPlugin = {
  name: "omit the glibc library",
  setup(build) {
    build.onResolve({ filter: /^@opentui\/core-linux-(x64|arm64)$/ }, ({ path }) => ({ path, namespace: "omitted" }));
    build.onLoad({ filter: /./, namespace: "omitted" }, () => ({ loader: "js", contents: 'export default "";' }));
  },
};

/**
 * What a task and the shell touch, most important first. Laying that out together saves memory and start-up time.
 * A file that has gone stale only saves less. `bun run build:order` records them again.
 */
export const orderFiles = { task: "release/task.order", shell: "release/shell.order" };

/** `quick` is bytecode. A `recording` binary writes an order file to `$BUN_AOT_ORDER_OUT` when it exits. */
export type Kind = "release" | "quick" | "recording";

/** Writes the binary, and gives the paths of the files that went into it. */
export async function compile(target: Target, outfile: string, kind: Kind): Promise<string[]> {
  // Bun makes machine code only for the platform that it runs on. The others get bytecode.
  const isHost = nameOf(target) === nameOf(host);
  const aot = isHost && kind !== "quick";
  const options = {
    outfile,
    aot,
    // cadet writes only English, and the data for other locales is several megabytes.
    trim: aot && { locales: ["en"] },
    ...(aot && (kind === "recording" ? { aotRecordOrder: true } : { aotOrder: Object.values(orderFiles) })),
    ...(!isHost && { target: `bun-${nameOf(target)}` as Bun.Build.CompileTarget }),
    // Either file, in a stranger's repository, could redirect requests or run code before cadet starts.
    autoloadDotenv: false,
    autoloadBunfig: false,
  };
  const { metafile } = await Bun.build({
    entrypoints: ["cmd/main.ts", ...new Bun.Glob("lib/**/*.thread.ts").scanSync()],
    root: ".",
    format: "esm",
    splitting: true,
    bytecode: !aot,
    minify: { syntax: true, whitespace: true },
    metafile: true,
    plugins: [
      embedRipgrep(target),
      embedToolParameters,
      interpretValidators,
      omitGrammars,
      ...(target.musl ? [omitGlibcLibrary] : []),
    ],
    define: { "process.env.OPENTUI_LIBC": JSON.stringify(target.musl ? "musl" : "glibc") },
    compile: options,
  });
  return Object.keys(metafile?.inputs ?? {});
}
