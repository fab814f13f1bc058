import { parseArgs } from "node:util";

const { values } = parseArgs({
  options: { quick: { type: "boolean" }, outfile: { type: "string", default: "dist/cadet" } },
});

process.chdir(import.meta.dir);

const embedRipgrep: Bun.BunPlugin = {
  name: "embed ripgrep",
  setup(build) {
    build.onLoad({ filter: /ripgrep-binary\.ts$/ }, () => ({
      loader: "ts",
      contents: `import rgPath from "@vscode/ripgrep-${process.platform}-${process.arch}/bin/rg" with { type: "file" }; export { rgPath };`,
    }));
  },
};

// Either autoloaded file in a stranger's repository could redirect requests or run code before cadet starts.
const compile = { outfile: values.outfile, aot: !values.quick, autoloadDotenv: false, autoloadBunfig: false };

await Bun.build({
  entrypoints: ["cmd/main.ts", ...new Bun.Glob("lib/**/*.thread.ts").scanSync()],
  root: ".",
  format: "esm",
  plugins: [embedRipgrep],
  define: { "process.env.OPENTUI_LIBC": '"glibc"' },
  bytecode: values.quick,
  splitting: true,
  compile,
});
