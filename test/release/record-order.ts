// Records the order files again, from a task that reads, edits and runs commands, and from the shell: bun run build:order
import { renameSync } from "node:fs";
import { join } from "node:path";

const binary = join(import.meta.dir, "../../dist/recording/cadet");
// The test support reads this when it loads.
process.env.CADET_TEST_BINARY = binary;
const { compile, orderFiles } = await import("../../release/compile.ts");
const { host } = await import("../../release/targets.ts");
const { keys } = await import("../shell/harness.ts");
const { openShellProcess } = await import("../shell/pty.ts");
const { outsideTemporaryFolders, sourceRoot, tempProject } = await import("../support/project.ts");
const { callTool, say, scriptedProvider } = await import("../support/provider.ts");

async function task(project, env) {
  await using provider = scriptedProvider([
    callTool("read", { path: "notes.txt" }),
    callTool("grep", { pattern: "old" }),
    callTool("bash", { command: "cat notes.txt" }),
    callTool("read", { path: "src/sum.ts" }),
    callTool("edit", { path: "src/sum.ts", old_string: "a - b", new_string: "a + b" }),
    callTool("bash", { command: "grep -c 'a + b' src/sum.ts > count.txt" }),
    callTool("bash", { command: "sh check.sh" }),
    say("The notes are old."),
  ]);
  return (await project.run(["-y", "Look at the notes"], { provider, env })).code;
}

async function idleShell(project, env) {
  await using provider = scriptedProvider([]);
  await using shell = openShellProcess(project, [], { provider, env });
  await shell.idle();
  shell.type("hello");
  await shell.waitFor("› hello");
  // What loads in the background is part of the idle shell's memory too.
  await Bun.sleep(3000);
  shell.type(keys.ctrl("q"));
  return await shell.child.exited;
}

const files = {
  "notes.txt": "old\n",
  "src/sum.ts": "export const sum = (a: number, b: number) => a - b;\n",
  "check.sh": "cat count.txt\n",
  ".gitignore": "*.log\n",
};

process.chdir(sourceRoot);
await compile(host, binary, "recording");

for (const [name, use] of Object.entries({ task, shell: idleShell })) {
  using project = tempProject(files, { git: true, under: outsideTemporaryFolders() });
  const recorded = `${binary}.${name}.order`;
  const code = await use(project, { BUN_AOT_ORDER_OUT: recorded });
  if (code !== 0) throw new Error(`The ${name} ended with code ${code}, so ${orderFiles[name]} was left as it was.`);
  renameSync(recorded, orderFiles[name]);
  console.log(`Recorded ${orderFiles[name]}.`);
}
